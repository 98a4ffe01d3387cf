// Faults that take a certain relation among the caller's sizes.
#include <algorithm>

__global__ void perGroup(float* out, const float* in, int channels, int groups) {
  __shared__ float stage[64];
  float sum = 0;
  for (int c = 0; c < channels / groups; ++c) {
    stage[threadIdx.x] = in[c * 64 + threadIdx.x]; // expect: shared-race
    __syncthreads();
    sum += stage[63 - threadIdx.x];
  }
  out[threadIdx.x] = sum;
}
void secondRoundOfQuotient(float* out, const float* in, int channels, int groups) {
  perGroup<<<1, 64>>>(out, in, channels, groups);
}

__global__ void window(float* out, const float* in, int taps) {
  float kept[8];
  for (int k = 0; k < taps; ++k) kept[k] = in[threadIdx.x + k]; // expect: local-out-of-bounds
  out[threadIdx.x] = kept[0];
}
void admitsTooMany(float* out, const float* in, int taps) {
  if (taps > 9) return;
  window<<<1, 64>>>(out, in, taps);
}

__global__ void diagonal(float* matrix, int columns) { matrix[threadIdx.x * (columns + 1L)] = 1; }
void smallerOfTwo(float* matrix, int rows, int columns) {
  diagonal<<<1, std::min(rows, columns)>>>(matrix, columns); // expect: launch-block-size
}

__global__ void firstOfFour(float* records, int count) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) records[i * 4] = 0; // expect: index-overflow
}
void countJustFits(float* records, long rows, long columns) {
  const int count = rows * columns; // expect: index-overflow
  firstOfFour<<<(count + 255) / 256, 256>>>(records, count);
}

template <int Width> __global__ void mirror(float* row) {
  __shared__ float copy[Width];
  copy[threadIdx.x] = row[threadIdx.x]; // expect: shared-out-of-bounds
  __syncthreads();
  row[threadIdx.x] = copy[threadIdx.x % 128 ^ 1];
}
using RowKernel = void (*)(float*);
static RowKernel mirrorFor(int width) { return width > 256 ? mirror<256> : mirror<128>; }
void throughPointer(float* row, int width) { mirrorFor(width)<<<1, 256>>>(row); }

__global__ void anyBlock() {}
void rowsTimesColumns(int depth) {
  if (depth <= 8192) anyBlock<<<1, dim3(8, (depth + 31) / 32)>>>(); // expect: launch-block-size
}
void rowsThatFit(int depth) {
  if (depth <= 4096) anyBlock<<<1, dim3(8, (depth + 31) / 32)>>>();
}
__global__ void __launch_bounds__(256) smallBlock() {}
void overBounds(int width) {
  if (width <= 512) smallBlock<<<1, (width + 31) / 32 * 32>>>(); // expect: launch-bounds
}
