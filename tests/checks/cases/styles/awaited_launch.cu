// The error of a wait tells of the launches before it, and not of those after it.
__global__ void nothing() {}

int main() {
  nothing<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  nothing<<<1, 1>>>(); // expect: unchecked-error
  (void)cudaDeviceSynchronize();
}
