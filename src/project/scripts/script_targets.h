#pragma once

#include "script_flags.h"

namespace cudals::project {

/// One extension, library or program of a script.
struct ScriptTarget {
  /// Absolute.
  std::vector<std::string> sources;
  /// For every language, and then those of each.
  std::vector<std::string> common;
  std::map<Language, std::vector<std::string>> flags;
};

/// All that one script builds, the likeliest first.
struct ScriptTargets {
  std::string path;
  std::vector<ScriptTarget> targets;
  GeneratedHeaders generated;

  /// Those of the target that has `file`, or else of the one with the nearest source.
  ScriptFlags flagsFor(const std::string& file, Language language) const;
};

/// A `setup.py`, or a script that has PyTorch compile an extension as it runs.
ScriptTargets readPythonScript(const std::string& path, const std::string& root, FileCache& files);

/// The outermost `meson.build` of a project.
ScriptTargets readMesonScript(const std::string& path, const std::string& root, FileCache& files);

} // namespace cudals::project
