#pragma once

#include "interpreter/call.h"

/// What libraries do, for the functions that are not followed: the runtime, the intrinsics,
/// cooperative groups, CUB, the standard library, and inline PTX. Each has files of its own.
///
/// A model gives a call's result, or nothing if it does not know the function; the side then
/// assumes the worst. CUDA's own functions are known by `cudals/cuda/calls.h`. Where a library
/// promises less than it does, the model takes the reading that finds fewer faults.
namespace cudals::cuda::evaluator {

class DeviceRun;
class HostRun;
class Interpreter;

/// Arithmetic, vector types and `dim3`, which mean the same on either side.
std::optional<Value> callMath(Interpreter& run, Call& call);
std::optional<Value> callOnHost(HostRun& run, Call& call);
std::optional<Value> callOnDevice(DeviceRun& run, Call& call);

/// Returns the value of the statement's outputs.
Value runInlinePtx(DeviceRun& run, const clang::GCCAsmStmt& statement,
                   llvm::ArrayRef<Value> inputs);

/// The value of an operand or an address that is one of the statement's inputs, or a number.
Value ptxOperandOf(const clang::GCCAsmStmt& statement, llvm::StringRef operand,
                   llvm::ArrayRef<Value> inputs);

/// Whether it is a member of `std::atomic` or of libcu++'s atomics, or of one of their bases.
bool isLibraryAtomic(const Call& call);
/// Whether it is a function of the runtime on a graph or its nodes, which use their pointers only
/// when the graph runs.
bool editsGraph(const Call& call);

} // namespace cudals::cuda::evaluator
