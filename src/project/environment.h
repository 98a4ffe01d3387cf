#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the process's environment says.
namespace cudals::project {

/// Empty if the variable is not set.
std::string environmentValue(const char* name);

/// The absolute folders of `PATH`. A relative one would be the workspace's to fill.
std::vector<std::string> searchPath();

/// The first executable `name` on `PATH` that is not a compiler cache's stand-in.
std::optional<std::string> findProgram(std::string_view name);

} // namespace cudals::project
