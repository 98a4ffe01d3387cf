#include "cudals/cuda/evaluator/scenarios.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/kernels.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;

constexpr std::size_t kMaxCallees = 24;

/// The highest axis of `threadIdx` that the kernel or its nearest callees read.
int lastAxisOf(const FunctionDecl& kernel) {
  int last = 0;
  llvm::SmallSetVector<const FunctionDecl*, 8> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size() && next < kMaxCallees; ++next)
    walk(functions[next]->getBody(), [&](const Stmt& part) {
      if (const auto* member = dyn_cast<MemberExpr>(&part))
        if (const auto component = builtinComponentOf(*member);
            component && component->variable == Builtin::ThreadIdx)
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
  const std::string name = plainNameOf(&parameter);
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

std::int64_t constantOf(const Expr* expression, const ASTContext& context) {
  Expr::EvalResult result;
  return !expression->isValueDependent() && expression->EvaluateAsInt(result, context)
             ? static_cast<std::int64_t>(result.Val.getInt().getLimitedValue(INT32_MAX))
             : 0;
}

/// `for (int j = threadIdx.x; …; j += 16)` shares its work among 16 threads.
std::pair<int, std::int64_t> strideOf(const ForStmt& loop, const ASTContext& context) {
  const auto* start = dyn_cast_if_present<DeclStmt>(loop.getInit());
  const auto* counter =
      start && start->isSingleDecl() ? dyn_cast<VarDecl>(start->getSingleDecl()) : nullptr;
  const auto* step = dyn_cast_if_present<CompoundAssignOperator>(loop.getInc());
  if (counter == nullptr || counter->getInit() == nullptr || step == nullptr ||
      step->getOpcode() != BO_AddAssign || step->getLHS()->getReferencedDeclOfCallee() != counter)
    return {};
  const std::optional<int> axis = axisOf(*counter->getInit(), Builtin::ThreadIdx);
  return axis ? std::pair(*axis, constantOf(step->getRHS(), context)) : std::pair(0, 0L);
}

/// `blockIdx.x * 4 + threadIdx.y` leaves room for at most 4 threads along y.
std::pair<int, std::int64_t> roomOf(const BinaryOperator& sum, const ASTContext& context) {
  for (const auto& [thread, block] :
       {std::pair(sum.getLHS(), sum.getRHS()), std::pair(sum.getRHS(), sum.getLHS())}) {
    const std::optional<int> axis = axisOf(*thread, Builtin::ThreadIdx);
    const auto* product = dyn_cast<BinaryOperator>(block->IgnoreParenCasts());
    if (!axis || product == nullptr || product->getOpcode() != BO_Mul)
      continue;
    if (axisOf(*product->getLHS(), Builtin::BlockIdx))
      return {*axis, constantOf(product->getRHS(), context)};
    if (axisOf(*product->getRHS(), Builtin::BlockIdx))
      return {*axis, constantOf(product->getLHS(), context)};
  }
  return {};
}

/// The most threads along each axis with which the kernel does no work twice.
Dim3 widestShapeOf(const FunctionDecl& kernel) {
  Dim3 widest{kMaxLanes, kMaxLanes, kMaxLanes};
  walk(kernel.getBody(), [&](const Stmt& part) {
    const auto* loop = dyn_cast<ForStmt>(&part);
    const auto* sum = dyn_cast<BinaryOperator>(&part);
    const auto [axis, threads] = loop != nullptr ? strideOf(*loop, kernel.getASTContext())
                                 : sum != nullptr && sum->getOpcode() == BO_Add
                                     ? roomOf(*sum, kernel.getASTContext())
                                     : std::pair(0, 0L);
    if (threads > 1)
      widest[axis] = std::min(widest[axis], threads);
    return true;
  });
  return widest;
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
  const std::int64_t bound = launchBoundsOf(kernel).maxThreadsPerBlock.value_or(0);
  const int lastAxis = lastAxisOf(kernel);
  const Dim3 widest = widestShapeOf(kernel);
  const bool isFlat = (known[1] == 1 && known[2] == 1) || lastAxis == 0;
  std::vector<Dim3> shapes;
  const auto add = [&](Dim3 shape) {
    for (int axis = 0; axis < 3; ++axis)
      shape[axis] = known[axis] > 0 ? known[axis] : std::min(shape[axis], widest[axis]);
    const std::int64_t threads = shape[0] * shape[1] * shape[2];
    if (threads >= 1 && threads <= (bound > 0 ? bound : kMaxLanes) && threads <= kMaxLanes &&
        !llvm::is_contained(shapes, shape))
      shapes.push_back(shape);
  };
  // Blocks of three dimensions come in many shapes, so a finding must hold in very different ones.
  if (lastAxis == 2 && known[2] != 1) {
    for (const Dim3& shape :
         {Dim3{8, 4, 8}, Dim3{32, 2, 2}, Dim3{64, 1, 1}, Dim3{1, 32, 2}, Dim3{2, 2, 2}})
      add(shape);
    return shapes;
  }
  if (isFlat) {
    add({blockParameterOf(kernel), 1, 1});
    if (!shapes.empty())
      return shapes;
    add({bound, 1, 1});
  } else if (widest[0] * widest[1] <= kMaxLanes) {
    add({widest[0], widest[1], 1});
  } else {
    add({kLanesPerWarp, bound / kLanesPerWarp, 1});
  }
  const ASTContext& context = kernel.getASTContext();
  for (const VarDecl* variable : sharedMemoryOf(kernel).variables) {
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
    add({32, 4, 1});
  }
  if (shapes.empty())
    add({1, 1, 1});
  return shapes;
}

} // namespace cudals::cuda::evaluator
