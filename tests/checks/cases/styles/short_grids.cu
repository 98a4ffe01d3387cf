// Grids and steps that leave elements out, where a thread's index is not just its place in the grid.

__global__ void fourEach(float* data, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  for (int k = 0; k < 4; ++k)
    if (first + k < n) data[first + k] = 0;
}
void tilesRoundedDown(float* data, int n) {
  fourEach<<<n / 512, 128>>>(data, n); // expect: grid-coverage
}
void tilesRoundedUp(float* data, int n) { fourEach<<<(n + 511) / 512, 128>>>(data, n); }

__global__ void perPair(float* out, int boxes, int points) {
  const int point = blockIdx.x * blockDim.x + threadIdx.x, box = blockIdx.z;
  if (point < points && box < boxes) out[box * points + point] = 0;
}
void depthSwapped(float* out, int boxes, int points) {
  perPair<<<dim3(boxes, 1, (points + 255) / 256), 256>>>(out, boxes, points); // expect: grid-coverage
}

__device__ void clearRow(float* row, int width) {
  for (int i = threadIdx.x; i < width; i += gridDim.x) row[i] = 0; // expect: grid-coverage
}
__global__ void clearRows(float* rows, int width) { clearRow(rows + blockIdx.x * width, width); }
void threadsStepByGrid(float* rows, int width) { clearRows<<<512, 128>>>(rows, width); }

__global__ void markRows(float* rows, int height) {
  for (int row = blockIdx.x; row < height; row += blockDim.x) // expect: grid-coverage
    rows[row * 128 + threadIdx.x] = 1;
}
void blocksStepByBlock(float* rows, int height) { markRows<<<64, 128>>>(rows, height); }

constexpr int kThreads = 256;
__global__ void stepsByConstant(float* data, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += kThreads) data[i] = 0; // expect: grid-coverage
}
void severalBlocks(float* data, int n) { stepsByConstant<<<8, kThreads>>>(data, n); }

__global__ void aloneStepsByConstant(float* data, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += kThreads) data[i] = 0;
}
void oneBlock(float* data, int n) { aloneStepsByConstant<<<1, kThreads>>>(data, n); }

__global__ void clearsLongTile(float* data, int n) {
  for (int round = 0; round < 4; ++round)
    if (const int i = blockIdx.x * 4096 + round * 1024 + threadIdx.x; i < n) data[i] = 0;
}
void tileOverUsualSize(float* data, int n) {
  if (n >= 64) clearsLongTile<<<n / 4096, 1024>>>(data, n); // expect: grid-coverage
}

// The grid does not grow with `gain` either, but only because it is made for another size.
int countOfSamples();
__global__ void amplify(float* samples, int count, int gain) {
  for (int part = 0; part < 2; ++part)
    if (const int index = blockIdx.x * 256 + part * 128 + threadIdx.x; index < count)
      samples[index] *= gain;
}
void launchAmplify(float* samples, int gain) {
  const int count = countOfSamples();
  amplify<<<(count + 255) / 256, 128>>>(samples, count, gain);
}

// The quotient of two integers is rounded down before `ceil` gets it.
__global__ void markFaces(float* areas, int faces) {
  const int face = blockIdx.x * blockDim.x + threadIdx.x;
  if (face < faces)
    areas[face] = 1;
}
void markAllFaces(float* areas, int faces) {
  if (faces < 256)
    return;
  const int blocks = ceilf(faces / 256); // expect: grid-coverage
  markFaces<<<blocks, 256>>>(areas, faces);
  markFaces<<<ceilf(faces / 256.f), 256>>>(areas, faces);
}
