// Flags that a kernel only ever raises.

__global__ void markPositive(const float* in, int* flags, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] > 0) flags[i] = 1; // expect: uninitialized-read
}
int* uncleared(const float* in, int n) {
  int* flags;
  if (cudaMalloc(&flags, n * sizeof(int)) != cudaSuccess) return nullptr;
  markPositive<<<(n + 255) / 256, 256>>>(in, flags, n);
  return flags;
}

__global__ void markNegative(const float* in, int* flags, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] < 0) flags[i] = 1;
}
int* cleared(const float* in, int n) {
  int* flags;
  if (cudaMalloc(&flags, n * sizeof(int)) != cudaSuccess) return nullptr;
  if (cudaMemset(flags, 0, n * sizeof(int)) != cudaSuccess) return flags;
  markNegative<<<(n + 255) / 256, 256>>>(in, flags, n);
  return flags;
}

__global__ void markEither(const float* in, int* flags, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (in[i] > 0) flags[i] = 1;
  else flags[i] = 0;
}
int* setBothWays(const float* in, int n) {
  int* flags;
  if (cudaMalloc(&flags, n * sizeof(int)) != cudaSuccess) return nullptr;
  markEither<<<(n + 255) / 256, 256>>>(in, flags, n);
  return flags;
}
