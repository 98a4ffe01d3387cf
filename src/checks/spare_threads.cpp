// global-out-of-bounds, for a missing or a wrong guard whose overrun the addresses do not show.

#include "checks.h"

#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

/// In a grid that is rounded up from `n`, the threads from index `n` on exist for some sizes only,
/// so no element is meant for them.
///
/// A guard that lets `n` itself pass is wrong. That needs no such thread in the run, where it may
/// be missing because each thread takes a vector. And a kernel that tests no index at all is wrong
/// however it makes its addresses, as from coordinates and the caller's strides.
class SpareThreads : public Check {
public:
  explicit SpareThreads(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void launchBegins(const eval::Launch&) override {
    isExcused_.clear();
    first_ = {};
    spareWrite_.reset();
    testsIndex_ = false;
  }

  void comparison(const eval::Comparison& comparison) override {
    const int lane = evaluation.path().active.first();
    const Scalar& less = comparison.less[lane];
    const Scalar& greater = comparison.greater[lane];
    testsIndex_ |= (less.is(Scalar::FromBlockIdx) || greater.is(Scalar::FromBlockIdx)) &&
                   !(less.isKnown() && greater.isKnown());
    if (!evaluation.launch()->isRagged || evaluation.block()->number != 0 || lane != 0)
      return;
    // A strict test beside it, or a second round of a loop over the grid, makes the guard right.
    if (isCountOfGrid(comparison.greater) && less.is(Scalar::FromBlockIdx))
      isExcused_[greater.term] = true;
    if (isCountOfGrid(comparison.less) && greater.is(Scalar::FromBlockIdx))
      isExcused_[less.term] |= greater.known() != 0 || comparison.greater.isUniform();
  }

  void deviceAccess(const eval::Access& access) override {
    if (!evaluation.launch()->isRagged || !target(access).isGlobal())
      return;
    if (!isExcused_.empty() && !first_ &&
        access.address[evaluation.path().active.first()].is(Scalar::FromBlockIdx))
      first_ = access.site;
    if (!testsIndex_ && !spareWrite_ && isWriteOfSpareThread(access))
      spareWrite_ = {
          access.site,
          fmt::format("{} is past the count that the grid was rounded up from, and no "
                      "guard keeps it from writing {}{}",
                      reporter.thread(evaluation.block()->threads - 1, &evaluation.block()->index),
                      reporter.quoted(access.site.statement),
                      reporter.inLaunch(evaluation.block()->gridSources))};
  }

  void launchEnds() override {
    if (reporter.hasReportedInKernel(CheckId::GlobalOutOfBounds))
      return;
    if (spareWrite_ && !testsIndex_)
      reporter.report(CheckId::GlobalOutOfBounds, spareWrite_->first, spareWrite_->second);
    if (first_ && !reporter.hasReportedInKernel(CheckId::GlobalRace) &&
        llvm::is_contained(llvm::make_second_range(isExcused_), false))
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

  /// Whether the grid's last thread stores data in a place of its own, although it has no element.
  bool isWriteOfSpareThread(const eval::Access& access) const {
    const eval::Launch& launch = *evaluation.launch();
    const eval::Block& block = *evaluation.block();
    const int last = block.threads - 1;
    const auto isSpare = [&](int axis) {
      const auto [count, step] = launch.roundings[axis];
      return block.index[axis] > 0 && step == block.shape[axis] && count % step != 0;
    };
    if (access.kind != eval::AccessKind::Write || access.isUpdate || access.isSample ||
        block.index != block.last || launch.standInsRejected || evaluation.branch() > 1 ||
        !target(access).size.is(Scalar::Unknown) || last == 0 ||
        evaluation.path().certain().count() != block.threads ||
        llvm::none_of(std::array{0, 1, 2}, isSpare))
      return false;
    const Scalar& address = access.address[last];
    // An index that is clamped leads the spare threads to one place.
    return address.is(Scalar::FromBlockIdx) && !address.is(Scalar::Unknown) &&
           (*access.value)[last].is(Scalar::Unknown) &&
           llvm::all_of(
               std::array{last - 1, last - static_cast<int>(block.shape[0])},
               [&](int other) { return other < 0 || access.address[other].bits != address.bits; });
  }

  /// For each count that an index is compared with, by its term.
  std::map<std::uint64_t, bool> isExcused_;
  /// The first access after such a comparison that follows the block's index.
  eval::Site first_;
  /// Whether an index in the grid is compared with anything but a constant.
  bool testsIndex_ = false;
  /// With its message.
  std::optional<std::pair<eval::Site, std::string>> spareWrite_;
};

} // namespace

std::unique_ptr<Check> checkSpareThreads(Reporter& reporter) {
  return std::make_unique<SpareThreads>(reporter);
}

} // namespace cudals::checks
