// For sm_90 and C++20.
// Correct: the second slot must be 1 with __block_size__; the block has 256 threads.
#include <cstdio>
__block_size__((256, 1, 1), (2, 1, 1)) __global__ void rev(int* p) {
  __shared__ int t[256];
  t[threadIdx.x] = threadIdx.x;
  __syncthreads();
  p[blockIdx.x * 256 + threadIdx.x] = t[255 - threadIdx.x];
}
int main() { int* p; cudaMalloc(&p, 16 * 256 * sizeof(int)); rev<<<8, 1>>>(p); cudaFree(p); }
