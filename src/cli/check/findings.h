#pragma once

#include "cudals/model/coverage.h"
#include "cudals/project/project.h"

#include <optional>
#include <string>
#include <vector>

namespace cudals::cli::check {

/// What checking one file gave.
struct FileFindings {
  /// Absolute.
  std::string path;
  /// The text that `diagnostics` refer to. Empty if there are none.
  std::string text;
  std::vector<model::Diagnostic> diagnostics;
  std::vector<model::KernelCoverage> coverage;
  /// What else the checks did not look at, and why.
  std::vector<model::Note> unchecked;
  /// Why the file could not be read, if it could not.
  std::optional<std::string> readError;
  /// Why nvcc gave no verdict, if one was asked for.
  std::optional<std::string> compileError;
  /// The mistakes in the configuration and build files that apply to it.
  std::vector<project::Problem> problems;
  /// False after a read error, and where the one diagnostic tells of a worker's death.
  bool isComplete = true;
  bool isFromCache = false;
  bool lacksToolkit = false;
};

/// The counts of a whole run.
struct Summary {
  int files = 0;
  int cachedFiles = 0;
  int errors = 0;
  int warnings = 0;
  /// Findings of the severities information and hint.
  int hints = 0;
  int baselined = 0;
  int fixed = 0;
  /// What could not be done, each as a message that names its file.
  std::vector<std::string> failures;
  /// Each kernel once, as the file that saw most of it; and whether the user wants them listed.
  std::map<std::pair<Location, std::string>, model::KernelCoverage> kernels;
  bool listsKernels = false;
  /// What was left out for a reason that is no fault of the run, such as a limit.
  std::vector<model::Note> unchecked;

  int count(model::KernelCoverage::State state) const {
    return static_cast<int>(
        std::ranges::count(kernels, state, [](const auto& kernel) { return kernel.second.state; }));
  }
};

} // namespace cudals::cli::check
