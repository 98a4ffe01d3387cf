// Launchers of a library, and what their sizes and streams do to the kernels.

#include <cstdlib>

__global__ void clear(float* data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] = 0;
}

void forgetsStream(float* data, int n, cudaStream_t stream) {
  clear<<<(n + 255) / 256, 256>>>(data, n); // expect: stream-order
}
void forgetsStreamOfSet(float* data, int n, cudaStream_t stream) {
  cudaMemsetAsync(data, 0, n * sizeof(float)); // expect: stream-order
}
void waitsInstead(float* data, int n, cudaStream_t stream) {
  cudaStreamSynchronize(stream);
  clear<<<(n + 255) / 256, 256>>>(data, n);
  cudaDeviceSynchronize();
}
void hasNoStream(float* data, int n, cudaStream_t stream) {
  if (stream != nullptr) clear<<<(n + 255) / 256, 256, 0, stream>>>(data, n);
  else clear<<<(n + 255) / 256, 256>>>(data, n);
}

void smallerBlock(float* data, int n) {
  clear<<<(n + 255) / 256, 128>>>(data, n); // expect: grid-coverage
}
void threeSizes(float* data, int batch, int rows, int columns) {
  const int n = batch * rows * columns;
  clear<<<(n + 255) / 256, 256>>>(data, n);
}

__global__ void clearPairs(float2* data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (2 * i < n) data[i] = {};
}
void inPairs(float2* data, int n) { clearPairs<<<(n / 2 + 255) / 256, 256>>>(data, n); }

template <int Threads> __global__ void lastOfWarps(float* out) {
  extern __shared__ float values[];
  if (threadIdx.x <= 32) values[threadIdx.x] = out[threadIdx.x]; // expect: shared-out-of-bounds
}
int bestBlock(int n);
void dispatches(float* out, int n) {
  const int threads = bestBlock(n) * 32;
  const dim3 block(threads);
  switch (threads) {
  case 32: return lastOfWarps<32><<<1, block, 32 * sizeof(float)>>>(out);
  case 64: return lastOfWarps<64><<<1, block, 32 * sizeof(float)>>>(out);
  }
}
void tooLargeInCase(float* data, int kind) {
  switch (kind) {
  case 0: return clear<<<1, 2048>>>(data, 2048); // expect: launch-block-size
  }
}

struct Gpu { int warp_size; };
__global__ void perWarp(float* out) {
  extern __shared__ float values[];
  if (threadIdx.x % 32 == 0) values[threadIdx.x / 32] = out[threadIdx.x];
}
void portable(float* out, const Gpu& gpu) { perWarp<<<1, 256, 256 / gpu.warp_size * sizeof(float)>>>(out); }

__global__ void relax(const int* targets, const int* offers, int* best) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  best[targets[i]] = min(best[targets[i]], offers[i]); // expect: global-race
}
__global__ void clamp(const int* chosen, int* values, int most) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[chosen[i]] = min(values[chosen[i]], most);
}

__global__ void ignoresCount(float* data, int n) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = 0; // expect: global-out-of-bounds
}
int main(int, char** arguments) {
  const int n = atoi(arguments[1]), blocks = atoi(arguments[2]);
  float* data;
  cudaMalloc(&data, n * sizeof(float));
  ignoresCount<<<blocks, 256>>>(data, n);
  clear<<<blocks, 256>>>(data, n);
  cudaFree(data);
}

// This instance has no use for the shared memory.
template <bool kIsWeighted> __global__ void weigh(float* data, const float* weights) {
  extern __shared__ float staged[];
  if (kIsWeighted)
    staged[threadIdx.x] = weights[threadIdx.x];
  data[threadIdx.x] *= kIsWeighted ? staged[threadIdx.x] : 2;
}
int threadsToWeigh();
void launchUnweighted(float* data) { weigh<false><<<1, threadsToWeigh()>>>(data, nullptr); }

// The launch gives the further bytes under the same flag as the kernel uses them.
__global__ void rotate(float* data, int width, bool isInterleaved) {
  extern __shared__ float halves[];
  if (isInterleaved)
    halves[width] = data[0];
}
void launchRotate(float* data, int width, bool isInterleaved) {
  if (width > 3072)
    return;
  size_t further = 0;
  if (isInterleaved)
    further = 2 * width * sizeof(float);
  rotate<<<1, 1, max(further, size_t(width))>>>(data, width, isInterleaved);
}

// No GPU has so many multiprocessors that the index would overflow.
__global__ void clearSlices(float* slices) {
  const long start = blockIdx.x * 65536;
  slices[start + threadIdx.x] = 0;
}
void launchOnEachMultiprocessor(float* slices, int num_sms) { clearSlices<<<num_sms, 32>>>(slices); }
