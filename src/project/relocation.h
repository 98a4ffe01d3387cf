#pragma once

#include "cudals/project/database.h"

namespace cudals::project {

/// Whether `path` starts with a drive, as in `C:\a` or `c:/a`.
bool isWindowsPath(std::string_view path);

/// If the files of `entries` are not where they say, finds them under one of `folders`, and
/// rewrites the entries for that place.
void relocate(std::vector<DatabaseEntry>& entries, const std::vector<std::string>& folders);

} // namespace cudals::project
