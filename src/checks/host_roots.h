#pragma once

#include "cudals/cuda/evaluator/evaluator.h"
#include "subjects.h"

#include <clang/AST/Decl.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::checks {

/// For the host's code in one run. `main` gets more, since it also prepares the data.
inline constexpr std::int64_t kStepsForFunction = 1'000'000;
inline constexpr std::int64_t kStepsForMain = 2'500'000;

inline std::int64_t hostStepsFor(const clang::FunctionDecl& function) {
  return function.isMain() ? kStepsForMain : kStepsForFunction;
}

/// Admits the first few instances of each template. The others are evaluated only where a launch
/// leads to them.
class InstanceLimit {
public:
  bool admits(const clang::FunctionDecl& function);
  /// Another instance may take the place of this one, which was admitted.
  void giveBack(const clang::FunctionDecl& function) {
    --counts_[function.getTemplateInstantiationPattern()];
  }

private:
  llvm::DenseMap<const clang::FunctionDecl*, int> counts_;
};

/// The host's functions at which a run may start.
class HostRoots {
public:
  HostRoots(const Subjects& subjects, const frontend::ParsedUnit& unit,
            const cuda::evaluator::Evaluator& evaluator);

  /// Has the evaluator run a function, and tells whether it got as far as to allocate.
  using Run = llvm::function_ref<bool(const clang::FunctionDecl&, bool defaultArguments)>;
  /// Runs `main`, and then each function that uses the runtime and that no run has gone through.
  /// Callers come first, since they know more of what their callees are given.
  void runEach(Run run);

  /// Whether it, or a function that it calls, has a launch that no run has come to.
  bool leadsToMissedLaunch(const clang::FunctionDecl& function);

  /// Those that the file calls, and that may return after they have allocated.
  Subjects::List calledWithEarlyReturns();

private:
  /// What a function does that makes it worth running.
  struct Interest {
    llvm::SmallVector<const clang::Stmt*, 2> launches;
    llvm::SmallVector<const clang::FunctionDecl*, 4> callees;
    /// Itself, or in a function that it calls.
    bool usesRuntime = false;
    bool returnsAfterAllocating = false;
  };

  static Interest interestOf(const clang::FunctionDecl& function);
  void findInterests(const frontend::ParsedUnit& unit);
  bool missesLaunch(const clang::FunctionDecl* function);

  const cuda::evaluator::Evaluator& evaluator_;
  /// All functions here are canonical declarations.
  llvm::SetVector<const clang::FunctionDecl*> roots_;
  std::map<const clang::FunctionDecl*, Interest> interests_;
  llvm::DenseSet<const clang::FunctionDecl*> called_;
};

} // namespace cudals::checks
