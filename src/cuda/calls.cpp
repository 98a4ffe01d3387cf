#include "cudals/cuda/calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace cudals::cuda {
namespace {

using enum Operation;
using Api = KnownCall::Api;
using llvm::StringRef;

struct Row {
  Operation operation;
  /// Separated by spaces.
  const char* names;
  std::optional<unsigned> stream;
};

constexpr auto kHostCalls = std::to_array<Row>({
    {AllocateDevice, "cudaMalloc cuMemAlloc"},
    {AllocateDevice, "cudaMallocAsync cuMemAllocAsync", 2},
    {AllocateFromPool, "cudaMallocFromPoolAsync cuMemAllocFromPoolAsync", 3},
    {AllocateManaged, "cudaMallocManaged cuMemAllocManaged"},
    {AllocatePinned, "cudaMallocHost cudaHostAlloc cuMemAllocHost cuMemHostAlloc"},
    {AllocatePitched, "cudaMallocPitch cuMemAllocPitch"},
    {AllocateVolume, "cudaMalloc3D"},
    {AllocateArray,
     "cudaMallocArray cudaMalloc3DArray cudaMallocMipmappedArray cuArrayCreate cuArray3DCreate"},
    {Free, "cudaFree cuMemFree"},
    {Free, "cudaFreeAsync cuMemFreeAsync", 1},
    {FreePinned, "cudaFreeHost cuMemFreeHost"},
    {FreeArray, "cudaFreeArray cudaFreeMipmappedArray cuArrayDestroy"},
    {CreatePool, "cudaMemPoolCreate"},
    {GetDevicePool, "cudaDeviceGetDefaultMemPool cudaDeviceGetMemPool"},
    {Pin, "cudaHostRegister"},
    {GetMappedAddress, "cudaHostGetDevicePointer"},
    {GetSymbolAddress, "cudaGetSymbolAddress"},
    {Copy, "cudaMemcpy"},
    {Copy, "cudaMemcpyAsync", 4},
    {CopyRows, "cudaMemcpy2D"},
    {CopyRows, "cudaMemcpy2DAsync", 7},
    {CopyToSymbol, "cudaMemcpyToSymbol"},
    {CopyToSymbol, "cudaMemcpyToSymbolAsync", 5},
    {CopyFromSymbol, "cudaMemcpyFromSymbol"},
    {CopyFromSymbol, "cudaMemcpyFromSymbolAsync", 5},
    {Set, "cudaMemset cuMemsetD8"},
    {Set, "cudaMemsetAsync cuMemsetD8Async", 3},
    {SetRows, "cudaMemset2D"},
    {SetRows, "cudaMemset2DAsync", 5},
    {Prefetch, "cudaMemPrefetchAsync cuMemPrefetchAsync"},
    {Advise, "cudaMemAdvise"},

    {CreateStream,
     "cudaStreamCreate cudaStreamCreateWithFlags cudaStreamCreateWithPriority cuStreamCreate"},
    {DestroyStream, "cudaStreamDestroy cuStreamDestroy"},
    {CreateEvent, "cudaEventCreate cudaEventCreateWithFlags cuEventCreate"},
    {DestroyEvent, "cudaEventDestroy cuEventDestroy"},
    {RecordEvent, "cudaEventRecord cudaEventRecordWithFlags cuEventRecord"},
    {MeasureTime, "cudaEventElapsedTime cuEventElapsedTime"},
    {MakeStreamWait, "cudaStreamWaitEvent cuStreamWaitEvent"},
    {WaitForDevice, "cudaDeviceSynchronize cudaThreadSynchronize cuCtxSynchronize"},
    {WaitForStream, "cudaStreamSynchronize cuStreamSynchronize"},
    {WaitForEvent, "cudaEventSynchronize cuEventSynchronize"},
    {Poll, "cudaStreamQuery cudaEventQuery"},
    {BeginCapture, "cudaStreamBeginCapture cudaStreamBeginCaptureToGraph"},
    {EndCapture, "cudaStreamEndCapture"},
    {ConsiderCapture,
     "cudaStreamIsCapturing cudaStreamGetCaptureInfo cudaThreadExchangeStreamCaptureMode"},
    {InstantiateGraph, "cudaGraphInstantiate cudaGraphInstantiateWithFlags"},
    {LaunchGraph, "cudaGraphLaunch"},
    {DestroyGraph, "cudaGraphDestroy cudaGraphExecDestroy"},

    {Launch, "cudaLaunchKernel cudaLaunchCooperativeKernel"},
    {LaunchByDriver, "cuLaunchKernel cuLaunchCooperativeKernel"},
    {LaunchWithConfiguration, "cudaLaunchKernelEx"},
    {LaunchWithArray, "cudaLaunchKernelExC"},
    {GetKernel, "cudaGetKernel cudaGetFuncBySymbol"},
    {SetKernelAttribute, "cudaFuncSetAttribute cudaKernelSetAttributeForDevice cuFuncSetAttribute "
                         "cuKernelSetAttribute"},

    {GetDevice, "cudaGetDevice"},
    {CountDevices, "cudaGetDeviceCount"},
    {GetProperties, "cudaGetDeviceProperties"},
    {GetAttribute, "cudaDeviceGetAttribute"},
    {SuggestBlock, "cudaOccupancyMaxPotentialBlockSize"},
    {CountResidentBlocks, "cudaOccupancyMaxActiveBlocksPerMultiprocessor"},
    {SetDevice, "cudaSetDevice cuCtxSetCurrent cuCtxPushCurrent cuCtxPopCurrent"},
    {AllowPeerAccess, "cudaDeviceEnablePeerAccess cudaMemPoolSetAccess cuCtxEnablePeerAccess"},
    {Configure, "cudaFuncSetCacheConfig"},
    {Reset, "cudaDeviceReset"},
    {TakeError, "cudaGetLastError"},
    {PeekAtError, "cudaPeekAtLastError"},
    {DescribeError, "cudaGetErrorString cudaGetErrorName"},
});

constexpr auto kIntrinsics = std::to_array<Row>({
    {Barrier, "__syncthreads"},
    {BarrierCount, "__syncthreads_count"},
    {BarrierAnd, "__syncthreads_and"},
    {BarrierOr, "__syncthreads_or"},
    {PartialBarrier,
     "__barrier_sync __barrier_sync_count __nvvm_bar_sync __nvvm_barrier_sync "
     "__nvvm_barrier_sync_cnt __cluster_barrier_arrive __cluster_barrier_wait "
     "__cluster_barrier_arrive_relaxed __mbarrier_arrive __mbarrier_arrive_and_drop "
     "__mbarrier_test_wait __mbarrier_test_wait_parity __mbarrier_try_wait "
     "__mbarrier_try_wait_parity cudaGridDependencySynchronize"},
    {FenceInBlock, "__threadfence_block"},
    {FenceInDevice, "__threadfence"},
    {FenceInSystem, "__threadfence_system"},
    {SyncWarp, "__syncwarp"},
    {ActiveMask, "__activemask"},
    {Shuffle, "__shfl_sync"},
    {ShuffleUp, "__shfl_up_sync"},
    {ShuffleDown, "__shfl_down_sync"},
    {ShuffleXor, "__shfl_xor_sync"},
    {Ballot, "__ballot_sync"},
    {Any, "__any_sync"},
    {All, "__all_sync"},
    {MatchAny, "__match_any_sync"},
    {MatchAll, "__match_all_sync"},
    {ReduceInWarp, "__reduce_add_sync __reduce_min_sync __reduce_max_sync __reduce_and_sync "
                   "__reduce_or_sync __reduce_xor_sync __uni_sync"},
    {AtomicUpdate, "atomicAdd atomicSub atomicMin atomicMax atomicInc atomicDec atomicCAS "
                   "atomicAnd atomicOr atomicXor"},
    {AtomicExchange, "atomicExch"},
    {OrderedAtomic,
     "__nv_atomic_load __nv_atomic_load_n __nv_atomic_store __nv_atomic_store_n "
     "__nv_atomic_exchange __nv_atomic_exchange_n __nv_atomic_compare_exchange "
     "__nv_atomic_compare_exchange_n __nv_atomic_fetch_add __nv_atomic_fetch_sub "
     "__nv_atomic_fetch_and __nv_atomic_fetch_or __nv_atomic_fetch_xor __nv_atomic_fetch_min "
     "__nv_atomic_fetch_max __nv_atomic_add __nv_atomic_sub __nv_atomic_and __nv_atomic_or "
     "__nv_atomic_xor __nv_atomic_min __nv_atomic_max"},
    {CommitCopies, "__pipeline_commit"},
    {WaitForCopies, "__pipeline_wait_prior"},
    {Load, "__ldg __ldca __ldcg __ldcs __ldlu __ldcv"},
    {Store, "__stwb __stcg __stcs __stwt"},
    {ConvertAddress, "__cvta_generic_to_shared __cvta_generic_to_global "
                     "__cvta_generic_to_constant __cvta_generic_to_local"},
    {Trap, "__trap __assert_fail __assertfail"},
    {Harmless, "__nanosleep __builtin_assume "
               "__threadfence_cluster __nv_atomic_thread_fence"},
});

constexpr auto kCalls = std::to_array<Row>({
    {Harmless, "printf"},
    {ReadClock, "clock clock64 clock_gettime gettimeofday omp_get_wtime"},
});

llvm::StringMap<KnownCall> makeTable() {
  llvm::StringMap<KnownCall> table;
  const auto add = [&](llvm::ArrayRef<Row> rows, Api api) {
    for (const Row& row : rows) {
      for (const StringRef name : llvm::split(row.names, ' ')) {
        const bool isDrivers = api == Api::Runtime && !name.starts_with("cuda");
        const KnownCall call{row.operation, isDrivers ? Api::Driver : api, row.stream};
        table[name] = call;
        if (row.operation == AtomicUpdate || row.operation == AtomicExchange)
          for (const bool isOfBlock : {true, false})
            table[name.str() + (isOfBlock ? "_block" : "_system")] = {row.operation, api,
                                                                      std::nullopt, isOfBlock};
      }
    }
  };
  add(kHostCalls, Api::Runtime);
  add(kIntrinsics, Api::Intrinsic);
  add(kCalls, Api::C);
  return table;
}

} // namespace

const KnownCall* findCall(StringRef name) {
  static const llvm::StringMap<KnownCall> table = makeTable();
  for (const char* suffix : {"_ptsz", "_ptds", "_v2", "_v3"})
    name.consume_back(suffix);
  const auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}

} // namespace cudals::cuda
