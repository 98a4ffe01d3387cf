#pragma once

#include "helpers/catch.h"
#include "helpers/editor.h"

namespace cudals::testing {

/// Runs a shell command in `folder`, with the binary as `cudals`.
inline RunOutput shell(const TemporaryFolder& folder, const std::string& command) {
  const Result<RunOutput> run = runCommand(
      {.program = "/bin/sh",
       .arguments = {"-c", R"(cudals() { "$0" "$@"; }; )" + command, buildPath("cudals")},
       .directory = folder.root()});
  REQUIRE(run);
  return *run;
}

} // namespace cudals::testing
