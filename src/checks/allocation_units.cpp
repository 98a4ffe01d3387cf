// global-out-of-bounds, for an allocation that is measured in a smaller type than it holds.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "extent_syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using namespace clang;

/// The element's name for a vector such as `float3`, and nothing for any other type.
StringRef elementOfVector(QualType type) {
  const StringRef name = eval::identifierOf(type->getAsRecordDecl());
  return name.ends_with("2") || name.ends_with("3") || name.ends_with("4") ? name.drop_back() : "";
}

/// A buffer of vectors is often counted in numbers, and one of words in the bytes or halves that
/// are packed into them. These pairs have no such reading.
bool areAlike(QualType measured, QualType held, const ASTContext& context) {
  if (measured->isIntegerType())
    return held->isIntegerType() &&
           context.getTypeSize(measured) == context.getIntWidth(context.IntTy);
  if (measured->isRealFloatingType())
    return held->isRealFloatingType();
  return !elementOfVector(measured).empty() && elementOfVector(measured) == elementOfVector(held);
}

/// It takes no launch, which is often in another method of the class that owns the buffer.
void checkAllocation(Reporter& reporter, const CallExpr& call) {
  if (!llvm::is_contained({"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged"},
                          eval::identifierOf(call.getDirectCallee())) ||
      call.getNumArgs() < 2 || call.isInstantiationDependent())
    return;
  const QualType pointer = call.getArg(0)->IgnoreParenCasts()->getType()->getPointeeType();
  const QualType held = pointer.isNull() ? QualType() : pointer->getPointeeType();
  const UnaryExprOrTypeTraitExpr* size = sizeofFactor(*call.getArg(1));
  const ASTContext& context = reporter.unit().context();
  if (size == nullptr || held.isNull() || held->isIncompleteType() ||
      !areAlike(size->getTypeOfArgument(), held, context) || convertsUnits(*call.getArg(1)))
    return;
  const CharUnits given = context.getTypeSizeInChars(size->getTypeOfArgument());
  const CharUnits needed = context.getTypeSizeInChars(held);
  if (const std::optional<Range> range = reporter.unit().rangeOf(size->getSourceRange());
      range && given < needed)
    reporter.report(CheckId::GlobalOutOfBounds, *range,
                    fmt::format("{} is {}, but each element of this buffer takes {} bytes",
                                reporter.quoted(size), given.getQuantity(), needed.getQuantity()));
}

void checkAllocations(Reporter& reporter, Functions functions) {
  for (const FunctionDecl* function : functions)
    eval::walk(function->getBody(), [&](const Stmt& part) {
      if (const auto* call = dyn_cast<CallExpr>(&part))
        checkAllocation(reporter, *call);
      return true;
    });
}

} // namespace

std::unique_ptr<Check> checkAllocationUnits(Reporter& reporter) {
  return makeSyntaxCheck(reporter, checkAllocations);
}

} // namespace cudals::checks
