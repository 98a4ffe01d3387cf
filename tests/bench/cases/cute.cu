#include <cute/tensor.hpp>

using namespace cute;

template <class Copy, class Mma>
__global__ void multiply(const half_t* a, const half_t* b, float* c, int n, Copy copier, Mma mma) {
  const auto tile = make_shape(_128{}, _32{});
  Tensor left = local_tile(make_tensor(make_gmem_ptr(a), make_shape(n, n), make_stride(n, _1{})),
                           tile, make_coord(blockIdx.x, _));
  Tensor right = local_tile(make_tensor(make_gmem_ptr(b), make_shape(n, n), make_stride(n, _1{})),
                            tile, make_coord(blockIdx.y, _));
  Tensor out = local_tile(make_tensor(make_gmem_ptr(c), make_shape(n, n), make_stride(n, _1{})),
                          make_shape(_128{}, _128{}), make_coord(blockIdx.x, blockIdx.y));

  __shared__ alignas(16) half_t leftStorage[128 * 32];
  __shared__ alignas(16) half_t rightStorage[128 * 32];
  const auto layout = composition(Swizzle<2, 3, 3>{}, make_layout(tile, LayoutRight{}));
  Tensor leftShared = make_tensor(make_smem_ptr(leftStorage), layout);
  Tensor rightShared = make_tensor(make_smem_ptr(rightStorage), layout);

  auto myCopy = copier.get_slice(threadIdx.x);
  auto myMma = mma.get_slice(threadIdx.x);
  Tensor leftPart = myMma.partition_fragment_A(leftShared);
  Tensor rightPart = myMma.partition_fragment_B(rightShared);
  Tensor sum = myMma.partition_fragment_C(out);
  clear(sum);
  /*template*/
  for (int step = 0; step < size<2>(left); ++step) {
    copy(copier, myCopy.partition_S(left)(_, _, _, step), myCopy.partition_D(leftShared));
    copy(copier, myCopy.partition_S(right)(_, _, _, step), myCopy.partition_D(rightShared));
    __syncthreads();
    copy(myMma.partition_A(leftShared), leftPart);
    copy(myMma.partition_B(rightShared), rightPart);
    gemm(mma, leftPart, rightPart, sum);
    __syncthreads();
  }
  copy(sum, myMma.partition_C(out));
}

__global__ void probe() {}

void run(const half_t* a, const half_t* b, float* c, int n) {
  const auto copier = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{},
                                      Layout<Shape<_32, _4>, Stride<_4, _1>>{},
                                      Layout<Shape<_1, _8>>{});
  const auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{});
  multiply<<<dim3(n / 128, n / 128), 128>>>(a, b, c, n, copier, mma);
  /*heavy*/
}

void edited(int hovered) {
  /*edit*/
}
