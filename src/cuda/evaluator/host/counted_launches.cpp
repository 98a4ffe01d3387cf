// A launch in a run that counts traffic.

#include "counting/counting_run.h"
#include "cudals/cuda/evaluator/scenarios.h"
#include "host_run.h"

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// All the launches of a kernel, or of a template's instances, get the steps of so many.
constexpr std::int64_t kCountedLaunchesPerKernel = 3;

} // namespace

void HostRun::countLaunch(Launch launch, ArrayRef<Value> arguments, LaunchSizes sizes) {
  const FunctionDecl* kernel = program.factsOf(*launch.kernel).definition;
  if (!history_.counted.emplace(launch.site.statement, kernel).second)
    return;
  LaunchCounts& counts = summary_.counts.emplace_back();
  for (Site site = launch.site; site; site = world.calls[site.call])
    counts.trail.push_back(site.statement);
  counts.isBlockGuessed = !llvm::all_of(launch.block, std::mem_fn(&Scalar::isKnown));
  launch.scenario = Scenario::GuessedBlock;
  const bool hasBlock = chooseMissingBlock(launch, sizes).has_value();
  LaunchSummary summary = summarize(launch, arguments, sizes);
  counts.launch = summary.launch;
  for (const auto& [parameter, cells] : llvm::zip(kernel->parameters(), summary.launch.parameters))
    if (parameter->getType()->isIntegerType() && !cells.front().value.uniform().is(Scalar::Unknown))
      counts.sizes.emplace_back(parameter, cells.front().value.uniform());
  counts.hasShape = hasBlock && canRun(summary.launch) && !summary.launch.standInsRejected &&
                    llvm::all_of(summary.launch.grid, [](const Scalar& extent) {
                      return !extent.is(Scalar::Unknown) && extent.bits > 0;
                    });
  if (!counts.hasShape)
    return;
  std::int64_t& spent = history_.spentSteps(*kernel, LaunchHistory::budgetFor(world.options));
  const std::int64_t allowed = world.options.countingSteps;
  summary.steps = std::min(allowed, kCountedLaunchesPerKernel * allowed - spent);
  summary.launch.scenario = Scenario::Usual;
  const std::int64_t steps = countGrid(world, std::move(summary), counts);
  spent += steps;
  summary_.steps += steps;
}

} // namespace cudals::cuda::evaluator
