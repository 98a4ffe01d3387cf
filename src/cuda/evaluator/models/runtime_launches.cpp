// The runtime's functions that launch a kernel, or that allow it more shared memory.

#include "cudals/cuda/evaluator/syntax.h"
#include "libraries.h"

#include <clang/AST/ASTContext.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

void setAttribute(HostRun& run, const Call& call) {
  constexpr std::int64_t kMaxDynamicSharedMemorySize = 8;
  // Only these two attributes are known to leave the limit alone.
  constexpr std::int64_t kPreferredCarveout = 9;
  constexpr std::int64_t kNonPortableClusterSize = 14;
  const std::optional<std::int64_t> attribute = call.scalar(1).known();
  if (attribute == kPreferredCarveout || attribute == kNonPortableClusterSize)
    return;
  const FunctionDecl* kernel = kernelOf(run, call.scalar(0));
  if (!kernel) {
    run.runtime.unknownOptIn = true;
    return;
  }
  const Scalar bytes = attribute == kMaxDynamicSharedMemorySize ? call.scalar(2) : run.fresh();
  const auto [entry, isNew] =
      run.runtime.sharedOptIns.try_emplace(kernel->getCanonicalDecl(), bytes);
  if (!isNew)
    entry->second = extremum(entry->second, bytes, kInt64, true);
}

void launch(HostRun& run, const Call& call) {
  Launch asked{.site = run.siteOf(call.expression),
               .kernel = kernelOf(run, call.scalar(0)),
               .grid = run.readDim3(call.scalar(1)),
               .block = run.readDim3(call.scalar(2)),
               .sharedBytes = call.scalar(4)};
  SmallVector<Value, 6> arguments;
  if (!asked.kernel) {
    run.clobber(call.value(3), true);
  } else {
    for (const auto& [index, parameter] : llvm::enumerate(asked.kernel->parameters())) {
      const Value place = run.peek(call.scalar(3).plus(8 * index), run.program.context().VoidPtrTy);
      arguments.push_back(
          isAggregate(parameter->getType()) ? place : run.peek(place, parameter->getType()));
    }
  }
  run.launch(std::move(asked), call.scalar(5), arguments);
}

void launchWithConfiguration(HostRun& run, const Call& call) {
  Launch asked{.site = run.siteOf(call.expression), .kernel = kernelOf(run, call.scalar(1))};
  Scalar stream;
  SmallVector<Value, 6> arguments;
  forEachField(run, call, 0, [&](const FieldDecl& field, const Scalar& address) {
    const StringRef name = identifierOf(&field);
    if (name == "gridDim")
      asked.grid = run.readDim3(address);
    else if (name == "blockDim")
      asked.block = run.readDim3(address);
    else if (name == "dynamicSmemBytes")
      asked.sharedBytes = run.peek(address, field.getType()).uniform();
    else if (name == "stream")
      stream = run.peek(address, field.getType()).uniform();
  });
  // The arguments come by reference, and are converted to the kernel's parameters.
  const FunctionDecl* kernel = asked.kernel;
  for (std::size_t index = 2; index < call.written.size(); ++index) {
    const QualType type = call.written[index]->getType();
    const QualType wanted = kernel && index - 2 < kernel->getNumParams()
                                ? kernel->getParamDecl(index - 2)->getType()
                                : type;
    const Value& place = call.arguments[index];
    if (isAggregate(type) || isAggregate(wanted))
      arguments.push_back(type->isArrayType() ||
                                  run.program.context().hasSameUnqualifiedType(type, wanted)
                              ? place
                              : Value());
    else
      arguments.push_back(
          convert(run.peek(place, type).uniform(), NumberType::of(type), NumberType::of(wanted)));
  }
  run.launch(std::move(asked), stream, arguments);
}

} // namespace

bool performLaunch(HostRun& run, const Call& call) {
  switch (call.facts.known->operation) {
  case Operation::SetKernelAttribute:
    setAttribute(run, call);
    return true;
  case Operation::Launch:
    launch(run, call);
    return true;
  case Operation::LaunchWithConfiguration:
    launchWithConfiguration(run, call);
    return true;
  default:
    return false;
  }
}

} // namespace cudals::cuda::evaluator
