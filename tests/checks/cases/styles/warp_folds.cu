// Reductions of a warp that feed a block's, and reductions that fold two arrays.

template <int First> __device__ float warpSum(float value) {
  for (int offset = First; offset > 0; offset /= 2) // expect: reduction-coverage
    value += __shfl_down_sync(0xffffffff, value, offset);
  return value;
}
__global__ void halfOfEachWarp(const float* in, float* out) {
  __shared__ float sums[4];
  const float sum = warpSum<8>(in[threadIdx.x]);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) *out = sums[0] + sums[1] + sums[2] + sums[3];
}

__global__ void fewWarps(const float* in, float* out) {
  __shared__ float sums[32];
  float sum = in[threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = threadIdx.x < 4 ? sums[threadIdx.x] : 0;
  for (int offset = 2; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (threadIdx.x == 0) *out = sum;
}

__global__ void placeOfLargest(const float* in, int* out) {
  __shared__ float best[128];
  __shared__ int places[128];
  best[threadIdx.x] = in[threadIdx.x];
  places[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) { // expect: reduction-coverage
    if (threadIdx.x < half) {
      const float own = best[threadIdx.x], other = best[threadIdx.x + half];
      const int ownPlace = places[threadIdx.x], otherPlace = places[threadIdx.x + half];
      best[threadIdx.x] = fmaxf(own, other);
      places[threadIdx.x] = other > own ? otherPlace : ownPlace;
    }
    __syncthreads();
  }
  out[threadIdx.x] = places[0];
}

void runs(const float* in, float* out, int* places) {
  halfOfEachWarp<<<1, 128>>>(in, out);
  fewWarps<<<1, 128>>>(in, out);
  placeOfLargest<<<1, 128>>>(in, places);
}

// All lanes use the result, so only the code says that the whole warp is meant.
__device__ float warpReduceMax(float value) {
  for (int mask = 8; mask > 0; mask /= 2) // expect: reduction-coverage
    value = fmaxf(value, __shfl_xor_sync(~0U, value, mask));
  return value;
}

__device__ float halfWarpMax(float value) {
  for (int mask = 8; mask > 0; mask /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0U, value, mask));
  return value;
}

__global__ void lessWarpMax(float* data) { data[threadIdx.x] -= warpReduceMax(data[threadIdx.x]); }
__global__ void lessHalfMax(float* data) { data[threadIdx.x] -= halfWarpMax(data[threadIdx.x]); }

__global__ void shareOfSum(float* data) {
  float sum = data[threadIdx.x];
  for (int mask = 16; mask > 1; mask /= 2) // expect: reduction-coverage
    sum += __shfl_xor_sync(~0U, sum, mask);
  data[threadIdx.x] /= sum;
}

// Even and odd lanes have a sum each.
__global__ void sumPairs(const float* in, float* out) {
  float sum = in[threadIdx.x];
  for (int offset = 16; offset > 1; offset /= 2)
    sum += __shfl_down_sync(~0U, sum, offset);
  if (threadIdx.x < 2)
    out[threadIdx.x] = sum;
}

// The stride follows the block, so every block that the caller may choose loses half.
__global__ void sumQuarter(const float* in, float* out) {
  extern __shared__ float parts[];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int stride = blockDim.x / 4; stride > 0; stride /= 2) { // expect: reduction-coverage
    if (threadIdx.x < stride)
      parts[threadIdx.x] += parts[threadIdx.x + stride];
    __syncthreads();
  }
  if (threadIdx.x == 0)
    *out = parts[0];
}

void launchOnWarps(float* data, float* out, int threads) {
  lessWarpMax<<<1, 32>>>(data);
  lessHalfMax<<<1, 32>>>(data);
  sumPairs<<<1, 32>>>(data, out);
  shareOfSum<<<1, 32>>>(data);
  sumQuarter<<<1, threads, threads * sizeof(float)>>>(data, out);
}

// The group's size is a quotient of two of the caller's sizes.
__global__ void sumGroups(float* out, const float* in, int groupSize) {
  float sum = 0;
  for (int i = threadIdx.x; i < groupSize; i += 32)
    sum += in[long(blockIdx.x) * groupSize + i];
  for (int step = 1; step < 16; step *= 2) // expect: reduction-coverage
    sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x == 0)
    out[blockIdx.x] = sum;
}
void sumAllGroups(float* out, const float* in, int total, int groups) {
  sumGroups<<<groups, 32>>>(out, in, total / groups);
}
