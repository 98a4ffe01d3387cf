#include <cstdint>

__global__ void clearScores(float* data, int64_t n) {
  if (const int64_t i = blockIdx.x * int64_t(256) + threadIdx.x; i < n) data[i] = 0;
}
// Only the largest sizes that the test admits make the product overflow.
void clearAllScores(float* data, int heads, int length) {
  if (heads <= 128 && length <= 32768)
    clearScores<<<4096, 256>>>(data, heads * length * length); // expect: index-overflow
}
