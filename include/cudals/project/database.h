#pragma once

#include "cudals/project/project.h"

#include <optional>
#include <string>
#include <vector>

namespace cudals::project {

/// How to read the paths of a database that was written somewhere else: in a container, on Windows,
/// or before the project was moved.
struct Relocation {
  /// Its commands are quoted for Windows, and `C:\a` is read as `/C:/a`.
  bool isFromWindows = false;
  /// The project's folder there, and here. Both are empty if it has not moved.
  std::string from;
  std::string to;

  bool isForeign() const { return isFromWindows || !to.empty(); }
  /// A path, or a flag with paths in it, as it would be written here.
  std::string localize(std::string word) const;
  /// The same for each of a command's words. On Windows, MSVC's flags become GCC's.
  std::vector<std::string> localize(std::vector<std::string> words) const;
};

/// One entry of `compile_commands.json`, as it is written. None of it is to be trusted.
struct DatabaseEntry {
  /// Both are absolute.
  std::string directory;
  std::string file;
  /// One of the two is empty.
  std::string command;
  std::vector<std::string> arguments;
  /// From 0.
  int line = 0;
  /// `directory` and `file` have been through it, and `words` applies it.
  Relocation relocation;

  std::vector<std::string> words() const;
};

/// The entries of the database `path`. Nothing if it cannot be read as one; that, and each entry
/// that is passed over, is added to `problems`.
std::optional<std::vector<DatabaseEntry>> readDatabase(const std::string& path,
                                                       std::vector<Problem>& problems);

} // namespace cudals::project
