#include "cudals/cuda/evaluator/syntax.h"
#include "libraries.h"
#include "tensor_options.h"
#include "tensor_shapes.h"

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// The result of the first of `models` that knows the call.
template <class Run, class... Models>
std::optional<Value> firstOf(Run& run, Call& call, Models... models) {
  std::optional<Value> result;
  (void)((result = models(run, call)) || ...);
  return result;
}

std::optional<Value> callMathOnDevice(DeviceRun& run, Call& call) {
  std::optional<Value> result = callMath(run, call);
  if (result && call.facts.name == "min" && call.callee->getReturnType()->isIntegerType())
    for (const std::size_t data : {0, 1})
      run.announceLimit(call.value(data), *result, call.scalar(1 - data));
  return result;
}

bool readsClock(const Call& call) {
  return (call.facts.known && call.facts.known->operation == Operation::ReadClock) ||
         (call.facts.origin == Origin::Standard && call.facts.name == "now");
}

} // namespace

std::optional<Value> callOnHost(HostRun& run, Call& call) {
  if (readsClock(call))
    run.notify(&Observer::timeIsMeasured);
  std::optional<Value> result;
  if (call.facts.origin == Origin::Thrust)
    result = callContainer(run, call);
  else if (call.facts.origin == Origin::PyTorch)
    return callTensor(run, call);
  else if (call.facts.origin == Origin::Standard)
    result = firstOf(run, call, callContainer, callMath, callLibrary);
  else if (call.facts.origin == Origin::DeviceLibrary)
    result = callMath(run, call);
  else if (call.facts.origin != Origin::CooperativeGroups)
    result = firstOf(run, call, callRuntime, callMath, callLibrary, callSizes, testDeviceOrType,
                     askPyTorchOfDevice);
  if (!result)
    announceHostAccess(run, call);
  return result;
}

std::optional<Value> callOnDevice(DeviceRun& run, Call& call) {
  switch (call.facts.origin) {
  case Origin::CooperativeGroups:
    return callCooperativeGroups(run, call);
  case Origin::DeviceLibrary:
    return firstOf(run, call, callBlockPrimitive, callMatrixTransfer, callSynchronization,
                   callMath);
  case Origin::Thrust:
    return std::nullopt;
  default:
    announceRandomState(run, call);
    return firstOf(run, call, callIntrinsic, callMathOnDevice, callCopy);
  }
}

bool isLibraryAtomic(const Call& call) {
  return call.facts.origin != Origin::User && (call.facts.className.starts_with("atomic") ||
                                               call.facts.className.starts_with("__atomic"));
}

bool editsGraph(const Call& call) {
  return call.facts.origin == Origin::Toolkit &&
         llvm::any_of(call.callee->parameters(), [](const ParmVarDecl* parameter) {
           const QualType target = parameter->getType()->getPointeeType();
           return !target.isNull() &&
                  llvm::is_contained({"CUgraph_st", "CUgraphNode_st", "CUgraphExec_st"},
                                     identifierOf(target->getAsRecordDecl()));
         });
}

} // namespace cudals::cuda::evaluator
