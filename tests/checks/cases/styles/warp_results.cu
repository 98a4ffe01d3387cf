__device__ float blockSum(float value) {
  __shared__ float sums[4];
  for (int offset = 16; offset > 0; offset /= 2)
    value += __shfl_xor_sync(0xffffffff, value, offset);
  sums[threadIdx.x / 32] = value;
  return sums[threadIdx.x % 4]; // expect: shared-race
}

__global__ void readsOtherWarps(float* out, const float* in) {
  out[threadIdx.x] = blockSum(in[threadIdx.x]);
}

__global__ void readsOwnWarp(float* out, const float* in) {
  __shared__ float firsts[4];
  firsts[threadIdx.x / 32] = in[threadIdx.x / 32];
  out[threadIdx.x] = firsts[threadIdx.x / 32];
}

__global__ void everyWarpWrites(float* out, const float* in) {
  __shared__ float scale;
  scale = in[0];
  out[threadIdx.x] = scale;
}

void runs(float* out, const float* in) {
  readsOtherWarps<<<1, 128>>>(out, in);
  readsOwnWarp<<<1, 128>>>(out, in);
  everyWarpWrites<<<1, 128>>>(out, in);
}

__global__ void swapWithOwnMask(float* data) {
  const unsigned own = 1u << threadIdx.x;
  data[threadIdx.x] = __shfl_xor_sync(own, data[threadIdx.x], 1); // expect: warp-mask
}
// The last lanes of each half read past it, and nothing uses what they get.
__global__ void sumHalves(float* out, const float* in) {
  const unsigned half = threadIdx.x < 16 ? 0x0000ffff : 0xffff0000;
  float sum = in[threadIdx.x];
  for (int step = 8; step > 0; step /= 2)
    sum += __shfl_down_sync(half, sum, step);
  if (threadIdx.x % 16 == 0)
    out[threadIdx.x / 16] = sum;
}
void shuffleUnderMasks(float* out, float* data) {
  swapWithOwnMask<<<1, 32>>>(data);
  sumHalves<<<1, 32>>>(out, data);
}
