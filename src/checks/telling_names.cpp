#include "telling_names.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>

namespace cudals::checks {

using namespace clang;
namespace eval = cuda::evaluator;

namespace {

bool hasBufferWith(const Stmt* access, std::initializer_list<StringRef> words) {
  return eval::hasPart(access, [&](const Stmt& part) {
    const ValueDecl* holder = eval::holderNamedBy(part);
    return holder != nullptr && !holder->getType()->isArithmeticType() &&
           eval::hasWord(eval::plainNameOf(holder), words);
  });
}

} // namespace

bool isNamedLikeRoom(const NamedDecl* size) {
  return eval::hasWord(eval::plainNameOf(size),
                       {"max", "pad", "capacity", "stride", "pitch", "align", "thread"});
}

bool isNamedLikeCount(const Expr& size) {
  const std::string name = eval::plainNameOf(eval::holderNamedBy(size));
  if (eval::hasWord(name, {"max", "step", "iter", "level", "bin", "cell", "interval", "segment",
                           "order", "degree", "half", "last", "window", "span"}))
    return false;
  if (name.size() == 1)
    return StringRef("bcdhmnw").contains(name);
  return name.starts_with('n') || eval::identifierOf(eval::holderNamedBy(size)).ends_with('N') ||
         eval::hasWord(name,
                       {"num", "count", "size", "len", "total", "elem", "width", "height", "depth",
                        "rows", "cols", "columns", "dim", "channels", "batch", "threads"});
}

bool mayBeOffset(const Stmt* access) {
  const auto* element = dyn_cast<Expr>(access);
  return element != nullptr && element->getType()->isIntegerType() &&
         hasBufferWith(access, {"off", "ptr", "cum", "cuseq", "prefix", "scan", "sum", "start",
                                "begin", "bound", "split", "seg", "range", "row"});
}

bool isNamedLikeSum(const Stmt* access) {
  return hasBufferWith(access, {"grad", "diff", "hist", "bins", "count", "cnt", "sum", "total"});
}

bool hasIndexOfGroup(const Stmt* access) {
  return eval::hasPart(access, [&](const Stmt& part) {
    return eval::hasWord(eval::plainNameOf(eval::holderNamedBy(part)),
                         {"neighbo", "label", "cluster", "bucket", "voxel"});
  });
}

} // namespace cudals::checks
