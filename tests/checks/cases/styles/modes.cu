// Faults that show for one value of a flag or a mode that the caller gives.
#include <cuda_runtime.h>

__global__ void stage(float* out, const float* in, bool hasHalo) {
  extern __shared__ float line[];
  const int start = hasHalo ? 2 : 0;
  line[start + threadIdx.x] = in[threadIdx.x]; // expect: shared-out-of-bounds
  __syncthreads();
  out[threadIdx.x] = line[start + 127 - threadIdx.x]; // expect: shared-out-of-bounds
}
void stageWithoutRoom(float* out, const float* in, bool hasHalo) {
  stage<<<1, 128, 128 * sizeof(float)>>>(out, in, hasHalo);
}

__global__ void stageInRoom(float* out, const float* in, bool hasHalo) {
  extern __shared__ float line[];
  const int start = hasHalo ? 2 : 0;
  line[start + threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = line[start + 127 - threadIdx.x];
}
void stageWithRoom(float* out, const float* in, bool hasHalo) {
  stageInRoom<<<1, 128, (hasHalo ? 130 : 128) * sizeof(float)>>>(out, in, hasHalo);
}

enum class Layout { Plain, Paired };
struct Settings {
  Layout layout;
  float scale;
};
__global__ void spread(float* out, Settings settings) {
  __shared__ float cells[64];
  const int step = settings.layout == Layout::Paired ? 2 : 1;
  cells[threadIdx.x * step] = settings.scale; // expect: shared-out-of-bounds
  __syncthreads();
  out[threadIdx.x] = cells[0];
}
void spreadAll(float* out, Settings settings) { spread<<<1, 64>>>(out, settings); }

__global__ void addOne(float* sums) {
  sums[threadIdx.x] += 1; // expect: uninitialized-read
}
float* clearsOnOneArm(bool isFirst) {
  float* sums;
  cudaMalloc(&sums, 64 * sizeof(float));
  if (isFirst)
    cudaMemset(sums, 0, 64 * sizeof(float));
  addOne<<<1, 64>>>(sums);
  return sums;
}

// By this flag the caller vouches for its sizes.
__global__ void fill(float* out, int count, bool isEven) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (isEven || index < count)
    out[index] = out[index] * 2;
}
void fillAll(float* out, int count, bool isEven) {
  fill<<<(count + 127) / 128, 128>>>(out, count, isEven);
}
