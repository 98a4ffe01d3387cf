// grid-coverage, for an axis of the grid or of the block whose index the kernel never reads.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "guarded_indices.h"

#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::checks {
namespace {

using namespace clang;
using cuda::Builtin;
using eval::Scalar;

/// Of a kernel that calls more, nothing is said.
constexpr std::size_t kMostFunctions = 200;

/// The text tells, since the evaluated sizes may keep the threads from a read. A template counts
/// with the arms that this instance leaves out.
class IndicesRead {
public:
  explicit IndicesRead(const FunctionDecl& kernel) {
    functions_.insert(&kernel);
    for (std::size_t next = 0; next < functions_.size() && !mayReadAny_; ++next) {
      if (const FunctionDecl* pattern = functions_[next]->getTemplateInstantiationPattern())
        eval::walk(pattern->getBody(), [&](const Stmt& part) { return !noteIndex(part); });
      eval::walk(functions_[next]->getBody(), [&](const Stmt& part) { return visit(part); });
      if (const auto* maker =
              dyn_cast_if_present<CXXConstructorDecl>(functions_[next]->getDefinition()))
        for (const CXXCtorInitializer* member : maker->inits())
          eval::walk(member->getInit(), [&](const Stmt& part) { return visit(part); });
      mayReadAny_ |= functions_.size() > kMostFunctions;
    }
  }

  bool mayHave(Builtin variable, int axis) const {
    return mayReadAny_ || read_.contains({variable, axis});
  }

private:
  bool noteIndex(const Stmt& part) {
    const auto* expression = dyn_cast<Expr>(&part);
    const auto component = expression ? cuda::builtinComponentOf(*expression) : std::nullopt;
    if (component)
      read_.emplace(component->variable, component->axis);
    return component.has_value();
  }

  bool visit(const Stmt& part) {
    if (noteIndex(part))
      return false;
    const auto* name = dyn_cast<DeclRefExpr>(&part);
    const ValueDecl* named = name ? name->getDecl() : nullptr;
    if (const auto* member = dyn_cast<MemberExpr>(&part))
      named = member->getMemberDecl();
    else if (const auto* construction = dyn_cast<CXXConstructExpr>(&part))
      named = construction->getConstructor();
    if (const auto* function = dyn_cast_if_present<FunctionDecl>(named);
        function && function->hasBody())
      functions_.insert(function);
    if (const auto* given = dyn_cast<CXXDefaultArgExpr>(&part))
      eval::walk(given->getExpr(), [&](const Stmt& inner) { return visit(inner); });
    if (const auto* given = dyn_cast<CXXDefaultInitExpr>(&part))
      eval::walk(given->getExpr(), [&](const Stmt& inner) { return visit(inner); });
    const auto* assembly = dyn_cast<GCCAsmStmt>(&part);
    const std::string text = assembly ? assembly->getAsmString() : eval::identifierOf(named).str();
    mayReadAny_ |=
        text == "threadIdx" || text == "blockIdx" ||
        llvm::any_of(std::array{"%tid", "%ctaid", "%warpid", "%smid", "luster", "_sreg_"},
                     [&](StringRef word) { return StringRef(text).contains(word); });
    return true;
  }

  llvm::SmallSetVector<const FunctionDecl*, 8> functions_;
  std::set<std::pair<Builtin, int>> read_;
  bool mayReadAny_ = false;
};

class IdleAxes : public Check {
public:
  explicit IdleAxes(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void launchBegins(const eval::Launch&) override {
    write_ = {};
    mayShareOut_ = false;
  }

  void blockEnds(bool) override { block_ = *evaluation.block(); }
  void threadsPoll(bool) override { mayShareOut_ = true; }
  void mayHaveWritten(eval::ObjectId id) override { mayShareOut_ |= id == 0; }

  void deviceAccess(const eval::Access& access) override {
    mayShareOut_ |= mayHandOutWork(access, target(access));
    if (!write_ && access.kind != eval::AccessKind::Read && target(access).isGlobal())
      write_ = access.site;
  }

  void launchEnds() override {
    const eval::Launch& launch = *evaluation.launch();
    if (!write_ || mayShareOut_ || !launch.site || launch.standInsRejected ||
        reporter.hasReportedInKernel(CheckId::GridCoverage) ||
        reporter.hasReportedInKernel(CheckId::LaunchGridSize))
      return;
    for (int axis = 0; axis < 3; ++axis)
      if ((!launch.mayBeOne[axis] &&
           check(Builtin::BlockIdx, axis, launch.grid[axis], block_.readsIndex)) ||
          (!launch.isBlockGuessed() &&
           check(Builtin::ThreadIdx, axis, launch.block[axis], block_.readsThreadIndex)))
        return;
  }

private:
  /// A caller that gives a whole `dim3` leaves its other axes at 1.
  bool isOwnChoice(const Scalar& extent) const {
    return llvm::none_of(evaluation.launch()->inputs, [&](const eval::InputValue& input) {
      const auto* member = dyn_cast_if_present<MemberExpr>(input.name);
      return (input.source & extent.sources) != 0 &&
             (input.name == nullptr ||
              (member != nullptr &&
               eval::identifierOf(member->getBase()->getType()->getAsRecordDecl()) == "dim3"));
    });
  }

  /// A kernel that reads the index along no axis may be one for a single block or thread.
  bool check(Builtin variable, int axis, const Scalar& extent, const std::array<bool, 3>& wasRead) {
    const FunctionDecl* kernel = evaluation.launch()->kernel;
    if (extent.is(Scalar::Unknown) || extent.bits < 2 || wasRead[axis] ||
        !llvm::is_contained(wasRead, true) || !isOwnChoice(extent) ||
        kernels_.try_emplace(kernel, *kernel).first->second.mayHave(variable, axis))
      return false;
    const bool isOfGrid = variable == Builtin::BlockIdx;
    reporter.report(
        CheckId::GridCoverage, write_,
        fmt::format("the kernel never reads `{}.{}`, so all {} {} along that axis write "
                    "the same elements{}",
                    isOfGrid ? "blockIdx" : "threadIdx", "xyz"[axis], extent.bits,
                    isOfGrid ? "blocks" : "threads", reporter.inLaunch(extent.sources)));
    return true;
  }

  std::map<const FunctionDecl*, IndicesRead> kernels_;
  /// The last one that was evaluated.
  eval::Block block_;
  /// The launch's first to global memory.
  eval::Site write_;
  bool mayShareOut_ = false;
};

} // namespace

std::unique_ptr<Check> checkIdleAxes(Reporter& reporter) {
  return std::make_unique<IdleAxes>(reporter);
}

} // namespace cudals::checks
