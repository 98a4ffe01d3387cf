#include <vector>

struct Particle {
  float3 position;
  double mass;
};

void measuresThePointer(const std::vector<Particle>& particles) {
  Particle* device;
  cudaMalloc(&device, particles.size() * sizeof(Particle));
  cudaMemcpy(device, particles.data(), particles.size() * sizeof(*device), cudaMemcpyHostToDevice);
  cudaMemset(device, 0, particles.size() * sizeof(device)); // expect: memcpy-size
  cudaFree(device);
}

void measuresAPointerAsLargeAsTheElement(double* device, int n) {
  cudaMemset(device, 0, n * sizeof(device));
}

void measuresTheVector(float* device) {
  std::vector<float> host(1000);
  cudaMemcpy(device, host.data(), host.size() * sizeof(host[0]), cudaMemcpyHostToDevice);
  cudaMemcpy(device, host.data(), sizeof(host), cudaMemcpyHostToDevice); // expect: memcpy-size
}

void measuresANarrowerType(const double* wide, const float* narrow, int n) {
  double* device;
  cudaMalloc(&device, n * sizeof(double));
  cudaMemcpy(device, narrow, n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(device, wide, n / 2 * sizeof(double), cudaMemcpyHostToDevice);
  cudaMemcpy(device, wide, n * sizeof(float), cudaMemcpyHostToDevice); // expect: memcpy-size
  cudaFree(device);
}

void movesRows(const float* image) {
  const int width = 100, height = 50;
  const size_t row = width * sizeof(float);
  float* device;
  size_t pitch;
  cudaMallocPitch(&device, &pitch, row, height);
  cudaMemset2D(device, pitch, 0, row, height);
  cudaMemcpy2D(device, pitch, image, row, row, height, cudaMemcpyHostToDevice);
  cudaMemcpy2D(device, pitch, image, row, row / 4, height, cudaMemcpyHostToDevice);
  cudaMemcpy2D(device, pitch, image, row, width, height, cudaMemcpyHostToDevice); // expect: memcpy-size
  cudaMemset2D(device, pitch, 0, row, width); // expect: memcpy-size
  cudaFree(device);
}
