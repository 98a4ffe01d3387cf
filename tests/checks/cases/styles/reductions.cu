// Reductions in several forms. Each is launched with a block that suits it, or with one that does not.

__device__ float warpSum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
  return value;
}

__global__ void fixedStart(const float* in, float* out) {
  __shared__ float parts[256];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) { // expect: reduction-coverage
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) *out = parts[0];
}

__device__ void fold(float* parts) {
  int half = blockDim.x;
  while (half /= 2) {
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half]; // expect: reduction-coverage
    __syncthreads();
  }
}
__global__ void inHelper(const float* in, float* out) {
  __shared__ float parts[96];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  fold(parts);
  if (threadIdx.x == 0) atomicAdd(out, parts[0]);
}

__global__ void tooFewWarps(const float* in, float* out) {
  __shared__ float sums[32];
  const float sum = warpSum(in[threadIdx.x]);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const float total = warpSum(threadIdx.x < 8 ? sums[threadIdx.x] : 0); // expect: reduction-coverage
  if (threadIdx.x == 0) *out = total;
}

__global__ void allWarps(const float* in, float* out) {
  __shared__ float sums[32];
  const float sum = warpSum(in[threadIdx.x]);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const float total = warpSum(threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
  if (threadIdx.x == 0) *out = total;
}

__global__ void roundsUp(const float* in, float* out) {
  __shared__ float parts[96];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int left = blockDim.x; left > 1; left = (left + 1) / 2) {
    if (threadIdx.x < left / 2) parts[threadIdx.x] += parts[threadIdx.x + (left + 1) / 2];
    __syncthreads();
  }
  if (threadIdx.x == 0) *out = parts[0];
}

__global__ void padded(const float* in, float* out) {
  __shared__ float parts[128];
  parts[threadIdx.x] = threadIdx.x < 64 ? in[threadIdx.x] : 0;
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) *out = parts[0];
}

void run(const float* in, float* out) {
  fixedStart<<<1, 256>>>(in, out);
  inHelper<<<1, 96>>>(in, out);
  tooFewWarps<<<1, 512>>>(in, out);
  allWarps<<<1, 512>>>(in, out);
  roundsUp<<<1, 96>>>(in, out);
  padded<<<1, 128>>>(in, out);
}

// Each warp has a result of its own.
__global__ void dotWithEachRow(float* out, const float* in, const float* rows) {
  __shared__ float cells[24];
  if (threadIdx.x < 24)
    cells[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float sum = threadIdx.x % 32 < 24 ? cells[threadIdx.x % 32] * rows[threadIdx.x] : 0;
  for (int step = 16; step > 0; step /= 2)
    sum += __shfl_xor_sync(~0u, sum, step);
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    cells[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 8)
    out[threadIdx.x] = cells[threadIdx.x];
}
void dotWithAllRows(float* out, const float* in, const float* rows) {
  dotWithEachRow<<<1, 256>>>(out, in, rows);
}
