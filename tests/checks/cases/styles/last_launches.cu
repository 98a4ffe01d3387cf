#include <algorithm>

__global__ void relax(const float* from, float* to, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1)
    to[i] = from[i - 1] + from[i + 1]; // expect: global-race
}

void forgetsToSwap() {
  const int n = 4096;
  float *now, *next;
  cudaMalloc(&now, n * sizeof(float));
  cudaMalloc(&next, n * sizeof(float));
  cudaMemset(now, 0, n * sizeof(float));
  cudaMemset(next, 0, n * sizeof(float));
  const float* from = now;
  for (int step = 0; step < 100; ++step) {
    relax<<<n / 256, 256>>>(from, next, n);
    from = next;
  }
  cudaFree(now);
  cudaFree(next);
}

__global__ void fillChunk(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = 1; // expect: global-out-of-bounds
}

__global__ void fillRest(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = 1;
}

void worksInChunks() {
  const int n = 10000, chunk = 1024;
  float* out;
  cudaMalloc(&out, n * sizeof(float));
  for (int start = 0; start < n; start += chunk) {
    fillRest<<<4, 256>>>(out + start, std::min(chunk, n - start));
    fillChunk<<<4, 256>>>(out + start, chunk);
  }
  cudaFree(out);
}

__global__ void sumUnpadded(const float* in, float* out, int n) {
  __shared__ float tile[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n)
    tile[threadIdx.x] = in[i];
  __syncthreads();
  if (threadIdx.x < 128)
    atomicAdd(out, tile[threadIdx.x] + tile[threadIdx.x + 128]); // expect: uninitialized-read
}

__global__ void copyThroughTile(const float* in, float* out, int n) {
  __shared__ float tile[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n)
    tile[threadIdx.x] = in[i];
  __syncthreads();
  if (i < n)
    out[i] = tile[threadIdx.x] - tile[0];
}

void hasALastBlock(const float* in, float* out, int n) {
  copyThroughTile<<<(n + 255) / 256, 256>>>(in, out, n);
  sumUnpadded<<<(n + 255) / 256, 256>>>(in, out, n);
}
