#include <cute/tensor.hpp>

template <class Traits>
__global__ void stage(const typename Traits::Element* in) {
  using namespace cute;
  using Tile = typename Traits::Tile;
  constexpr int kElements = cosize_v<Tile>;
  __shared__ typename Traits::Element storage[kElements];
  Tensor tile = make_tensor(make_smem_ptr(storage), Tile{});
  for (int i = threadIdx.x; i < kElements; i += blockDim.x)
    tile(i) = in[i];
}
