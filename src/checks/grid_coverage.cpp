// grid-coverage.

#include "checks.h"
#include "cudals/cuda/launch_syntax.h"
#include "extent_syntax.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

/// A kernel that guards its thread's index with a count is meant to reach that count. If the grid
/// ends less than a block before it, and no index ever gets further, the grid was rounded down.
class GridCoverage : public Check {
public:
  using Check::Check;

  void launchBegins(const eval::Launch&) override {
    counts_.clear();
    reached_.clear();
    isWhole_ = true;
  }

  void blockEnds(bool finished) override { isWhole_ &= finished; }

  void comparison(const eval::Comparison& comparison) override {
    const std::optional<std::int64_t> count =
        comparison.greater.isUniform() ? comparison.greater.uniform().known() : std::nullopt;
    const eval::Lanes& lanes = evaluation.path().active;
    for (int axis = 0; axis < 3 && count; ++axis) {
      const std::int64_t threads = threadsAlong(axis);
      const eval::Block& block = *evaluation.block();
      if (threads == 0 || *count <= threads || *count >= threads + block.shape[axis])
        continue;
      const int stride = axis == 0   ? 1
                         : axis == 1 ? block.shape[0]
                                     : block.shape[0] * block.shape[1];
      bool isThreadIndex = lanes.count() == block.threads;
      lanes.forEach([&](int lane) {
        const std::optional<std::int64_t> index = comparison.less[lane].known();
        isThreadIndex &=
            index == block.index[axis] * block.shape[axis] + lane / stride % block.shape[axis];
        if (index.value_or(INT64_MAX) >= threads)
          reached_.insert(*count);
      });
      if (isThreadIndex && comparison.less[lanes.first()].is(eval::Scalar::FromBlockIdx))
        counts_[*count] = axis;
    }
  }

  void launchEnds() override {
    for (const auto& [count, axis] : counts_)
      if (isWhole_ && !reached_.contains(count))
        report(count, axis);
  }

private:
  /// 0 if it is not known.
  std::int64_t threadsAlong(int axis) const {
    return evaluation.launch()->grid[axis].known().value_or(0) * evaluation.block()->shape[axis];
  }

  void report(std::int64_t count, int axis) {
    const eval::Launch& launch = *evaluation.launch();
    const auto* call = clang::dyn_cast_if_present<clang::CallExpr>(launch.site.statement);
    const std::optional<cuda::LaunchSyntax> syntax = call ? cuda::asLaunch(*call) : std::nullopt;
    const eval::Site site = syntax && syntax->grid
                                ? eval::Site{definitionOf(syntax->grid), launch.site.call}
                                : launch.site;
    const std::int64_t threads = launch.grid[axis].bits * launch.block[axis].bits;
    reporter.report(CheckId::GridCoverage, site,
                    fmt::format("the launch on {} has {} threads along {}, but its kernel's guard "
                                "is for {}, so the last {} "
                                "get none; round the number of blocks up",
                                reporter.lineOf(launch.site), threads, "xyz"[axis], count,
                                count - threads));
  }

  /// Those that the grid just misses, each with its axis; and those that some index got near.
  std::map<std::int64_t, int> counts_;
  std::set<std::int64_t> reached_;
  bool isWhole_ = true;
};

} // namespace

std::unique_ptr<Check> checkGridCoverage(Reporter& reporter) {
  return std::make_unique<GridCoverage>(reporter);
}

} // namespace cudals::checks
