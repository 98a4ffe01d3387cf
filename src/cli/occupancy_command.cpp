#include "cudals/cli/commands.h"
#include "cudals/model/kernels.h"
#include "cudals/resources/occupancy.h"
#include "cudals/support/json.h"
#include "cudals/text/strings.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::cli {
namespace {

using namespace resources;

/// The figures stay text until they are used, so that a bad one gets an error of ours.
struct OccupancyOptions {
  std::string architecture;
  std::string registers;
  std::string shared = "0";
  std::string block;
  int barriers = 1;
  std::string format = "text";
};

/// Reads "256", and the product of "16x16" or "16,16,2".
std::optional<std::int64_t> parseBlock(llvm::StringRef text) {
  std::optional<std::int64_t> threads = 1;
  llvm::SmallVector<llvm::StringRef> extents;
  text.split(extents, text.contains(',') ? ',' : 'x');
  for (const llvm::StringRef written : extents) {
    std::int32_t extent = 0;
    if (extents.size() > 3 || written.getAsInteger(10, extent) ||
        (extent < 0 && extents.size() > 1))
      return std::nullopt;
    threads = model::product(threads, extent);
  }
  return threads;
}

Result<BlockDemand> parseDemand(const OccupancyOptions& options) {
  BlockDemand demand{.barriers = options.barriers};
  if (!llvm::to_integer(options.registers, demand.registersPerThread, 10))
    return Error{fmt::format("--registers takes a whole number, not '{}'", options.registers)};
  if (!llvm::to_integer(options.shared, demand.sharedBytes, 10))
    return Error{fmt::format("--shared takes a whole number of bytes, not '{}'", options.shared)};
  const std::optional<std::int64_t> threads = parseBlock(options.block);
  if (!threads)
    return Error{fmt::format("--block takes a size such as 256 or 16x16, not '{}'", options.block)};
  demand.threads = *threads;
  return demand;
}

void printJson(const catalog::Architecture& architecture, const catalog::Limits& limits,
               const Occupancy& occupancy, const std::optional<BlockSize>& better) {
  Json limiters = Json::array();
  for (const Limiter limiter : occupancy.limiters)
    limiters.push_back(nameOf(limiter));
  Json report{{"architecture", architecture.name()},
              {"blocksPerSm", occupancy.blocksPerSm},
              {"warpsPerSm", occupancy.warpsPerSm},
              {"maxWarpsPerSm", limits.warpsPerSm()},
              {"occupancy", occupancy.fraction},
              {"limitedBy", limiters.front()},
              {"limiters", limiters},
              {"betterBlock", nullptr}};
  if (better)
    report["betterBlock"] = {{"threads", better->threads},
                             {"blocksPerSm", better->occupancy.blocksPerSm},
                             {"occupancy", better->occupancy.fraction}};
  fmt::print("{}\n", report.dump(2));
}

void printText(const catalog::Architecture& architecture, const catalog::Limits& limits,
               const BlockDemand& demand, const Occupancy& occupancy,
               const std::optional<BlockSize>& better) {
  fmt::print("Architecture   {} ({})\n", architecture.name(), limits.generation);
  fmt::print("Blocks per SM  {}\n", occupancy.blocksPerSm);
  fmt::print("Occupancy      {} ({} of {} warps)\n", percent(occupancy.fraction),
             occupancy.warpsPerSm, limits.warpsPerSm());
  fmt::print("Limited by     {}\n", describe(occupancy.limiters));
  if (occupancy.blocksPerSm == 0)
    fmt::print("Cannot run     at most {} threads fit in a block with {} registers each\n",
               mostThreadsForRegisters(limits, static_cast<int>(demand.registersPerThread)),
               demand.registersPerThread);
  if (better)
    fmt::print("Better block   {} threads: {}, {} per SM\n", better->threads,
               percent(better->occupancy.fraction),
               text::counted(better->occupancy.blocksPerSm, "block"));
}

ExitStatus runOccupancy(const OccupancyOptions& options) {
  const Result<catalog::Architecture> architecture = knownArchitecture(options.architecture);
  if (!architecture)
    return fail(architecture.error().message);
  const Result<BlockDemand> demand = parseDemand(options);
  if (!demand)
    return fail(demand.error().message);
  const catalog::Limits& limits = *catalog::limitsOf(*architecture);
  if (const Status valid = validate(limits, *demand); !valid)
    return fail(valid.error().message);

  const Occupancy occupancy = occupancyOf(limits, *demand);
  const std::optional<BlockSize> better = betterBlockSize(limits, *demand);
  if (options.format == "json")
    printJson(*architecture, limits, occupancy, better);
  else
    printText(*architecture, limits, *demand, occupancy, better);
  return ExitStatus::Clean;
}

} // namespace

void addOccupancyCommand(CLI::App& app, Invocation& invocation) {
  auto options = std::make_shared<OccupancyOptions>();
  CLI::App* command = app.add_subcommand("occupancy", "Calculate how a launch fills an SM");
  command->add_option("--arch", options->architecture, "The architecture, such as sm_90")
      ->type_name("ARCH")
      ->required();
  command->add_option("--registers", options->registers, "Registers of each thread")
      ->type_name("N")
      ->required();
  command
      ->add_option("--shared", options->shared,
                   "Static plus dynamic shared memory of a block (default: 0)")
      ->type_name("BYTES");
  command->add_option("--block", options->block, "Threads of a block, such as 256 or 16x16")
      ->type_name("N")
      ->required();
  command->add_option("--barriers", options->barriers, "Named barriers of a block (default: 1)")
      ->type_name("N");
  command->add_option("--format", options->format, "How to print the result (default: text)")
      ->check(CLI::IsMember({"text", "json"}));
  command->callback(
      [&invocation, options] { invocation.action = [options] { return runOccupancy(*options); }; });
}

} // namespace cudals::cli
