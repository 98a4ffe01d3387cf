#include "coverage.h"

#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/kernels.h"
#include "cudals/support/sorting.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace cudals::checks {
namespace {

using namespace clang;
using cuda::evaluator::Gap;
using State = model::KernelCoverage::State;

/// Null without a body.
const FunctionDecl* writtenDefinitionOf(const FunctionDecl& kernel) {
  const FunctionDecl* pattern = kernel.getTemplateInstantiationPattern();
  return (pattern != nullptr ? pattern : &kernel)->getDefinition();
}

} // namespace

void Coverage::list(const FunctionDecl& kernel) {
  const FunctionDecl* written = writtenDefinitionOf(kernel);
  if (written == nullptr ||
      (!unit_.isInFile(written->getLocation()) && unit_.isInThirdParty(written->getLocation())))
    return;
  Instances& instances = kernels_[written];
  if (!kernel.isTemplated())
    instances[kernel.getCanonicalDecl()];
}

void Coverage::add(const cuda::evaluator::KernelRun& run, Guess guess) {
  list(*run.kernel);
  auto* entry = kernels_.find(writtenDefinitionOf(*run.kernel));
  if (entry == kernels_.end())
    return;
  std::optional<Outcome>& best = entry->second[run.kernel->getCanonicalDecl()];
  if (!best || std::pair(run.gap, guess) < std::pair(best->run.gap, best->guess))
    best = {run, guess};
}

bool Coverage::onlyTraps(const FunctionDecl& kernel) const {
  const auto* entry = kernels_.find(writtenDefinitionOf(kernel));
  const std::optional<Outcome> best =
      entry != kernels_.end() ? entry->second.lookup(kernel.getCanonicalDecl()) : std::nullopt;
  return best && best->run.gap == Gap::Trap;
}

std::string Coverage::explain(const Outcome& outcome) const {
  const Stmt* at = outcome.run.gapAt;
  const std::optional<Location> place = at ? unit_.locationOf(at->getBeginLoc()) : std::nullopt;
  const std::string where =
      place ? fmt::format(" at {}:{}", llvm::sys::path::filename(place->path).str(),
                          place->range.start.line + 1)
            : "";
  const auto* call = dyn_cast_if_present<CallExpr>(at);
  const StringRef callee = cuda::evaluator::identifierOf(call ? call->getDirectCallee() : nullptr);
  switch (outcome.run.gap) {
  case Gap::Assembly:
    return fmt::format(
        "what inline PTX{} reads and writes is not followed; Compute Sanitizer sees it", where);
  case Gap::UnseenCall:
    return fmt::format(
        "the call{}{} is not followed; it needs a body in this translation unit, without "
        "errors or deep recursion",
        callee.empty() ? "" : " of `" + callee.str() + "`", where);
  case Gap::OutOfSteps:
    return "its budget of steps ran out; a launch with a smaller block or sizes would get further";
  case Gap::Unsupported:
    return fmt::format("evaluation stops at the {}{}; the code after it is not checked",
                       isa<GotoStmt>(at) ? "backward `goto`" : "construct", where);
  case Gap::Trap:
    return fmt::format("every thread traps{} before it does anything; check the architecture and "
                       "the launch's arguments",
                       where);
  case Gap::None:
    break;
  }
  return outcome.guess == Guess::Block      ? "in likely blocks, since no launch here gives its own"
         : outcome.guess == Guess::Instance ? "as a likely instance, since nothing here makes one"
                                            : "";
}

void Coverage::judge(const FunctionDecl& written, const Instances& instances,
                     model::KernelCoverage& entry) const {
  // A dispatch often makes instances that only trap, for arguments that it never passes.
  const auto badness = [](const Outcome& outcome) {
    return std::tuple(outcome.run.gap != Gap::Trap, outcome.run.gap, outcome.guess);
  };
  const Outcome* worst = nullptr;
  std::size_t evaluated = 0;
  for (const auto& [instance, outcome] : instances) {
    if (!outcome)
      continue;
    ++evaluated;
    if (worst == nullptr || badness(*outcome) > badness(*worst))
      worst = &*outcome;
  }
  if (worst == nullptr) {
    entry.reason =
        unit_.traits().missesInclude ? "a header was not found; give its folder in the flags"
        : cuda::evaluator::hasErrors(written, unit_) ? "it does not compile; mend its errors"
        : instances.empty()
            ? "nothing here instantiates it; check a source that does, or add an "
              "explicit instantiation"
            : "none of its instances compiles for this architecture, or fits a block";
    return;
  }
  entry.state = worst->run.gap == Gap::None ? State::Checked : State::Partly;
  entry.reason = explain(*worst);
  if (entry.state == State::Checked && evaluated < instances.size()) {
    entry.state = State::Partly;
    entry.reason =
        fmt::format("{} of its {} instances were evaluated; a launch here with a constant "
                    "block adds its own",
                    evaluated, instances.size());
  }
}

std::vector<model::KernelCoverage> Coverage::describe(std::string_view excuse) const {
  std::vector<model::KernelCoverage> all;
  for (const auto& [written, instances] : kernels_) {
    const std::optional<Location> place = unit_.locationOf(written->getLocation());
    if (!place)
      continue;
    model::KernelCoverage& entry = all.emplace_back(model::KernelCoverage{
        .kernel = cuda::kernelName(*written), .place = *place, .reason = std::string(excuse)});
    if (excuse.empty())
      judge(*written, instances, entry);
  }
  stableSortBy(all, &model::KernelCoverage::place);
  return all;
}

} // namespace cudals::checks
