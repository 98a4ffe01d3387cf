// launch-args-swapped.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/launch_syntax.h"
#include "cudals/cuda/source_text.h"
#include "extent_syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::checks {
namespace {

using namespace clang;

enum class Role { Unclear, Grid, Block };

std::vector<std::string> wordsOf(StringRef name) {
  std::vector<std::string> words(1);
  for (std::size_t index = 0; index < name.size(); ++index) {
    const char letter = name[index];
    if (!llvm::isAlpha(letter) ||
        (llvm::isUpper(letter) && index > 0 && llvm::isLower(name[index - 1])))
      words.emplace_back();
    if (llvm::isAlpha(letter))
      words.back() += llvm::toLower(letter);
  }
  std::erase(words, "");
  return words;
}

/// What a name says that its value is the size of.
Role roleOfName(StringRef name) {
  std::vector<std::string> words = wordsOf(name);
  words.erase(llvm::find(words, "per"), words.end());
  const auto has = [&](std::initializer_list<StringRef> wanted) {
    return llvm::any_of(words,
                        [&](const std::string& word) { return llvm::is_contained(wanted, word); });
  };
  const bool namesThreads = has({"threads", "thread", "nthreads", "numthreads", "tpb"});
  if (has({"grid", "grids", "gridsize", "griddim", "dimgrid", "nblocks", "numblocks", "bpg"}))
    return Role::Grid;
  if (has({"blocks"}))
    return namesThreads && words.back() != "blocks" ? Role::Unclear : Role::Grid;
  if (has({"block"}) && has({"count", "num", "nums", "n", "number"}) && !namesThreads)
    return Role::Grid;
  return namesThreads || has({"block", "blocksize", "blockdim", "dimblock"}) ? Role::Block
                                                                             : Role::Unclear;
}

/// The divisor, if `expression` divides and rounds up.
const Expr* roundingDivisor(const Expr* expression) {
  if (const auto* call = dyn_cast<CallExpr>(expression)) {
    const std::string name = eval::identifierOf(call->getDirectCallee()).lower();
    const bool roundsUp =
        StringRef(name).contains("div") &&
        (StringRef(name).contains("up") || StringRef(name).contains("ceil") || name == "cdiv");
    return roundsUp && call->getNumArgs() == 2 ? call->getArg(1) : nullptr;
  }
  const auto* binary = dyn_cast<BinaryOperator>(expression);
  const auto* left =
      binary ? dyn_cast<BinaryOperator>(binary->getLHS()->IgnoreParenCasts()) : nullptr;
  if (left && binary->getOpcode() == BO_Div && left->isAdditiveOp())
    return binary->getRHS();
  return left && binary->getOpcode() == BO_Add && left->getOpcode() == BO_Div ? left->getRHS()
                                                                              : nullptr;
}

class LaunchReader {
public:
  explicit LaunchReader(Reporter& reporter) : reporter_(reporter) {}

  void check(const cuda::LaunchSyntax& launch) {
    const Role gridRole = roleOf(launch.grid);
    const Role blockRole = roleOf(launch.block);
    const bool byNames =
        blockRole == Role::Grid &&
        (gridRole == Role::Block || (gridRole == Role::Unclear && isUsualBlock(launch.grid)));
    if (!byNames &&
        (gridRole == Role::Grid || blockRole == Role::Block || !dividesByGrid(launch, gridRole)))
      return;
    model::Diagnostic* finding = reporter_.report(
        CheckId::LaunchArgsSwapped, eval::Site{launch.call},
        fmt::format("the grid comes first and the block second, but {} looks like the threads of a "
                    "block and {} like the number of blocks",
                    reporter_.quoted(launch.grid), reporter_.quoted(launch.block)));
    const std::optional<Range> grid = reporter_.spelledRange(launch.grid);
    const std::optional<Range> block = reporter_.spelledRange(launch.block);
    if (finding && grid && block && *grid != *block) {
      const text::LineIndex& lines = reporter_.unit().lines();
      finding->fixes.push_back(
          {"Swap the grid and the block",
           {{*grid, std::string(lines.slice(*block))}, {*block, std::string(lines.slice(*grid))}}});
    }
  }

private:
  std::string textOf(const Expr* expression) const {
    return cuda::sourceText(reporter_.unit(), *firstExtent(expression));
  }

  Role roleOf(const Expr* expression) const {
    if (const auto* member = dyn_cast<MemberExpr>(firstExtent(expression));
        member && eval::identifierOf(member->getMemberDecl()).size() > 1)
      return roleOfName(eval::identifierOf(member->getMemberDecl()));
    const std::string text = textOf(expression);
    return llvm::all_of(text, text::isWordCharacter) ? roleOfName(text) : Role::Unclear;
  }

  /// Whether the block is the work divided by the grid, where the grid could be a block.
  bool dividesByGrid(const cuda::LaunchSyntax& launch, Role gridRole) const {
    const Expr* quotient = definitionOf(launch.block);
    const auto* division = dyn_cast<BinaryOperator>(quotient);
    const Expr* divisor = gridRole == Role::Block && division && division->getOpcode() == BO_Div
                              ? division->getRHS()
                              : roundingDivisor(quotient);
    if (!divisor)
      return false;
    if (const auto* member = dyn_cast<MemberExpr>(divisor->IgnoreParenCasts());
        member && eval::identifierOf(member->getMemberDecl()) == "x")
      divisor = member->getBase();
    const Expr* size = definitionOf(launch.grid);
    if (textOf(divisor) != textOf(launch.grid) && textOf(definitionOf(divisor)) != textOf(size))
      return false;
    return gridRole == Role::Block || isUsualBlock(launch.grid);
  }

  /// Whether `extents` is a constant of a size that blocks often have, and grids seldom.
  bool isUsualBlock(const Expr* extents) const {
    const auto* name = dyn_cast<DeclRefExpr>(firstExtent(extents));
    const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (variable && variable->getType()->isRecordType() && variable->getInit())
      extents = variable->getInit();
    SmallVector<const Expr*, 3> factors{extents};
    eval::walk(extents, [&](const Stmt& part) {
      const auto* construction = dyn_cast<CXXConstructExpr>(&part);
      if (construction && construction->getNumArgs() == 3)
        factors.assign(construction->arg_begin(), construction->arg_end());
      return factors.size() == 1;
    });
    std::uint64_t threads = 1;
    for (const Expr* factor : factors) {
      const Expr* size = definitionOf(factor);
      Expr::EvalResult value;
      if (size->isValueDependent() || !size->EvaluateAsInt(value, reporter_.unit().context()))
        return false;
      threads *= value.Val.getInt().getLimitedValue(2048);
    }
    return llvm::is_contained({64, 128, 192, 256, 512, 1024}, threads);
  }

  Reporter& reporter_;
};

void findSwappedLaunches(Reporter& reporter, Functions functions) {
  LaunchReader reader(reporter);
  for (const FunctionDecl* function : functions)
    eval::walk(function->getBody(), [&](const Stmt& statement) {
      if (const auto* call = dyn_cast<CallExpr>(&statement))
        if (const std::optional<cuda::LaunchSyntax> launch = cuda::asLaunch(*call);
            launch && launch->grid && launch->block)
          reader.check(*launch);
      return true;
    });
}

} // namespace

std::unique_ptr<Check> checkSwappedLaunches(Reporter& reporter) {
  return makeSyntaxCheck(reporter, findSwappedLaunches);
}

} // namespace cudals::checks
