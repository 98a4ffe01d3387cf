#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/kernels.h"
#include "libraries.h"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSwitch.h>

/// A program must work with whatever the runtime says of the GPU, so any answer that a real one
/// gives is a witness. These are modest, so that they overflow no table that a program sizes
/// itself.
namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// The fewest that take a program through its code for several.
constexpr std::int64_t kDevices = 2;
constexpr std::int64_t kMultiprocessors = 16;
constexpr std::int64_t kSuggestedBlock = 256;
/// On one multiprocessor.
constexpr std::int64_t kResidentBlocks = 2;

/// By its name as a field of `cudaDeviceProp` or as an attribute. Zero if it is left unknown.
std::int64_t propertyOf(StringRef name) {
  return llvm::StringSwitch<std::int64_t>(name)
      .Cases({"warpSize", "cudaDevAttrWarpSize"}, kLanesPerWarp)
      .Cases({"maxThreadsPerBlock", "cudaDevAttrMaxThreadsPerBlock"}, kMaxLanes)
      .Cases({"sharedMemPerBlock", "cudaDevAttrMaxSharedMemoryPerBlock"}, 48 * 1024)
      .Cases({"multiProcessorCount", "cudaDevAttrMultiProcessorCount"}, kMultiprocessors)
      .Default(0);
}

void answer(HostRun& run, const Scalar& address, std::int64_t value,
            std::int64_t size = sizeof(int)) {
  if (value != 0)
    run.poke(address, size, Scalar::integer(value));
}

void answerProperty(HostRun& run, const FieldDecl& field, const Scalar& address) {
  answer(run, address, propertyOf(identifierOf(&field)), run.program.sizeOf(field.getType()));
}

StringRef attributeOf(const Call& call) {
  const Expr* written = call.source(1);
  const auto* name =
      dyn_cast_or_null<DeclRefExpr>(written ? written->IgnoreParenImpCasts() : nullptr);
  return name ? identifierOf(name->getDecl()) : StringRef();
}

/// Zero where the kernel or the caller's limit is unknown.
std::int64_t suggestBlock(const HostRun& run, const Call& call) {
  const FunctionDecl* kernel = kernelOf(run, call.scalar(2));
  const std::optional<std::int64_t> limit = call.scalar(4).known();
  if (!kernel || !limit)
    return 0;
  return std::min({kSuggestedBlock, *limit > 0 ? *limit : kSuggestedBlock,
                   launchBoundsOf(*kernel).maxThreadsPerBlock.value_or(kSuggestedBlock)});
}

} // namespace

std::int64_t propertyKeptIn(const Expr& name) {
  const std::string plain = plainNameOf(holderNamedBy(name));
  return llvm::StringSwitch<std::int64_t>(plain)
      .Case("warpsize", kLanesPerWarp)
      .Cases({"nsm", "numsm", "numsms", "smcount", "multiprocessorcount", "nummultiprocessors"},
             kMultiprocessors)
      .Default(0);
}

std::optional<Value> askPyTorchOfDevice(HostRun& run, Call& call) {
  const QualType result = call.callee->getReturnType();
  const RecordDecl* properties =
      result->isPointerType() ? result->getPointeeType()->getAsRecordDecl() : nullptr;
  if (identifierOf(properties) != "cudaDeviceProp" || outermostNamespace(*call.callee) != "at")
    return std::nullopt;
  const Scalar address =
      Scalar::pointer(run.memory.create(Space::Host, Allocator::None, Scalar::lost()));
  for (const FieldDecl* field : properties->fields())
    answerProperty(run, *field, address.plus(run.program.offsetOf(*field)));
  return address;
}

bool answerDeviceQuery(HostRun& run, const Call& call) {
  const Operation operation = call.facts.known->operation;
  if (operation == Operation::CountDevices) {
    answer(run, call.scalar(0), kDevices);
  } else if (operation == Operation::GetProperties) {
    run.clobber(call.value(0), false);
    forEachField(run, call, 0, [&](const FieldDecl& field, const Scalar& address) {
      answerProperty(run, field, address);
    });
  } else if (operation == Operation::GetAttribute) {
    run.clobber(call.value(0), false);
    answer(run, call.scalar(0), propertyOf(attributeOf(call)));
  } else if (operation == Operation::SuggestBlock) {
    run.clobber(call.value(0), false);
    run.clobber(call.value(1), false);
    answer(run, call.scalar(0), kMultiprocessors);
    answer(run, call.scalar(1), suggestBlock(run, call));
  } else if (operation == Operation::CountResidentBlocks) {
    answer(run, call.scalar(0), kResidentBlocks);
  } else {
    return false;
  }
  return true;
}

} // namespace cudals::cuda::evaluator
