#include "cudals/resources/occupancy.h"
#include "helpers/catch.h"
#include "helpers/skip.h"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace cudals::resources {
namespace {

#if __has_include(<cuda_occupancy.h>)

/// Nothing if the toolkit is older than the architecture.
std::optional<cudaOccResult> toolkitOccupancy(const catalog::Limits& limits,
                                              const BlockDemand& demand) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.number / 10;
  device.computeMinor = limits.number % 10;
  device.maxThreadsPerBlock = limits.threadsPerBlock;
  device.maxThreadsPerMultiprocessor = limits.threadsPerSm;
  device.regsPerBlock = limits.registersPerBlock;
  device.regsPerMultiprocessor = limits.registersPerSm;
  device.warpSize = catalog::kWarpSize;
  device.sharedMemPerBlock = limits.sharedPerBlock;
  device.sharedMemPerMultiprocessor = limits.sharedPerSm;
  device.numSms = 1;
  device.sharedMemPerBlockOptin = limits.sharedPerBlockOptIn;
  device.reservedSharedMemPerBlock = limits.sharedReservedPerBlock;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = limits.threadsPerBlock;
  kernel.numRegs = static_cast<int>(demand.registersPerThread);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = demand.sharedBytes;
  kernel.numBlockBarriers = demand.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &device, &kernel, &state, static_cast<int>(demand.threads), demand.sharedBytes);
  if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE)
    return std::nullopt;
  if (status != CUDA_OCC_SUCCESS)
    FAIL("the toolkit refuses the limits of sm_" << limits.number);
  return result;
}

void compare(const catalog::Limits& limits, const BlockDemand& demand) {
  const cudaOccResult expected = *toolkitOccupancy(limits, demand);
  const Occupancy ours = occupancyOf(limits, demand);
  const std::array<std::pair<Limiter, int>, 4> allowed{{
      {Limiter::Warps, expected.blockLimitWarps},
      {Limiter::Blocks, expected.blockLimitBlocks},
      {Limiter::Registers, expected.blockLimitRegs},
      {Limiter::SharedMemory, expected.blockLimitSharedMem},
  }};
  bool agrees = ours.blocksPerSm == expected.activeBlocksPerMultiprocessor;
  for (const auto& [limiter, blocks] : allowed)
    agrees =
        agrees && (blocks == ours.blocksPerSm) == (std::ranges::count(ours.limiters, limiter) > 0);
  if (!agrees)
    FAIL(fmt::format("sm_{}, {} threads, {} registers, {} bytes, {} barriers: {} blocks, not {}",
                     limits.number, demand.threads, demand.registersPerThread, demand.sharedBytes,
                     demand.barriers, ours.blocksPerSm, expected.activeBlocksPerMultiprocessor));
}

TEST_CASE("occupancy equals the toolkit's on every architecture", "[toolkit]") {
  int architectures = 0;
  for (const catalog::Limits& limits : catalog::allLimits()) {
    if (!toolkitOccupancy(limits, {32, 32, 0})) {
      WARN("the toolkit does not know sm_" << limits.number);
      continue;
    }
    ++architectures;
    for (int threads = 1; threads <= 1024; threads += threads % 32 == 0 ? 1 : 31)
      for (int registers = 0; registers <= 255; ++registers)
        compare(limits, {threads, registers, registers % 3 * 5000});
    for (int bytes = 0; bytes <= limits.sharedPerBlockOptIn + 256; bytes += 128)
      for (const int threads : {32, 96, 256, 1024})
        for (const int over : {0, 1})
          compare(limits, {threads, 40, bytes + over});
    for (int barriers = 0; barriers <= 16; ++barriers)
      compare(limits, {64, 16, 0, barriers});
  }
  CHECK(architectures >= 15);
}

#else

TEST_CASE("occupancy equals the toolkit's on every architecture", "[toolkit]") {
  testing::skipUnless(false, "cuda_occupancy.h");
}

#endif

} // namespace
} // namespace cudals::resources
