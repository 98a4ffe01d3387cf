#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

namespace cudals::testing {

/// Ends the test program with the status that CTest shows as skipped, unless `isInstalled`. Tag a
/// test that needs the CUDA toolkit `[toolkit]`: CTest runs those in a process of their own.
inline void skipUnless(bool isInstalled, std::string_view name) {
  if (isInstalled)
    return;
  fmt::print("Skipped: {} is not installed.\n", name);
  std::exit(77);
}

} // namespace cudals::testing
