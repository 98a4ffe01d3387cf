// reduction-coverage.

#include "checks.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using namespace clang;

/// What `expression` halves, or null.
const Expr* halved(const Expr* expression) {
  const auto* binary =
      dyn_cast_if_present<BinaryOperator>(expression ? expression->IgnoreParenCasts() : nullptr);
  const auto* by =
      binary ? dyn_cast<IntegerLiteral>(binary->getRHS()->IgnoreParenCasts()) : nullptr;
  if (by == nullptr)
    return nullptr;
  const BinaryOperatorKind op = binary->getOpcode();
  const bool halves = ((op == BO_Div || op == BO_DivAssign) && by->getValue() == 2) ||
                      ((op == BO_Shr || op == BO_ShrAssign) && by->getValue() == 1);
  return halves ? binary->getLHS()->IgnoreParenCasts() : nullptr;
}

/// Whether it is `for (s = blockDim.x / 2; …; s /= 2)` around an `a[t + s]`, and does nothing else
/// with `s` but compare: more would be its way of dealing with an odd part.
bool isPlainTree(const ForStmt& loop) {
  const auto* declaration = dyn_cast_if_present<DeclStmt>(loop.getInit());
  const auto* stride = declaration && declaration->isSingleDecl()
                           ? dyn_cast<VarDecl>(declaration->getSingleDecl())
                           : nullptr;
  const Expr* whole = stride ? halved(stride->getInit()) : nullptr;
  const Expr* stepped = halved(loop.getInc());
  const auto component = whole ? cuda::builtinComponentOf(*whole) : std::nullopt;
  if (!component || component->variable != cuda::Builtin::BlockDim || component->axis != 0 ||
      !stepped || eval::variableNamedBy(*stepped) != stride)
    return false;
  const auto isStride = [&](const Expr* operand) {
    return eval::variableNamedBy(*operand->IgnoreParenCasts()) == stride;
  };
  bool adds = false;
  bool doesMore = false;
  eval::walk(loop.getBody(), [&](const Stmt& part) {
    if (const auto* binary = dyn_cast<BinaryOperator>(&part);
        binary && (isStride(binary->getLHS()) || isStride(binary->getRHS()))) {
      adds |= binary->getOpcode() == BO_Add;
      doesMore |= binary->getOpcode() != BO_Add && !binary->isRelationalOp();
    }
    return true;
  });
  return adds && !doesMore;
}

class Reductions : public Check {
public:
  using Check::Check;

  /// An access in the loop shows that this launch runs it.
  void deviceAccess(const eval::Access& access) override {
    const std::int64_t threads = evaluation.block()->shape[0];
    if (llvm::isPowerOf2_64(threads) || evaluation.launch()->shapeGuessed ||
        target(access).space != eval::Space::Shared || sureLanes().none())
      return;
    const ForStmt* loop = treesOf(*evaluation.launch()->kernel).lookup(access.site.statement);
    if (loop == nullptr || reporter.hasReported(CheckId::ReductionCoverage, {loop->getInit()}))
      return;
    const std::int64_t odd = threads >> llvm::countr_zero(static_cast<std::uint64_t>(threads));
    reporter.report(
        CheckId::ReductionCoverage, eval::Site{loop->getInit(), access.site.call},
        fmt::format("halving {} threads comes to {} parts, of which the last is never added; "
                    "use a block whose size is a power of two{}",
                    threads, odd, reporter.inLaunch()));
  }

private:
  /// For each statement in such a loop, the loop.
  using Trees = llvm::DenseMap<const Stmt*, const ForStmt*>;

  const Trees& treesOf(const FunctionDecl& kernel) {
    const auto [entry, isNew] = trees_.try_emplace(&kernel);
    Trees& trees = entry->second;
    if (isNew)
      eval::walk(kernel.getBody(), [&](const Stmt& statement) {
        if (const auto* loop = dyn_cast<ForStmt>(&statement); loop && isPlainTree(*loop))
          eval::walk(loop->getBody(),
                     [&](const Stmt& part) { return trees.try_emplace(&part, loop).second; });
        return true;
      });
    return trees;
  }

  std::map<const FunctionDecl*, Trees> trees_;
};

} // namespace

std::unique_ptr<Check> checkReductions(Reporter& reporter) {
  return std::make_unique<Reductions>(reporter);
}

} // namespace cudals::checks
