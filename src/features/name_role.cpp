#include "cudals/features/name_role.h"

#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::features {
namespace {

using namespace clang;

std::optional<NameRole> roleAsCallee(llvm::ArrayRef<const Stmt*> path) {
  const Stmt* name = path.back();
  for (const Stmt* parent : llvm::reverse(path.drop_back())) {
    if (isa<ParenExpr, CastExpr, UnaryOperator>(parent))
      continue;
    if (const auto* broken = dyn_cast<RecoveryExpr>(parent))
      return isa<OverloadExpr>(name) && broken->subExpressions().front() == name
                 ? std::optional(NameRole::Call)
                 : std::nullopt;
    const auto* call = dyn_cast<CallExpr>(parent);
    if (call == nullptr)
      break;
    if (const auto launch = cuda::asLaunchOrWrapped(*call); launch && launch->callee == name)
      return NameRole::Launch;
    if (call->getCallee()->IgnoreParenImpCasts() == name)
      return isa<CUDAKernelCallExpr>(call) ? NameRole::Launch : NameRole::Call;
    break;
  }
  return std::nullopt;
}

bool callWrites(const CallExpr& call, const Stmt* argument, bool isAddress) {
  const auto* found = llvm::find(llvm::ArrayRef(call.getArgs(), call.getNumArgs()), argument);
  auto index = static_cast<unsigned>(found - call.getArgs());
  const FunctionDecl* callee = call.getDirectCallee();
  if (const auto* operation = dyn_cast<CXXOperatorCallExpr>(&call)) {
    const OverloadedOperatorKind kind = operation->getOperator();
    if (index == 0)
      return !isAddress &&
             (operation->isAssignmentOp() || kind == OO_PlusPlus || kind == OO_MinusMinus);
    if (isa_and_present<CXXMethodDecl>(callee))
      --index;
  }
  if (callee == nullptr || index >= callee->getNumParams())
    return false;
  const QualType type = callee->getParamDecl(index)->getType();
  return (isAddress ? type->isPointerType() : type->isLValueReferenceType()) &&
         !type->getPointeeType().isConstQualified();
}

bool isWritten(llvm::ArrayRef<const Stmt*> path) {
  // Whether `child` stands for the object's address rather than for the object.
  bool isAddress = false;
  const Stmt* child = path.back();
  for (const Stmt* parent : llvm::reverse(path.drop_back())) {
    if (const auto* cast = dyn_cast<CastExpr>(parent)) {
      if (cast->getCastKind() == CK_LValueToRValue)
        return false;
      isAddress = isAddress || cast->getCastKind() == CK_ArrayToPointerDecay;
    } else if (const auto* unary = dyn_cast<UnaryOperator>(parent)) {
      if (unary->isIncrementDecrementOp())
        return !isAddress;
      if (unary->getOpcode() != (isAddress ? UO_Deref : UO_AddrOf))
        return false;
      isAddress = !isAddress;
    } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(parent)) {
      // In a template, arrays have not decayed yet.
      if (element->getLHS() != child || !(isAddress || element->getLHS()->getType()->isArrayType()))
        return false;
      isAddress = false;
    } else if (const auto* member = dyn_cast<MemberExpr>(parent)) {
      if (member->isArrow() || !isa<FieldDecl>(member->getMemberDecl()))
        return false;
    } else if (const auto* member = dyn_cast<CXXDependentScopeMemberExpr>(parent)) {
      if (member->isArrow())
        return false;
    } else if (const auto* binary = dyn_cast<BinaryOperator>(parent)) {
      return binary->isAssignmentOp() && binary->getLHS() == child;
    } else if (const auto* call = dyn_cast<CallExpr>(parent)) {
      return callWrites(*call, child, isAddress);
    } else if (!isa<ParenExpr>(parent)) {
      return false;
    }
    child = parent;
  }
  return false;
}

} // namespace

NameRole roleOfUse(llvm::ArrayRef<const Stmt*> path) {
  if (const std::optional<NameRole> role = roleAsCallee(path))
    return *role;
  return isWritten(path) ? NameRole::Write : NameRole::Read;
}

} // namespace cudals::features
