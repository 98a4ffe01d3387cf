// global-race, for rows that are longer than their pitch.

#include "checks.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

/// The two threads that meet are in blocks far apart, which are not both evaluated. But where the
/// first block and the last both write at `y * pitch + x`, so do all.
class OverlappingRows : public Check {
public:
  using Check::Check;

  void launchBegins(const eval::Launch&) override { layouts_.clear(); }

  void deviceAccess(const eval::Access& access) override {
    const eval::Block& block = *evaluation.block();
    const eval::Launch& launch = *evaluation.launch();
    if (access.kind != eval::AccessKind::Write || block.shape[0] < 2 || block.shape[1] < 2 ||
        access.address.isUniform() || access.isSample || !target(access).isGlobal() ||
        evaluation.branch() > 1 || launch.standInsRejected || launch.shapeGuessed)
      return;
    const eval::Lanes lanes = evaluation.path().certain();
    const auto below = static_cast<int>(block.shape[0]);
    if (block.number == 0 && lanes.has(0) && lanes.has(below) &&
        !access.address[below].is(Scalar::Unknown))
      layouts_.try_emplace(access.site.statement,
                           Layout{access.address[0],
                                  access.address[below].bits - access.address[0].bits,
                                  access.address[below].sources});
    const auto found = layouts_.find(access.site.statement);
    if (found == layouts_.end() || block.index[0] == 0)
      return;
    Layout& layout = found->second;
    const Scalar& start = layout.start;
    const std::int64_t pitch = layout.pitch;
    bool isRegular = pitch >= block.shape[0] * access.size;
    std::int64_t furthest = -1;
    lanes.forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      const std::int64_t x = block.index[0] * block.shape[0] + lane % block.shape[0];
      const std::int64_t y =
          block.index[1] * block.shape[1] + lane / block.shape[0] % block.shape[1];
      isRegular = isRegular && address.object == start.object && !address.is(Scalar::Unknown) &&
                  address.bits == start.bits + y * pitch + x * access.size;
      furthest = std::max(furthest, x);
    });
    if (isRegular && furthest >= 0 && block.index[1] == 0)
      layout.isConfirmed = true;
    else if (isRegular && furthest >= 0)
      layout.last = {access.site, furthest, access.size};
  }

  void blockEnds(bool) override {
    for (const auto& [statement, layout] : layouts_)
      if (layout.isConfirmed && layout.last.site &&
          !reporter.hasReported(CheckId::GlobalRace, layout.last.site))
        check(layout.last, layout.pitch / layout.last.size, layout.sources);
  }

private:
  struct Write {
    eval::Site site;
    std::int64_t furthest = 0;
    std::int64_t size = 0;
  };
  struct Layout {
    Scalar start;
    std::int64_t pitch = 0;
    /// The stand-in sizes in the pitch.
    std::uint16_t sources = 0;
    /// Whether the next block along x keeps to it too, and what the last block does.
    bool isConfirmed = false;
    Write last;
  };

  void check(const Write& write, std::int64_t pitch, std::uint16_t sources) {
    const auto& [site, furthest, size] = write;
    const eval::Launch& launch = *evaluation.launch();
    const std::uint16_t width = launch.grid[0].sources;
    const std::uint16_t height = launch.grid[1].sources;
    if (furthest >= pitch && sources == width &&
        (evaluation.block()->guardSources & ~(width | height)) == 0)
      reporter.report(CheckId::GlobalRace, site,
                      fmt::format("the rows of {} are {} apart, but a thread with {} for its x "
                                  "writes too, and so meets one of the next row{}",
                                  reporter.quoted(site.statement), counted(pitch, "element"),
                                  furthest, reporter.inLaunch(sources)));
  }

  /// As the first block shows them.
  llvm::MapVector<const clang::Stmt*, Layout> layouts_;
};

} // namespace

std::unique_ptr<Check> checkOverlappingRows(Reporter& reporter) {
  return std::make_unique<OverlappingRows>(reporter);
}

} // namespace cudals::checks
