// No input breaks these limits: the grid's y is too short, and the block's own limit comes first.

__global__ void clearColumns(float* data, long count) {
  const long column = blockIdx.y * blockDim.x + threadIdx.x;
  if (column < count)
    data[column] = 0;
}

__global__ void reverse(float* data) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

void reverseBlock(float* data, int threads) {
  reverse<<<1, threads, threads * sizeof(float)>>>(data);
}

// These two do, which has the hints of both checks watched.
__global__ void clearAll(float* data, long count) {
  const long place = blockIdx.x * blockDim.x + threadIdx.x; // expect: index-overflow
  if (place < count)
    data[place] = 0;
}

void reverseWithRoom(float* data, int words) {
  reverse<<<1, 32, (32 + words) * sizeof(float)>>>(data); // expect: launch-shared-memory
}
