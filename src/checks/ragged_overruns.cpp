// global-out-of-bounds, for a buffer whose size is only one of several that the caller gives.

#include "checks.h"

#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

/// An overrun by more than this part of the buffer comes from sizes that do not belong together.
constexpr std::int64_t kSmallPart = 8;

/// The caller may know of relations among its sizes that the code does not state, so an overrun for
/// our own choice proves nothing. It does if there is none for the usual sizes, and a small one
/// for sizes that the blocks do not divide; or any for the small sizes, which are chosen only where
/// the code shows that they are meant.
class RaggedOverruns : public Check {
public:
  explicit RaggedOverruns(Reporter& findings)
      : Check(findings, {Usual, GuessedBlock, SmallSizes}) {}

  void launchBegins(const eval::Launch&) override { furthest_.clear(); }

  void deviceAccess(const eval::Access& access) override {
    const eval::Object& object = target(access);
    const eval::Launch& launch = *evaluation.launch();
    const bool isSmall = launch.scenario == SmallSizes;
    if (!object.isGlobal() || object.size.is(Scalar::Assumed) == isSmall ||
        object.size.is(Scalar::Unknown) || object.size.bits <= 0 || launch.standInsRejected)
      return;
    const eval::ObjectId id = targetId(access);
    int lane = -1;
    std::int64_t end = object.size.bits;
    possibleLanes().forEach([&](int each) {
      if (const Scalar& address = access.address[each]; address.object == id &&
                                                        !address.is(Scalar::Unknown) &&
                                                        address.bits > end - access.size) {
        end = address.plus(access.size).bits;
        lane = each;
      }
    });
    if (!launch.isRagged && !isSmall) {
      fitsUsualSizes_.try_emplace(access.site.statement, true).first->second &= lane < 0;
      return;
    }
    if (lane < 0 || end <= furthest_[id].end)
      return;
    const eval::Block& block = *evaluation.block();
    const bool isWitness =
        fitsUsualSizes_.lookup(access.site.statement) && evaluation.branch() <= 1 &&
        (isSmall ? block.assumedSources == 0 && access.address[lane].isKnown()
                 : end - object.size.bits < object.size.bits / kSmallPart &&
                       (object.size.sources & (block.assumedSources | block.gridSources)) != 0);
    furthest_[id] = {
        end, isWitness ? access.site : eval::Site(),
        fmt::format(
            "{} {} {}, past the {} that it would have{}", reporter.thread(lane, &block.index),
            verbOf(access),
            reporter.element(access.site, Scalar::pointer(id, end - access.size), access.size),
            counted(object.size.bits, "byte"), reporter.inLaunch(object.size.sources))};
  }

  void launchEnds() override {
    if (evaluation.launch()->scenario != SmallSizes &&
        llvm::none_of(evaluation.launch()->roundings, [](const eval::Rounding& each) {
          return each.step != 0 && each.count % each.step != 0;
        }))
      return;
    for (auto& [id, overrun] : furthest_)
      if (overrun.site && !reporter.hasReported(CheckId::GlobalOutOfBounds, overrun.site))
        reporter.noteObject(
            reporter.report(CheckId::GlobalOutOfBounds, overrun.site, std::move(overrun.message)),
            evaluation.object(id));
  }

private:
  struct Overrun {
    std::int64_t end = 0;
    /// None if it is no witness.
    eval::Site site;
    std::string message;
  };

  llvm::DenseMap<const clang::Stmt*, bool> fitsUsualSizes_;
  std::map<eval::ObjectId, Overrun> furthest_;
};

} // namespace

std::unique_ptr<Check> checkRaggedOverruns(Reporter& reporter) {
  return std::make_unique<RaggedOverruns>(reporter);
}

} // namespace cudals::checks
