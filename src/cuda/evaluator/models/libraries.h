#pragma once

#include "device/device_run.h"
#include "host/host_run.h"
#include "models.h"

namespace cudals::ptx {
struct Instruction;
} // namespace cudals::ptx

/// The models of the libraries, as they see each other.
namespace cudals::cuda::evaluator {

/// Barriers, warp operations, atomics and the other built-ins of device code.
std::optional<Value> callIntrinsic(DeviceRun& run, Call& call);
std::optional<Value> callCooperativeGroups(DeviceRun& run, Call& call);
/// CUB's algorithms for a whole block.
std::optional<Value> callBlockPrimitive(DeviceRun& run, Call& call);
/// libcu++'s atomics, barriers, pipelines and asynchronous copies.
std::optional<Value> callSynchronization(DeviceRun& run, Call& call);
/// Tells the observers of an mbarrier's own word, which one thread sets up and the others then use.
void announceBarrierState(DeviceRun& run, const Site& site, const Value& address, bool setsUp);
/// Starts a copy into shared memory by a `memcpy_async` whose destination is the argument `first`.
void startAsyncCopy(DeviceRun& run, const Call& call, std::size_t first);
/// What a bulk copy of unknown size writes at least.
inline constexpr std::int64_t kSmallestBulkCopy = 16;
/// Carries out an `ld`, `st` or `ldmatrix` whose address is an operand. False for any other
/// instruction.
bool accessPlainly(DeviceRun& run, const clang::GCCAsmStmt& statement,
                   const ptx::Instruction& instruction, llvm::ArrayRef<Value> inputs);
/// Such loads and stores are how some code passes signals between blocks.
bool bypassesCache(const ptx::Instruction& instruction);
/// The loads and stores of `nvcuda::wmma`.
std::optional<Value> callMatrixTransfer(DeviceRun& run, Call& call);
/// Tells the observers of the generator's state in a call of cuRAND. Nothing for any other call.
void announceRandomState(DeviceRun& run, const Call& call);
/// `memcpy` and `__pipeline_memcpy_async`.
std::optional<Value> callCopy(DeviceRun& run, Call& call);

std::optional<Value> callRuntime(HostRun& run, Call& call);
/// The C library's memory functions, and the standard algorithms like them.
std::optional<Value> callLibrary(HostRun& run, Call& call);
/// `std::vector`, `std::shared_ptr` and Thrust's vectors.
std::optional<Value> callContainer(HostRun& run, Call& call);
/// PyTorch's tensors, and the functions that make them.
std::optional<Value> callTensor(HostRun& run, Call& call);
/// Parts of `callRuntime`, each false for any other call: the copies and sets; the launches and
/// their attributes; and the questions on the GPU.
bool performCopy(HostRun& run, const Call& call);
bool performLaunch(HostRun& run, const Call& call);
bool answerDeviceQuery(HostRun& run, const Call& call);
/// Programs ask the device once, and keep the answers where the evaluator does not see them set.
/// This is the answer that a variable or a field is named after, or 0.
std::int64_t propertyKeptIn(const clang::Expr& name);
/// `at::cuda::getCurrentDeviceProperties` and its kin.
std::optional<Value> askPyTorchOfDevice(HostRun& run, Call& call);
/// Tells the observers of the host's access in a library call that is otherwise not modelled.
void announceHostAccess(HostRun& run, const Call& call);

/// Null unless `pointer` is known to be a function's address.
const clang::FunctionDecl* kernelOf(const HostRun& run, const Scalar& pointer);
/// Visits each field, with its address, of the struct that the argument `index` points to.
void forEachField(const HostRun& run, const Call& call, std::size_t index,
                  llvm::function_ref<void(const clang::FieldDecl&, const Scalar&)> visit);
/// The device variable that a symbol stands for, whether it comes by reference or by address.
Scalar addressOfSymbol(HostRun& run, const Scalar& symbol);
/// The latest such work on the object that nothing puts before what `stream` does next.
std::optional<PendingUse> findUnordered(const HostRun& run, const Object& object, ObjectId stream,
                                        llvm::function_ref<bool(const PendingUse&)> conflicts);
/// Tells the observers of a transfer and carries it out.
void performTransfer(HostRun& run, Transfer transfer, const Scalar& fill);

enum class Shuffle { Index, Up, Down, Xor };
Value shuffle(DeviceRun& run, Shuffle kind, const Value& value, const Value& selector,
              const Value& width);

} // namespace cudals::cuda::evaluator
