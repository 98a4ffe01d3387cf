#pragma once

#include "cudals/frontend/parsed_unit.h"

namespace cudals::cuda {

/// Finishes a thorough parse, but for the calls of Thrust and CUB that cannot change its result.
///
/// Instantiating those takes most of the time. One is left out if an earlier parse saw it compile
/// without coming back to the user's code, and only bodies of plain functions have changed since.
/// The cache remembers which they are. Returns how many were left out.
int instantiateWhatMayHaveChanged(frontend::ParsedUnit& unit);

} // namespace cudals::cuda
