// Guards that are there, and do not cover all that they should.
#include <cstddef>

__global__ void joinedWrongly(const float* boxes, float* out, int rows, int columns) {
  const int row = blockIdx.x * 16 + threadIdx.y, column = threadIdx.x;
  if (row >= rows && column >= 8) return;
  atomicAdd(out, boxes[size_t(row) * 7 + 3]); // expect: global-out-of-bounds
}
__global__ void pads(const float* in, float* padded, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  padded[i] = i < n ? in[i] : 0;
}
__global__ void firstOfFour(const float* in, float* out, int n) {
  const int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n) return;
  const float4 four = *reinterpret_cast<const float4*>(in + i); // expect: global-out-of-bounds
  out[i / 4] = four.x + four.w;
}
__global__ void allOfFour(const float* in, float* out, int n) {
  const int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 3 >= n) return;
  const float4 four = *reinterpret_cast<const float4*>(in + i);
  out[i / 4] = four.x + four.w;
}
void guards(const float* in, float* out, int n, int columns) {
  joinedWrongly<<<(n + 15) / 16, dim3(16, 16)>>>(in, out, n, columns);
  pads<<<(n + 255) / 256, 256>>>(in, out, n);
  firstOfFour<<<(n + 1023) / 1024, 256>>>(in, out, n);
  allOfFour<<<(n + 1023) / 1024, 256>>>(in, out, n);
}

// Another source makes the grid.
dim3 gridFor(size_t count);
__global__ void oneTooMany(float* out, int n) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = 0; // expect: global-out-of-bounds
}
__global__ void exact(float* out, int n) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 0;
}
void withHelper(float* out, int n) {
  oneTooMany<<<gridFor(n), 512>>>(out, n);
  exact<<<gridFor(n), 512>>>(out, n);
}

// The buffer's size is only one of those that decide what is read.
__global__ void tiles(const float* a, float* out, int depth, int columns) {
  const int column = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  if (column >= columns) return;
  for (int k = 0; k < depth; k += 32)
    sum += a[k + threadIdx.x]; // expect: global-out-of-bounds
  out[column] = sum;
}
void multiply(const float* host, float* out, int depth, int columns) {
  float* a;
  cudaMalloc(&a, depth * sizeof(float));
  cudaMemcpy(a, host, depth * sizeof(float), cudaMemcpyHostToDevice);
  tiles<<<(columns + 31) / 32, 32>>>(a, out, depth, columns);
  cudaFree(a);
}

// A kernel with a loop for the odd elements expects rows of any length.
__device__ double sumRow(const double* row, size_t length) {
  const size_t pairs = length / 2;
  double sum = 0;
  for (size_t i = threadIdx.x; i < pairs; i += 32) {
    const double2 two = reinterpret_cast<const double2*>(row)[i]; // expect: misaligned-access
    sum += two.x + two.y;
  }
  for (size_t i = 2 * pairs + threadIdx.x; i < length; i += 32) sum += row[i];
  return sum;
}
__global__ void rowSums(const double* rows, size_t length, double* sums) {
  atomicAdd(&sums[blockIdx.x], sumRow(rows + blockIdx.x * length, length));
}
void sumRows(const double* rows, int count, size_t length, double* sums) {
  rowSums<<<count, 32>>>(rows, length, sums);
}

// What one arm asks of a size says nothing of the other.
__global__ void inQuads(float4* data, int n) {
  if (const int i = blockIdx.x * 64 + threadIdx.x; i < n / 4) data[i].x = 0;
}
__global__ void singly(float* data) {
  data[blockIdx.x * 64 + threadIdx.x] = 0; // expect: global-out-of-bounds
}
void clearEitherWay(float* data, int n, bool isPacked) {
  if (isPacked) {
    if (n % 4 != 0) __builtin_trap();
    inQuads<<<(n / 4 + 63) / 64, 64>>>(reinterpret_cast<float4*>(data), n);
  } else {
    singly<<<(n + 63) / 64, 64>>>(data);
  }
}

// Neither a test of the index's remainder nor an unknown number of rows makes up for the guard.
__global__ void masksColumns(float* data, int width, int kept) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  data[i] = i % width < kept ? 1 : 0; // expect: global-out-of-bounds
}
int rowsOf(const float* data);
void maskColumns(float* data, int n, int width, int kept) {
  masksColumns<<<dim3((n + 63) / 64, rowsOf(data)), 64>>>(data, width, kept);
}

// The order has whole blocks. In a block on the grid's diagonal, its index equals the column.
__global__ void reorderRows(float* out, const float* in, const int* order, int columns) {
  __shared__ int sources[128];
  sources[threadIdx.x] = order[blockIdx.y * 128 + threadIdx.x];
  __syncthreads();
  const int column = blockIdx.x * 128 + threadIdx.x;
  if (column >= columns)
    return;
  for (int row = 0; row < 128; ++row)
    out[(blockIdx.y * 128L + row) * columns + column] = in[long(sources[row]) * columns + column];
}
void reorderAllRows(float* out, const float* in, const int* order, int rows, int columns) {
  reorderRows<<<dim3((columns + 127) / 128, (rows + 127) / 128), 128>>>(out, in, order, columns);
}
