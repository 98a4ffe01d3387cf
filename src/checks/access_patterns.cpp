// uncoalesced-access and bank-conflict.

#include "checks.h"

#include "padding.h"
#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

namespace cudals::checks {
namespace {

using eval::kBankBytes;
using eval::kBanks;
using eval::kLanesPerWarp;
using eval::kSectorBytes;

/// A loop's later iterations seldom use another pattern.
constexpr int kLooksPerAccess = 8;

class AccessPatterns : public Check {
public:
  using Check::Check;

  void launchBegins(const eval::Launch&) override {
    looks_.clear();
    isUncoalesced_ = false;
    mildlyConflicting_.clear();
  }

  void deviceAccess(const eval::Access& access) override {
    if (access.address.isUniform() || access.size > 16 || access.size == 0 ||
        access.kind == eval::AccessKind::Atomic || access.isSample ||
        ++looks_[access.site.statement] > kLooksPerAccess)
      return;
    const eval::Lanes lanes = evaluation.path().certain();
    if (lanes.none())
      return;
    const eval::Scalar& first = access.address[lanes.first()];
    const int start = lanes.first() / kLanesPerWarp * kLanesPerWarp;
    eval::WarpRequest request{.lanes = lanes.warp(start / kLanesPerWarp),
                              .width = access.size,
                              .isLoad = access.kind == eval::AccessKind::Read};
    bool usesStandIn = false;
    for (int lane = start; lane < start + kLanesPerWarp; ++lane) {
      if (!lanes.has(lane))
        continue;
      const eval::Scalar& address = access.address[lane];
      // A stand-in size that the kernel tests indices against is an extent, and so not small.
      const bool isRowApart = address.term != first.term && !address.is(eval::Scalar::Unknown) &&
                              address.sources != 0 &&
                              !(address.sources & ~evaluation.block()->assumedSources);
      usesStandIn |= isRowApart;
      if (address.object != first.object || (address.term != first.term && !isRowApart) ||
          address.is(eval::Scalar::Varies) || address.bits < 0 || address.bits > eval::Extent::kFar)
        return;
      request.offsets[lane - start] = address.bits;
    }
    const eval::Object& object = evaluation.object(first.object);
    if (object.space == eval::Space::Shared && llvm::isPowerOf2_64(access.size) && !usesStandIn)
      checkBanks(access, request);
    else if (object.isGlobal())
      checkSectors(access, request, usesStandIn);
  }

private:
  void checkSectors(const eval::Access& access, const eval::WarpRequest& request,
                    bool usesStandIn) {
    const int used = request.sectors();
    const int needed = request.fewestSectors();
    llvm::SmallVector<std::int64_t, kLanesPerWarp> offsets;
    for (int lane = 0; lane < kLanesPerWarp; ++lane)
      if (request.has(lane))
        offsets.push_back(request.offsets[lane]);
    const auto [lowest, highest] = std::ranges::minmax(offsets);
    // One field of small neighbouring structs wastes little: the next access finds the rest cached.
    const bool isDense =
        (highest + access.size - 1) / kSectorBytes - lowest / kSectorBytes < used && used < 24;
    // How the threads are laid over the data is one decision for a whole kernel.
    if (used < 16 || used < 4 * needed || isDense || std::exchange(isUncoalesced_, true))
      return;
    reporter.report(
        CheckId::UncoalescedAccess, access.site,
        fmt::format("a warp touches {} sectors of 32 bytes where {} would do: neighbouring "
                    "threads are {} apart{}",
                    used, needed,
                    usesStandIn ? "a row" : counted(std::abs(offsets[1] - offsets[0]), "byte"),
                    reporter.inLaunch()));
  }

  void checkBanks(const eval::Access& access, const eval::WarpRequest& request) {
    // The first part of the warp that the banks serve at once stands for the others.
    const int part = kLanesPerWarp * kBankBytes / std::max(access.size, kBankBytes);
    const eval::WarpRequest::Units words = request.unitsOf(kBankBytes, 0, part);
    std::array<int, kBanks> load{};
    for (const std::int64_t word : words)
      ++load[word % kBanks];
    const int ways = *llvm::max_element(load);
    // A single pair of lanes that collide is not worth a change.
    const bool isThroughout = words.size() == kBanks && !llvm::is_contained(load, 1);
    // One change of an array's layout mends all its mild conflicts.
    if (ways < (isThroughout ? 2 : 4) ||
        (ways < 4 && !mildlyConflicting_.insert(target(access).decl).second) ||
        reporter.hasReported(CheckId::BankConflict, access.site))
      return;
    model::Diagnostic* finding = reporter.report(
        CheckId::BankConflict, access.site,
        fmt::format("{}-way bank conflict: {} lanes of a warp use different words "
                    "of bank {}{}",
                    ways, ways, llvm::max_element(load) - load.begin(), reporter.inLaunch()));
    reporter.noteObject(finding, target(access));
    if (finding != nullptr)
      if (std::optional<model::Fix> fix = paddingFor(target(access), request, reporter))
        finding->fixes.push_back(std::move(*fix));
  }

  llvm::DenseMap<const clang::Stmt*, int> looks_;
  bool isUncoalesced_ = false;
  std::set<const clang::NamedDecl*> mildlyConflicting_;
};

} // namespace

std::unique_ptr<Check> checkAccessPatterns(Reporter& reporter) {
  return std::make_unique<AccessPatterns>(reporter);
}

} // namespace cudals::checks
