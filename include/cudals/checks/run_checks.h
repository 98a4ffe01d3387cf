#pragma once

#include "cudals/frontend/parsed_unit.h"
#include "cudals/model/coverage.h"

#include <vector>

namespace clang {
class FunctionDecl;
}

namespace cudals::checks {

struct Results {
  std::vector<model::Diagnostic> findings;
  /// In order of place.
  std::vector<model::KernelCoverage> coverage;
  /// The host's functions in which the evaluator ran out of steps.
  std::vector<model::Note> unchecked;
};

/// The findings of every enabled check in the unit's file, after `NOLINT` comments and the
/// severities of the source's settings. `device` is a thorough device pass. `host` is the thorough
/// host pass, or the same unit where the user's code is the same in both. It instantiates the
/// kernels that the file does not, so call it after all else that reads the units.
/// Where a header is missing, nothing is checked.
/// `callers` are functions of other files, which are run for what they make the file's code do.
Results runChecks(const frontend::ParsedUnit& device, const frontend::ParsedUnit& host,
                  llvm::ArrayRef<const clang::FunctionDecl*> callers = {});

} // namespace cudals::checks
