#include "extent_syntax.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/ExprCXX.h>

namespace cudals::checks {

using namespace clang;
namespace eval = cuda::evaluator;

namespace {

bool hasWord(StringRef name, std::initializer_list<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) { return name.contains(word); });
}

bool hasBufferWith(const Stmt* access, std::initializer_list<StringRef> words) {
  return eval::hasPart(access, [&](const Stmt& part) {
    const ValueDecl* holder = eval::holderNamedBy(part);
    return holder != nullptr && !holder->getType()->isArithmeticType() &&
           hasWord(eval::plainNameOf(holder), words);
  });
}

} // namespace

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

bool isNamedLikeRoom(const NamedDecl* size) {
  return hasWord(eval::plainNameOf(size),
                 {"max", "pad", "capacity", "stride", "pitch", "align", "thread"});
}

bool isNamedLikeCount(const Expr& size) {
  const std::string name = eval::plainNameOf(eval::holderNamedBy(size));
  if (hasWord(name, {"max", "step", "iter", "level", "bin", "cell", "interval", "segment", "order",
                     "degree", "half", "last", "window", "span"}))
    return false;
  if (name.size() == 1)
    return StringRef("bcdhmnw").contains(name);
  return name.starts_with('n') || eval::identifierOf(eval::holderNamedBy(size)).ends_with('N') ||
         hasWord(name, {"num", "count", "size", "len", "total", "elem", "width", "height", "depth",
                        "rows", "cols", "columns", "dim", "channels", "batch", "threads"});
}

bool isNamedLikeOffsets(const Stmt* access) {
  return hasBufferWith(access, {"off", "ptr", "cum", "cuseq", "prefix", "scan", "sum", "start",
                                "begin", "bound", "split", "seg", "range", "row"});
}

bool isNamedLikeSum(const Stmt* access) {
  return hasBufferWith(access, {"grad", "diff", "hist", "bins", "count", "cnt", "sum", "total"});
}

} // namespace cudals::checks
