// Both arms of a branch have a barrier.

__global__ void byWarps(float* data) {
  __shared__ float first;
  if (threadIdx.x < 32) {
    if (threadIdx.x == 0)
      first = data[0];
    __syncthreads(); // expect: divergent-barrier
  } else {
    __syncthreads();
  }
  data[threadIdx.x + 1] = first;
}

__global__ void insideWarp(float* data) {
  if (threadIdx.x < 16)
    __syncthreads(); // expect: divergent-barrier
  else
    __syncthreads(); // expect: divergent-barrier
  data[threadIdx.x] = 0;
}

void launch(float* data) {
  byWarps<<<1, 64>>>(data);
  insideWarp<<<1, 64>>>(data);
}
