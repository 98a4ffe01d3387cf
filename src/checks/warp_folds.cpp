// reduction-coverage, for a warp.

#include "checks.h"

#include "lost_parts.h"

namespace cudals::checks {
namespace {

using eval::kLanesPerWarp;
using eval::Lanes;

/// Where a row of shuffles ends in a write by one lane, that lane has to have seen the data of all
/// that took part. The first warp stands for the others.
class WarpFolds : public Check {
public:
  explicit WarpFolds(Reporter& findings) : Check(findings, {Usual, OtherSizes}) {}

  void blockBegins() override {
    fold_ = {};
    hasReadShared_ = false;
  }

  void warpOperation(const eval::WarpOperation& operation) override {
    if (fold_.writers.any())
      finish();
    site_ = operation.site;
    // A shuffle makes up for this, and any other operation stays unexplained.
    fold_.unexplained += operation.ordersMemory ? 0 : 1;
  }

  void shuffled(const eval::Shuffled& shuffle) override {
    const Lanes lanes = activeLanes();
    if (lanes.none())
      return;
    // Once the first lane has seen all, further shuffles are for another value.
    const int source = shuffle.sourceOf(lanes.first());
    if (fold_.seen[lanes.first()] == lanes && source > lanes.first())
      fold_ = {.unexplained = fold_.unexplained};
    if (fold_.sources.empty())
      start(shuffle, lanes);
    fold_.sources.insert(source);
    --fold_.unexplained;
    const auto before = fold_.seen;
    lanes.forEach([&](int lane) {
      const int other = shuffle.sourceOf(lane);
      fold_.seen[lane] |=
          other >= 0 && lanes.has(other) ? before[other] : Lanes::firstOf(kLanesPerWarp);
    });
  }

  void deviceAccess(const eval::Access& access) override {
    if (access.kind == eval::AccessKind::Read)
      hasReadShared_ |= target(access).space == eval::Space::Shared;
    else if (fold_.sources.empty())
      fold_ = {};
    else
      fold_.writers |= activeLanes();
  }

  void iterationsSkipped() override { fold_.parts = {}; }
  void mayHaveWritten(eval::ObjectId) override { fold_.parts = {}; }
  void barrier(const eval::Barrier&) override { finish(); }
  void blockEnds(bool finished) override {
    if (finished)
      finish();
  }

private:
  struct Fold {
    eval::Site site;
    /// The lanes from which the first has taken a value.
    std::set<int> sources;
    int unexplained = 0;
    /// The lanes that bring data, and for each lane those whose data it has seen.
    Lanes parts;
    std::array<Lanes, kLanesPerWarp> seen;
    Lanes writers;
    bool followsShared = false;
  };

  Lanes activeLanes() const { return evaluation.path().active & Lanes::firstOf(kLanesPerWarp); }

  void start(const eval::Shuffled& shuffle, const Lanes& lanes) {
    fold_.site = site_;
    fold_.followsShared = hasReadShared_;
    // A scan takes from the lanes before.
    const bool gathers = shuffle.sourceOf(lanes.first()) > lanes.first();
    for (int lane = 0; lane < kLanesPerWarp; ++lane) {
      fold_.seen[lane].add(lane);
      if (gathers && lanes.has(lane) && shuffle.value[lane].is(eval::Scalar::Varies))
        fold_.parts.add(lane);
    }
  }

  void finish() {
    const eval::Launch& launch = *evaluation.launch();
    if (fold_.sources.size() > 1 && fold_.unexplained == 0 && fold_.writers.count() == 1 &&
        evaluation.block()->number == 0 && !launch.standInsRejected &&
        (!launch.shapeGuessed || evaluation.block()->shape[0] >= kLanesPerWarp)) {
      const Lanes& seen = fold_.seen[fold_.writers.first()];
      // The last lanes may have loaded a part of shared memory that holds nothing.
      if (fold_.followsShared)
        fold_.parts &= Lanes::firstOf(seen.last() + 1);
      reportLostParts(reporter, fold_.site, fold_.parts, seen);
    }
    fold_ = {};
  }

  Fold fold_;
  /// That of the last warp operation.
  eval::Site site_;
  bool hasReadShared_ = false;
};

} // namespace

std::unique_ptr<Check> checkWarpFolds(Reporter& reporter) {
  return std::make_unique<WarpFolds>(reporter);
}

} // namespace cudals::checks
