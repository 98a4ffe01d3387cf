// For sm_90 and C++20.
// Correct: 8 bits are set, all in the upper half.
#include <bit>
#include <cstdint>
__global__ void fill(int* p) { p[threadIdx.x] = 1; }
int main() {
  std::uint64_t mask = 0xff00000000ull;
  int n = std::popcount(mask);
  int* p; cudaMalloc(&p, n * sizeof(int));
  fill<<<1, n>>>(p);
  cudaFree(p);
}
