#pragma once

#include <string>

/// A repository can hold a link to any file on the machine, and a report can name one. Neither may
/// get that file changed, or its lines into a log or a baseline. Paths are absolute.
namespace cudals::cli::check {

/// Whether `path` is in a repository only by its name, since a link on the way leads out of it.
bool leavesRepository(const std::string& path);

/// Whether the lines of a file that a finding points at may be shown: it is in the repository of
/// the current folder, or it is plainly code.
bool mayQuote(const std::string& path);

} // namespace cudals::cli::check
