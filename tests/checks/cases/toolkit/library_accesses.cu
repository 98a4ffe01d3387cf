#include <cuda_pipeline.h>
#include <fstream>
#include <memory>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <vector>

float leavesOutThePolicy() {
  float* device;
  cudaMalloc(&device, 400);
  cudaMemset(device, 0, 400);
  thrust::sort(thrust::device, device, device + 100);
  thrust::sort(thrust::device_pointer_cast(device), thrust::device_pointer_cast(device + 100));
  const float sum = thrust::reduce(device, device + 100); // expect: device-pointer-on-host
  cudaFree(device);
  return sum;
}

void readsAFile(std::ifstream& file) {
  char *device, *pinned;
  cudaMalloc(&device, 400);
  cudaMallocHost(&pinned, 400);
  file.read(pinned, 400);
  file.read(device, 400); // expect: device-pointer-on-host
  cudaFree(device);
  cudaFreeHost(pinned);
}

void sharesOwnership() {
  float *first, *second;
  cudaMalloc(&first, 400);
  cudaMalloc(&second, 400);
  std::shared_ptr<float> withDeleter(first, cudaFree);
  std::shared_ptr<float> copy(withDeleter);
  std::shared_ptr<float> without(second); // expect: mismatched-free
}

__global__ void twice(const float* in, float* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

void passesAVector(const std::vector<float>& values, const std::vector<float*>& buffers) {
  twice<<<1, 32>>>(buffers[0], buffers[1]);
  twice<<<1, 32>>>(values.data(), buffers[1]); // expect: host-pointer-to-kernel
}

__global__ void stages(const float4* in, float* out) {
  __shared__ float4 first[128], second[128];
  __pipeline_memcpy_async(&first[threadIdx.x], &in[threadIdx.x], sizeof(float4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  __pipeline_memcpy_async(&second[threadIdx.x], &in[128 + threadIdx.x], sizeof(float4));
  __pipeline_commit();
  float sum = first[127 - threadIdx.x].x;
  __pipeline_wait_prior(0);
  out[threadIdx.x] = sum + second[127 - threadIdx.x].x; // expect: shared-race
}

void staged(const float4* in, float* out) { stages<<<1, 128>>>(in, out); }
