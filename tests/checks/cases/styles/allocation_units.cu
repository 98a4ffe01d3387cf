// Allocations that are measured in another type than they hold.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

struct Particles {
  void resize(int count, int numbers) {
    cudaMalloc((void**)&places, count * sizeof(float3)); // expect: global-out-of-bounds
    cudaMalloc(&masses, count * sizeof(float));          // expect: global-out-of-bounds
    cudaMalloc(&keys, sizeof(int) * count);              // expect: global-out-of-bounds
    cudaMalloc(&speeds, numbers * sizeof(float));
    cudaMalloc(&pairs, numbers * sizeof(__half));
    cudaMalloc(&codes, numbers * sizeof(short));
    cudaMalloc(&wide, 2 * count * sizeof(int));
    cudaMalloc(&roomy, count * sizeof(double));
  }

  float4 *places, *speeds;
  double* masses;
  long *keys, *wide;
  __half2* pairs;
  unsigned* codes;
  float* roomy;
};
