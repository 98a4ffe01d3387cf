// Guards that let the index reach the count, where each thread takes four elements.
__global__ void admitsCount(float* data, int n) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (i <= n) *reinterpret_cast<float4*>(data + i) = {}; // expect: global-out-of-bounds
}
void inclusive(float* data, int n) { admitsCount<<<(n + 1023) / 1024, 256>>>(data, n); }

__global__ void testsEndOfVector(float* data, int n) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (i + 4 <= n) *reinterpret_cast<float4*>(data + i) = {};
}
void wholeVectors(float* data, int n) { testsEndOfVector<<<(n + 1023) / 1024, 256>>>(data, n); }

__global__ void fillsOffsets(int* offsets, int rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= rows) offsets[i] = 8 * i;
}
void oneMore(int* offsets, int rows) { fillsOffsets<<<(rows + 256) / 256, 256>>>(offsets, rows); }

__global__ void stridesToEnd(int4* table, int n) {
  for (int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4; i <= n; i += blockDim.x * gridDim.x * 4)
    table[i / 4] = {};
}
void strided(int4* table, int n) { stridesToEnd<<<(n + 1023) / 1024, 256>>>(table, n); }
