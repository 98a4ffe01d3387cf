#include "counting_run.h"
#include "summation.h"

namespace cudals::cuda::evaluator {
namespace {

/// A stand-in is taken as the size, since the figures are given for it.
Scalar concrete(Scalar value) {
  if (!value.is(Scalar::Unknown)) {
    value.flags &= ~Scalar::Assumed;
    value.term = 0;
    value.sources = 0;
  }
  value.add(kAtRunTime);
  return value;
}

class GridCount {
public:
  GridCount(World& world, const LaunchSummary& summary, LaunchCounts& counts)
      : world_(world), summary_(summary), counts_(counts) {
    for (int axis = 0; axis < 3; ++axis)
      block_.shape[axis] = summary.launch.block[axis].bits;
    block_.threads = static_cast<int>(block_.shape[0] * block_.shape[1] * block_.shape[2]);
  }

  std::int64_t run() && {
    counts_.isFinished = true;
    const Tally total = sumAlong(2);
    if (counts_.isFinished)
      std::move(ledger_).finish(total, counts_);
    return steps_;
  }

private:
  /// Half of the steps are kept for the samples that no sum can do without.
  std::int64_t stepsToRefine() const { return summary_.steps / 2 - steps_; }

  Tally sumAlong(int axis) {
    if (axis < 0)
      return countBlock();
    std::optional<Tally> first;
    const Sum sum = sumOver(
        summary_.launch.grid[axis].bits,
        [&](std::int64_t index) {
          if (first && !block_.readsIndex[axis])
            return *first;
          block_.index[axis] = index;
          return *(first = sumAlong(axis - 1));
        },
        [&] { return counts_.isFinished && stepsToRefine() > 0; });
    if (!sum.isExact)
      ledger_.note(Caveat::Kind::Irregular, nullptr);
    return sum.total;
  }

  Tally countBlock() {
    if (!counts_.isFinished)
      return {};
    DeviceRun::Grid grid{.extents = summary_.launch.grid};
    CountingRun run(world_, summary_, grid, block_, ledger_, summary_.steps - steps_,
                    stepsToRefine());
    Tally tally = run.count();
    ++block_.number;
    steps_ += run.steps();
    if (const KernelRun& outcome = grid.effects.run; outcome.gap >= Gap::OutOfSteps) {
      counts_.isFinished = false;
      counts_.stoppedAt = outcome.gapAt;
    }
    return tally;
  }

  World& world_;
  const LaunchSummary& summary_;
  LaunchCounts& counts_;
  Block block_;
  Ledger ledger_;
  std::int64_t steps_ = 0;
};

} // namespace

std::int64_t countGrid(World& world, LaunchSummary summary, LaunchCounts& counts) {
  for (Scalar& extent : summary.launch.grid)
    extent = concrete(extent);
  for (auto& cells : summary.launch.parameters)
    for (Cell& cell : cells)
      cell.value = concrete(cell.value.uniform());
  const llvm::SaveAndRestore<const Launch*> running(world.launch, &summary.launch);
  return GridCount(world, summary, counts).run();
}

} // namespace cudals::cuda::evaluator
