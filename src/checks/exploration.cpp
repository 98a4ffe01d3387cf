#include "exploration.h"

#include "block_shapes.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/MapVector.h>
#include <spdlog/spdlog.h>

namespace cudals::checks {
namespace {

using namespace clang;
using model::Diagnostic;

/// A file's steps grow with its size, as the time to parse it does.
constexpr std::int64_t kStepsPerByte = 400;
constexpr std::int64_t kFewestStepsPerFile = 3'000'000;
constexpr std::int64_t kMostStepsPerFile = 6'000'000;
/// Further instantiations of a template are evaluated only where a launch leads to them.
constexpr int kMaxInstantiations = 4;
constexpr std::int64_t kStepsPerLaunch = 1'200'000;
constexpr std::int64_t kFewestSteps = 40'000;
/// A size that no block divides, to try grids that are rounded up.
constexpr std::int64_t kRaggedSize = 3001;

/// What a host function does that makes it worth running.
struct Interest {
  SmallVector<const Stmt*, 2> launches;
  SmallVector<const FunctionDecl*, 4> callees;
  bool usesRuntime = false;
  bool allocates = false;
  bool returnsAfterAllocating = false;
};

Interest interestOf(const FunctionDecl& function) {
  Interest interest;
  const auto visit = [&](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    const auto launch = call ? cuda::asLaunchOrWrapped(*call) : std::nullopt;
    if (launch && !launch->isWrapped)
      interest.launches.push_back(call);
    interest.usesRuntime |= launch.has_value();
    interest.returnsAfterAllocating |= interest.allocates && isa<ReturnStmt>(part);
    if (const auto* construction = dyn_cast<CXXConstructExpr>(&part))
      interest.callees.push_back(construction->getConstructor()->getCanonicalDecl());
    if (const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr) {
      const StringRef name = eval::identifierOf(callee);
      interest.usesRuntime |= name.starts_with("cudaM") || name.starts_with("cudaFree") ||
                              name == "cudaHostAlloc" || name == "cudaGetSymbolAddress";
      interest.allocates |= name.starts_with("cudaMalloc") || name == "cudaHostAlloc";
      interest.callees.push_back(callee->getCanonicalDecl());
    }
    return true;
  };
  eval::walk(function.getBody(), visit);
  return interest;
}

class Exploration {
public:
  Exploration(eval::Evaluator& evaluator, Reporter& reporter, Functions functions)
      : evaluator_(evaluator), reporter_(reporter) {
    std::map<const FunctionDecl*, int> instantiations;
    for (const FunctionDecl* function : functions) {
      if (const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
          pattern && ++instantiations[pattern] > kMaxInstantiations)
        continue;
      const cuda::ExecutionSpace space = cuda::executionSpaceOf(*function);
      if (function->isDependentContext() || isLambdaCallOperator(function))
        continue;
      if (space == cuda::ExecutionSpace::Kernel)
        kernels_.insert({function->getCanonicalDecl(), {}});
      else if (space == cuda::ExecutionSpace::Host)
        hosts_.insert({function->getCanonicalDecl(), interestOf(*function)});
    }
    spreadInterest();
  }

  Results run() && {
    for (const auto& [function, interest] : hosts_) {
      if (!function->isMain())
        continue;
      const bool stopsEarly = !runHost(*function, true).allocates && interest.usesRuntime;
      if (function->getNumParams() > 0 &&
          (stopsEarly ||
           llvm::any_of(hosts_, [&](const auto& host) { return missesLaunch(host.second); })))
        runHost(*function, false);
    }
    // Callers first, since they know more of what their callees are given.
    for (const bool wantsCalled : {false, true})
      for (const auto& [function, interest] : hosts_)
        if (interest.usesRuntime && called_.contains(function) == wantsCalled &&
            !function->isMain() && (!evaluator_.hasEntered(*function) || missesLaunch(interest)))
          runHost(*function, true);
    for (const auto& [kernel, known] : kernels_)
      if (!evaluator_.hasEntered(*kernel))
        runKernel(*kernel, known);
    for (const auto& [function, interest] : hosts_)
      if (interest.returnsAfterAllocating && called_.contains(function))
        findLeaksOnOtherPaths(*function);
    spdlog::debug("checks: {} steps", budget_ - stepsLeft_);
    return {std::move(findings_), unchecked()};
  }

private:
  /// A function counts as checked once one run of it has had enough steps.
  void noteRun(const FunctionDecl& function, bool ranOutOfSteps) {
    lackedSteps_.insert({function.getCanonicalDecl(), true}).first->second &= ranOutOfSteps;
  }

  std::vector<model::Note> unchecked() const {
    const frontend::ParsedUnit& unit = reporter_.unit();
    std::map<Location, std::string> byPlace;
    for (const auto& [function, lacked] : lackedSteps_) {
      const FunctionDecl* definition = function->getDefinition();
      if (!lacked || definition == nullptr || unit.isInThirdParty(definition->getLocation()))
        continue;
      if (const std::optional<Location> place = unit.locationOf(definition->getLocation()))
        byPlace.emplace(*place, fmt::format("the checks ran out of steps {} '{}'",
                                            evaluator_.hasEntered(*function) ? "in" : "before",
                                            function->getNameAsString()));
    }
    std::vector<model::Note> notes;
    notes.reserve(byPlace.size());
    for (auto& [place, message] : byPlace)
      notes.push_back({place, std::move(message)});
    return notes;
  }

  void spreadInterest() {
    for (bool changed = true; std::exchange(changed, false);)
      for (auto& [function, interest] : hosts_)
        for (const FunctionDecl* callee : interest.callees) {
          called_.insert(callee);
          if (const auto* found = hosts_.find(callee);
              !interest.usesRuntime && found != hosts_.end() && found->second.usesRuntime)
            changed = interest.usesRuntime = true;
        }
  }

  bool missesLaunch(const Interest& interest) const {
    return llvm::any_of(interest.launches,
                        [&](const Stmt* launch) { return !evaluator_.hasReached(*launch); });
  }

  /// Shares the remaining steps among the kernels that have not had any.
  std::optional<eval::RunOptions> nextOptions() const {
    if (stepsLeft_ < kFewestSteps)
      return std::nullopt;
    const std::int64_t waiting = llvm::count_if(
        kernels_, [&](const auto& kernel) { return !evaluator_.hasEntered(*kernel.first); });
    return eval::RunOptions{
        .steps = std::max(stepsLeft_ * 3 / 4, kFewestSteps),
        .stepsPerLaunch = std::clamp(stepsLeft_ / (waiting + 1), kFewestSteps, kStepsPerLaunch)};
  }

  void keep(std::vector<Diagnostic> findings) {
    for (Diagnostic& finding : findings)
      if (llvm::none_of(findings_,
                        [&](const Diagnostic& known) { return isSameFinding(known, finding); }))
        findings_.push_back(std::move(finding));
  }

  eval::RunSummary runHost(const FunctionDecl& function, bool defaultArguments) {
    std::optional<eval::RunOptions> options = nextOptions();
    if (!options) {
      noteRun(function, true);
      return {};
    }
    options->defaultArguments = defaultArguments;
    eval::RunSummary summary = evaluator_.runHost(function, *options);
    stepsLeft_ -= summary.steps;
    keep(reporter_.take());
    noteRun(function, summary.ranOutOfSteps);
    for (const eval::KernelRun& run : summary.kernelRuns)
      noteRun(*run.kernel, run.ranOutOfSteps);
    for (const eval::UnshapedLaunch& launch : summary.unshapedLaunches)
      if (auto* kernel = kernels_.find(launch.kernel->getCanonicalDecl()); kernel != kernels_.end())
        kernel->second = launch.block;
    if (summary.roundsUpStandIn && stepsLeft_ >= budget_ / 3)
      runWithRaggedSize(function, *options);
    return summary;
  }

  /// Rounding a grid up says that the size need not be a multiple of the block.
  void runWithRaggedSize(const FunctionDecl& function, eval::RunOptions options) {
    options.standInSize = kRaggedSize;
    options.repeatLaunches = true;
    options.steps = stepsLeft_ / 4;
    stepsLeft_ -= evaluator_.runHost(function, options).steps;
    std::vector<Diagnostic> ragged = reporter_.take();
    std::erase_if(ragged, [](const Diagnostic& finding) {
      return !llvm::is_contained(
          {"global-out-of-bounds", "uninitialized-read", "divergent-barrier", "warp-mask"},
          StringRef(finding.code));
    });
    for (Diagnostic& finding : ragged)
      finding.message += ", if the size is " + std::to_string(kRaggedSize);
    keep(std::move(ragged));
  }

  /// An early return leaks whether or not the file's own arguments lead to it.
  void findLeaksOnOtherPaths(const FunctionDecl& function) {
    if (stepsLeft_ < kFewestSteps)
      return;
    stepsLeft_ -=
        evaluator_.runHost(function, {.steps = std::min(stepsLeft_, 4 * kFewestSteps)}).steps;
    std::vector<Diagnostic> found = reporter_.take();
    std::erase_if(found, [](const Diagnostic& finding) { return finding.code != "device-leak"; });
    keep(std::move(found));
  }

  /// Keeps what is wrong in every likely block that suits the kernel's shared memory, or, if none
  /// does, in every likely block.
  void runKernel(const FunctionDecl& kernel, const eval::Dim3& known) {
    const std::optional<eval::RunOptions> options = nextOptions();
    if (!options)
      return noteRun(kernel, true);
    bool ranOutOfSteps = false;
    std::optional<std::vector<Diagnostic>> inAll;
    std::optional<std::vector<Diagnostic>> inSuited;
    const auto narrow = [](std::optional<std::vector<Diagnostic>>& common,
                           const std::vector<Diagnostic>& found) {
      if (!common)
        common = found;
      std::erase_if(*common, [&](const Diagnostic& kept) {
        return llvm::none_of(found,
                             [&](const Diagnostic& other) { return isSameFinding(kept, other); });
      });
    };
    for (const eval::Dim3& shape : likelyShapes(kernel, known)) {
      const bool isOneWarp = shape[0] * shape[1] * shape[2] <= eval::kLanesPerWarp;
      if (inSuited && (inSuited->empty() || isOneWarp))
        break;
      reporter_.takeShapeDoubt();
      const eval::RunSummary summary = evaluator_.runKernel(kernel, shape, *options);
      stepsLeft_ -= summary.steps;
      ranOutOfSteps |=
          llvm::any_of(summary.kernelRuns, std::mem_fn(&eval::KernelRun::ranOutOfSteps));
      const std::vector<Diagnostic> found = reporter_.take();
      narrow(inAll, found);
      if (!reporter_.takeShapeDoubt())
        narrow(inSuited, found);
    }
    noteRun(kernel, ranOutOfSteps);
    keep(inSuited.value_or(inAll.value_or(std::vector<Diagnostic>())));
  }

  eval::Evaluator& evaluator_;
  Reporter& reporter_;
  llvm::MapVector<const FunctionDecl*, Interest> hosts_;
  /// With the extents that a launch gave their blocks.
  llvm::MapVector<const FunctionDecl*, eval::Dim3> kernels_;
  std::set<const FunctionDecl*> called_;
  std::vector<Diagnostic> findings_;
  llvm::MapVector<const FunctionDecl*, bool> lackedSteps_;
  const std::int64_t budget_ =
      std::clamp<std::int64_t>(kStepsPerByte * reporter_.unit().source().text.size(),
                               kFewestStepsPerFile, kMostStepsPerFile);
  std::int64_t stepsLeft_ = budget_;
};

} // namespace

Results explore(eval::Evaluator& evaluator, Reporter& reporter, Functions functions) {
  std::vector<std::unique_ptr<Check>> checks;
  std::vector<eval::Observer*> observers;
  observers.reserve(std::size(kEvaluatingChecks));
  for (const auto make : kEvaluatingChecks)
    observers.push_back(checks.emplace_back(make(reporter)).get());
  evaluator.setObservers(std::move(observers));
  Results results = Exploration(evaluator, reporter, functions).run();
  evaluator.setObservers({});
  return results;
}

} // namespace cudals::checks
