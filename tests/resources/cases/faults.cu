// One fault for each kind of record that Compute Sanitizer writes; the argument picks it. A comment
// names the fault on the line where cudals must show it. The reports give lines of this file, so
// add to its end only.
#include <cassert>
#include <cstdlib>
#include <cuda_pipeline.h>
#include <string>
#include <thrust/device_ptr.h>
#include <thrust/fill.h>

template <class T>
__device__ T load(const T* from, int i) {
  return from[i]; // <- overrun
}
__global__ void shift(int* data) { data[threadIdx.x] = load(data, threadIdx.x + 1); }

__global__ void storePair(int* data) {
  *reinterpret_cast<int2*>(data + 1) = make_int2(1, 2); // <- misaligned
}

__global__ void count(int* counter) {
  atomicAdd(counter, 1); // <- null
}

__global__ void fillTile(int* data, int at) {
  extern __shared__ int tile[];
  tile[at + threadIdx.x] = 1; // <- shared-overrun
  __syncthreads();
  data[threadIdx.x] = tile[0];
}

__global__ void freeTwice() {
  void* volatile bytes = malloc(16);
  free(bytes);
  free(bytes); // <- heap
}

__global__ void reverse(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x % 32]; // <- race hazard
  data[threadIdx.x % 32] = tile[63 - threadIdx.x];
}

__global__ void swapLanes(int* data) {
  __shared__ volatile int tile[32];
  tile[threadIdx.x] = threadIdx.x; // <- warp-race
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void stage(int* data) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &data[threadIdx.x], 4);
  __pipeline_commit();
  data[threadIdx.x] = tile[threadIdx.x]; // <- async-race
}

__global__ void increment(int* data) {
  data[threadIdx.x] += 1; // <- blank
}

__global__ void meetHalf(int* data) {
  if (threadIdx.x < 17)
    __syncwarp(0xffff); // <- mask
  data[threadIdx.x] = 1;
}

__global__ void demand(int* data) { // <- assertion
  assert(data == nullptr);
}

__global__ void stop() {
  __trap(); // <- trap
}

__device__ __noinline__ int descend(volatile int* data, int depth) { // <- recursion
  return depth == 0 ? *data : descend(data, depth - 1) * *data + descend(data, depth / 2);
}
__global__ void recurse(int* data, int depth) { *data = descend(data, depth); }

void useAfterFree() {
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  int* pooled;
  cudaMallocAsync(&pooled, 128, first);
  cudaStreamSynchronize(first);
  cudaFreeAsync(pooled, first);
  cudaMemsetAsync(pooled, 0, 128, second);
}

int main(int, char** arguments) {
  const std::string fault = arguments[1];
  if (fault == "idle")
    return 0;
  int host[64];
  int *data, *blank;
  cudaMalloc(&data, 128);
  cudaMemset(data, 0, 128);
  cudaMalloc(&blank, 128); // <- leak unused
  if (fault == "overrun")
    shift<<<1, 32>>>(data);
  if (fault == "misaligned")
    storePair<<<1, 1>>>(data);
  if (fault == "null")
    count<<<1, 1>>>(nullptr);
  if (fault == "shared-overrun")
    fillTile<<<1, 1, 128>>>(data, 4096);
  if (fault == "heap")
    freeTwice<<<1, 1>>>();
  if (fault == "race" || fault == "hazard")
    reverse<<<1, 64>>>(data);
  if (fault == "warp-race")
    swapLanes<<<1, 32>>>(data);
  if (fault == "async-race")
    stage<<<1, 32>>>(data);
  if (fault == "blank")
    increment<<<1, 2>>>(blank);
  if (fault == "mask")
    meetHalf<<<1, 32>>>(data);
  if (fault == "assertion")
    demand<<<1, 1>>>(data);
  if (fault == "trap")
    stop<<<1, 1>>>();
  if (fault == "recursion")
    recurse<<<1, 1>>>(data, 4096);
  if (fault == "pool")
    useAfterFree();
  if (fault == "blank-copy")
    cudaMemcpy(host, blank, 128, cudaMemcpyDeviceToHost); // <- blank-copy
  if (fault == "long-copy")
    cudaMemcpy(host, data, 256, cudaMemcpyDeviceToHost); // <- long-copy
  if (fault == "block")
    increment<<<1, 2048>>>(data); // <- block
  if (fault == "thrust")
    try {
      thrust::fill_n(thrust::device_pointer_cast(data), 33, 1); // <- thrust
    } catch (const std::exception&) {
    }
  if (fault == "crash")
    std::abort();
  cudaDeviceSynchronize();
  cudaFree(data);
  if (fault != "leak")
    cudaFree(blank);
  cudaDeviceReset();
  return fault == "failure" ? 1 : 0;
}
