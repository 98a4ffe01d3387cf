// Sums at places that come from a point's coordinates.

__global__ void splatAll(const float* points, float* gradient, int width) {
  const int at = points[threadIdx.x] + threadIdx.x * 0.25f;
  gradient[at] += 1; // expect: global-race
  gradient[at + 1] += 1;
  gradient[at + width] += 1;
  gradient[at + width + 1] += 1;
}

__global__ void splatOne(const float* points, float* image) {
  const int at = points[threadIdx.x] + threadIdx.x * 0.25f;
  atomicAdd(image + at, 1);
  *(image + at + 1) += 1; // expect: global-race
}

// A thread has a row of its own.
__global__ void spreadInRow(const float* points, float* gradient, int width) {
  const int at = points[threadIdx.x];
  gradient[threadIdx.x * width + at] += 1;
  gradient[threadIdx.x * width + at + 1] += 1;
}

// Only the ends of a segment are shared.
__global__ void addSegments(const int* places, const bool* isEnd, float* sums) {
  const int at = places[threadIdx.x] + threadIdx.x;
  if (isEnd[threadIdx.x]) {
    atomicAdd(sums + at, 1);
  } else {
    sums[at] += 1;
  }
}

void launch(const float* points, const int* places, const bool* isEnd, float* out, int width) {
  splatAll<<<1, 64>>>(points, out, width);
  splatOne<<<1, 64>>>(points, out);
  spreadInRow<<<1, 64>>>(points, out, width);
  addSegments<<<1, 64>>>(places, isEnd, out);
}
