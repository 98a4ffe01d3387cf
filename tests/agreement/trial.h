#pragma once

#include "cudals/support/json.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <set>

namespace cudals::testing {

using Lines = std::set<int>;

/// Ends the program with the status that CTest shows as skipped, unless `path` exists. All tests of
/// one tag need the same, so none has run by then.
std::string needed(const std::string& path);

/// The nvcc of the system's CUDA 13, whose verdicts the cases hold.
std::string systemNvcc();

/// What one run of `cudals check` reported.
struct Trial {
  /// `variables` are the only ones that name a toolkit or an environment.
  Trial(const TemporaryFolder& folder, std::vector<std::string> arguments,
        const std::vector<std::string>& variables = {});

  /// Counted from 1.
  Lines errorsIn(const std::string& path) const;
  std::string messagesIn(const std::string& path) const;

  int status = 0;
  Json diagnostics;
};

} // namespace cudals::testing
