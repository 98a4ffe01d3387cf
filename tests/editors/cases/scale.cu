template <int Items> __global__ void scale(float* data) {
  if constexpr (Items > 1) {
    data[threadIdx.x] *= Items;
  } else {
    data[threadIdx.x] = 0;
  }
}

template __global__ void scale<4>(float*);
template __global__ void scale<1>(float*);
