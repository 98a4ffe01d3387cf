#pragma once

#include "cudals/catalog/architecture.h"

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace cudals::catalog {

inline constexpr int kWarpSize = 32;

/// What one architecture allows. The defaults hold for every architecture that does not differ.
/// Sizes are in bytes, registers are 32 bits wide, and an SM is a streaming multiprocessor.
struct Limits {
  /// 90 for sm_90 and sm_90a.
  int number = 0;
  /// Such as "Hopper".
  std::string_view generation;

  int threadsPerSm = 2048;
  int blocksPerSm = 32;
  int threadsPerBlock = 1024;
  std::array<std::int64_t, 3> blockExtent{1024, 1024, 64};
  std::array<std::int64_t, 3> gridExtent{2147483647, 65535, 65535};

  int registersPerThread = 255;
  int registersPerBlock = 65536;
  int registersPerSm = 65536;
  /// A warp's registers are rounded up to a multiple of this.
  int registerGranularity = 256;
  /// The register file is split evenly among this many schedulers; a warp lives in one of them.
  int schedulersPerSm = 4;

  /// Static and dynamic together, unless the kernel opts in to more. Static alone never exceeds it.
  int sharedPerBlock = 48 * 1024;
  /// With `cudaFuncAttributeMaxDynamicSharedMemorySize` raised as far as it goes.
  int sharedPerBlockOptIn = 48 * 1024;
  int sharedPerSm = 0;
  /// What the driver takes for each resident block, on top of the figures above.
  int sharedReservedPerBlock = 0;
  /// A block's shared memory is rounded up to a multiple of this.
  int sharedGranularity = 256;

  /// The named barriers that the resident blocks share; 0 where they never limit occupancy.
  int barriersPerSm = 0;

  int warpsPerSm() const { return threadsPerSm / kWarpSize; }
};

/// Every known architecture from sm_50 on, oldest first.
std::span<const Limits> allLimits();

/// Null for an architecture that is not known.
const Limits* limitsOf(Architecture architecture);

} // namespace cudals::catalog
