#include "extent_syntax.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/ExprCXX.h>

namespace cudals::checks {

using namespace clang;

const Expr* firstExtent(const Expr* expression) {
  while (true) {
    expression = expression->IgnoreImplicit()->IgnoreParenCasts();
    const auto* construction = dyn_cast<CXXConstructExpr>(expression);
    if (!construction || construction->getNumArgs() == 0 ||
        isa<CXXDefaultArgExpr>(construction->getArg(0)))
      return expression;
    expression = construction->getArg(0);
  }
}

const Expr* definitionOf(const Expr* expression) {
  for (int depth = 0; depth < 4; ++depth) {
    expression = firstExtent(expression);
    const auto* name = dyn_cast<DeclRefExpr>(expression);
    const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (!variable || isa<ParmVarDecl>(variable) || !variable->getInit())
      break;
    expression = variable->getInit();
  }
  return expression;
}

const UnaryExprOrTypeTraitExpr* sizeofFactor(const Expr& count) {
  const UnaryExprOrTypeTraitExpr* found = nullptr;
  cuda::evaluator::walk(&count, [&](const Stmt& part) {
    const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(&part);
    if (!found && size && size->getKind() == UETT_SizeOf)
      found = size;
    const auto* binary = dyn_cast<BinaryOperator>(&part);
    return isa<ParenExpr, CastExpr>(part) || (binary && binary->getOpcode() == BO_Mul);
  });
  return found;
}

bool convertsUnits(const Expr& count) {
  return cuda::evaluator::hasPart(&count, [](const Stmt& part) {
    const auto* binary = dyn_cast<BinaryOperator>(&part);
    return isa<IntegerLiteral>(part) || (binary && binary->getOpcode() != BO_Mul);
  });
}

} // namespace cudals::checks
