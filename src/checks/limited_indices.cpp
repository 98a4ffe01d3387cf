// shared-out-of-bounds and global-out-of-bounds, for an index made of data that is held to too
// much.

#include "checks.h"

#include <fmt/format.h>
#include <llvm/ADT/APInt.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

constexpr std::size_t kMostKept = 8;
/// An address that moves further than this for each step of the value does not come from it.
constexpr std::uint64_t kLargestStride = 1 << 16;

/// A mask, a remainder or a clamp says which values the kernel expects, so the largest is a
/// witness.
class LimitedIndices : public Check {
public:
  using Check::Check;

  void blockBegins() override { limits_.clear(); }

  void heldTo(const Scalar& value, const Scalar& largest) override {
    if (limits_.size() == kMostKept)
      limits_.erase(limits_.begin());
    limits_.push_back(
        {llvm::APInt(64, value.term | 1).multiplicativeInverse().getZExtValue(), largest});
  }

  void deviceAccess(const eval::Access& access) override {
    const eval::Object& object = target(access);
    const bool isShared = object.space == eval::Space::Shared;
    // A table is often read with a field that is wider than its entries need.
    if (limits_.empty() || object.size.is(Scalar::Unknown) || object.size.bits <= 0 ||
        evaluation.path().isUnderUnknownGuard || access.kind == eval::AccessKind::Read ||
        evaluation.launch()->standInsRejected)
      return;
    const int lane = evaluation.path().active.first();
    const Scalar& address = access.address[lane];
    const CheckId id = isShared ? CheckId::SharedOutOfBounds : CheckId::GlobalOutOfBounds;
    if (!evaluation.path().certain().has(lane) || !address.is(Scalar::Unknown) ||
        reporter.hasReported(id, access.site))
      return;
    for (const auto& [inverse, largest] : limits_) {
      // Sums and products keep a term exact, so that of the address is a multiple of the value's.
      const std::uint64_t stride = address.term * inverse;
      if (stride == 0 || stride > kLargestStride || largest.sources != object.size.sources ||
          largest.bits > INT32_MAX)
        continue;
      const std::int64_t furthest =
          address.plus(static_cast<std::int64_t>(stride) * largest.bits).bits;
      if (furthest > object.size.bits - access.size)
        reporter.noteObject(
            reporter.report(
                id, access.site,
                fmt::format("{} {} {} when its data gives {}, past the {} that it has{}",
                            reporter.thread(lane), verbOf(access),
                            reporter.element(access.site, Scalar::pointer(address.object, furthest),
                                             access.size),
                            largest.bits, counted(object.size.bits, "byte"),
                            reporter.inLaunch(largest.sources)),
                Severity::Warning),
            object);
    }
  }

private:
  struct Limit {
    /// Of the value's term, which is odd, modulo 2^64.
    std::uint64_t inverse = 0;
    Scalar largest;
  };

  llvm::SmallVector<Limit, kMostKept> limits_;
};

} // namespace

std::unique_ptr<Check> checkLimitedIndices(Reporter& reporter) {
  return std::make_unique<LimitedIndices>(reporter);
}

} // namespace cudals::checks
