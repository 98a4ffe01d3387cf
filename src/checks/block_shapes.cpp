#include "block_shapes.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/kernels.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::checks {
namespace {

using namespace clang;
using cuda::evaluator::Dim3;

constexpr std::size_t kMaxCallees = 24;

/// The highest axis of `threadIdx` that the kernel or its nearest callees read.
int lastAxisOf(const FunctionDecl& kernel) {
  int last = 0;
  llvm::SmallSetVector<const FunctionDecl*, 8> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size() && next < kMaxCallees; ++next)
    cuda::evaluator::walk(functions[next]->getBody(), [&](const Stmt& part) {
      if (const auto* member = dyn_cast<MemberExpr>(&part))
        if (const auto component = cuda::builtinComponentOf(*member);
            component && component->variable == cuda::Builtin::ThreadIdx)
          last = std::max(last, component->axis);
      const auto* call = dyn_cast<CallExpr>(&part);
      if (const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
          callee &&
          !kernel.getASTContext().getSourceManager().isInSystemHeader(callee->getLocation()))
        functions.insert(callee);
      return true;
    });
  return last;
}

/// Whatever the case of its letters and its underscores.
bool nameEndsWith(const NamedDecl& parameter, std::initializer_list<StringRef> endings) {
  std::string name = cuda::evaluator::identifierOf(&parameter).lower();
  std::erase(name, '_');
  return llvm::any_of(endings, [&](StringRef ending) { return StringRef(name).ends_with(ending); });
}

bool isNamedLikeBlock(const NamedDecl& parameter) {
  return nameEndsWith(parameter, {"block", "blocksize", "blockdim", "threads"});
}

/// The value of a template parameter that is named like the size of the block, or 0.
std::int64_t blockParameterOf(const FunctionDecl& kernel) {
  const FunctionTemplateDecl* primary = kernel.getPrimaryTemplate();
  if (!primary)
    return 0;
  for (const auto& [parameter, argument] : llvm::zip(
           *primary->getTemplateParameters(), kernel.getTemplateSpecializationArgs()->asArray()))
    if (argument.getKind() == TemplateArgument::Integral && isNamedLikeBlock(*parameter))
      return argument.getAsIntegral().getLimitedValue(INT32_MAX);
  return 0;
}

} // namespace

std::int64_t usualSizeFor(const NamedDecl& parameter, const FunctionDecl& kernel) {
  if (lastAxisOf(kernel) == 0)
    return isNamedLikeBlock(parameter) ? 128 : 0;
  return nameEndsWith(parameter, {"block", "blocksize", "tile", "tilesize", "tiledim", "tilewidth"})
             ? 16
             : 0;
}

std::vector<Dim3> likelyShapes(const FunctionDecl& kernel, const Dim3& known) {
  const std::int64_t bound = cuda::launchBoundsOf(kernel).maxThreadsPerBlock.value_or(0);
  const int lastAxis = lastAxisOf(kernel);
  // Blocks of three dimensions come in too many shapes for a guess to be a witness.
  if (lastAxis == 2 && known[2] <= 0)
    return {};
  const bool isFlat = (known[1] == 1 && known[2] == 1) || lastAxis == 0;
  std::vector<Dim3> shapes;
  const auto add = [&](Dim3 shape) {
    for (int axis = 0; axis < 3; ++axis)
      shape[axis] = known[axis] > 0 ? known[axis] : shape[axis];
    const std::int64_t threads = shape[0] * shape[1] * shape[2];
    if (threads >= 1 && threads <= (bound > 0 ? bound : cuda::evaluator::kMaxLanes) &&
        threads <= cuda::evaluator::kMaxLanes && !llvm::is_contained(shapes, shape))
      shapes.push_back(shape);
  };
  if (isFlat) {
    add({blockParameterOf(kernel), 1, 1});
    if (!shapes.empty())
      return shapes;
    add({bound, 1, 1});
  }
  const ASTContext& context = kernel.getASTContext();
  for (const VarDecl* variable : cuda::sharedMemoryOf(kernel).variables) {
    const ConstantArrayType* array = context.getAsConstantArrayType(variable->getType());
    if (!array || !shapes.empty())
      continue;
    const ConstantArrayType* row = context.getAsConstantArrayType(array->getElementType());
    // The array may have a halo or padding around one element for each thread.
    const auto side = static_cast<std::int64_t>(std::bit_floor(
        row ? std::min(array->getZExtSize(), row->getZExtSize()) : array->getZExtSize()));
    if (isFlat && !row && side >= 64)
      add({side, 1, 1});
    else if (!isFlat && row && side >= 8)
      add({side, side, 1});
  }
  if (isFlat) {
    add({128, 1, 1});
    add({64, 1, 1});
    add({32, 1, 1});
  } else {
    add({16, 16, 1});
    add({32, 2, 1});
    add({8, 8, 1});
  }
  return shapes;
}

} // namespace cudals::checks
