// Correct: cudaMemset of pinned host memory waits, and it follows the kernel in their stream.
#include <cstdio>
__global__ void count(int* tally) { tally[threadIdx.x] = threadIdx.x; }
int main() {
  int* tally;
  cudaMallocHost(&tally, 32 * sizeof(int));
  count<<<1, 32>>>(tally);
  cudaMemset(tally, 0, 32 * sizeof(int));
  printf("%d\n", tally[3]);
  cudaFreeHost(tally);
}
