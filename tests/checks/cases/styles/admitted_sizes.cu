// Sizes that a launcher admits, although its kernel or its launch does not.

#include <cstdint>

__global__ void touch(float* data) {
  data[threadIdx.y * blockDim.x + threadIdx.x] = 0;
}

void touchHeads(float* data, int width, int heads) {
  if (width > 128 || heads > 32)
    return;
  touch<<<1, dim3(width, heads)>>>(data); // expect: launch-block-size
}

__global__ void clearRest(float* data, int count) {
  if (threadIdx.x < count)
    data[threadIdx.x] = 0;
}

void clearTail(float* data, int count) {
  const int rest = count % 1024;
  clearRest<<<(rest + 1023) / 1024, 1024>>>(data + count - rest, rest); // expect: launch-grid-size
}

__global__ void clearRows(float* data, int columns, int pitch) {
  float4* row = reinterpret_cast<float4*>(data + long(blockIdx.x) * pitch);
  for (int column = threadIdx.x; column < columns / 4; column += blockDim.x)
    row[column] = {}; // expect: misaligned-access
}

void clearIfAligned(float* data, int rows, int columns, int pitch) {
  if (reinterpret_cast<uintptr_t>(data) % 16 == 0 && columns % 4 == 0)
    clearRows<<<rows, 64>>>(data, columns, pitch);
}

__global__ void clearPairs(char* pairs, int left, int right) {
  const long count = left * right; // expect: index-overflow
  for (long pair = blockIdx.x * 256L + threadIdx.x; pair < count; pair += gridDim.x * 256L)
    pairs[pair] = 0;
}

void clearAllPairs(char* pairs, int left, int right) {
  if (left <= 1000000 && right <= 1000000)
    clearPairs<<<64, 256>>>(pairs, left, right);
}

// So few weights need not fill a vector.
__global__ void stageAfterWeights(float4* out, int weights) {
  extern __shared__ float4 room[];
  float4* stage = reinterpret_cast<float4*>(reinterpret_cast<float*>(room) + weights);
  stage[threadIdx.x] = out[threadIdx.x]; // expect: misaligned-access
  __syncthreads();
  out[threadIdx.x] = stage[63 - threadIdx.x]; // expect: misaligned-access
}
void stageAllAfterWeights(float4* out, int weights) {
  if (weights > 0 && weights <= 16)
    stageAfterWeights<<<1, 64, 68 * sizeof(float4)>>>(out, weights);
}

__global__ void stageFilter(float* out, const float* weights, int side) {
  __shared__ float taps[49];
  for (int tap = threadIdx.x; tap < side * side; tap += 128)
    taps[tap] = weights[tap]; // expect: shared-out-of-bounds
  __syncthreads();
  out[threadIdx.x] = taps[0];
}
void stageSquareFilter(float* out, const float* weights, int side, int otherSide) {
  if (side == otherSide && side % 2 == 1 && side <= 9)
    stageFilter<<<1, 128>>>(out, weights, side);
}
