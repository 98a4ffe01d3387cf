#pragma once

#include "cudals/project/project.h"

#include <map>
#include <optional>
#include <string>

namespace cudals::model {

/// All that a worker needs to parse one version of one file.
struct Source {
  /// Absolute.
  std::string path;
  /// Without a byte order mark. That of a file on disk need not be valid UTF-8.
  std::string text;
  project::CompileOptions options;
  project::Settings settings;
  /// The architecture that the editor shows. By default, the newest of the build.
  std::optional<catalog::Architecture> shownArchitecture;
  /// Other files whose text in the editor differs from that on disk, by path.
  std::map<std::string, std::string> unsavedFiles;
  /// Code to put after the translation unit, which asks for the instances that the user wrote.
  std::string epilogue;
  bool operator==(const Source&) const = default;
  CUDALS_FIELDS(path, text, options, settings, shownArchitecture, unsavedFiles, epilogue)
};

} // namespace cudals::model
