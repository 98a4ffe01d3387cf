// Buffers that a launcher or a class allocates, and then fills or copies only in part.

__global__ void negate(const float* in, float* out, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < count)
    out[place] = -in[place];
}

void negateTable(float* table, int rows, int columns) {
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, sizeof(float) * rows * columns);
  cudaMalloc(&out, sizeof(float) * rows * columns);
  cudaMemcpy(in, table, sizeof(float) * rows, cudaMemcpyHostToDevice); // expect: memcpy-size
  negate<<<(rows * columns + 255) / 256, 256>>>(in, out, rows * columns);
  cudaMemcpy(table, out, sizeof(float) * columns, cudaMemcpyDeviceToHost); // expect: memcpy-size
  cudaFree(in);
  cudaFree(out);
}

void negateRows(float** table, int rows, int columns) {
  float* data = nullptr;
  cudaMalloc(&data, sizeof(float) * rows * columns);
  for (int row = 0; row < rows; ++row)
    cudaMemcpy(data + row * columns, table[row], sizeof(float) * columns, cudaMemcpyHostToDevice);
  negate<<<(rows * columns + 255) / 256, 256>>>(data, data, rows * columns);
  cudaMemcpy(table[0], data, sizeof(float) * columns, cudaMemcpyDeviceToHost);
  cudaFree(data);
}

float* upload(const float* table, int rows, int columns) {
  float* data = nullptr;
  cudaMalloc(&data, sizeof(float) * rows);
  cudaMemcpy(data, table, sizeof(float) * rows * columns, cudaMemcpyHostToDevice); // expect: memcpy-size
  return data;
}

void copyRange(const double* begin, const double* end, double* to) {
  const size_t bytes = end - begin;
  cudaMemcpy(to, begin, bytes, cudaMemcpyDeviceToDevice); // expect: memcpy-size
}

__global__ void countPositive(const float* values, int* total, int* recent) {
  if (values[threadIdx.x] > 0) {
    atomicAdd(total, 1);
    atomicAdd(&recent[0], 1);
  }
}

class Counter {
public:
  Counter() {
    cudaMalloc(&total_, sizeof(*total_));
    cudaMalloc(&recent_, sizeof(int));
  }
  ~Counter() {
    cudaFree(total_);
    cudaFree(recent_);
  }
  void add(const float* values) {
    countPositive<<<1, 32>>>(values, total_, recent_); // expect: uninitialized-read
  }
  void reset() { cudaMemset(recent_, 0, sizeof(int)); }

private:
  int* total_ = nullptr;
  int* recent_ = nullptr;
};

// Another source may clear these.
class SharedCounter {
public:
  SharedCounter() { cudaMalloc(&total_, sizeof(int)); }
  void add(const float* values) { countPositive<<<1, 32>>>(values, total_, total_); }
  void reset();

private:
  int* total_ = nullptr;
};

// A sum of floats hands out no work.
__global__ void sumPairs(const float* values, float* sum, int count) {
  const int first = blockIdx.x * 2 * blockDim.x + threadIdx.x;
  float own = first < count ? values[first] : 0;
  own += first + blockDim.x < count ? values[first + blockDim.x] : 0;
  atomicAdd(sum, own);
}

void sumAll(const float* values, float* sum, int count) {
  sumPairs<<<count / 512, 256>>>(values, sum, count); // expect: grid-coverage launch-grid-size
}

// A table of offsets has one entry more than there are rows.
__global__ void measureRows(int* lengths, const int* offsets, int width) {
  const int length = offsets[blockIdx.x + 1] - offsets[blockIdx.x]; // expect: global-out-of-bounds
  if (threadIdx.x < width)
    lengths[blockIdx.x * 32 + threadIdx.x] = length;
}
void measureAllRows(int* lengths, int entries, int width) {
  int* offsets;
  cudaMalloc(&offsets, entries * sizeof(int));
  cudaMemset(offsets, 0, entries * sizeof(int));
  measureRows<<<entries, 32>>>(lengths, offsets, width);
  cudaFree(offsets);
}
