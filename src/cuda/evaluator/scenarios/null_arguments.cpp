#include "cudals/cuda/evaluator/scenarios.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Stmt.h>
#include <llvm/ADT/DenseSet.h>

#include <set>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// Each takes a run of a block.
constexpr std::size_t kMostTestedPointers = 2;

/// Nothing unless `code` itself names one.
std::optional<KernelPointer> pointerNamedBy(const Stmt& code, const FunctionDecl& kernel) {
  const auto* member = dyn_cast<MemberExpr>(&code);
  const auto* parameter = dyn_cast_if_present<ParmVarDecl>(
      variableNamedBy(member ? *member->getBase()->IgnoreParenImpCasts() : code));
  const auto* field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  if (parameter == nullptr || parameter->getDeclContext() != &kernel ||
      !cast<Expr>(code).getType()->isPointerType() ||
      (member && (!field || field->getParent() != parameter->getType()->getAsRecordDecl())))
    return std::nullopt;
  return KernelPointer{parameter, field};
}

std::optional<KernelPointer> pointerTestedBy(const Stmt& code, const FunctionDecl& kernel) {
  if (const auto* truth = dyn_cast<CastExpr>(&code);
      truth && truth->getCastKind() == CK_PointerToBoolean)
    return pointerNamedBy(*truth->getSubExpr()->IgnoreParenImpCasts(), kernel);
  const auto* test = dyn_cast<BinaryOperator>(&code);
  return test && test->isEqualityOp() &&
                 test->getRHS()->isNullPointerConstant(kernel.getASTContext(),
                                                       Expr::NPC_ValueDependentIsNull)
             ? pointerNamedBy(*test->getLHS()->IgnoreParenImpCasts(), kernel)
             : std::nullopt;
}

bool hasElseOrBarrier(const IfStmt& branch) {
  return branch.getElse() != nullptr || hasPart(branch.getThen(), [](const Stmt& part) {
           const auto* call = dyn_cast<CallExpr>(&part);
           return call != nullptr && llvm::is_contained({"__syncthreads", "sync"},
                                                        identifierOf(call->getDirectCallee()));
         });
}

} // namespace

SmallVector<KernelPointer> testedPointersOf(const FunctionDecl& kernel) {
  SmallVector<KernelPointer> tested;
  llvm::SmallDenseSet<const Stmt*> guarded;
  std::set<KernelPointer> mattering;
  walk(kernel.getBody(), [&](const Stmt& part) {
    const auto* branch = dyn_cast<IfStmt>(&part);
    const auto* choice = dyn_cast<ConditionalOperator>(&part);
    const Expr* condition = branch ? branch->getCond() : choice ? choice->getCond() : nullptr;
    walk(condition, [&](const Stmt& operand) {
      const std::optional<KernelPointer> pointer = pointerTestedBy(operand, kernel);
      if (!pointer)
        return true;
      if (!llvm::is_contained(tested, *pointer))
        tested.push_back(*pointer);
      if (branch && hasElseOrBarrier(*branch))
        mattering.insert(*pointer);
      walk(&part, [&](const Stmt& inner) {
        if (pointerNamedBy(inner, kernel) == pointer)
          guarded.insert(&inner);
        return true;
      });
      return true;
    });
    if (const std::optional<KernelPointer> used = pointerNamedBy(part, kernel);
        used && !guarded.contains(&part))
      mattering.insert(*used);
    return true;
  });
  llvm::erase_if(tested, [&](const KernelPointer& each) { return !mattering.contains(each); });
  tested.truncate(std::min(tested.size(), kMostTestedPointers));
  return tested;
}

SmallVector<KernelPointer> optionalPointersOf(const CallExpr& launch) {
  const FunctionDecl* kernel = launch.getDirectCallee();
  // An instance may be the one for the case that the pointer is there.
  if (!isa<CUDAKernelCallExpr>(launch) || kernel == nullptr || !kernel->hasBody() ||
      (kernel->isTemplateInstantiation() && kernel->getTemplateSpecializationArgs() != nullptr &&
       llvm::any_of(
           kernel->getTemplateSpecializationArgs()->asArray(),
           [](const TemplateArgument& each) { return each.getKind() != TemplateArgument::Type; })))
    return {};
  SmallVector<KernelPointer> pointers;
  for (const auto& [parameter, argument] :
       llvm::zip(kernel->getDefinition()->parameters(), launch.arguments())) {
    const Expr* value = argument->IgnoreParenCasts();
    const VarDecl* variable = variableNamedBy(*value);
    if (variable != nullptr && !isa<ParmVarDecl>(variable) && variable->hasInit())
      value = variable->getInit()->IgnoreParenCasts();
    const auto* choice = dyn_cast<ConditionalOperator>(value);
    if (choice == nullptr)
      continue;
    // A count that is chosen too may be 0 where the pointer is null.
    if (!argument->getType()->isPointerType())
      return {};
    const auto isNull = [&](const Expr* arm) {
      return arm->IgnoreParenCasts()->isNullPointerConstant(
                 kernel->getASTContext(), Expr::NPC_NeverValueDependent) != Expr::NPCK_NotNull;
    };
    if ((isNull(choice->getTrueExpr()) || isNull(choice->getFalseExpr())) &&
        pointers.size() < kMostTestedPointers)
      pointers.push_back({parameter});
  }
  return pointers;
}

} // namespace cudals::cuda::evaluator
