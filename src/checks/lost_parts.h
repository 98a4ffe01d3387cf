#pragma once

#include "reporter.h"

namespace cudals::checks {

/// Where a reduction is reported that takes a step at `site`: at the start of the loop around that.
eval::Site startOfFold(const Reporter& reporter, eval::Site site);

/// Reports the reduction whose first step is at `fold`, if the threads that write its result have
/// seen many of its `parts` but not all. `seen` are the threads whose data has come to them.
void reportLostParts(Reporter& reporter, eval::Site fold, const eval::Lanes& parts,
                     const eval::Lanes& seen);

} // namespace cudals::checks
