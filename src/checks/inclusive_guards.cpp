// global-out-of-bounds, for a guard with `<=` whose overrun no evaluated thread shows.

#include "checks.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

/// In a grid that is rounded up from `n`, a thread with the index `n` exists for some sizes only.
/// So no element is meant for it, and a guard that lets it pass is wrong. This needs no such thread
/// in the run, where it may be missing because each thread takes a vector.
class InclusiveGuards : public Check {
public:
  explicit InclusiveGuards(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void launchBegins(const eval::Launch&) override {
    isExcused_.clear();
    first_ = {};
    sites_.clear();
  }

  void comparison(const eval::Comparison& comparison) override {
    if (!evaluation.launch()->isRagged || evaluation.block()->number != 0 ||
        !evaluation.path().active.has(0))
      return;
    const Scalar& less = comparison.less[0];
    const Scalar& greater = comparison.greater[0];
    // A strict test beside it, or a second round of a loop over the grid, makes the guard right.
    if (isCountOfGrid(comparison.greater) && less.is(Scalar::FromBlockIdx))
      isExcused_[greater.term] = true;
    if (isCountOfGrid(comparison.less) && greater.is(Scalar::FromBlockIdx))
      isExcused_[less.term] |= greater.known() != 0 || comparison.greater.isUniform();
  }

  void deviceAccess(const eval::Access& access) override {
    if (isExcused_.empty() || !target(access).isGlobal())
      return;
    sites_.insert(access.site.statement);
    if (!first_ && access.address[evaluation.path().active.first()].is(Scalar::FromBlockIdx))
      first_ = access.site;
  }

  void launchEnds() override {
    const bool isKnown = llvm::any_of(sites_, [&](const clang::Stmt* access) {
      return reporter.hasReported(CheckId::GlobalOutOfBounds, eval::Site{access}) ||
             reporter.hasReported(CheckId::GlobalRace, eval::Site{access});
    });
    if (first_ && !isKnown && llvm::is_contained(llvm::make_second_range(isExcused_), false))
      reporter.report(
          CheckId::GlobalOutOfBounds, first_,
          fmt::format("this goes past the end in a thread whose index equals the count that the "
                      "grid on {} is rounded up from; the guard must keep that thread out too",
                      reporter.lineOf(evaluation.launch()->site)));
  }

private:
  bool isCountOfGrid(const eval::Value& value) const {
    const eval::Launch& launch = *evaluation.launch();
    const Scalar& count = value[0];
    return value.isUniform() && !count.is(Scalar::Unknown) &&
           llvm::any_of(std::array{0, 1, 2},
                        [&](int axis) { return launch.isRoundedUpFrom(axis, count); });
  }

  /// For each count that an index is compared with, by its term.
  std::map<std::uint64_t, bool> isExcused_;
  /// Of the accesses after such a comparison: the first that follows the block's index, and all.
  eval::Site first_;
  llvm::SmallPtrSet<const clang::Stmt*, 8> sites_;
};

} // namespace

std::unique_ptr<Check> checkInclusiveGuards(Reporter& reporter) {
  return std::make_unique<InclusiveGuards>(reporter);
}

} // namespace cudals::checks
