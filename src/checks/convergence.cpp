// divergent-barrier and warp-mask.

#include "checks.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::kLanesPerWarp;
using eval::Lanes;

class Convergence : public Check {
public:
  explicit Convergence(Reporter& findings) : Check(findings, {Usual, OtherSizes}) {}

  void launchBegins(const eval::Launch&) override { firstGridBarriers_.reset(); }

  void blockBegins() override {
    living_ = Lanes::firstOf(evaluation.block()->threads);
    gridBarriers_.clear();
    countsGridBarriers_ = true;
  }

  /// Branches are evaluated one after the other, so threads that return in a later one did so, for
  /// all that anyone can tell, before the others waited in an earlier one.
  void threadsReturn() override {
    const Lanes& leaving = evaluation.path().active;
    living_ -= leaving;
    countsGridBarriers_ &= living_.any();
    for (SkippedBarrier& barrier : barriers_)
      if ((barrier.arrived & leaving).none())
        barrier.missing -= leaving;
    for (Meeting& meeting : meetings_)
      if ((meeting.arrived & leaving.warp(meeting.warp)) == 0)
        meeting.missing &= ~leaving.warp(meeting.warp);
  }

  void barrier(const eval::Barrier& barrier) override {
    const Lanes& arrived = evaluation.path().active;
    if (!barrier.isExact || sureLanes().none() || evaluation.branch() != 0)
      countsGridBarriers_ = false;
    else if (barrier.scope == eval::Scope::Grid)
      gridBarriers_.push_back(barrier.site);
    if (const Lanes chosen = chosenByData(); barrier.isExact && chosen.count() > 1)
      reporter.report(CheckId::DivergentBarrier, barrier.site,
                      "each thread's own data decides whether it comes to this barrier" +
                          reporter.inLaunch());
    else if (barrier.isExact && evaluation.path().isPartedByData && evaluation.branch() <= 1 &&
             (arrived & living_).count() > 1)
      reporter.report(
          CheckId::DivergentBarrier, barrier.site,
          "a number that is loaded from memory may let only some threads come to this barrier" +
              reporter.inLaunch());
    const Lanes missing = living_ - arrived;
    if (barrier.isExact && meetsEarlierBarrier(barrier.site, missing))
      return;
    for (SkippedBarrier& earlier : barriers_)
      earlier.isSettled |= (earlier.missing & sureLanes()).any();
    if (!barrier.isExact || missing.none() || witnesses().none())
      return;
    auto known = llvm::find_if(barriers_, [&](const SkippedBarrier& each) {
      return each.site.statement == barrier.site.statement && each.missing.any();
    });
    if (known == barriers_.end())
      known = barriers_.insert(known, {barrier.site, witnesses(), missing});
    ++known->unmet;
  }

  /// Threads that skip a barrier and then use shared memory are no spare ones.
  void deviceAccess(const eval::Access& access) override {
    if (!barriers_.empty() && target(access).space == eval::Space::Shared)
      for (SkippedBarrier& earlier : barriers_)
        earlier.isSettled |= (earlier.missing & sureLanes()).any() &&
                             (earlier.arrived & evaluation.path().active).any();
  }

  void warpOperation(const eval::WarpOperation& operation) override {
    const Lanes sure = witnesses();
    // The other branch may well hold a `__syncwarp` that meets this one.
    const Lanes chosen = operation.ordersMemory ? Lanes() : chosenByData();
    for (int warp = 0; warp * kLanesPerWarp < evaluation.block()->threads; ++warp) {
      const std::uint32_t active = evaluation.path().active.warp(warp);
      for (std::uint32_t rest = active; rest != 0;) {
        const int bit = std::countr_zero(rest);
        const int lane = warp * kLanesPerWarp + bit;
        const std::optional<std::int64_t> known = operation.mask[lane].known();
        rest &= ~(1U << bit);
        if (!known)
          continue;
        const auto mask = static_cast<std::uint32_t>(*known);
        if (!(mask >> bit & 1)) {
          if (sure.has(lane))
            reportLeftOut(operation, lane, mask);
          continue;
        }
        rest &= ~mask;
        if (std::popcount(chosen.warp(warp) & mask) > 1 &&
            !reporter.hasReported(CheckId::WarpMask, operation.site))
          reporter.report(
              CheckId::WarpMask, operation.site,
              fmt::format("each thread's own data decides whether it calls `{}`, but the mask "
                          "is always {:#010x}{}",
                          operation.name.str(), mask, reporter.inLaunch()));
        meet(operation, warp, mask, active & mask, sure.has(lane));
      }
    }
  }

  void blockEnds(bool finished) override {
    // Spare threads that skip a barrier and then end do no harm on today's GPUs.
    const bool countsEnd = finished && evaluation.launch()->scenario == eval::Scenario::Usual;
    for (const SkippedBarrier& barrier : barriers_)
      if (barrier.missing.any() && (countsEnd || barrier.isSettled))
        reportSkipped(barrier);
    if (finished) {
      for (const Meeting& meeting : meetings_)
        if (meeting.missing != 0 && !reporter.hasReported(CheckId::WarpMask, meeting.site))
          reportAbsent(meeting);
      if (countsGridBarriers_)
        compareGridBarriers();
    }
    barriers_.clear();
    meetings_.clear();
  }

private:
  struct SkippedBarrier {
    eval::Site site;
    Lanes arrived;
    Lanes missing;
    /// Whether the missing threads have been seen to go on, rather than return.
    bool isSettled = false;
    /// How often the others have come here without the missing warps coming to another barrier.
    int unmet = 0;
    eval::Site other;
  };
  /// A warp operation that waits for lanes.
  struct Meeting {
    eval::Site site;
    llvm::StringRef name;
    int warp = 0;
    std::uint32_t mask = 0;
    std::uint32_t arrived = 0;
    std::uint32_t missing = 0;
    bool maskIsWritten = true;
  };

  /// The threads whose presence shows that others are absent. A stand-in size does no harm to that
  /// as long as all threads follow it alike.
  Lanes witnesses() const {
    if (evaluation.block()->assumedSources != 0 && evaluation.launch()->standInsRejected)
      return {};
    return evaluation.block()->standInsDivide ? sureLanes() : evaluation.path().certain();
  }

  /// The threads that are here, or else go on elsewhere, as a value that each of them read decides.
  Lanes chosenByData() const {
    const eval::Path& path = evaluation.path();
    return (path.active & path.dataDependent & living_) - path.uncertain;
  }

  const eval::Dim3* laterBlock() const {
    return evaluation.block()->number > 0 ? &evaluation.block()->index : nullptr;
  }

  /// Whether the active threads are the very warps that an earlier barrier lacks, as in the other
  /// arm of a branch. Today's GPUs count the warps that arrive, wherever they do.
  bool meetsEarlierBarrier(const eval::Site& site, const Lanes& missing) {
    const Lanes& arrived = evaluation.path().active;
    for (int warp = 0; warp * kLanesPerWarp < evaluation.block()->threads; ++warp)
      if (arrived.warp(warp) != 0 && missing.warp(warp) != 0)
        return false;
    const auto earlier = llvm::find_if(barriers_, [&](const SkippedBarrier& each) {
      return each.unmet > 0 && each.missing == arrived && each.site.statement != site.statement;
    });
    if (earlier == barriers_.end())
      return false;
    --earlier->unmet;
    earlier->other = site;
    earlier->isSettled = true;
    return true;
  }

  void reportSkipped(const SkippedBarrier& barrier) {
    const bool isMet = barrier.unmet == 0;
    reporter.report(CheckId::DivergentBarrier, barrier.site,
                    fmt::format("{} waits at this barrier, but {} {}{}",
                                reporter.thread(barrier.arrived.first(), laterBlock()),
                                reporter.thread(barrier.missing.first()),
                                isMet ? "at the one on " + reporter.lineOf(barrier.other)
                                      : "does not come to it",
                                reporter.inLaunch()),
                    warningIf(!isMet));
  }

  void meet(const eval::WarpOperation& operation, int warp, std::uint32_t mask,
            std::uint32_t arrived, bool isSure) {
    const std::uint32_t missing = mask & living_.warp(warp) & ~arrived;
    if (missing == 0)
      return;
    // The lanes of one operation may come from different branches.
    for (Meeting& meeting : meetings_) {
      if (meeting.warp == warp && meeting.mask == mask && meeting.name == operation.name &&
          (meeting.missing & arrived) != 0 && (meeting.arrived & arrived) == 0) {
        meeting.arrived |= arrived;
        meeting.missing &= ~arrived;
        return;
      }
    }
    if (isSure && meetings_.size() < 512)
      meetings_.push_back(
          {operation.site, operation.name, warp, mask, arrived, missing, operation.maskIsWritten});
  }

  void reportLeftOut(const eval::WarpOperation& operation, int lane, std::uint32_t mask) {
    if (!reporter.hasReported(CheckId::WarpMask, operation.site))
      reporter.report(CheckId::WarpMask, operation.site,
                      fmt::format("{} calls `{}` as lane {}, which the mask {:#010x} leaves out{}",
                                  reporter.thread(lane, laterBlock()), operation.name.str(),
                                  lane % kLanesPerWarp, mask, reporter.inLaunch()));
  }

  void reportAbsent(const Meeting& meeting) {
    const int bit = std::countr_zero(meeting.missing);
    reporter.report(
        CheckId::WarpMask, meeting.site,
        fmt::format("{} lane {}, but {} has not exited and does not call `{}` here{}",
                    meeting.maskIsWritten ? fmt::format("the mask {:#010x} names", meeting.mask)
                                          : "the tile includes",
                    bit, reporter.thread(meeting.warp * kLanesPerWarp + bit, laterBlock()),
                    meeting.name.str(), reporter.inLaunch()));
  }

  void compareGridBarriers() {
    if (!firstGridBarriers_) {
      firstGridBarriers_ = gridBarriers_;
      return;
    }
    if (firstGridBarriers_->size() == gridBarriers_.size() ||
        evaluation.block()->assumedSources != 0)
      return;
    const bool hasMore = gridBarriers_.size() > firstGridBarriers_->size();
    const std::vector<eval::Site>& more = hasMore ? gridBarriers_ : *firstGridBarriers_;
    const std::vector<eval::Site>& fewer = hasMore ? *firstGridBarriers_ : gridBarriers_;
    const auto skipped =
        std::ranges::mismatch(more, fewer, {}, &eval::Site::statement, &eval::Site::statement);
    reporter.report(CheckId::DivergentBarrier, *skipped.in1,
                    fmt::format("one block passes {} of the grid, but another passes {}{}",
                                counted(more.size(), "barrier"), fewer.size(),
                                reporter.inLaunch()));
  }

  /// The threads that have certainly not returned.
  Lanes living_;
  std::vector<SkippedBarrier> barriers_;
  std::vector<Meeting> meetings_;
  std::vector<eval::Site> gridBarriers_;
  std::optional<std::vector<eval::Site>> firstGridBarriers_;
  bool countsGridBarriers_ = true;
};

} // namespace

std::unique_ptr<Check> checkConvergence(Reporter& reporter) {
  return std::make_unique<Convergence>(reporter);
}

} // namespace cudals::checks
