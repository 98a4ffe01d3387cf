#pragma once

#include "reporter.h"

/// The ways to keep the least or the greatest of several values in one place. Each function gives
/// "Min" or "Max" for a store of its form, and nothing for a clamp to a fixed bound.
namespace cudals::checks {

/// `best[to] = min(best[to], offer)`.
llvm::StringRef extremumStoredAt(const Reporter& reporter, const eval::Site& store);
/// `if (offer < best[to]) best[to] = offer`.
llvm::StringRef extremumTestedAt(const Reporter& reporter, const eval::Site& store);

} // namespace cudals::checks
