// Correct: work in a blocking stream starts after earlier work in the legacy stream.
#include <cstdio>
__global__ void fill(int* p) { *p = 1; }
int main() {
  int* p; cudaStream_t s;
  cudaMallocHost(&p, sizeof(int));
  cudaStreamCreate(&s);
  fill<<<1, 1>>>(p);
  cudaStreamSynchronize(s);
  printf("%d\n", *p);
  cudaFreeHost(p);
}
