#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/kernels.h"
#include "models.h"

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

/// By its name as a field of `cudaDeviceProp` or as an attribute. Zero if it is left unknown.
std::int64_t propertyOf(StringRef name) {
  return llvm::StringSwitch<std::int64_t>(name)
      .Cases({"warpSize", "cudaDevAttrWarpSize"}, kLanesPerWarp)
      .Cases({"maxThreadsPerBlock", "cudaDevAttrMaxThreadsPerBlock"}, kMaxLanes)
      .Cases({"sharedMemPerBlock", "cudaDevAttrMaxSharedMemoryPerBlock"}, 48 * 1024)
      .Cases({"multiProcessorCount", "cudaDevAttrMultiProcessorCount"}, kMultiprocessors)
      .Default(0);
}

void answer(Machine& machine, const Scalar& address, std::int64_t value,
            std::int64_t size = sizeof(int)) {
  if (value != 0)
    machine.poke(address, size, Scalar::integer(value));
}

StringRef attributeOf(const Call& call) {
  const Expr* written = call.source(1);
  const auto* name =
      dyn_cast_or_null<DeclRefExpr>(written ? written->IgnoreParenImpCasts() : nullptr);
  return name ? identifierOf(name->getDecl()) : StringRef();
}

/// Zero where the kernel or the caller's limit is unknown.
std::int64_t suggestBlock(const Machine& machine, const Call& call) {
  const FunctionDecl* kernel = kernelOf(machine, call.scalar(2));
  const std::optional<std::int64_t> limit = call.scalar(4).known();
  if (!kernel || !limit)
    return 0;
  return std::min({kSuggestedBlock, *limit > 0 ? *limit : kSuggestedBlock,
                   launchBoundsOf(*kernel).maxThreadsPerBlock.value_or(kSuggestedBlock)});
}

} // namespace

bool answerDeviceQuery(Machine& machine, const Call& call, StringRef name) {
  if (name == "GetDeviceCount") {
    answer(machine, call.scalar(0), kDevices);
  } else if (name == "GetDeviceProperties") {
    machine.clobber(call.value(0), false);
    forEachField(machine, call, [&](const FieldDecl& field, const Scalar& address) {
      answer(machine, address, propertyOf(identifierOf(&field)),
             machine.program.sizeOf(field.getType()));
    });
  } else if (name == "DeviceGetAttribute") {
    machine.clobber(call.value(0), false);
    answer(machine, call.scalar(0), propertyOf(attributeOf(call)));
  } else if (name == "OccupancyMaxPotentialBlockSize") {
    machine.clobber(call.value(0), false);
    machine.clobber(call.value(1), false);
    answer(machine, call.scalar(0), kMultiprocessors);
    answer(machine, call.scalar(1), suggestBlock(machine, call));
  } else {
    return false;
  }
  return true;
}

} // namespace cudals::cuda::evaluator
