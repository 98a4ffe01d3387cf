#include "stored_extrema.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>

namespace cudals::checks {
namespace {

using namespace clang;

/// Null unless `code` assigns to the place of `store`.
const Expr* valueStoredBy(const Stmt& code, const eval::Site& store) {
  const auto* assignment = dyn_cast<BinaryOperator>(&code);
  return assignment && assignment->getOpcode() == BO_Assign &&
                 assignment->getLHS()->IgnoreParens() == store.statement
             ? assignment->getRHS()->IgnoreParenImpCasts()
             : nullptr;
}

bool isFixedBound(const Expr& operand, const ASTContext& context) {
  return isa_and_present<ParmVarDecl>(eval::variableNamedBy(*operand.IgnoreParenImpCasts())) ||
         operand.isEvaluatable(context);
}

} // namespace

StringRef extremumStoredAt(const Reporter& reporter, const eval::Site& store) {
  StringRef found;
  eval::walk(reporter.bodyAround(store), [&](const Stmt& part) {
    const auto* call = dyn_cast_if_present<CallExpr>(valueStoredBy(part, store));
    if (call == nullptr || llvm::any_of(call->arguments(), [&](const Expr* operand) {
          return isFixedBound(*operand, reporter.unit().context());
        }))
      return true;
    const StringRef name = eval::identifierOf(call->getDirectCallee());
    found = llvm::is_contained({"min", "fmin", "fminf"}, name)   ? "Min"
            : llvm::is_contained({"max", "fmax", "fmaxf"}, name) ? "Max"
                                                                 : "";
    return false;
  });
  return found;
}

StringRef extremumTestedAt(const Reporter& reporter, const eval::Site& store) {
  const ASTContext& context = reporter.unit().context();
  StringRef found;
  eval::walk(reporter.bodyAround(store), [&](const Stmt& part) {
    const auto* branch = dyn_cast<IfStmt>(&part);
    const auto* test = dyn_cast_if_present<BinaryOperator>(
        branch && branch->getCond() ? branch->getCond()->IgnoreParenImpCasts() : nullptr);
    if (test == nullptr || !test->isRelationalOp())
      return true;
    const Expr* offer = nullptr;
    eval::hasPart(branch->getThen(), [&](const Stmt& inner) {
      offer = valueStoredBy(inner, store);
      return offer != nullptr;
    });
    if (offer == nullptr || isFixedBound(*offer, context))
      return true;
    const bool ascends = test->getOpcode() == BO_LT || test->getOpcode() == BO_LE;
    const Expr& less = *(ascends ? test->getLHS() : test->getRHS())->IgnoreParenImpCasts();
    const Expr& greater = *(ascends ? test->getRHS() : test->getLHS())->IgnoreParenImpCasts();
    const auto are = [&](const Stmt& small, const Stmt& large) {
      return eval::isSameCode(less, small, context) && eval::isSameCode(greater, large, context);
    };
    found = are(*offer, *store.statement) ? "Min" : are(*store.statement, *offer) ? "Max" : found;
    return true;
  });
  return found;
}

} // namespace cudals::checks
