// A thread's arrays, behind guards on the caller's sizes and flags.

// The first thread has a round for any width.
__global__ void doubleRows(float* rows, int width) {
  for (int start = threadIdx.x * 4; start < width; start += blockDim.x * 4) {
    float part[2];
    for (int index = 0; index < 4; ++index)
      part[index] = rows[start + index]; // expect: local-out-of-bounds
    rows[start] = part[0] + part[1];
  }
}

__global__ void sumIfAsked(float* data, bool isAsked, int mode) {
  float part[2] = {};
  if (isAsked && mode == 2)
    for (int index = 0; index < 4; ++index)
      part[index] = data[index]; // expect: local-out-of-bounds
  data[0] = part[0] + part[1];
}

__global__ void loadVector(float4* data) {
  __align__(16) float part[3];
  *reinterpret_cast<float4*>(part) = data[0]; // expect: local-out-of-bounds
  data[0].x = part[0];
}

__global__ void loadByPtx(float* data) {
  float part[2];
  for (int index = 0; index < 3; ++index)
    asm("ld.global.f32 %0, [%1];" : "=f"(part[index]) : "l"(data + index)); // expect: local-out-of-bounds
  data[0] = part[0];
}

// The caller may know that the count is small. A test of something else is not meant for the array.
__global__ void sumFew(float* data, const int* count, int width) {
  float part[2] = {};
  for (int index = 0; index < 4; ++index)
    if (index < *count)
      part[index] = data[index];
  for (int index = 0; index < 4; ++index)
    if (index * 32 + threadIdx.x < width)
      part[index] += data[index]; // expect: local-out-of-bounds
  data[threadIdx.x] = part[0] + part[1];
}

void launch(float* data, float4* vectors, int width, bool isAsked, int mode) {
  doubleRows<<<1, 32>>>(data, width);
  sumIfAsked<<<1, 1>>>(data, isAsked, mode);
  loadVector<<<1, 1>>>(vectors);
  loadByPtx<<<1, 1>>>(data);
}

// The table says how long each group is.
__global__ void loadScales(float* data, const int* lengths) {
  float scales[1] = {};
  for (int group = 0, row = 0; row < 32; row += lengths[group++])
    scales[group] = data[group];
  data[0] = scales[0];
}

void launchFew(float* data, const int* counts, int width) {
  sumFew<<<1, 1>>>(data, counts, width);
  loadScales<<<1, 1>>>(data, counts);
}
