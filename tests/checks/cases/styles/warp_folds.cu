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
