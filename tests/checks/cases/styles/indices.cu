__global__ void strided(float* data, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] = 0;
}

__global__ void image(float* pixels, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  pixels[y * width + x] = 0;
}

__global__ void oddSafe(const float* in, float* out) {
  __shared__ float parts[96];
  parts[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (unsigned half = 64; half > 0; half /= 2) {
    if (threadIdx.x < half && threadIdx.x + half < blockDim.x) parts[threadIdx.x] += parts[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) *out = parts[0];
}

__global__ void smallCount(float* table, int cells, int width) {
  const size_t start = blockIdx.x * width;
  if (start + threadIdx.x < cells) table[start + threadIdx.x] = 0;
}

__global__ void onePast(const float* in, float* out) {
  float values[4];
  for (float* value = values; value != &values[4]; ++value) *value = in[threadIdx.x];
  out[threadIdx.x] = values[3];
}

void run(float* data, float* out) {
  strided<<<1000 / 256, 256>>>(data, 1000);
  image<<<dim3(7, 75 / 16), dim3(16, 16)>>>(data, 100, 75); // expect: grid-coverage
  oddSafe<<<1, 96>>>(data, out);
  onePast<<<1, 32>>>(data, out);
}
