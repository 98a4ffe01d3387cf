#include "cudals/catalog/limits.h"
#include "cudals/cuda/attributes.h"
#include "cudals/features/hover/parts.h"
#include "cudals/text/strings.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <fmt/ranges.h>

#include <set>

namespace cudals::features::hover {
namespace {

using namespace clang;
using model::asCode;
using model::Passage;
using text::counted;

constexpr std::size_t kMaxListed = 8;

/// "16 × 16 = 256 threads". Empty if no more is known than the slot's text.
std::string amount(const model::Extent& extent, const model::LaunchSlot& slot, const char* noun) {
  const std::optional<std::int64_t> total = extent.total();
  if (!total) {
    const std::string sizes = slot.sizes.empty() ? extent.text() : model::sizesOf(extent, slot);
    return sizes.empty() || sizes == asCode(slot.text) ? "" : fmt::format("{} {}s", sizes, noun);
  }
  return (extent.y == 1 && extent.z == 1 ? "" : extent.text() + " = ") + counted(*total, noun);
}

void keepFew(std::vector<std::string>& lines, const char* noun) {
  if (lines.size() <= kMaxListed)
    return;
  const std::size_t more = lines.size() - kMaxListed + 1;
  lines.resize(kMaxListed - 1);
  lines.push_back(fmt::format("…and {} more {}", more, noun));
}

std::vector<std::string> launchLines(Context& context, const FunctionDecl& kernel) {
  const Decl* written = writtenDecl(kernel).getCanonicalDecl();
  std::map<Range, std::vector<model::Launch>> places;
  for (const cuda::LaunchSite& site : cuda::findConcreteLaunches(context.unit))
    if (cuda::launchedKernel(site.syntax) == written) {
      model::Launch launch = cuda::describeLaunch(context.unit, site, context.values);
      places[launch.range].push_back(std::move(launch));
    }
  std::vector<std::string> lines;
  for (const auto& [range, launches] : places) {
    std::set<std::string> instances;
    std::set<std::string> sizes;
    for (const model::Launch& launch : launches) {
      instances.insert(launch.launchedName());
      sizes.insert(model::blocksOf(launch) + " of " + model::threadsOf(launch));
    }
    const model::Launch& first = launches.front();
    const std::string instance =
        instances.size() > 1 ? fmt::format(" as {} instantiations", instances.size())
        : *instances.begin() != first.kernel ? " as " + asCode(*instances.begin())
                                             : "";
    lines.push_back(fmt::format("Launched{} at line {}{}: {}", instance, range.start.line + 1,
                                first.caller.empty() ? "" : " in " + asCode(first.caller),
                                sizes.size() > 1 ? "in sizes that differ" : *sizes.begin()));
  }
  keepFew(lines, "launches");
  return lines.empty() ? std::vector<std::string>{"No launch in this file"} : lines;
}

std::string boundsLine(const FunctionDecl& kernel) {
  const model::LaunchBounds bounds = cuda::launchBoundsOf(kernel);
  if (!bounds.maxThreadsPerBlock)
    return cuda::findSpecifier(kernel, "launch_bounds") != nullptr
               ? "Launch bounds: set by the template's arguments"
               : "";
  std::string line = fmt::format("Launch bounds: at most {} per block",
                                 counted(*bounds.maxThreadsPerBlock, "thread"));
  if (bounds.minBlocksPerSm)
    line +=
        fmt::format(", with room for at least {} per SM", counted(*bounds.minBlocksPerSm, "block"));
  if (bounds.maxBlocksPerCluster)
    line += fmt::format(", at most {} per cluster", counted(*bounds.maxBlocksPerCluster, "block"));
  return line;
}

void addSharedMemory(const FunctionDecl& kernel, std::vector<std::string>& facts) {
  const cuda::SharedMemoryUse use = cuda::sharedMemoryOf(kernel);
  std::vector<std::string> names;
  names.reserve(use.variables.size());
  for (const VarDecl* variable : use.variables)
    names.push_back(asCode(variable->getName()));
  keepFew(names, "variables");
  if (!names.empty())
    facts.push_back(fmt::format("Static shared memory: {}, in {}",
                                use.staticBytes ? model::byteSize(*use.staticBytes) + " per block"
                                : kernel.isTemplated() ? "set by the template's arguments"
                                                       : "of unknown size",
                                fmt::join(names, ", ")));
  const FunctionTemplateDecl* generic = kernel.getDescribedFunctionTemplate();
  if (generic != nullptr && !use.staticBytes) {
    std::vector<std::string> sizes;
    for (const FunctionDecl* instance : generic->specializations())
      if (const auto bytes = cuda::sharedMemoryOf(*instance).staticBytes; bytes > 0)
        sizes.push_back(fmt::format("Static shared memory of {}: {}",
                                    asCode(cuda::kernelName(*instance)), model::byteSize(*bytes)));
    keepFew(sizes, "instantiations");
    llvm::append_range(facts, sizes);
  }
  if (use.dynamic || (generic != nullptr &&
                      llvm::any_of(generic->specializations(), [](const FunctionDecl* instance) {
                        return cuda::sharedMemoryOf(*instance).dynamic;
                      })))
    facts.emplace_back("Uses dynamic shared memory, which a launch's third slot must provide");
}

std::string slotLine(const char* heading, const model::LaunchSlot& slot, const std::string& value) {
  const bool isNumber = llvm::all_of(slot.text, llvm::isDigit);
  if (value.empty())
    return fmt::format("{}: {}", heading, slot.written() ? asCode(slot.text) : "not known");
  return fmt::format("{}: {}{}", heading, value, isNumber ? "" : ", from " + asCode(slot.text));
}

std::vector<std::string> launchFacts(const model::Launch& launch) {
  std::string block = amount(launch.block, launch.blockSlot, "thread");
  if (const std::optional<std::int64_t> size = launch.block.total(); size > 0) {
    block += fmt::format(" ({}", counted((*size - 1) / catalog::kWarpSize + 1, "warp"));
    const std::int64_t idle =
        (catalog::kWarpSize - *size % catalog::kWarpSize) % catalog::kWarpSize;
    block += idle > 0 ? fmt::format(", with {})", counted(idle, "idle lane")) : ")";
  }
  std::vector<std::string> facts{
      slotLine("Grid", launch.gridSlot, amount(launch.grid, launch.gridSlot, "block")),
      slotLine("Block", launch.blockSlot, block)};
  if (const auto total = model::product(launch.grid.total(), launch.block.total()))
    facts.push_back(fmt::format("Threads in all: {}", *total));
  facts.push_back(
      slotLine("Dynamic shared memory", launch.sharedSlot,
               launch.dynamicSharedBytes ? model::byteSize(*launch.dynamicSharedBytes) : ""));
  facts.push_back(
      slotLine("Stream", launch.streamSlot, launch.onDefaultStream ? "the default stream" : ""));
  return facts;
}

} // namespace

std::vector<std::string> kernelFacts(Context& context, const FunctionDecl& kernel) {
  std::vector<std::string> facts{boundsLine(kernel)};
  addSharedMemory(kernel, facts);
  llvm::append_range(facts, launchLines(context, kernel));
  return facts;
}

model::Hover describeLaunch(Context& context, const cuda::LaunchSite& site) {
  model::Launch launch = cuda::describeLaunch(context.unit, site, context.values);
  std::vector<model::Launch> instances;
  if (site.caller != nullptr && site.caller->isTemplated())
    for (const cuda::LaunchSite& other : cuda::findLaunches(context.unit))
      if (other.syntax.call->getRParenLoc() == site.syntax.call->getRParenLoc() &&
          other.caller != nullptr && !other.caller->isTemplated())
        instances.push_back(cuda::describeLaunch(context.unit, other, context.values));
  if (instances.size() == 1)
    launch = instances.front();

  model::Hover hover{.range = launch.configurationRange.value_or(launch.range)};
  hover.add(Passage::titled("Kernel launch", "of " + asCode(launch.launchedName())));
  hover.add(Passage::list(launchFacts(launch)));
  std::vector<std::string> lines;
  for (const model::Launch& instance : instances)
    if (std::string line = asCode(instance.launchedName()) + ": " + model::blocksOf(instance) +
                           " of " + model::threadsOf(instance);
        !llvm::is_contained(lines, line))
      lines.push_back(std::move(line));
  if (instances.size() > 1) {
    keepFew(lines, "instantiations");
    hover.add(Passage::prose("In this file's instantiations:"));
    hover.add(Passage::list(lines));
  }
  return hover;
}

} // namespace cudals::features::hover
