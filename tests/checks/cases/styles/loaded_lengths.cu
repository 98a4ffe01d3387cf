// Shared memory in loops whose bounds come from a table.

__device__ float sumRow(const int* offsets, const float* values, float (&staged)[32], int row) {
  float sum = 0;
  const int end = offsets[row + 1];
  for (int start = offsets[row]; start < end; start += 32) {
    const int length = min(end - start, 32);
    if (threadIdx.x < length)
      staged[threadIdx.x] = values[start + threadIdx.x];
    for (int place = 0; place < length; ++place)
      sum += staged[place]; // expect: shared-race
    __syncwarp();
  }
  return sum;
}

__global__ void sumRowsEarly(const int* offsets, const float* values, float* sums) {
  __shared__ float staged[4][32];
  const int row = blockIdx.x * 4 + threadIdx.y;
  sums[row * 32 + threadIdx.x] = sumRow(offsets, values, staged[threadIdx.y], row);
}

__global__ void sumRows(const int* offsets, const float* values, float* sums) {
  __shared__ float staged[4][32];
  const int row = blockIdx.x * 4 + threadIdx.y;
  float sum = 0;
  const int end = offsets[row + 1];
  for (int start = offsets[row]; start < end; start += 32) {
    const int length = min(end - start, 32);
    if (threadIdx.x < length)
      staged[threadIdx.y][threadIdx.x] = values[start + threadIdx.x];
    __syncwarp();
    for (int place = 0; place < length; ++place)
      sum += staged[threadIdx.y][place];
    __syncwarp();
  }
  sums[row * 32 + threadIdx.x] = sum;
}

// The data keeps the warps' parts apart: by starts and lengths that fit, and by a longest row.
__global__ void packParts(const int* starts, const int* lengths, const float* values, float* out) {
  __shared__ float packed[1024];
  const int start = starts[threadIdx.y];
  for (int place = threadIdx.x; place < lengths[threadIdx.y]; place += 32)
    packed[start + place] = values[start + place];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = packed[threadIdx.x];
}

__global__ void stageShortRows(const int* lengths, const float* values, float* out) {
  __shared__ float rows[4 * 16];
  for (int place = threadIdx.x; place < lengths[threadIdx.y]; place += 32)
    rows[threadIdx.y * 16 + place] = values[threadIdx.y * 16 + place];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = rows[threadIdx.x];
}

void run(const int* offsets, const int* lengths, const float* values, float* out) {
  sumRowsEarly<<<16, dim3(32, 4)>>>(offsets, values, out);
  sumRows<<<16, dim3(32, 4)>>>(offsets, values, out);
  packParts<<<1, dim3(32, 4)>>>(offsets, lengths, values, out);
  stageShortRows<<<1, dim3(32, 4)>>>(lengths, values, out);
}
