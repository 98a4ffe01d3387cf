// Grids and blocks that do not go with the kernel's indices.
#include <algorithm>
#include <cstddef>

constexpr int kWidth = 640, kHeight = 480;

__global__ void wrongSide(float* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.x + threadIdx.y;
  if (x < kWidth && y < kHeight) image[y * kWidth + x] = 0; // expect: grid-coverage
}
__global__ void diagonal(float* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.x;
  if (x < kWidth && y < kHeight) image[y * kWidth + x] = 0; // expect: grid-coverage
}
__global__ void clear(float* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < kWidth && y < kHeight) image[y * kWidth + x] = 0;
}
void images(float* image) {
  wrongSide<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(image);
  diagonal<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(image);
  clear<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(image);
  clear<<<dim3(kWidth / 16, kHeight / 16), 16 * 16>>>(image); // expect: grid-coverage
}

__global__ void once(float* data, size_t first, size_t n) {
  if (const size_t i = first + size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n) data[i] = 0;
}
__global__ void onlyOnce(float* data, size_t n) {
  if (const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n) data[i] = 0;
}
__global__ void strides(float* data, size_t n) {
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] = 0;
}
void capped(float* data, size_t n) {
  onlyOnce<<<std::min<size_t>((n + 255) / 256, 4096), 256>>>(data, n); // expect: grid-coverage
  strides<<<std::min<size_t>((n + 255) / 256, 4096), 256>>>(data, n);
}
void inParts(float* data, size_t n) {
  const size_t blocks = (n - 1) / 256 + 1;
  for (size_t done = 0; done < blocks; done += 4096)
    once<<<std::min<size_t>(blocks - done, 4096), 256>>>(data, done * 256, n);
}

// The limit counts the static array too, and is raised for one kernel at a time.
__global__ void staged(float* row) {
  extern __shared__ float line[];
  __shared__ float gains[256];
  line[threadIdx.x] = gains[threadIdx.x] = row[threadIdx.x];
  __syncthreads();
  row[threadIdx.x] = gains[0];
}
void optsInLate(float* row, int length) {
  if (length > 15000) return;
  const size_t bytes = length * sizeof(float);
  if (bytes > 48 * 1024) cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  staged<<<1, 256, bytes>>>(row); // expect: launch-shared-memory
}

__global__ void perTile(float* out) { out[blockIdx.y] = 0; }
void alongY(float* out, int samples) {
  perTile<<<dim3(1, (samples + 31) / 32), 1>>>(out); // expect: launch-grid-size
}
