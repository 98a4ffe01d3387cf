// Windows that hang over the edges of an image.

__global__ void poolFromEdge(const float* line, float* out, int width, int window, int pad) {
  const int first = int(threadIdx.x) - pad;
  const int end = min(first + window, width);
  float sum = 0;
  for (int x = first; x < end; ++x)
    sum += line[x]; // expect: global-out-of-bounds
  out[threadIdx.x] = sum;
}

__global__ void pool(const float* line, float* out, int width, int window, int pad) {
  const int first = int(threadIdx.x) - pad;
  const int end = min(first + window, width);
  float sum = 0;
  for (int x = max(first, 0); x < end; ++x)
    sum += line[x];
  out[threadIdx.x] = sum;
}

__global__ void shiftOverRight(const float* image, float* out, int width, int height, int pad) {
  const int x = int(threadIdx.x) - pad;
  const int y = int(blockIdx.x) - pad;
  if (y >= 0 && y < height && x >= 0)
    out[blockIdx.x * 64 + threadIdx.x] = image[y * width + x]; // expect: global-out-of-bounds
}

// One test has no sign, and the other is made before the padding is taken off.
__global__ void shift(const float* image, float* out, int width, int height, int pad) {
  const int x = int(threadIdx.x) - pad;
  const int y = int(blockIdx.x) - pad;
  if (unsigned(y) < unsigned(height) && threadIdx.x >= pad && x < width)
    out[blockIdx.x * 64 + threadIdx.x] = image[y * width + x];
}

__global__ void delay(const float* samples, float* out, int pad) {
  const int time = int(threadIdx.x) - pad;
  out[threadIdx.x] = time >= 0 ? samples[time] : 0;
}

void run(const float* in, float* out, int width, int height, int pad) {
  poolFromEdge<<<1, 64>>>(in, out, width, height, pad);
  pool<<<1, 64>>>(in, out, width, height, pad);
  shiftOverRight<<<8, 64>>>(in, out, width, height, pad);
  shift<<<8, 64>>>(in, out, width, height, pad);
  delay<<<1, 64>>>(in, out, pad);
}
