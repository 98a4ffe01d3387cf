// Grids that are rounded up, whose last block is easy to miss or whose addresses are irregular.

__global__ void gather(const float* from, float* to, int width, long stride, long pitch) {
  const long index = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long place = index / width * pitch + index % width * stride;
  to[place] = from[place]; // expect: global-out-of-bounds
}

__global__ void gatherClamped(const float* from, float* to, long count, int width, long pitch) {
  const long index = min(static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x, count - 1);
  const long place = index / width * pitch + index % width;
  to[place] = from[place];
}

__global__ void gatherRows(const float* from, float* to, int height, int width, long pitch) {
  const long index = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long row = index / width;
  if (row < height)
    to[row * pitch + index % width] = from[index];
}

void launchGather(float* from, float* to, long count, int width, long stride, long pitch) {
  gather<<<(count + 63) / 64, 64>>>(from, to, width - 1, stride, pitch);
  gatherClamped<<<(count + 63) / 64, 64>>>(from, to, count, width, pitch);
}

void launchRows(float* from, float* to, int height, int width, long pitch) {
  gatherRows<<<(height * width + 63) / 64, 64>>>(from, to, height, width, pitch);
}

// The kernel does not read the grid's z.
__global__ void sumTiles(const float* tiles, float* sums) {
  atomicAdd(sums, tiles[blockIdx.x * 8 + threadIdx.x]); // expect: global-out-of-bounds grid-coverage
}

void launchTiles(float* tiles, float* sums, int count, int batches) {
  sumTiles<<<dim3((count + 7) / 8, 1, batches), 8>>>(tiles, sums);
}

// The count is itself a quotient, and the grid is rounded by a shift.
__global__ void pool(const float* from, float* to, int stride) {
  const int index = blockIdx.x * 4 + threadIdx.x;
  to[index] = from[0] * stride; // expect: global-out-of-bounds
}

void launchPool(float* from, float* to, int width, int stride) {
  const int count = (width - 1) / stride + 1;
  pool<<<(count + 3) >> 2, 4>>>(from, to, stride);
}

// Only a flag that is 0 leads to the launch.
bool isPacked(const float* data);

__global__ void clear(float* data) {
  data[blockIdx.x * 64 + threadIdx.x] = 0; // expect: global-out-of-bounds
}

void launchClear(float* data, int count, int rank) {
  if (rank != 1)
    return;
  if (rank == 1 && isPacked(data))
    return;
  clear<<<(count + 63) / 64, 64>>>(data);
}

// The grid is made for twice the block and from another count, and the loop makes up for it.
__global__ void firstOfPairs(const float* pairs, float* firsts, int count) {
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += blockDim.x * gridDim.x)
    firsts[index] = pairs[2 * index] + pairs[2 * index + 1];
}

void launchPairs(float* pairs, float* firsts, int count, int results) {
  firstOfPairs<<<(results + 511) / 512, 256>>>(pairs, firsts, count);
}

// Only the rows are guarded, and the caller's strides hide where a row ends.
__global__ void copyStrided(const float* from, float* to, int height, const long rowStride, long step) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (y < height)
    to[(y + 1) / 2 * rowStride + y % 2 + x * step] = from[threadIdx.x]; // expect: global-out-of-bounds
}

void launchStrided(float* from, float* to, int width, int height, long rowStride) {
  copyStrided<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(from, to, height, rowStride, 2);
}

// The grid's x counts rows, which the threads tell apart by their y.
__global__ void copyCrosswise(float* out, const float* in, int rows) {
  const int row = blockIdx.x * 16 + threadIdx.y;
  if (row < rows)
    out[row * 16 + threadIdx.x] = in[row * 16 + threadIdx.x];
}
void copyAllCrosswise(float* out, const float* in, int rows) {
  copyCrosswise<<<(rows + 15) / 16, dim3(16, 16)>>>(out, in, rows);
}
