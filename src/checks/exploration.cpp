#include "exploration.h"

#include "coverage.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/scenarios.h"
#include "host_roots.h"

#include <clang/AST/ExprCXX.h>

namespace cudals::checks {
namespace {

using namespace clang;
using model::Diagnostic;
using Exact = eval::RunOptions::Exact;

/// Each host function that is run, and each kernel, has steps of its own. So what is found in one
/// depends neither on the rest of the file nor on the machine. A million take about 15 ms.
constexpr eval::RunOptions kOptions{
    .hostSteps = kStepsForFunction, .stepsPerLaunch = 3'200'000, .stepsPerKernel = 6'400'000};
/// A search for leaks alone runs no kernel.
constexpr eval::RunOptions kHostAlone{.hostSteps = 160'000};
/// For one function, each of which takes a run of the host.
constexpr std::size_t kMostSuspects = 6;
/// Which of the sizes a finding rests on is not known.
constexpr std::size_t kMostNamedSmallSizes = 6;

bool isOneOf(const Diagnostic& finding, std::initializer_list<CheckId> ids) {
  return llvm::any_of(ids, [&](CheckId id) { return finding.code == nameOf(id); });
}

bool showsWithSmallSizes(const Diagnostic& finding) {
  return isOneOf(finding, {CheckId::GlobalOutOfBounds, CheckId::MisalignedAccess,
                           CheckId::GlobalRace, CheckId::UninitializedRead});
}

/// Hints would repeat for each mode what one change of habit mends. Releases have been followed
/// along both arms of each branch, where a call that is not seen may end an arm.
bool countsInOneMode(const Diagnostic& finding) {
  return finding.severity != Severity::Hint && !isOneOf(finding, {CheckId::UseAfterFree});
}

class Exploration {
public:
  Exploration(eval::Evaluator& evaluator, Reporter& reporter, const Subjects& subjects)
      : evaluator_(evaluator), reporter_(reporter), unit_(reporter.unit()), subjects_(subjects),
        roots_(subjects, unit_, evaluator), coverage_(unit_) {
    for (const FunctionDecl* kernel : subjects.kernels) {
      coverage_.list(*kernel);
      if (!kernel->isDependentContext())
        kernels_.insert({kernel->getCanonicalDecl(), {}});
    }
  }

  Results run() && {
    roots_.runEach([&](const FunctionDecl& function, bool defaultArguments) {
      eval::RunOptions options = kOptions;
      options.hostSteps = hostStepsFor(function);
      options.defaultArguments = defaultArguments;
      const eval::RunSummary summary = runHost(function, options);
      options.mayLackPointers = true;
      if (summary.testsCallersPointer && roots_.leadsToMissedLaunch(function))
        runHost(function, options);
      return summary.allocates;
    });
    for (const model::OutsideCall& call : subjects_.outsideCalls)
      runAsCalled(call);
    InstanceLimit limit;
    for (const auto& [kernel, known] : kernels_)
      if (limit.admits(*kernel) && !evaluator_.hasEntered(*kernel)) {
        runKernel(*kernel, known);
        if (coverage_.onlyTraps(*kernel))
          limit.giveBack(*kernel);
      }
    for (const FunctionDecl* function : roots_.calledWithEarlyReturns())
      findLeaksOnOtherPaths(*function);

    results_.coverage = coverage_.describe();
    return std::move(results_);
  }

private:
  /// What a launch that could not be evaluated tells of its kernel.
  struct Unlaunched {
    eval::Dim3 block{};
    std::optional<Range> anchor;
  };

  void keep(std::vector<Diagnostic> findings) {
    for (Diagnostic& finding : findings) {
      const auto [kept, isNew] = kept_.try_emplace(identityOf(finding), results_.findings.size());
      if (isNew)
        results_.findings.push_back(std::move(finding));
      else if (Diagnostic& earlier = results_.findings[kept->second];
               earlier.severity == model::Severity::Hint && finding.severity < earlier.severity)
        earlier = std::move(finding);
    }
  }

  eval::RunSummary runHost(const FunctionDecl& function, const eval::RunOptions& options) {
    const FunctionDecl& definition = *function.getDefinition();
    const std::optional<Range> anchor =
        unit_.isInFile(definition.getLocation()) ? std::nullopt : anchorOf(definition, unit_);
    reporter_.setAnchor(anchor);
    eval::RunSummary summary = evaluator_.runHost(function, options);
    results_.steps += summary.steps;
    const std::size_t earlierFindings = results_.findings.size();
    keep(reporter_.take());
    for (const eval::KernelRun& run : summary.kernelRuns)
      coverage_.add(run, Coverage::Guess::None);
    for (const eval::UnshapedLaunch& launch : summary.unshapedLaunches)
      noteUnshaped(launch, anchor);
    if (const std::optional<Location> place = unit_.locationOf(definition.getLocation());
        place && summary.ranOutOfSteps && cutShort_.insert(&function).second)
      results_.unchecked.push_back(
          {*place, fmt::format("the checks ran out of steps in '{}'", function.getNameAsString())});
    if (summary.dividesStandIn)
      keep(runWithRaggedSize(function, options));
    for (const auto& sizes : summary.blockSizes)
      runWithKnown(function, Exact::BlockSizes, sizes, options);
    for (const auto& modes : summary.modes)
      runWithKnown(function, Exact::Modes, modes, options);
    confirm(function, summary.suspects, options);
    // Small sizes would only show the same mistake again, or what follows from it.
    if (llvm::none_of(
            llvm::drop_begin(results_.findings, earlierFindings), [](const Diagnostic& finding) {
              return finding.severity != Severity::Hint &&
                     (showsWithSmallSizes(finding) || isOneOf(finding, {CheckId::GridCoverage}));
            }))
      runWithSmallSizes(function, summary.smallSizes, options);
    return summary;
  }

  void runAsCalled(const model::OutsideCall& call) {
    const FunctionDecl* function = subjects_.calledBy(call);
    if (function == nullptr)
      return;
    reporter_.setAnchor(unit_.rangeOf(function->getLocation()));
    const eval::RunSummary summary = evaluator_.runAsCalled(*function, call, kOptions);
    results_.steps += summary.steps;
    for (const eval::KernelRun& run : summary.kernelRuns)
      coverage_.add(run, Coverage::Guess::None);
    std::vector<Diagnostic> found = reporter_.take();
    for (Diagnostic& finding : found)
      finding.notes.push_back(
          {call.place, cuda::isKernel(*function) ? "launched here" : "called from here"});
    keep(std::move(found));
  }

  void noteUnshaped(const eval::UnshapedLaunch& launch, std::optional<Range> anchor) {
    const FunctionDecl& kernel = *launch.kernel->getDefinition();
    for (const Stmt* call : llvm::reverse(launch.trail))
      if (const std::optional<Range> range = unit_.rangeOf(call->getSourceRange()))
        anchor = range;
    if (unit_.isInFile(kernel.getLocation()) ||
        (anchor && !unit_.isInThirdParty(kernel.getLocation()))) {
      coverage_.list(kernel);
      kernels_[kernel.getCanonicalDecl()] = {launch.block, anchor};
    }
  }

  /// Rounding a grid up, or guarding an index, says that the size need not be a multiple of the
  /// block. The checks that rest on anything else have seen enough.
  std::vector<Diagnostic> runWithRaggedSize(const FunctionDecl& function,
                                            eval::RunOptions options) {
    options.isRagged = true;
    results_.steps += evaluator_.runHost(function, options).steps;
    std::vector<Diagnostic> ragged = reporter_.take();
    std::erase_if(ragged, [](const Diagnostic& finding) {
      return !isOneOf(finding, {CheckId::GlobalOutOfBounds, CheckId::UninitializedRead,
                                CheckId::GridCoverage, CheckId::DivergentBarrier, CheckId::WarpMask,
                                CheckId::GlobalRace});
    });
    return ragged;
  }

  /// For `Exact::BlockSizes` and `Exact::Modes`. Inputs of our choosing are no evidence for an
  /// error.
  void runWithKnown(const FunctionDecl& function, Exact kind, ArrayRef<eval::InputValue> inputs,
                    eval::RunOptions options) {
    options.exact = kind;
    options.exactInputs = inputs;
    const eval::RunSummary summary = evaluator_.runHost(function, options);
    results_.steps += summary.steps;
    if (kind == Exact::BlockSizes)
      for (const eval::KernelRun& run : summary.kernelRuns)
        coverage_.add(run, Coverage::Guess::None);
    std::vector<Diagnostic> found = reporter_.take();
    if (summary.dividesStandIn)
      llvm::append_range(found, runWithRaggedSize(function, options));
    if (kind == Exact::Modes)
      std::erase_if(found, std::not_fn(countsInOneMode));
    for (Diagnostic& finding : found) {
      finding.severity = std::max(finding.severity, Severity::Warning);
      reporter_.addGiven(finding, inputs);
    }
    keep(std::move(found));
  }

  /// Keeps the first finding alone, since one wrong size spoils many accesses.
  void runWithSmallSizes(const FunctionDecl& function,
                         ArrayRef<SmallVector<eval::InputValue, 4>> sets,
                         eval::RunOptions options) {
    options.exact = Exact::SmallSizes;
    for (const auto& sizes : sets) {
      options.exactInputs = sizes;
      results_.steps += evaluator_.runHost(function, options).steps;
      std::vector<Diagnostic> found = reporter_.take();
      if (const auto first = llvm::find_if(found, showsWithSmallSizes); first != found.end()) {
        const bool areEqual =
            sizes.size() > 2 &&
            llvm::all_equal(llvm::map_range(sizes, std::mem_fn(&eval::InputValue::value)));
        first->message += areEqual ? fmt::format(", if each size is {}", sizes.front().value)
                                   : reporter_.given(sizes, 0, kMostNamedSmallSizes);
        return keep({std::move(*first)});
      }
    }
  }

  /// Runs the host with each set of sizes that may break a limit of a launch.
  void confirm(const FunctionDecl& function, ArrayRef<eval::SuspectInputs> suspects,
               eval::RunOptions options) {
    using Limit = eval::SuspectInputs::Limit;
    options.stepsPerLaunch = 0;
    options.exact = Exact::Suspects;
    // The arms of a dispatch share their sizes and their kernel, and so their fault.
    std::set<std::tuple<Limit, const Expr*, SourceLocation>> tried;
    for (const eval::SuspectInputs& suspect : suspects) {
      const SourceLocation kernel = suspect.kernel && suspect.limit != Limit::EmptyGrid
                                        ? suspect.kernel->getLocation()
                                        : SourceLocation();
      if (tried.size() >= kMostSuspects ||
          !tried.emplace(suspect.limit, suspect.inputs.front().name, kernel).second)
        continue;
      options.exactInputs = suspect.inputs;
      results_.steps += evaluator_.runHost(function, options).steps;
      std::vector<Diagnostic> found = reporter_.take();
      const CheckId id = suspect.limit == Limit::Block         ? CheckId::LaunchBlockSize
                         : suspect.limit == Limit::SharedBytes ? CheckId::LaunchSharedMemory
                                                               : CheckId::LaunchGridSize;
      std::erase_if(found, [&](const Diagnostic& each) {
        return !isOneOf(each, {id}) &&
               (suspect.limit != Limit::Block || !isOneOf(each, {CheckId::LaunchBounds}));
      });
      if (found.empty())
        continue;
      Diagnostic& finding = findingAt(suspect.launch, found);
      finding.severity = warningIf(suspect.areMeant);
      finding.message += reporter_.given(suspect.inputs);
      keep({std::move(finding)});
    }
  }

  /// The first of all, if none starts on the lines of the launch.
  Diagnostic& findingAt(const Stmt* launch, std::vector<Diagnostic>& found) const {
    const std::optional<Range> range =
        launch ? unit_.rangeOf(launch->getSourceRange()) : std::nullopt;
    const auto own = llvm::find_if(found, [&](const Diagnostic& each) {
      return range && each.range.start.line >= range->start.line &&
             each.range.start.line <= range->end.line;
    });
    return own != found.end() ? *own : found.front();
  }

  /// An early return leaks whether or not the file's own arguments lead to it.
  void findLeaksOnOtherPaths(const FunctionDecl& function) {
    reporter_.setAnchor(std::nullopt);
    results_.steps += evaluator_.runHost(function, kHostAlone).steps;
    std::vector<Diagnostic> found = reporter_.take();
    std::erase_if(found,
                  [](const Diagnostic& each) { return !isOneOf(each, {CheckId::DeviceLeak}); });
    keep(std::move(found));
  }

  /// Keeps what is wrong in every likely block that suits the kernel's shared memory, or, if none
  /// does, in every likely block.
  void runKernel(const FunctionDecl& kernel, const Unlaunched& known) {
    const FunctionDecl* definition = kernel.getDefinition();
    if (definition == nullptr)
      return;
    reporter_.setAnchor(known.anchor ? known.anchor : anchorOf(*definition, unit_));
    const Coverage::Guess guess = llvm::is_contained(subjects_.guessed, definition)
                                      ? Coverage::Guess::Instance
                                      : Coverage::Guess::Block;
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
    std::vector<eval::Dim3> shapes = eval::likelyShapes(*definition, known.block);
    // Shared arrays that no usual block fits may be made for a pair of threads.
    if (known.block[0] == 0 && !shapes.empty())
      shapes.push_back({2, 1, 1});
    for (const eval::Dim3& shape : shapes) {
      const bool isOneWarp = shape[0] * shape[1] * shape[2] <= eval::kLanesPerWarp;
      if (inSuited && (inSuited->empty() || (isOneWarp && shape[2] == 1)))
        break;
      reporter_.takeShapeRejection();
      const eval::RunSummary summary = evaluator_.runKernel(*definition, shape, kOptions);
      results_.steps += summary.steps;
      for (const eval::KernelRun& run : summary.kernelRuns)
        coverage_.add(run, guess);
      const std::vector<Diagnostic> found = reporter_.take();
      narrow(inAll, found);
      if (!reporter_.takeShapeRejection())
        narrow(inSuited, found);
    }
    keep(inSuited.value_or(inAll.value_or(std::vector<Diagnostic>())));
  }

  eval::Evaluator& evaluator_;
  Reporter& reporter_;
  const frontend::ParsedUnit& unit_;
  const Subjects& subjects_;
  HostRoots roots_;
  /// All functions here are canonical declarations.
  llvm::DenseSet<const FunctionDecl*> cutShort_;
  llvm::MapVector<const FunctionDecl*, Unlaunched> kernels_;
  Coverage coverage_;
  /// With the place of each in `results_`.
  std::map<FindingIdentity, std::size_t> kept_;
  Results results_;
};

} // namespace

Results explore(eval::Evaluator& evaluator, Reporter& reporter, const Subjects& subjects) {
  return Exploration(evaluator, reporter, subjects).run();
}

} // namespace cudals::checks
