#include <curand_kernel.h>

__global__ void seed(curandState* states) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  curand_init(1, i, 0, states + i); // expect: global-out-of-bounds
}
__global__ void seedSome(curandState* states, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    curand_init(1, i, 0, &states[i]);
}
__global__ void draw(curandState* states, float* out) {
  out[threadIdx.x] = curand_uniform(&states[threadIdx.x]);
}
__global__ void drawFromOne(curandState* states, float* out) {
  out[threadIdx.x] = curand_uniform(states); // expect: global-race
}
__global__ void drawUnseeded(curandState* states, float* out) {
  out[threadIdx.x] = curand_normal(&states[threadIdx.x]); // expect: uninitialized-read
}

struct Pool {
  virtual void* allocate(size_t bytes, int device) = 0;
};
void seedInPool(Pool& pool, size_t n) {
  seed<<<(n + 31) / 32, 32>>>(static_cast<curandState*>(pool.allocate(n * sizeof(curandState), 0)));
}

void drawAll(float* out) {
  curandState* states = nullptr;
  cudaMalloc(&states, 100 * sizeof(curandState));
  seedSome<<<1, 128>>>(states, 100);
  draw<<<1, 100>>>(states, out);
  drawFromOne<<<1, 100>>>(states, out);
  cudaFree(states);
}

void drawAtOnce(float* out) {
  curandState* states = nullptr;
  cudaMalloc(&states, 100 * sizeof(curandState));
  drawUnseeded<<<1, 100>>>(states, out);
  cudaFree(states);
}
