#include "stage.cuh"

using namespace cute;

template <int Rows> struct Halves {
  using Element = half_t;
  using Tile = decltype(composition(Swizzle<3, 3, 3>{}, Layout<Shape<Int<Rows>, _64>, Stride<_64, _1>>{}));
};

template __global__ void stage<Halves<16>>(const half_t*);
template __global__ void stage<Halves<8>>(const half_t*);
