#pragma once

#include "cudals/cuda/evaluator/evaluator.h"
#include "cudals/model/coverage.h"

#include <llvm/ADT/MapVector.h>

namespace cudals::checks {

/// Keeps what the runs have seen of each kernel, and puts it into words. The instances of a
/// template share its entry, and an instance counts as its best run.
class Coverage {
public:
  enum class Guess : std::uint8_t { None, Block, Instance };

  explicit Coverage(const frontend::ParsedUnit& unit) : unit_(unit) {}

  /// A kernel, a template or an instance. Those of other people's libraries are left out.
  void list(const clang::FunctionDecl& kernel);
  void add(const cuda::evaluator::KernelRun& run, Guess guess);
  /// Whether every run of the instance has trapped before it did anything.
  bool onlyTraps(const clang::FunctionDecl& kernel) const;
  /// `excuse` says why nothing was run, if that is so.
  std::vector<model::KernelCoverage> describe(std::string_view excuse = {}) const;

private:
  struct Outcome {
    cuda::evaluator::KernelRun run;
    Guess guess = Guess::None;
  };
  using Instances = llvm::MapVector<const clang::FunctionDecl*, std::optional<Outcome>>;

  std::string explain(const Outcome& outcome) const;
  void judge(const clang::FunctionDecl& written, const Instances& instances,
             model::KernelCoverage& entry) const;

  const frontend::ParsedUnit& unit_;
  /// By the definition as it is written.
  llvm::MapVector<const clang::FunctionDecl*, Instances> kernels_;
};

} // namespace cudals::checks
