#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
#define CHECK_LAUNCH() CHECK(cudaGetLastError())

__global__ void nothing() {}
template <int N>
__global__ void __launch_bounds__(N) bounded() {}
__global__ void staged(float* out) {
  extern __shared__ float s[];
  __shared__ float fixed[1024];
  s[threadIdx.x] = fixed[threadIdx.x] = 1;
  __syncthreads();
  if (out) out[threadIdx.x] = fixed[0];
}

struct Shape {
  dim3 grid, block;
};
static Shape shapeFor(int width, int height, int side) {
  return {dim3(std::ceil(width / float(side)), height / side), dim3(side, side)};
}

static cudaError_t upload(float* to, const float* from) {
  return cudaMemcpy(to, from, sizeof(float), cudaMemcpyDefault);
}

void errors(float* a, float* b) {
  upload(a, b); // expect: unchecked-error
  (void)upload(a, b);
  CHECK(upload(b, a));
}

void names(int n) {
  dim3 dimBlock(128), dimGrid(n / 128);
  nothing<<<dimBlock, dimGrid>>>();          // expect: launch-args-swapped
  nothing<<<256, (n + 255) / 256>>>();       // expect: launch-args-swapped
  nothing<<<dim3(16, 16), dim3((n + 15) / 16, (n + 15) / 16)>>>(); // expect: launch-args-swapped
  int threads = 32;
  nothing<<<threads, n / threads>>>(); // expect: launch-args-swapped
  nothing<<<4, (n + 3) / 4>>>(); // expect: launch-block-size
  int numBlocks = 64, threadsPerBlock = (n + numBlocks - 1) / numBlocks;
  nothing<<<numBlocks, threadsPerBlock>>>();
  CHECK_LAUNCH();
}

__global__ void literals(float* x, double* wide) {
  x[0] *= 0.1;                      // expect: double-precision-literal
  x[1] = 1.0 / (1.0 + expf(-x[1])); // expect: double-precision-literal
  x[2] = 0.0;
  if (x[3] > 0.5) x[3] = float(1.0 / 3.0);
  wide[0] = x[4] * 0.1;
  x[5] = wide[1] * 0.1 * x[5];
}

int main(int argc, char** argv) {
  int side = argc > 1 ? atoi(argv[1]) : 40;
  Shape shape = shapeFor(4000, 4000, side);
  nothing<<<shape.grid, shape.block>>>(); // expect: launch-block-size
  nothing<<<1, dim3(2, 2, 128)>>>();      // expect: launch-block-size
  shape = shapeFor(100, 10, 16);
  nothing<<<shape.grid, shape.block>>>(); // expect: launch-grid-size
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  nothing<<<1, std::min(4096, properties.maxThreadsPerBlock)>>>();
  for (int threads = 32; threads <= 2048; threads *= 2)
    if (threads <= properties.maxThreadsPerBlock) nothing<<<1, threads>>>();
  for (int threads : {64, 128, 256})
    bounded<128><<<1, threads>>>(); // expect: launch-bounds
  staged<<<1, 64, 46 * 1024>>>(nullptr); // expect: launch-shared-memory
  CHECK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  staged<<<1, 64, 60000>>>(nullptr);
  staged<<<1, 64, 70000>>>(nullptr); // expect: launch-shared-memory
  staged<<<1, 64>>>(nullptr);        // expect: launch-shared-memory
  CHECK_LAUNCH();
}
