// One size breaks the grid of two kernels, and each needs its own change.
__global__ void clearRow(float* rows) { rows[blockIdx.y * 32L + threadIdx.x] = 0; }
__global__ void doubleRow(float* rows) { rows[blockIdx.y * 32L + threadIdx.x] *= 2; }
void treatRows(float* rows, long count, bool clears) {
  if (clears)
    clearRow<<<dim3(1, count), 32>>>(rows); // expect: launch-grid-size
  else
    doubleRow<<<dim3(1, count), 32>>>(rows); // expect: launch-grid-size
}
