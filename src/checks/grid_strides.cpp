// grid-coverage and global-out-of-bounds, for an index or a loop over the grid that takes the wrong
// step.

#include "checks.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "extent_syntax.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

namespace cudals::checks {
namespace {

using namespace clang;
using cuda::Builtin;

const BinaryOperator* asOperation(const Expr* expression, BinaryOperatorKind op) {
  const auto* binary = dyn_cast<BinaryOperator>(definitionOf(expression));
  return binary != nullptr && binary->getOpcode() == op ? binary : nullptr;
}

/// The axis of `variable` that `expression` is.
std::optional<int> axisOf(const Expr* expression, Builtin variable) {
  return eval::axisOf(*definitionOf(expression), variable);
}

/// The axis along which `expression` is `blockIdx * size + threadIdx`, in any order.
std::optional<int> axisOfPlaceInGrid(const Expr* expression, Builtin size = Builtin::BlockDim) {
  const BinaryOperator* sum = asOperation(expression, BO_Add);
  for (const bool threadIsLeft : {true, false}) {
    const BinaryOperator* start =
        sum ? asOperation(threadIsLeft ? sum->getRHS() : sum->getLHS(), BO_Mul) : nullptr;
    const std::optional<int> axis =
        start ? axisOf(threadIsLeft ? sum->getLHS() : sum->getRHS(), Builtin::ThreadIdx)
              : std::nullopt;
    const auto isFactor = [&](Builtin variable) {
      return axisOf(start->getLHS(), variable) == axis || axisOf(start->getRHS(), variable) == axis;
    };
    if (axis && isFactor(Builtin::BlockIdx) && isFactor(size))
      return axis;
  }
  return std::nullopt;
}

/// Whether it is made of the kernel's parameters and of constants alone.
bool isSameInAllBlocks(const Expr* expression) {
  return !eval::hasPart(definitionOf(expression), [&](const Stmt& part) {
    const VarDecl* variable = eval::variableNamedBy(part);
    return variable != nullptr && !isa<ParmVarDecl>(variable) &&
           !variable->isUsableInConstantExpressions(variable->getASTContext());
  });
}

/// `for (counter = …; counter < bound; counter += stride)`, or a `while` that ends in such a step.
struct StridedLoop {
  const CompoundAssignOperator* step = nullptr;
  const Expr* bound = nullptr;
  const Stmt* body = nullptr;
};

std::optional<StridedLoop> asStridedLoop(const Stmt& statement) {
  const Expr* condition = nullptr;
  const Stmt* increment = nullptr;
  const Stmt* body = nullptr;
  if (const auto* counted = dyn_cast<ForStmt>(&statement))
    std::tie(condition, increment, body) =
        std::tuple(counted->getCond(), counted->getInc(), counted->getBody());
  else if (const auto* loop = dyn_cast<WhileStmt>(&statement))
    if (const auto* block = dyn_cast<CompoundStmt>(loop->getBody()))
      std::tie(condition, increment, body) = std::tuple(loop->getCond(), block->body_back(), block);
  const auto* test = dyn_cast_if_present<BinaryOperator>(condition);
  const auto* step = dyn_cast_if_present<CompoundAssignOperator>(increment);
  const VarDecl* counter =
      step && step->getOpcode() == BO_AddAssign ? eval::variableNamedBy(*step->getLHS()) : nullptr;
  if (test == nullptr || counter == nullptr || test->getOpcode() != BO_LT ||
      eval::variableNamedBy(*test->getLHS()->IgnoreParenImpCasts()) != counter)
    return std::nullopt;
  return StridedLoop{step, test->getRHS(), body};
}

/// A `pointer += offset` in the loop whose offset is made of the counter, and so meant from the
/// buffer's start, although nothing takes the pointer back there.
const CompoundAssignOperator* driftIn(const StridedLoop& loop) {
  const auto* body = dyn_cast<CompoundStmt>(loop.body);
  if (body == nullptr)
    return nullptr;
  llvm::SmallDenseSet<const VarDecl*, 8> ofRound{eval::variableNamedBy(*loop.step->getLHS())};
  const auto followsCounter = [&](const Expr* value) {
    return eval::hasPart(
        value, [&](const Stmt& part) { return ofRound.contains(eval::variableNamedBy(part)); });
  };
  llvm::SmallDenseSet<const VarDecl*, 8> declared;
  for (const Stmt* statement : body->body()) {
    if (const auto* declaration = dyn_cast<DeclStmt>(statement))
      for (const Decl* decl : declaration->decls())
        if (const auto* variable = dyn_cast<VarDecl>(decl);
            variable && declared.insert(variable).second && followsCounter(variable->getInit()))
          ofRound.insert(variable);
    const auto* sum = dyn_cast<CompoundAssignOperator>(statement);
    const VarDecl* pointer =
        sum && sum->getOpcode() == BO_AddAssign && sum->getType()->isPointerType()
            ? eval::variableNamedBy(*sum->getLHS())
            : nullptr;
    const auto resets = [&](const Stmt& part) {
      const auto* other = dyn_cast<BinaryOperator>(&part);
      return other && other != sum && other->isAssignmentOp() &&
             eval::variableNamedBy(*other->getLHS()) == pointer;
    };
    if (pointer && !declared.contains(pointer) && followsCounter(sum->getRHS()) &&
        !eval::hasPart(body, resets))
      return sum;
  }
  return nullptr;
}

/// A loop that shares its elements out has to step over all that take part: the threads of the
/// grid, those of a block, or the blocks.
class GridStrides : public Check {
public:
  explicit GridStrides(Reporter& findings) : Check(findings, {Usual, GuessedBlock, SecondRound}) {}

  void launchBegins(const eval::Launch&) override {
    calls_.clear();
    inKernel_ = {};
  }

  /// Reads each function on the way to an access.
  void deviceAccess(const eval::Access& access) override {
    const eval::Site& launch = evaluation.launch()->site;
    if (!inKernel_)
      inKernel_ = reporter.inKernel(access.site);
    for (eval::Site site = access.site;
         launch && site && site.statement != launch.statement && calls_.insert(site.call).second;
         site = evaluation.callerOf(site))
      for (const StridedLoop& loop : loopsIn(reporter.bodyAround(site)))
        if (evaluation.launch()->scenario == SecondRound)
          checkDrift(loop, site);
        else
          check(loop, site);
  }

  void launchEnds() override {
    const eval::Launch& launch = *evaluation.launch();
    if (!inKernel_ || reporter.hasReportedInKernel(CheckId::GridCoverage))
      return;
    const auto [entry, isNew] = misplaced_.try_emplace(launch.kernel);
    if (isNew)
      entry->second = misplacedIn(launch.kernel->getBody());
    for (const auto& [index, axis] : entry->second)
      if (launch.grid[axis].known() != 1 && !launch.grid[axis].sameAs(launch.block[axis]))
        reporter.report(
            CheckId::GridCoverage, eval::Site{index, inKernel_.call},
            fmt::format("each block starts `gridDim.{0}` places after the one before, so "
                        "elements are left out or taken twice; multiply by `blockDim.{0}`",
                        "xyz"[axis]));
  }

private:
  using Indices = SmallVector<std::pair<const Expr*, int>, 0>;

  /// Those that have `gridDim` for `blockDim`, each with its axis.
  static Indices misplacedIn(const Stmt* body) {
    Indices found;
    eval::walk(body, [&](const Stmt& part) {
      if (const auto* sum = dyn_cast<BinaryOperator>(&part))
        if (const std::optional<int> axis = axisOfPlaceInGrid(sum, Builtin::GridDim))
          found.emplace_back(sum, *axis);
      return true;
    });
    return found;
  }

  ArrayRef<StridedLoop> loopsIn(const Stmt* body) {
    const auto [entry, isNew] = loops_.try_emplace(body);
    std::vector<StridedLoop>& loops = entry->second;
    if (isNew)
      eval::walk(body, [&](const Stmt& part) {
        if (const std::optional<StridedLoop> loop = asStridedLoop(part))
          loops.push_back(*loop);
        return !isa<Expr>(part);
      });
    return loops;
  }

  void check(const StridedLoop& loop, const eval::Site& inFunction) {
    const eval::Launch& launch = *evaluation.launch();
    const Expr* start = loop.step->getLHS();
    const Expr* stride = loop.step->getRHS();
    // A variable may have been multiplied since its declaration.
    if (const VarDecl* variable = eval::variableNamedBy(*stride->IgnoreParenImpCasts()))
      if (const auto* function = dyn_cast<FunctionDecl>(variable->getDeclContext());
          function != nullptr && !eval::isOnlyRead(*variable, *function))
        return;
    const eval::Site site{loop.step, inFunction.call};
    const auto isSeveral = [](const eval::Scalar& extent) {
      return extent.is(eval::Scalar::Unknown) || extent.bits > 1;
    };
    if (const std::optional<int> axis = axisOfPlaceInGrid(start);
        axis && isSameInAllBlocks(loop.bound) &&
        ((isBlock(stride, *axis) && isSeveral(launch.grid[*axis])) ||
         (axisOf(stride, Builtin::GridDim) == axis && isSeveral(launch.block[*axis]))))
      reporter.report(CheckId::GridCoverage, site,
                      fmt::format("the loop starts at the thread's place in the grid, but steps by "
                                  "less than the grid, so several threads take the same "
                                  "elements{0}; step by `blockDim.{1} * gridDim.{1}`",
                                  reporter.inLaunch(), "xyz"[*axis]));
    for (const auto& [index, wrong, indexName, rightName] :
         {std::tuple(Builtin::ThreadIdx, Builtin::GridDim, "threadIdx", "blockDim"),
          std::tuple(Builtin::BlockIdx, Builtin::BlockDim, "blockIdx", "gridDim")})
      if (const std::optional<int> axis = axisOf(start, index);
          axis && axisOf(stride, wrong) == axis && !launch.grid[*axis].sameAs(launch.block[*axis]))
        reporter.report(CheckId::GridCoverage, site,
                        fmt::format("the loop starts at `{0}.{1}`, but steps by {2}, so elements "
                                    "are left out or taken twice{3}; step by `{4}.{1}`",
                                    indexName, "xyz"[*axis], reporter.quoted(stride),
                                    reporter.inLaunch(), rightName));
  }

  /// The grid has stopped growing with the sizes, so a thread has several rounds.
  void checkDrift(const StridedLoop& loop, const eval::Site& inFunction) {
    const CompoundAssignOperator* drift =
        axisOfPlaceInGrid(loop.step->getLHS()) == 0 ? driftIn(loop) : nullptr;
    const eval::Launch& launch = *evaluation.launch();
    if (drift != nullptr)
      reporter.report(CheckId::GlobalOutOfBounds, {drift, inFunction.call},
                      fmt::format("{} keeps the offset of the loop's last round, so a thread's "
                                  "second round goes too far{}; use a pointer of the round's own",
                                  reporter.quoted(drift->getLHS()),
                                  reporter.inLaunch(launch.grid[0].sources)),
                      Severity::Warning);
  }

  /// Whether it is `blockDim`, or the constant that the launch gives as that.
  bool isBlock(const Expr* stride, int axis) const {
    Expr::EvalResult constant;
    return axisOf(stride, Builtin::BlockDim) == axis ||
           (evaluation.launch()->scenario == Usual && evaluation.block()->shape[axis] > 1 &&
            stride->EvaluateAsInt(constant, reporter.unit().context()) &&
            constant.Val.getInt() == evaluation.block()->shape[axis]);
  }

  /// A place in the kernel's own body, once the launch has come to an access.
  eval::Site inKernel_;
  llvm::DenseMap<const FunctionDecl*, Indices> misplaced_;
  /// The calls whose functions have been read.
  llvm::DenseSet<std::uint32_t> calls_;
  /// By a function's body, which a loop may call many times.
  llvm::DenseMap<const Stmt*, std::vector<StridedLoop>> loops_;
};

} // namespace

std::unique_ptr<Check> checkGridStrides(Reporter& reporter) {
  return std::make_unique<GridStrides>(reporter);
}

} // namespace cudals::checks
