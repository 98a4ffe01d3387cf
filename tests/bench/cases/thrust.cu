#include <cub/block/block_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cstdio>

constexpr int kBlock = 128;

struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

__global__ void sumBlocks(const float* values, float* sums) {
  using Reduce = cub::BlockReduce<float, kBlock>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(values[blockIdx.x * kBlock + threadIdx.x]);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

__global__ void probe() {}

int main() {
  thrust::device_vector<float> values(32 * kBlock), sums(32);
  thrust::sequence(values.begin(), values.end());
  thrust::transform(values.begin(), values.end(), values.begin(), Square());
  thrust::sort(values.begin(), values.end());
  sumBlocks<<<32, kBlock>>>(thrust::raw_pointer_cast(values.data()),
                            thrust::raw_pointer_cast(sums.data()));
  std::printf("%f\n", thrust::reduce(sums.begin(), sums.end()));
  /*heavy*/
}

void edited(int hovered) {
  /*edit*/
}
