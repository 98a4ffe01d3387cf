// Faults that take a certain arm of a launcher, or a certain one of the sizes that it admits.

__global__ void scale(float* values, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    values[i] *= factor;
}
__global__ void clear(float* values, int n) {
  values[blockIdx.x * blockDim.x + threadIdx.x] = n; // expect: global-out-of-bounds
}
void scaleOrClear(float* values, const float* factor, int n) {
  if (factor == nullptr)
    clear<<<(n + 255) / 256, 256>>>(values, n);
  else
    scale<<<(n + 255) / 256, 256>>>(values, *factor, n);
}

template <int Room> __global__ void smooth(const float* in, float* out, int width) {
  float window[Room];
  for (int k = 0; k < width; ++k)
    window[k] = in[threadIdx.x + k * blockDim.x]; // expect: local-out-of-bounds local-memory
  out[threadIdx.x] = window[width / 2];
}
void smoothOdd(const float* in, float* out, int width) {
  if (width <= 1 || (width & 1) == 0 || width > 34)
    return;
  smooth<17><<<1, 64>>>(in, out, width);
}

// Two blocks cover the usual sizes, which does not show how far each one moves.
__global__ void twiceEach(float* values) {
  for (int part = 0; part < 2; ++part)
    values[(blockIdx.x * 2 + part) * blockDim.x + threadIdx.x] = 0; // expect: global-out-of-bounds
}
void clearInLargeTiles(float* values, int n) { twiceEach<<<(n + 2047) / 2048, 1024>>>(values); }

__global__ void neighbourSums(const float* in, float* out, int n) {
  __shared__ float tile[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  out[i] = tile[threadIdx.x] + tile[threadIdx.x ^ 1]; // expect: global-out-of-bounds
}
void sumNeighbours(const float* in, float* out, int n) {
  neighbourSums<<<(n + 255) / 256, 256>>>(in, out, n);
}

__global__ void firstOfRows(const float* rows, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    const int row = i / 4;
    rows += row * 5; // expect: global-out-of-bounds
    out[i] = rows[0];
  }
}
__global__ void firstOfOwnRows(const float* rows, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    const float* own = rows;
    own += i / 4 * 5;
    out[i] = own[0];
  }
}
// The grid has a thread for each element, so there is no second round.
__global__ void firstOfRowsOnce(const float* rows, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    rows += i / 4 * 5;
    out[i] = rows[0];
  }
}
void takeFirst(const float* rows, float* out, int n) {
  const int blocks = (n + 255) / 256;
  firstOfRows<<<min(blocks, 4096), 256>>>(rows, out, n);
  firstOfOwnRows<<<min(blocks, 4096), 256>>>(rows, out, n);
  firstOfRowsOnce<<<blocks, 256>>>(rows, out, n);
}

template <int Threads> __global__ void stage(float* out) {
  extern __shared__ float staged[];
  staged[0] = 1;
  out[threadIdx.x] = Threads;
}
#define STAGE(threads) stage<threads><<<1, threads, (length + 1) * 16>>>(out)
void stageByLength(float* out, int length) {
  if (length < 32)
    STAGE(64);
  else if (length < 1024)
    STAGE(128);
  else
    STAGE(256); // expect: launch-shared-memory
}

// A loop with a tail is meant for any count.
template <int Mask> __global__ void sumByFours(const float* in, float* out, int count) {
  __shared__ float staged[64];
  const int taken = min(count, 64);
  if (threadIdx.x < taken)
    staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const int whole = taken & ~Mask;
  float sum = 0;
  for (int k = 0; k < whole; k += 4)
    for (int part = 0; part < 4; ++part)
      if (Mask == 3)
        sum += staged[k + part];
      else
        sum += staged[k + part]; // expect: uninitialized-read
  for (int k = whole; k < taken; ++k)
    sum += staged[k];
  out[threadIdx.x] = sum;
}
void sumFew(const float* in, float* out, int count) {
  sumByFours<3><<<1, 64>>>(in, out, count);
  sumByFours<2><<<1, 64>>>(in, out, count);
}

// Only a block in the last column that is not in the last row has threads on both sides.
__global__ void comparePairs(const float* values, float* best, int n) {
  __shared__ float columns[64];
  const int rowCount = min(n - int(blockIdx.y) * 64, 64);
  const int columnCount = min(n - int(blockIdx.x) * 64, 64);
  if (threadIdx.x < columnCount) {
    columns[threadIdx.x] = values[blockIdx.x * 64 + threadIdx.x];
    __syncthreads(); // expect: divergent-barrier
  }
  if (threadIdx.x < rowCount)
    best[(blockIdx.y * 64 + threadIdx.x) * gridDim.x + blockIdx.x] = columns[0];
}
void compareAll(const float* values, float* best, int n) {
  comparePairs<<<dim3((n + 63) / 64, (n + 63) / 64), 64>>>(values, best, n);
}

struct Batch {
  int sizes[200];
};
__global__ void clearBatch(float* values, Batch batch) {
  if (threadIdx.x < batch.sizes[0])
    values[threadIdx.x] = 0;
}
void clearOne(float* values, long size) {
  Batch batch;
  batch.sizes[0] = size; // expect: index-overflow
  clearBatch<<<1, 64>>>(values, batch);
}

// The launcher counts in units of 32, so no unit is cut.
__global__ void unpack(const float* packed, float* out, int count, int units) {
  const int pair = blockIdx.x * blockDim.x + threadIdx.x;
  if (2 * pair >= count)
    return;
  out[pair / 16 * 32 + pair % 16] = out[pair / 16 * 32 + pair % 16 + 16] = packed[units - 1];
}
void unpackAll(const float* packed, float* out, int count) {
  unpack<<<(count + 511) / 512, 256>>>(packed, out, count, count / 32);
}

// Units along the row say nothing of the number of rows.
__global__ void padRows(const float4* in, float4* out, int vectors) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (threadIdx.x < vectors)
    out[row * 32 + threadIdx.x] = in[threadIdx.x]; // expect: global-out-of-bounds
}
void padAll(const float4* in, float4* out, int rows, int width) {
  padRows<<<(rows + 7) / 8, dim3(32, 8)>>>(in, out, width / 4);
}
