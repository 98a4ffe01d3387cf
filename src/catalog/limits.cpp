#include "cudals/catalog/limits.h"

#include <algorithm>

namespace cudals::catalog {
namespace {

/// One architecture's line of NVIDIA's table of technical specifications. The rest follows from
/// its generation.
constexpr Limits row(int number, std::string_view generation, int threadsPerSm, int blocksPerSm,
                     int sharedKibPerSm) {
  Limits limits{.number = number,
                .generation = generation,
                .threadsPerSm = threadsPerSm,
                .blocksPerSm = blocksPerSm,
                .sharedPerSm = sharedKibPerSm * 1024};
  if (number == 53 || number == 62)
    limits.registersPerBlock = 32768;
  if (number == 60)
    limits.schedulersPerSm = 2;
  if (number >= 80) {
    limits.sharedReservedPerBlock = 1024;
    limits.sharedGranularity = 128;
  }
  if (number >= 70)
    limits.sharedPerBlockOptIn = limits.sharedPerSm - limits.sharedReservedPerBlock;
  if (number >= 90)
    limits.barriersPerSm = blocksPerSm == 32 ? 64 : blocksPerSm;
  return limits;
}

// clang-format off
constexpr std::array kLimits{
    // Per SM:            threads blocks shared KiB
    row( 50, "Maxwell",   2048,   32,     64),
    row( 52, "Maxwell",   2048,   32,     96),
    row( 53, "Maxwell",   2048,   32,     64),
    row( 60, "Pascal",    2048,   32,     64),
    row( 61, "Pascal",    2048,   32,     96),
    row( 62, "Pascal",    2048,   32,     64),
    row( 70, "Volta",     2048,   32,     96),
    row( 72, "Volta",     2048,   32,     96),
    row( 75, "Turing",    1024,   16,     64),
    row( 80, "Ampere",    2048,   32,    164),
    row( 86, "Ampere",    1536,   16,    100),
    row( 87, "Ampere",    1536,   16,    164),
    row( 88, "Ampere",    1536,   16,    100),
    row( 89, "Ada",       1536,   24,    100),
    row( 90, "Hopper",    2048,   32,    228),
    row(100, "Blackwell", 2048,   32,    228),
    row(101, "Blackwell", 1536,   24,    228), // Named sm_110 from CUDA 13 on.
    row(103, "Blackwell", 2048,   32,    228),
    row(110, "Blackwell", 1536,   24,    228),
    row(120, "Blackwell", 1536,   24,    100),
    row(121, "Blackwell", 1536,   24,    100),
};
// clang-format on

} // namespace

std::span<const Limits> allLimits() {
  return kLimits;
}

const Limits* limitsOf(Architecture architecture) {
  const auto found = std::ranges::find(kLimits, architecture.number, &Limits::number);
  return found == kLimits.end() ? nullptr : &*found;
}

} // namespace cudals::catalog
