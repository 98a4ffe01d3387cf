// Grids of several axes, of which one does not fit the kernel.

__global__ void brighten(float* image, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    image[size_t(y) * width + x] += 1;
}

void roundsWidthDown(float* image, int width, int height) {
  const dim3 grid(width / 16, (height + 15) / 16); // expect: grid-coverage
  brighten<<<grid, dim3(16, 16)>>>(image, width, height);
}

void takesWidthTwice(float* image, int width, int height) {
  const dim3 grid((width + 15) / 16, (width + 15) / 16); // expect: grid-coverage
  brighten<<<grid, dim3(16, 16)>>>(image, width, height);
}

void coversTheLongerSide(float* image, int width, int height, int maxSide) {
  brighten<<<dim3((maxSide + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(image, width, height);
}

__global__ void addRowBias(float* data, const float* bias, int rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i / 48 < rows)
    data[i] += bias[i % 48];
}

void roundsRowsDown(float* data, const float* bias, int rows) {
  addRowBias<<<rows * 48 / 512, 512>>>(data, bias, rows); // expect: grid-coverage
}

__global__ void clearPlanes(float* planes, int rows) {
  const int row = blockIdx.x;
  const int plane = blockIdx.x;
  planes[(size_t(plane) * rows + row) * 64 + threadIdx.x] = 0; // expect: grid-coverage
}

void launchOnPlanes(float* planes, int rows, int count) {
  clearPlanes<<<dim3(rows, count), 64>>>(planes, rows);
}

// Another instance reads the second axis, and a helper the rows of the block.
__device__ int flatThread() { return threadIdx.y * blockDim.x + threadIdx.x; }

template <bool isSplit>
__global__ void clearParts(float* parts) {
  size_t part = blockIdx.x;
  if constexpr (isSplit)
    part += size_t(blockIdx.y) * gridDim.x;
  parts[part * 64 + flatThread()] = 0;
}

void launchOnParts(float* parts, int count, int splits) {
  clearParts<false><<<dim3(count, splits), dim3(32, 2)>>>(parts);
}

void launchAsTold(float* image, dim3 grid, int width, int height) {
  brighten<<<grid, dim3(16, 16)>>>(image, width, height);
}

__global__ void fillAll(float* data, int n) {
  const int first = blockIdx.x * gridDim.x + threadIdx.x; // expect: grid-coverage
  for (int i = first; i < n; i += blockDim.x * gridDim.x)
    data[i] = 1;
}

__global__ void halve(float* data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    data[i] /= 2;
}

void leavesRestToSecondLaunch(float* data, int n) {
  const int done = n / 512 * 512;
  if (done > 0)
    halve<<<n / 512, 512>>>(data, n);
  if (done < n)
    halve<<<1, 512>>>(data + done, n - done);
}

__global__ void gatherVectors(float* out, const float* in, const int* sources, int width) {
  const int at = (blockIdx.x * 128 + threadIdx.x) * 4;
  if (at < width)
    *(float4*)(out + long(blockIdx.y) * width + at) =
        *(const float4*)(in + long(sources[blockIdx.y]) * width + at);
}
void gatherCrosswise(float* out, const float* in, const int* sources, int rows, int width) {
  if (rows > 4096 || width > 4096 || width % 4 != 0)
    return;
  const dim3 grid(rows, (width + 511) / 512); // expect: grid-coverage
  gatherVectors<<<grid, 128>>>(out, in, sources, width);
}
