// A dispatch makes instances that only trap, which must not keep the others from being evaluated.
template <int Columns>
__global__ void reverse(float* data) {
  if (Columns != 5) {
    __trap();
    return;
  }
  __shared__ float cells[1024];
  cells[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = cells[blockDim.x - 1 - threadIdx.x]; // expect: shared-race
}

using Kernel = void (*)(float*);
Kernel kernels[] = {reverse<1>, reverse<2>, reverse<3>, reverse<4>, reverse<5>,
                    reverse<6>, reverse<7>, reverse<8>, reverse<9>};
