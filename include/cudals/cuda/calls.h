#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

/// What CUDA's functions do, by their exact names. The labels, the checks and the evaluator's
/// models all read this one table; none of them guesses from a part of a name.
namespace cudals::cuda {

enum class Operation : std::uint8_t {
  // Memory.
  AllocateDevice,
  AllocateManaged,
  AllocatePinned,
  AllocateFromPool,
  AllocatePitched,
  AllocateVolume,
  AllocateArray,
  Free,
  FreePinned,
  FreeArray,
  CreatePool,
  GetDevicePool,
  Pin,
  GetMappedAddress,
  GetSymbolAddress,
  Copy,
  CopyRows,
  CopyToSymbol,
  CopyFromSymbol,
  Set,
  SetRows,
  Prefetch,
  Advise,
  // Streams, events and graphs.
  CreateStream,
  DestroyStream,
  CreateEvent,
  DestroyEvent,
  RecordEvent,
  MeasureTime,
  MakeStreamWait,
  WaitForDevice,
  WaitForStream,
  WaitForEvent,
  Poll,
  BeginCapture,
  EndCapture,
  /// Asks whether a stream is being captured, or changes what a capture forbids.
  ConsiderCapture,
  InstantiateGraph,
  LaunchGraph,
  DestroyGraph,
  // Kernels.
  Launch,
  LaunchWithConfiguration,
  LaunchWithArray,
  LaunchByDriver,
  GetKernel,
  SetKernelAttribute,
  // Devices and errors.
  GetDevice,
  SetDevice,
  AllowPeerAccess,
  CountDevices,
  GetProperties,
  GetAttribute,
  SuggestBlock,
  CountResidentBlocks,
  Configure,
  Reset,
  TakeError,
  PeekAtError,
  DescribeError,
  // Device code.
  Barrier,
  BarrierCount,
  BarrierAnd,
  BarrierOr,
  /// One that need not involve the whole block.
  PartialBarrier,
  FenceInBlock,
  FenceInDevice,
  FenceInSystem,
  SyncWarp,
  ActiveMask,
  Shuffle,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  Ballot,
  Any,
  All,
  MatchAny,
  MatchAll,
  ReduceInWarp,
  AtomicUpdate,
  AtomicExchange,
  /// Of the `__nv_atomic_` family, which takes an order and a scope.
  OrderedAtomic,
  /// Of the copies from global to shared memory that a thread has started.
  CommitCopies,
  WaitForCopies,
  Load,
  Store,
  ConvertAddress,
  Trap,
  /// It touches no memory that the program can see.
  Harmless,
  ReadClock,
};

/// The value of `cudaStreamNonBlocking`, which frees a stream from the default one.
inline constexpr std::int64_t kNonBlocking = 1;

struct KnownCall {
  enum class Api : std::uint8_t { Runtime, Driver, Intrinsic, C };

  Operation operation = Operation::Harmless;
  Api api = Api::Runtime;
  /// For a form that is queued in a stream of the caller's choice: the number of that argument.
  std::optional<unsigned> stream;
  /// For an atomic: whether it is one only among the threads of a block.
  bool isOfBlock = false;

  bool allocates() const {
    return operation >= Operation::AllocateDevice && operation <= Operation::AllocateArray;
  }
  bool touchesMemory() const { return operation <= Operation::Advise; }
  bool isBarrier() const {
    return operation >= Operation::Barrier && operation <= Operation::PartialBarrier;
  }
  /// Whether it takes a mask, and waits for the lanes in that.
  bool isWarpCollective() const {
    return operation == Operation::SyncWarp ||
           (operation >= Operation::Shuffle && operation <= Operation::ReduceInWarp);
  }
  bool isAtomic() const {
    return operation >= Operation::AtomicUpdate && operation <= Operation::OrderedAtomic;
  }
};

/// Of a function outside classes, which the caller knows to be no namesake of the user's. The name
/// may have the suffix that the toolkit's macros add for a version or for per-thread streams.
const KnownCall* findCall(llvm::StringRef name);

} // namespace cudals::cuda
