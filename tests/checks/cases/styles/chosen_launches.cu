// Launches whose block, grid or buffer comes from the wrong size.
#include <numeric>

__global__ void sumWarps(const float* in, float* out) {
  __shared__ float sums[16];
  if (threadIdx.x % 32 == 0)
    sums[threadIdx.x / 32] = in[threadIdx.x]; // expect: shared-out-of-bounds
  __syncthreads();
  if (threadIdx.x == 0)
    *out = sums[0];
}

// Its early returns refuse no size.
int threadsFor(int count) {
  if (count <= 512)
    return 128;
  if (count <= 4096)
    return 512;
  return 1024;
}

void sum(const float* in, float* out, int count) {
  sumWarps<<<1, threadsFor(count)>>>(in, out);
}

template <class Element>
__global__ void stage(const Element* in, float* out) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[threadIdx.x]; // expect: shared-out-of-bounds
  __syncthreads();
  out[threadIdx.x] = staged[0];
}

template <class Element>
void stageAs(const void* in, float* out, int count) {
  const int threads = (min(count, 1024) + 31) / 32 * 32;
  stage<<<1, threads, threads * sizeof(Element)>>>(static_cast<const Element*>(in), out);
}

void stageAny(const void* in, float* out, int count, bool isShort) {
  if (!isShort)
    stageAs<float>(in, out, count);
  else
    stageAs<short>(in, out, count);
}

__global__ void clearTable(float* table, int rows, int columns) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < rows * columns)
    table[place] = 0;
}

__global__ void sumColumns(const float* table, float* sums, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns)
    return;
  float sum = 0;
  for (int row = 0; row < rows; ++row)
    sum += table[size_t(row) * columns + column];
  sums[column] = sum;
}

void clearAndSum(float* table, float* sums, int rows, int columns, int threads) {
  clearTable<<<(rows + 255) / 256, 256>>>(table, rows, columns); // expect: grid-coverage
  sumColumns<<<(rows + threads - 1) / threads, threads>>>(table, sums, rows, columns); // expect: grid-coverage
  sumColumns<<<(columns + threads - 1) / threads, threads>>>(table, sums, rows, columns);
}

void sumWithRoom(float* table, float* sums, int maxColumns, int columns) {
  sumColumns<<<(maxColumns + 255) / 256, 256>>>(table, sums, maxColumns, columns);
}

__global__ void fillRows(float* rows, int length) {
  for (int place = threadIdx.x; place < length; place += blockDim.x)
    rows[size_t(blockIdx.x) * length + place] = 1; // expect: global-out-of-bounds
}

float* ones(int batch, int length) {
  float* rows = nullptr;
  cudaMalloc(&rows, length * sizeof(float));
  fillRows<<<batch, 256>>>(rows, length);
  return rows;
}

__global__ void warpForEach(const int* edges, float* out, long count) {
  const long edge = (long(blockIdx.x) * 256 + threadIdx.x) / 32;
  const int end = edges[edge]; // expect: global-out-of-bounds
  if (end == 0)
    *out = 0;
}

void findZero(const int* edges, float* out, long count) {
  warpForEach<<<(count * 32 + 255) / 256, 256>>>(edges, out, count);
}

// The caller's block may be any, but no block makes up for the last step.
__global__ void sumTree(const float* in, float* out) {
  extern __shared__ float parts[];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 1; step /= 2) { // expect: reduction-coverage
    if (threadIdx.x < step)
      parts[threadIdx.x] += parts[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0)
    *out = parts[0];
}

void sumInBlock(const float* in, float* out, int threads) {
  sumTree<<<1, threads, threads * sizeof(float)>>>(in, out);
}

__global__ void range(const float* in, float2* out) {
  float most = in[threadIdx.x];
  float least = most;
  for (int step = 1; step < 32; step *= 2)
    most = fmaxf(most, __shfl_xor_sync(~0U, most, step));
  for (int step = 1; step < 32; step *= 4) // expect: reduction-coverage
    least = fminf(least, __shfl_xor_sync(~0U, least, step));
  if (threadIdx.x == 0)
    *out = {least, most};
}

__global__ void threeSums(const float3* in, float3* out) {
  float3 sum = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) {
    sum.x += __shfl_down_sync(~0U, sum.x, step);
    sum.y += __shfl_down_sync(~0U, sum.y, step);
    sum.z += __shfl_down_sync(~0U, sum.z, step);
  }
  if (threadIdx.x == 0)
    *out = sum;
}

void foldWarp(const float* in, float2* two, float3* three) {
  range<<<1, 32>>>(in, two);
  threeSums<<<1, 32>>>(three, three + 32);
}

// The wait comes too late for the kernel.
struct Counter {
  void clear(float* out) {
    cudaMemsetAsync(out, 0, sizeof(float)); // expect: stream-order
    clearTable<<<1, 32, 0, stream>>>(out, 1, 1);
    cudaStreamSynchronize(stream);
  }
  cudaStream_t stream;
};

void clearTwice(float* one, float* other, cudaStream_t stream) {
  clearTable<<<1, 32, 0, stream>>>(one, 1, 1);
  clearTable<<<1, 32, 0, 0>>>(other, 1, 1); // expect: stream-order
}

__global__ void __launch_bounds__(256) touchGroups(float* data) { data[blockIdx.x * 512L + threadIdx.x] = 0; }
void touchAllGroups(float* data, int groups) {
  const int threads = groups >= 4096 ? 512 : 128;
  touchGroups<<<groups, threads>>>(data); // expect: launch-bounds
}

__global__ void clearByWidth(float* data) { data[threadIdx.x] = 0; }
void clearByCommonWidth(float* data) {
  clearByWidth<<<1, std::gcd(4096, 6144)>>>(data); // expect: launch-block-size
}
