// Sizes that 32 bits do not hold.
#include <cstdint>

__global__ void lookUp(const float* table, const int64_t* rows, float* out, int64_t width) {
  const int start = rows[blockIdx.x] * width; // expect: index-overflow
  out[blockIdx.x * int64_t(32) + threadIdx.x] = table[start + threadIdx.x];
}
__global__ void lookUpFew(const float* table, const int64_t* rows, float* out, int64_t width) {
  const int start = (rows[blockIdx.x] & 3) * width;
  out[blockIdx.x * int64_t(32) + threadIdx.x] = table[start + threadIdx.x];
}
void lookUps(const float* table, const int64_t* rows, float* out, int count, int64_t width) {
  if (width > 100000) return;
  lookUp<<<count, 32>>>(table, rows, out, width);
  lookUpFew<<<count, 32>>>(table, rows, out, width);
}

float* allocate(int64_t rows, int64_t columns) {
  const int height = rows, width = columns;
  float* matrix;
  cudaMalloc(&matrix, height * width * sizeof(float)); // expect: index-overflow
  return matrix;
}
float* allocateWidely(int height, int width) {
  float* matrix;
  cudaMalloc(&matrix, sizeof(float) * height * width);
  return matrix;
}
float* allocateLittle(int height, int width) {
  float* matrix = nullptr;
  if (height <= 4096 && width <= 4096) cudaMalloc(&matrix, height * width * sizeof(float));
  return matrix;
}

// Another source knows the count.
struct Matrix;
int64_t matrix_nrows(const Matrix*);
__global__ void perRow(float* rows) { rows[blockIdx.y] = 0; }
void eachRow(const Matrix* matrix, float* rows) {
  perRow<<<dim3(1, matrix_nrows(matrix)), 1>>>(rows); // expect: launch-grid-size
}

// One arm of the divisor is not known, and huge sizes do not take it.
int rowsPerBlock(int width);
void inGroups(float* rows, int64_t count, int width) {
  perRow<<<dim3(1, count / (width < 128 ? rowsPerBlock(width) : 1)), 1>>>(rows); // expect: launch-grid-size
}

__global__ void scale(float* data, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) data[i] *= 2;
}
void scaleAll(float* data, int64_t n) {
  scale<<<(n + 255) / 256, 256>>>(data, n); // expect: index-overflow
}

struct TensorAccessor32 {
  float* data;
  int stride;
  __device__ float* operator[](int row) const { return data + row * stride; }
};
__global__ void throughAccessor(TensorAccessor32 rows) { *rows[blockIdx.x] = 0; }
void withAccessor(float* data, int64_t rows, int64_t stride) {
  throughAccessor<<<rows, 1>>>({data, int(stride)});
}

// The launch takes fewer tiles than blocks, and those are held to 32 or equal to the tiles.
bool sharesTiles();
__global__ void mergeTiles(float* parts) { parts[blockIdx.x * 65536] = 0; }
void launchMerge(float* parts, long tiles) {
  if (tiles > 1 << 20)
    return;
  long blocks = tiles;
  if (sharesTiles())
    blocks = 32;
  if (blocks > tiles)
    mergeTiles<<<tiles, 1>>>(parts);
}
