// Correct: cudaMemcpyAsync from host to host returns only when the copy is done.
#include <cstdio>
int main() {
  int *a, *b; cudaStream_t s;
  cudaMallocHost(&a, 4); cudaMallocHost(&b, 4); cudaStreamCreate(&s);
  *a = 1;
  cudaMemcpyAsync(b, a, 4, cudaMemcpyHostToHost, s);
  printf("%d\n", *b);
  cudaFreeHost(a); cudaFreeHost(b);
}
