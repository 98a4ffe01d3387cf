#pragma once

#include "checks.h"
#include "cudals/checks/run_checks.h"
#include "cudals/cuda/evaluator/evaluator.h"

namespace cudals::checks {

/// Evaluates the file within one budget of steps, and returns what the checks that watch the
/// evaluator find: from `main`, then from the host functions that it does not reach, then in the
/// kernels that no launch of a known shape does.
Results explore(eval::Evaluator& evaluator, Reporter& reporter, Functions functions);

} // namespace cudals::checks
