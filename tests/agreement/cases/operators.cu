#include <ATen/ATen.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

__device__ int64_t place() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }

__global__ void copy(const float* in, float* out, int64_t n) {
  if (place() < n) out[place()] = in[place()];
}
__global__ void copyAll(const float* in, float* out) {
  out[place()] = in[place()]; // expect: global-out-of-bounds
}
__global__ void sum(const float* in, float* total, int64_t n) {
  if (place() < n) atomicAdd(total, in[place()]);
}
__global__ void sumAgain(const float* in, float* total, int64_t n) {
  if (place() < n) atomicAdd(total, in[place()]); // expect: uninitialized-read
}

#define LAUNCH(kernel, ...)                                                                  \
  kernel<<<(in.numel() + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(           \
      in.data_ptr<float>(), __VA_ARGS__);                                                    \
  C10_CUDA_KERNEL_LAUNCH_CHECK()

at::Tensor correct(const at::Tensor& in) {
  TORCH_CHECK(in.is_cuda() && in.is_contiguous() && in.numel() > 0);
  const c10::cuda::CUDAGuard guard(in.device());
  at::Tensor out = at::empty_like(in), total = at::zeros({1}, in.options());
  at::Tensor cleared = at::empty({1}, in.options());
  cleared.zero_();
  LAUNCH(copy, out.data_ptr<float>(), in.numel());
  LAUNCH(sum, total.data_ptr<float>(), in.numel());
  LAUNCH(sum, cleared.data_ptr<float>(), in.numel());
  return out;
}

void faulty(const at::Tensor& in) {
  TORCH_CHECK(in.is_cuda() && in.is_contiguous() && in.numel() > 0);
  const c10::cuda::CUDAGuard guard(in.device());
  at::Tensor out = at::empty_like(in), total = at::empty({1}, in.options());
  at::Tensor onHost = at::empty({in.numel()}, at::kFloat);
  LAUNCH(copyAll, out.data_ptr<float>());
  LAUNCH(sumAgain, total.data_ptr<float>(), in.numel());
  LAUNCH(copy, onHost.data_ptr<float>(), in.numel()); // expect: host-pointer-to-kernel
}

void inDefaultStream(at::Tensor in) {
  const c10::cuda::CUDAGuard guard(in.device());
  copy<<<1, 1>>>(in.data_ptr<float>(), in.data_ptr<float>(), 1); // expect: torch-stream
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void mayBeEmpty(at::Tensor in) {
  const c10::cuda::CUDAGuard guard(in.device());
  LAUNCH(copy, in.data_ptr<float>(), in.numel()); // expect: launch-grid-size
}

void unguarded(at::Tensor in) {
  TORCH_CHECK(in.numel() > 0);
  LAUNCH(copy, in.data_ptr<float>(), in.numel()); // expect: torch-device-guard
}

template <class T> __global__ void add(const T* a, const T* b, T* sum) { sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

at::Tensor dispatched(const at::Tensor& a, const at::Tensor& b) {
  const c10::cuda::CUDAGuard guard(a.device());
  const at::Tensor first = a.contiguous();
  at::Tensor sum = at::empty({32}, a.options());
  AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "add", [&] {
    add<scalar_t><<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
        first.const_data_ptr<scalar_t>(),
        b.const_data_ptr<scalar_t>(),         // expect: torch-tensor
        (scalar_t*)sum.data_ptr<float>());    // expect: torch-tensor
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  });
  return sum;
}

float readsOnHost(const at::Tensor& in) {
  TORCH_CHECK(in.is_cuda());
  return in.data_ptr<float>()[0]; // expect: device-pointer-on-host
}

__global__ void clearRows(at::PackedTensorAccessor32<float, 2> rows) {
  if (threadIdx.x < rows.size(1)) rows[blockIdx.x][threadIdx.x] = 0;
}
void withAccessor(at::Tensor rows) {
  TORCH_CHECK(rows.size(0) > 0 && rows.size(1) <= 256);
  const c10::cuda::CUDAGuard guard(rows.device());
  clearRows<<<rows.size(0), 256, 0, c10::cuda::getCurrentCUDAStream()>>>(rows.packed_accessor32<float, 2>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

__global__ void scaleRows(float* rows, const float* factor, int stride) {
  rows[int(blockIdx.x) * stride + threadIdx.x] *= *factor; // expect: index-overflow
}
// A tensor of one element has no layout.
void scaleTokens(at::Tensor tokens, const at::Tensor& factor) {
  TORCH_CHECK(tokens.numel() > 0 && tokens.is_contiguous() && factor.numel() == 1);
  const c10::cuda::CUDAGuard guard(tokens.device());
  scaleRows<<<tokens.numel() / tokens.size(-1), 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
      tokens.data_ptr<float>(), factor.const_data_ptr<float>(), tokens.size(-1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

__global__ void countTiles(int* count) { atomicAdd(count, 1); }
void tiles(const at::Tensor& image, at::Tensor count) {
  const c10::cuda::CUDAGuard guard(image.device());
  C10_CUDA_CHECK(cudaMemset(count.data_ptr<int>(), 0, sizeof(int))); // expect: torch-stream
  const dim3 grid((image.size(1) + 31) / 32, image.size(0));
  countTiles<<<grid, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(count.data_ptr<int>()); // expect: launch-grid-size
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void guardsInVain(at::Tensor count) {
  c10::cuda::CUDAGuard{count.device()}; // expect: torch-device-guard
  countTiles<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(count.data_ptr<int>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
void guardsLate(at::Tensor count) {
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream(); // expect: torch-device-guard
  const c10::cuda::CUDAGuard guard(count.device());
  countTiles<<<1, 32, 0, stream>>>(count.data_ptr<int>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// The count fits an `int`, but not once the window multiplies it.
__global__ void unfold(const float* image, float* columns, int count, int window) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) columns[i * window] = image[i]; // expect: index-overflow
}
void unfoldImage(const at::Tensor& image, at::Tensor columns, int window) {
  const int count = image.size(0) * image.size(1) * image.size(2); // expect: index-overflow
  TORCH_CHECK(count > 0);
  const c10::cuda::CUDAGuard guard(image.device());
  unfold<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      image.const_data_ptr<float>(), columns.data_ptr<float>(), count, window);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// An operator that compares its tensors with each other has taken on to test them.
void addsUnmeasured(const at::Tensor& a, const at::Tensor& b, at::Tensor sum) {
  TORCH_CHECK(a.is_contiguous() && b.is_contiguous() && a.numel() == 32 && sum.numel() == 32);
  TORCH_CHECK(a.device() == b.device());
  const c10::cuda::CUDAGuard guard(a.device());
  add<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
      a.const_data_ptr<float>(), b.const_data_ptr<float>(), sum.data_ptr<float>()); // expect: torch-tensor
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
void addsUnlocated(const at::Tensor& a, const at::Tensor& b, float* sum) {
  TORCH_CHECK(a.is_cuda() && a.is_contiguous() && b.is_contiguous() && a.sizes() == b.sizes());
  const c10::cuda::CUDAGuard guard(a.device());
  add<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
      a.const_data_ptr<float>(), b.const_data_ptr<float>(), sum); // expect: torch-tensor
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
at::Tensor keepsStrides(const at::Tensor& a) {
  const c10::cuda::CUDAGuard guard(a.device());
  const at::Tensor packed = a.contiguous();
  at::Tensor sum = at::empty_like(a);
  add<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
      packed.const_data_ptr<float>(), packed.const_data_ptr<float>(),
      sum.data_ptr<float>()); // expect: torch-tensor
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sum;
}

// A tensor that is made without a type holds `float`.
void withDefaultType(const at::Tensor& like) {
  const c10::cuda::CUDAGuard guard(like.device());
  at::Tensor counts = at::zeros({1}, at::TensorOptions().device(like.device()));
  at::Tensor typed = at::zeros({1}, at::TensorOptions().device(like.device()).dtype<int>());
  countTiles<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(counts.data_ptr<int>()); // expect: torch-tensor
  countTiles<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(typed.data_ptr<int>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// Z3 does not count its work on these products and quotients, and only its time limit ends it.
template <int rank> using View = at::PackedTensorAccessor32<float, rank>;
__global__ void convolve(View<4> a, View<4> b, View<5> out) {
  if (threadIdx.x == 0) out[blockIdx.x][0][0][blockIdx.y * blockDim.y + threadIdx.y][blockIdx.z * blockDim.z + threadIdx.z] = 0;
}
void convolution(at::Tensor a, at::Tensor b, at::Tensor out, int kH, int kW, int padH, int padW, int dilH, int dilW, int dH, int dW) {
  const int batch = a.size(0), height = a.size(2), width = a.size(3);
  const int rows = (height + 2 * padH - ((kH - 1) * dilH + 1)) / dH + 1;
  const int columns = (width + 2 * padW - ((kW - 1) * dilW + 1)) / dW + 1;
  auto x = a.permute({0, 2, 3, 1}).contiguous(), y = b.permute({0, 2, 3, 1}).contiguous();
  const c10::cuda::CUDAGuard guard(a.device());
  auto p = x.packed_accessor32<float, 4>(), q = y.packed_accessor32<float, 4>();
  auto r = out.packed_accessor32<float, 5>();
  convolve<<<dim3(batch, (rows + 3) >> 2, (columns + 3) >> 2), dim3(32, 4, 4), 0, c10::cuda::getCurrentCUDAStream()>>>(p, q, r); // expect: launch-grid-size
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// The launch is in a helper without tensors, or in another source.
static void launchCount(int* count, cudaStream_t stream) {
  countTiles<<<1, 32, 0, stream>>>(count);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
void launchElsewhere(int* count, cudaStream_t stream);
static void launchOnDevice(int* count, int device) {
  const c10::cuda::CUDAGuard guard(device);
  launchCount(count, c10::cuda::getCurrentCUDAStream());
}
void unguardedHelper(at::Tensor count) {
  launchCount(count.data_ptr<int>(), c10::cuda::getCurrentCUDAStream()); // expect: torch-device-guard
}
void unguardedElsewhere(at::Tensor count) {
  launchElsewhere(count.data_ptr<int>(), c10::cuda::getCurrentCUDAStream()); // expect: torch-device-guard
}
void guardedByHelper(at::Tensor count) { launchOnDevice(count.data_ptr<int>(), count.get_device()); }

void clearIn(cudaStream_t stream, float* data);
void clearInBoth(at::Tensor in) {
  const c10::cuda::CUDAGuard guard(in.device());
  if (c10::cuda::getCurrentCUDAStream() == c10::cuda::getDefaultCUDAStream())
    return;
  clearIn(c10::cuda::getDefaultCUDAStream(), in.data_ptr<float>()); // expect: torch-stream
}
