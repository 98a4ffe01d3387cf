// An index that starts at 0 and may equal a count, where no pitch and no grid tells the extent.

__global__ void addAll(const float* a, const float* b, float* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    sum[i] = a[i] + b[i]; // expect: global-out-of-bounds
}

__global__ void sumRow(const float* rows, long stride, float* sums, int columns) {
  float sum = 0;
  for (int column = threadIdx.x; column <= columns; column += blockDim.x)
    sum += rows[blockIdx.x * stride + column]; // expect: global-out-of-bounds
  atomicAdd(&sums[blockIdx.x], sum);
}

// The end of the window is clamped to the width, and the loop includes it.
__global__ void poolWindow(const float* image, const int* edges, float* best, int width) {
  const int end = min(edges[threadIdx.x], width);
  float found = 0;
  for (int x = edges[32 + threadIdx.x]; x <= end; ++x)
    found = fmaxf(found, image[blockIdx.x * width + x]); // expect: global-out-of-bounds
  atomicAdd(best, found);
}

// Each of these has one element more.
__global__ void evaluate(const float* coefficients, float* values, int degree) {
  float value = 0;
  for (int k = 0; k <= degree; ++k)
    value = value * threadIdx.x + coefficients[k];
  values[threadIdx.x] = value;
}

__global__ void faceFluxes(const float* cells, float* faces, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    faces[i] += i == 0 || i == n ? 0 : cells[i] - cells[i - 1];
}

__global__ void widen(const int* rowOffsets, long* wide, int rows) {
  for (int row = threadIdx.x; row <= rows; row += blockDim.x)
    wide[row] = rowOffsets[row];
}

__global__ void scaleNodes(float* nodes, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    nodes[i] *= 2;
}

void launchOnNodes(float* nodes, int n) { scaleNodes<<<(n + 1 + 127) / 128, 128>>>(nodes, n); }

__global__ void halveUpTo(float* data, int n) {
  for (int i = threadIdx.x; i <= n; i += blockDim.x)
    data[i] /= 2;
}

void launchUpToLast(float* data, int count) { halveUpTo<<<1, 128>>>(data, count - 1); }

__global__ void evenOffsets(int* offsets, int rows) {
  for (int row = blockIdx.x * blockDim.x + threadIdx.x; row <= rows; row += blockDim.x * gridDim.x)
    offsets[row] = 4 * row;
}

void launchOnRows(int* offsets, int rows) { evenOffsets<<<(rows + 255) / 256, 256>>>(offsets, rows); }

__global__ void lookUp(float* out, const int* ids, const float* table, int dim, int entryCount) {
  const int id = ids[blockIdx.x];
  if (id > entryCount || id < 0)
    return;
  const float* row = table + id * long(dim);
  out[blockIdx.x * 64 + threadIdx.x] = row[threadIdx.x]; // expect: global-out-of-bounds
}
__global__ void lookUpFromOne(float* out, const int* ids, const float* table, int entryCount) {
  const int id = ids[blockIdx.x];
  if (id >= 1 && id <= entryCount)
    out[blockIdx.x * 64 + threadIdx.x] = table[(id - 1) * 64L + threadIdx.x];
}
void lookUpAll(float* out, const int* ids, const float* table, int dim, int entryCount) {
  lookUp<<<8, 64>>>(out, ids, table, dim, entryCount);
  lookUpFromOne<<<8, 64>>>(out, ids, table, entryCount);
}

__global__ void collect(int* list, int* count, const float* scores, int capacity) {
  if (scores[threadIdx.x] < 1)
    return;
  const int ticket = atomicAdd(count, 1);
  if (ticket <= capacity)
    list[ticket] = threadIdx.x; // expect: global-out-of-bounds
}
void collectAll(int* list, int* count, const float* scores, int capacity) {
  collect<<<1, 64>>>(list, count, scores, capacity);
}
