#include "counted_indices.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>

namespace cudals::checks {
namespace {

using namespace clang;
namespace eval = cuda::evaluator;

bool names(const Expr* code, const VarDecl& variable) {
  return eval::variableNamedBy(*code->IgnoreParenCasts()) == &variable;
}

bool runsAllRounds(const ForStmt& loop, const VarDecl& counter, const ASTContext& context) {
  const auto* test = dyn_cast_if_present<BinaryOperator>(loop.getCond());
  if (test == nullptr || !test->isRelationalOp() || !names(test->getLHS(), counter) ||
      !test->getRHS()->isEvaluatable(context) || counter.getInit() == nullptr ||
      !counter.getInit()->isEvaluatable(context))
    return false;
  return !eval::hasPart(loop.getBody(), [&](const Stmt& part) {
    const auto* binary = dyn_cast<BinaryOperator>(&part);
    return isa<BreakStmt, ReturnStmt, GotoStmt>(part) ||
           (binary != nullptr && binary->isComparisonOp() &&
            (names(binary->getLHS(), counter) || names(binary->getRHS(), counter)));
  });
}

bool isCounter(const VarDecl& variable, const Stmt* body, const ASTContext& context) {
  return eval::hasPart(body, [&](const Stmt& part) {
    const auto* loop = dyn_cast<ForStmt>(&part);
    const auto* start = loop != nullptr ? dyn_cast_if_present<DeclStmt>(loop->getInit()) : nullptr;
    return start != nullptr && llvm::is_contained(start->decls(), &variable) &&
           runsAllRounds(*loop, variable, context);
  });
}

} // namespace

bool hasCountedIndex(const Stmt& access, const Stmt* body, const ASTContext& context) {
  const auto* element = dyn_cast<ArraySubscriptExpr>(&access);
  bool hasCounter = false;
  const auto varies = [&](const Stmt& part) {
    const VarDecl* variable = eval::variableNamedBy(part);
    if (variable == nullptr || variable->isUsableInConstantExpressions(context))
      return isa<CallExpr, MemberExpr>(part) && !cast<Expr>(part).isEvaluatable(context);
    hasCounter = true;
    return !isCounter(*variable, body, context);
  };
  for (; element != nullptr;
       element = dyn_cast<ArraySubscriptExpr>(element->getBase()->IgnoreParenImpCasts()))
    if (!element->getBase()->IgnoreParenImpCasts()->getType()->isConstantArrayType() ||
        eval::hasPart(element->getIdx(), varies))
      return false;
  return hasCounter;
}

} // namespace cudals::checks
