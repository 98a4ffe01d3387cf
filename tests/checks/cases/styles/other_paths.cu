#include <cstdio>
#include <cstdlib>

void giveUp();

void goesOnAfterCleaningUp(const char* path) {
  char* device;
  cudaMalloc(&device, 64);
  if (!fopen(path, "rb"))
    cudaFree(device);
  cudaFree(device); // expect: use-after-free
}

void asksAgain(bool early) {
  char* device;
  cudaMalloc(&device, 64);
  if (early)
    cudaFree(device);
  if (!early)
    cudaFree(device);
}

void leavesLater(bool failed) {
  char* device;
  cudaMalloc(&device, 64);
  if (failed)
    cudaFree(device);
  if (failed)
    return;
  cudaMemset(device, 0, 64);
  cudaFree(device);
}

void forgetsThePointer(bool early) {
  char* device;
  cudaMalloc(&device, 64);
  if (early) {
    cudaFree(device);
    device = nullptr;
  }
  cudaFree(device);
}

void mayNotReturn(bool failed) {
  char* device;
  cudaMalloc(&device, 64);
  if (failed) {
    cudaFree(device);
    giveUp();
  }
  cudaFree(device);
}

__device__ float residual;
float readsSymbol() {
  float* address;
  cudaGetSymbolAddress((void**)&address, residual);
  return *address; // expect: device-pointer-on-host
}

int main(int argc, char** argv) {
  if (argc < 2)
    return 1;
  const size_t count = strtoul(argv[1], nullptr, 10);
  short* values;
  cudaMalloc(&values, count * sizeof(short));
  cudaMemset(values, 0, count * sizeof(float)); // expect: memcpy-size
  cudaFree(values);
}
