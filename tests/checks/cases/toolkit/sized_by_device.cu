__global__ void strided(float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i <= n; i += gridDim.x * blockDim.x)
    out[i] = 1; // expect: global-out-of-bounds
}

__global__ void unguarded(float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1; // expect: global-out-of-bounds
}

__global__ void limited(float* out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[0];
}

__global__ void __launch_bounds__(128) bounded(float* out) { out[threadIdx.x] = 1; }

void fillsEveryMultiprocessor() {
  const int n = 100000;
  float* out;
  cudaMalloc(&out, n * sizeof(float));
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  strided<<<8 * multiprocessors, 256>>>(out, n);
  cudaFree(out);
}

void asksForABlock(int limit) {
  const int n = 100000;
  float* out;
  cudaMalloc(&out, n * sizeof(float));
  int grid, block;
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, limited, 0, 64);
  limited<<<1, block>>>(out);
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, limited, 0, limit);
  limited<<<1, block>>>(out);
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded);
  bounded<<<1, block>>>(out);
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, unguarded);
  unguarded<<<(n + block - 1) / block, block>>>(out);
  cudaFree(out);
}

// The grid has as many blocks as fit the GPU at once, and the table fewer entries.
__global__ void markResident(int* marks) {
  marks[blockIdx.x] = 1; // expect: global-out-of-bounds
}
void launchResident(int num_sms) {
  int* marks;
  cudaMalloc(&marks, num_sms * sizeof(int));
  int blocks;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, markResident, 1, 0);
  markResident<<<num_sms * blocks, 1>>>(marks);
  cudaFree(marks);
}
