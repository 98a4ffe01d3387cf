#pragma once

#include "cudals/cuda/evaluator/counts.h"
#include "cudals/model/outside_calls.h"

#include <memory>
#include <vector>

namespace cudals::frontend {
class ParsedUnit;
} // namespace cudals::frontend

/// Runs host code, and the kernels that it launches, on what the source makes known. A branch on
/// an unknown condition is taken both ways and the results are merged; long loops are cut short;
/// and all work is counted in steps, so the outcome does not depend on the machine's speed.
///
/// `docs/architecture.md` follows one launch through the folders of `src/cuda/evaluator/`.
namespace cudals::cuda::evaluator {

struct RunOptions {
  /// Whether a size that nothing gives is one that no block divides, rather than one that all do.
  /// Only the kernels are then run whose grids are a quotient of such a size.
  bool isRagged = false;
  /// Inputs that are taken as known, and which list of a `RunSummary` they are from.
  llvm::ArrayRef<InputValue> exactInputs;
  enum class Exact : std::uint8_t { None, Suspects, SmallSizes, BlockSizes, Modes };
  Exact exact = Exact::None;
  /// Whether `main` runs without command-line arguments, rather than with unknown ones.
  bool defaultArguments = true;
  /// Whether the host's tests of its caller's pointers go both ways, rather than find them set.
  bool mayLackPointers = false;
  /// For the host's code. A step is about one operation in one thread.
  std::int64_t hostSteps = 0;
  /// For one launch; and for all launches of a kernel or of a template's instances, in all runs.
  std::int64_t stepsPerLaunch = 0;
  std::int64_t stepsPerKernel = 0;
  /// For counting the traffic of one launch. Each `<<<…>>>` is counted once for each kernel.
  std::int64_t countingSteps = 0;
};

/// Sizes that meet the conditions on the way to a launch, and may break one of its limits. A run
/// with them as `RunOptions::exactInputs` tells whether they do.
struct SuspectInputs {
  enum class Limit : std::uint8_t { EmptyGrid, Grid, Block, SharedBytes };
  Limit limit = Limit::Grid;
  /// Those that the limit depends on come first, and are unusual.
  llvm::SmallVector<InputValue, 4> inputs;
  /// Whether the interface shows that callers may give them.
  bool areMeant = false;
  /// The launch that they may break, and its kernel. The kernel may be null.
  const clang::Stmt* launch = nullptr;
  const clang::FunctionDecl* kernel = nullptr;
};

/// A launch whose block was not known, so that its kernel was not evaluated.
struct UnshapedLaunch {
  const clang::FunctionDecl* kernel = nullptr;
  /// 0 where the extent is not known.
  Dim3 block{};
  /// The launch, and then the calls that led to it.
  llvm::SmallVector<const clang::Stmt*, 4> trail;
};

/// Why an evaluation has not seen all that a kernel does. Each hides more than the one before.
enum class Gap : std::uint8_t { None, Assembly, UnseenCall, OutOfSteps, Unsupported, Trap };

/// The evaluation of one launch.
struct KernelRun {
  const clang::FunctionDecl* kernel = nullptr;
  Gap gap = Gap::None;
  /// Null for `OutOfSteps`.
  const clang::Stmt* gapAt = nullptr;

  void add(Gap other, const clang::Stmt* at) {
    if (other > gap)
      *this = {kernel, other, at};
  }
};

struct RunSummary {
  /// Those of the host and of its kernels.
  std::int64_t steps = 0;
  /// Whether host code was cut short for want of steps.
  bool ranOutOfSteps = false;
  std::vector<KernelRun> kernelRuns;
  /// Whether a grid is a quotient of a stand-in size.
  bool dividesStandIn = false;
  /// Whether the host has compared a pointer of its caller's with null.
  bool testsCallersPointer = false;
  std::vector<SuspectInputs> suspects;
  /// Where the code shows that any sizes are meant, and how large the buffers then are: sets of
  /// sizes so small that whole grids can be run. In the first they are all equal, and in the others
  /// they differ.
  std::vector<llvm::SmallVector<InputValue, 4>> smallSizes;
  /// Where the host makes a block of a size in a way that only a known number can follow, as by a
  /// loop that finds the next power of two: sets of values for such sizes.
  std::vector<llvm::SmallVector<InputValue, 4>> blockSizes;
  /// Sets of values for the caller's flags and modes.
  std::vector<llvm::SmallVector<InputValue, 4>> modes;
  /// Whether it got as far as to allocate memory through the runtime.
  bool allocates = false;
  std::vector<UnshapedLaunch> unshapedLaunches;
  std::vector<LaunchCounts> counts;
  /// Those that `main` makes.
  std::vector<model::OutsideCall> outsideCalls;
};

class Evaluator {
public:
  explicit Evaluator(const frontend::ParsedUnit& unit);
  ~Evaluator();

  Evaluation& evaluation();
  void setObservers(std::vector<Observer*> observers);

  /// Runs a host function on unknown arguments. Each run starts from a fresh memory.
  RunSummary runHost(const clang::FunctionDecl& function, const RunOptions& options);
  /// Runs a kernel on unknown arguments, in a grid of unknown size and blocks of a guessed shape.
  RunSummary runKernel(const clang::FunctionDecl& kernel, const Dim3& block,
                       const RunOptions& options);
  /// Runs a host function or a kernel on what another source gives it.
  RunSummary runAsCalled(const clang::FunctionDecl& function, const model::OutsideCall& call,
                         const RunOptions& options);

  /// Whether any run so far has entered the function or kernel.
  bool hasEntered(const clang::FunctionDecl& function) const;
  /// Whether any run so far has come to the launch.
  bool hasReached(const clang::Stmt& launch) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace cudals::cuda::evaluator
