// warp-mask, for a shuffle that takes the value of a lane which is not there.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::kLanesPerWarp;
using eval::Lanes;

/// Whether a size is named as one that the caller has rounded up.
bool isPadded(const eval::Launch& launch) {
  return llvm::any_of(launch.inputs, [](const eval::InputValue& input) {
    const llvm::StringRef name =
        input.name ? eval::identifierOf(eval::variableNamedBy(*input.name)) : "";
    return name.contains_insensitive("padded") || name.contains_insensitive("aligned");
  });
}

/// A lane that has left the kernel, or that the block's last warp lacks, gives an undefined value.
/// Many a correct shuffle reads one and drops it, so it is followed from lane to lane until a lane
/// stores the result of its warp.
class AbsentLanes : public Check {
public:
  explicit AbsentLanes(Reporter& findings) : Check(findings, {Usual, OtherSizes}) {}

  void blockBegins() override {
    present_ = Lanes::firstOf(evaluation.block()->threads);
    spoilt_ = fetched_ = {};
    held_.clear();
    origin_ = {};
  }

  void threadsReturn() override { present_ -= evaluation.path().certain(); }

  void warpOperation(const eval::WarpOperation& operation) override {
    spoilt_ |= std::exchange(fetched_, {});
    last_ = operation.site;
    mask_ = operation.mask;
  }

  void shuffled(const eval::Shuffled& shuffle) override {
    const eval::Launch& launch = *evaluation.launch();
    checkMask(shuffle);
    if (present_.count() % kLanesPerWarp == 0 && spoilt_.none())
      return;
    if (launch.shapeGuessed || isPadded(launch) || launch.standInsRejected ||
        evaluation.branch() > 1)
      return;
    evaluation.path().certain().forEach([&](int lane) {
      const int source = shuffle.sourceOf(lane);
      if (source < 0 || (present_.has(source) && !spoilt_.has(source)))
        return;
      fetched_.add(lane);
      if (!origin_.site)
        origin_ = {last_, lane, source};
    });
    if (fetched_.any())
      evaluation.watchLocals();
  }

  /// A value that only goes into a variable spoils the lanes that then read that.
  void localAccess(const eval::LocalAccess& access) override {
    if (access.source != nullptr && access.source->IgnoreParenCasts() == last_.statement)
      held_[access.variable] = std::exchange(fetched_, {});
    else if (const auto held = held_.find(access.variable);
             held != held_.end() && access.source != nullptr)
      held->second -= evaluation.path().active;
    else if (held != held_.end())
      spoilt_ |= held->second & evaluation.path().certain();
  }

  void deviceAccess(const eval::Access& access) override {
    spoilt_ |= std::exchange(fetched_, {});
    if (access.kind == eval::AccessKind::Read || spoilt_.none() ||
        (access.value && access.value->uniform().isKnown()))
      return;
    const Lanes writers = evaluation.path().certain();
    (writers & spoilt_).forEach([&](int lane) {
      if (std::has_single_bit(writers.warp(lane / kLanesPerWarp)) &&
          !reporter.hasReported(CheckId::WarpMask, origin_.site))
        report(access, lane);
    });
  }

private:
  struct Origin {
    eval::Site site;
    int lane = 0;
    int source = 0;
  };

  /// A tree over a part of a warp reads past that part in its last lanes, and a scan in its first,
  /// and both drop those values. What the first lane takes from a later one is meant to count.
  void checkMask(const eval::Shuffled& shuffle) {
    const Lanes lanes = sureLanes();
    const int lane = lanes.first();
    const int source = lane >= 0 ? shuffle.sourceOf(lane) : -1;
    if (source <= lane || !lanes.has(source) || !mask_[lane].isKnown())
      return;
    const auto mask = static_cast<std::uint32_t>(mask_[lane].bits);
    if (std::countr_zero(mask) == lane % kLanesPerWarp &&
        (mask >> source % kLanesPerWarp & 1) == 0 &&
        !reporter.hasReported(CheckId::WarpMask, last_))
      reporter.report(
          CheckId::WarpMask, last_,
          fmt::format("{} takes the value of lane {}, which its mask {:#010x} leaves out{}",
                      reporter.thread(lane), source % kLanesPerWarp, mask, reporter.inLaunch()));
  }

  /// Much code counts on a lane that never ran to give 0, which does a sum no harm.
  bool isAddend() const {
    return eval::hasPart(reporter.bodyAround(origin_.site), [&](const clang::Stmt& part) {
      const auto* sum = clang::dyn_cast<clang::BinaryOperator>(&part);
      return sum != nullptr &&
             llvm::is_contained({clang::BO_Add, clang::BO_AddAssign}, sum->getOpcode()) &&
             sum->getRHS()->IgnoreUnlessSpelledInSource() == origin_.site.statement;
    });
  }

  void report(const eval::Access& store, int lane) {
    const eval::Block& block = *evaluation.block();
    const bool hasLeft = origin_.source < block.threads;
    reporter.note(
        reporter.report(
            CheckId::WarpMask, origin_.site,
            fmt::format("{} takes the value of lane {}, which {}, and that undefined value gets "
                        "into what {} stores{}",
                        reporter.thread(origin_.lane, block.number > 0 ? &block.index : nullptr),
                        origin_.source % kLanesPerWarp,
                        hasLeft ? "has left the kernel"
                                : fmt::format("a block of {} threads lacks", block.threads),
                        reporter.thread(lane), reporter.inLaunch(hasLeft ? block.gridSources : 0)),
            warningIf(hasLeft || !isAddend())),
        store.site, "stored here");
  }

  Lanes present_;
  /// The lanes that have computed with an undefined value, and those that have just got one.
  Lanes spoilt_;
  Lanes fetched_;
  /// By the variable that holds such a value.
  std::map<eval::ObjectId, Lanes> held_;
  /// Of the last warp operation.
  eval::Site last_;
  eval::Value mask_;
  Origin origin_;
};

} // namespace

std::unique_ptr<Check> checkAbsentLanes(Reporter& reporter) {
  return std::make_unique<AbsentLanes>(reporter);
}

} // namespace cudals::checks
