// An index that may equal the length of its axis, in buffers of the caller's.

__global__ void sumRows(const float* table, float* sums, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  float sum = 0;
  for (int column = 0; column <= columns; ++column)
    sum += table[row * columns + column]; // expect: global-out-of-bounds
  sums[row] = sum;
}

// The thread's pointer walks through points of three numbers.
__global__ void nearest(const float* points, float* distances, int count) {
  const float* point = points + blockIdx.x * count * 3;
  float least = 1e30f;
  for (int index = 0; index <= count; ++index, point += 3)
    least = fminf(least, point[1]); // expect: global-out-of-bounds
  distances[blockIdx.x] = least;
}

__global__ void scaleRows(float* table, int rows, int pitch) {
  for (int row = blockIdx.x; row <= rows; row += gridDim.x)
    table[row * pitch] *= 2; // expect: global-out-of-bounds
}

// A row has an entry for each edge of its bins.
__global__ void sumEdges(const float* edges, float* sums, int bins) {
  float sum = 0;
  for (int edge = 0; edge <= bins; ++edge)
    sum += edges[blockIdx.x * (bins + 1) + edge];
  sums[blockIdx.x] = sum;
}

__global__ void sumToLast(const float* table, float* sums, int last) {
  float sum = 0;
  for (int column = 0; column <= last; ++column)
    sum += table[blockIdx.x * (last + 1) + column];
  sums[blockIdx.x] = sum;
}

__global__ void sumFromOne(const float* table, float* sums, int columns) {
  float sum = 0;
  for (int column = 1; column <= columns; ++column)
    sum += table[blockIdx.x * columns + column - 1];
  sums[blockIdx.x] = sum;
}

// The rows have room for more than the steps so far.
__global__ void sumHistory(const float* history, float* sums, int step, int room) {
  float sum = 0;
  for (int earlier = 0; earlier <= step; ++earlier)
    sum += history[blockIdx.x * room + earlier];
  sums[blockIdx.x] = sum;
}

// The last segment of a row ends where the first of the next begins.
__global__ void largestOffset(const int* offsets, int* largest, int segments) {
  int most = 0;
  for (int segment = 0; segment <= segments; ++segment)
    most = max(most, offsets[blockIdx.x * segments + segment]);
  largest[blockIdx.x] = most;
}

void launchWrong(float* table, float* sums, int rows, int columns) {
  sumRows<<<(rows + 63) / 64, 64>>>(table, sums, rows, columns);
  nearest<<<rows, 1>>>(table, sums, columns);
  scaleRows<<<min(rows, 65535), 1>>>(table, rows, columns);
}

void launchRight(float* table, float* sums, int* offsets, int* largest, int rows, int columns,
                 int room) {
  sumEdges<<<rows, 1>>>(table, sums, columns);
  sumToLast<<<rows, 1>>>(table, sums, columns - 1);
  sumFromOne<<<rows, 1>>>(table, sums, columns);
  sumHistory<<<rows, 1>>>(table, sums, columns, room);
  largestOffset<<<rows, 1>>>(offsets, largest, columns);
}

// The product of the usual sizes is more than an `int` holds, although the grid is small.
__global__ void sumWindows(const float* windows, float* sums, int count, int taps) {
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += blockDim.x * gridDim.x) {
    float sum = 0;
    for (int tap = 0; tap <= taps; ++tap)
      sum += windows[index % 64 * taps + tap]; // expect: global-out-of-bounds
    sums[index] = sum;
  }
}

void launchWindows(float* windows, float* sums, int n, int c, int d, int h, int w, int taps) {
  const int count = n * c * d * h * w;
  sumWindows<<<min((count + 63) / 64, 4096), 64>>>(windows, sums, count, taps);
}

// The cells are counted from 1, between ghost cells.
__global__ void relax(const float* old, float* next, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (x <= width && y <= height)
    next[y * (width + 2) + x] = old[(y - 1) * (width + 2) + x] + old[(y + 1) * (width + 2) + x];
}
void relaxAll(const float* old, float* next, int width, int height) {
  relax<<<dim3((width + 31) / 32, (height + 3) / 4), dim3(32, 4)>>>(old, next, width, height);
}
