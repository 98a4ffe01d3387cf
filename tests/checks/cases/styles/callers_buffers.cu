// Byte counts for buffers that the caller or another source has made.
#include <cstddef>

cudaError_t clearWide(double* sums, int n) {
  return cudaMemset(sums, 0, n * sizeof(float)); // expect: memcpy-size
}
cudaError_t clearNarrow(short* counts, int n) {
  return cudaMemset(counts, 0, n * sizeof(int)); // expect: memcpy-size
}
cudaError_t clearPairs(float* pairs, int n) { return cudaMemset(pairs, 0, n * 2 * sizeof(short)); }

__global__ void accumulate(float* sums, const float* in, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) sums[i] += in[i];
}
cudaError_t clearsElements(float* sums, const float* in, int n) {
  const cudaError_t status = cudaMemset(sums, 0, n); // expect: memcpy-size
  accumulate<<<(n + 255) / 256, 256>>>(sums, in, n);
  return status;
}
cudaError_t clearsBytes(float* sums, const float* in, int bytes) {
  const cudaError_t status = cudaMemset(sums, 0, bytes);
  accumulate<<<(bytes / 4 + 255) / 256, 256>>>(sums, in, bytes / 4);
  return status;
}

void* allocateScratch(size_t bytes);
__global__ void widen(double* out, const float* in, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) out[i] = in[i]; // expect: global-out-of-bounds
}
void scratchTooSmall(const float* in, int n) {
  widen<<<(n + 255) / 256, 256>>>(static_cast<double*>(allocateScratch(n * sizeof(float))), in, n);
}

__global__ void keepPositive(float* out, const float* in, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n && in[i] > 0)
    out[i + 1] = in[i]; // expect: global-out-of-bounds
}
void overrunsForSomeData(const float* in, int n) {
  keepPositive<<<(n + 255) / 256, 256>>>(static_cast<float*>(allocateScratch(n * sizeof(float))), in, n);
}
