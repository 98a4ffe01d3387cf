// For sm_90 and C++20.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

template <bool kWaits>
__global__ void splitBarrier(int* out) {
  __shared__ BlockBarrier meeting;
  __shared__ int slots[64];
  if (threadIdx.x == 0) init(&meeting, 64);
  __syncthreads();
  slots[threadIdx.x] = threadIdx.x;
  BlockBarrier::arrival_token token = meeting.arrive();
  if (kWaits) meeting.wait(cuda::std::move(token));
  if (kWaits) out[threadIdx.x] = slots[63 - threadIdx.x];
  else out[threadIdx.x] = slots[63 - threadIdx.x]; // expect: shared-race
}

template <bool kWaits>
__global__ void groupCopy(const int* in, int* out) {
  __shared__ int tile[64];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in, sizeof tile);
  if (kWaits) cg::wait(block);
  else block.sync();
  if (kWaits) out[threadIdx.x] = tile[threadIdx.x];
  else out[threadIdx.x] = tile[threadIdx.x]; // expect: async-copy-wait
}

template <int kStage>
__global__ void twoStages(const int* in, int* out) {
  __shared__ int tiles[2][64];
  auto pipeline = cuda::make_pipeline();
  for (int stage = 0; stage < 2; ++stage) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&tiles[stage][threadIdx.x], &in[stage * 64 + threadIdx.x], sizeof(int), pipeline);
    pipeline.producer_commit();
  }
  pipeline.consumer_wait();
  if (kStage == 0) out[threadIdx.x] = tiles[0][threadIdx.x];
  else out[threadIdx.x] = tiles[1][threadIdx.x]; // expect: async-copy-wait
  pipeline.consumer_release();
  pipeline.consumer_wait();
  out[64 + threadIdx.x] = tiles[1][threadIdx.x];
}

template <bool kWaits>
__global__ void bulkCopy(const int* in, int* out) { // partly
  __shared__ alignas(16) int tile[64];
  __shared__ unsigned long long done;
  const unsigned to = __cvta_generic_to_shared(tile), meeting = __cvta_generic_to_shared(&done);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(meeting));
    asm volatile("fence.proxy.async.shared::cta;");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(to), "l"(in), "r"(meeting) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(meeting));
  }
  __syncthreads();
  if (kWaits) asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra again; }" ::"r"(meeting) : "memory");
  if (kWaits) out[threadIdx.x] = tile[threadIdx.x];
  else out[threadIdx.x] = tile[threadIdx.x]; // expect: async-copy-wait
}

enum Slip { kNone, kBefore, kBetween, kAfter };
template <Slip kSlip>
__global__ void __cluster_dims__(2) readsNeighbour(int* out) {
  __shared__ int slots[32];
  cg::cluster_group cluster = cg::this_cluster();
  if (kSlip == kBetween) cluster.sync();
  slots[threadIdx.x] = blockIdx.x;
  if (kSlip == kBefore || kSlip == kBetween) __syncthreads();
  else cluster.sync();
  const int* other = cluster.map_shared_rank(slots, cluster.block_rank() ^ 1);
  int& result = out[blockIdx.x * 32 + threadIdx.x];
  if (kSlip == kNone) result = other[threadIdx.x];
  if (kSlip == kBefore) result = other[threadIdx.x]; // expect: shared-race
  if (kSlip == kBetween) result = other[threadIdx.x]; // expect: shared-race
  if (kSlip == kAfter) result = other[threadIdx.x]; // expect: shared-race
  if (kSlip != kAfter) cluster.sync();
}

template <cuda::thread_scope kScope, cuda::memory_order kOrder>
__global__ void message(int* data, int* flag, int* out) {
  cuda::atomic_ref<int, kScope> ready(*flag);
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    if (kOrder == cuda::memory_order_relaxed) *data = 1; // expect: global-race
    else if (kScope == cuda::thread_scope_block) *data = 1; // expect: global-race
    else *data = 1;
    ready.store(1, kOrder);
  } else {
    while (ready.load(cuda::memory_order_acquire) == 0) {}
    *out = *data;
  }
}

void run(int* a, int* b, int* c) {
  splitBarrier<true><<<1, 64>>>(a);
  splitBarrier<false><<<1, 64>>>(a);
  groupCopy<true><<<1, 64>>>(a, b);
  groupCopy<false><<<1, 64>>>(a, b);
  twoStages<0><<<1, 64>>>(a, b);
  twoStages<1><<<1, 64>>>(a, b);
  bulkCopy<true><<<1, 64>>>(a, b);
  bulkCopy<false><<<1, 64>>>(a, b);
  readsNeighbour<kNone><<<2, 32>>>(a);
  readsNeighbour<kBefore><<<2, 32>>>(a);
  readsNeighbour<kBetween><<<2, 32>>>(a);
  readsNeighbour<kAfter><<<2, 32>>>(a);
  message<cuda::thread_scope_device, cuda::memory_order_release><<<2, 32>>>(a, b, c);
  message<cuda::thread_scope_device, cuda::memory_order_relaxed><<<2, 32>>>(a, b, c);
  message<cuda::thread_scope_block, cuda::memory_order_release><<<2, 32>>>(a, b, c);
}

__global__ void arriveBeforeSetUp(int* out) {
  __shared__ BlockBarrier meeting;
  if (threadIdx.x == 0) init(&meeting, blockDim.x);
  meeting.arrive_and_wait(); // expect: shared-race
  out[threadIdx.x] = 1;
}

template <bool kWaits>
__global__ void arriveInPtx(int* out) { // partly
  __shared__ unsigned long long meeting;
  const unsigned address = __cvta_generic_to_shared(&meeting);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(address));
  if (kWaits) __syncthreads();
  if (kWaits) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address));
  else asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address)); // expect: shared-race
  out[threadIdx.x] = 1;
}

void arrive(int* out) {
  arriveBeforeSetUp<<<1, 64>>>(out);
  arriveInPtx<true><<<1, 64>>>(out);
  arriveInPtx<false><<<1, 64>>>(out);
}
