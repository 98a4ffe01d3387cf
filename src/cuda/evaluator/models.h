#pragma once

#include "machine.h"

/// What library functions do, for those that are not followed. Each model gives the call's result,
/// or nothing if it does not know the function.
namespace cudals::cuda::evaluator {

/// Barriers, warp operations, atomics and the other built-ins of device code.
std::optional<Value> callIntrinsic(Machine& machine, Call& call);
std::optional<Value> callCooperativeGroups(Machine& machine, Call& call);
/// CUB's algorithms for a whole block.
std::optional<Value> callBlockPrimitive(Machine& machine, Call& call);
/// The loads and stores of `nvcuda::wmma`.
std::optional<Value> callMatrixTransfer(Machine& machine, Call& call);
/// The CUDA runtime.
std::optional<Value> callRuntime(Machine& machine, Call& call);
/// Arithmetic, vector types and `dim3`, on either side.
std::optional<Value> callMath(Machine& machine, Call& call);
/// The C library's memory functions, and the standard algorithms like them.
std::optional<Value> callLibrary(Machine& machine, Call& call);
/// `std::vector`, `std::shared_ptr` and Thrust's vectors.
std::optional<Value> callContainer(Machine& machine, Call& call);

/// The runtime's questions on the GPU, by their `name` without `cuda`. False for any other call.
bool answerDeviceQuery(Machine& machine, const Call& call, llvm::StringRef name);
/// Tells the observers of the host's access in a library call that is otherwise not modelled.
void announceHostAccess(Machine& machine, const Call& call);

/// Null unless `pointer` is known to be a function's address.
const clang::FunctionDecl* kernelOf(const Machine& machine, const Scalar& pointer);
/// Visits each field, with its address, of the struct that the first argument points to.
void forEachField(const Machine& machine, const Call& call,
                  llvm::function_ref<void(const clang::FieldDecl&, const Scalar&)> visit);

enum class Shuffle { Index, Up, Down, Xor };
Value shuffle(Machine& machine, Shuffle kind, const Value& value, const Value& selector,
              const Value& width);
/// For each lane, the lanes of its `mask` in which `predicate` holds.
Value ballot(Machine& machine, const Value& mask, const Value& predicate);

/// Tells the observers of a transfer and carries it out.
void performTransfer(Machine& machine, const Transfer& transfer, const Scalar& fill);

/// Whether `type` is a class whose objects are handled by address.
inline bool isAggregate(clang::QualType type) {
  return type->isRecordType() || type->isArrayType() || type->isAnyComplexType() ||
         type->isVectorType();
}

} // namespace cudals::cuda::evaluator
