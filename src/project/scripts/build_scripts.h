#pragma once

#include "cmake/cmake_project.h"
#include "script_targets.h"

namespace cudals::project {

/// The command that a Makefile would compile `file` with.
ScriptFlags readMakefile(const std::string& path, const std::string& file, Language language,
                         FileCache& files);

/// The build scripts of a workspace, each read on first use.
class BuildScripts {
public:
  /// What the nearest script that lists `file` says of it, or else the nearest that says anything.
  /// Scripts are looked for from the file's folder up to `root`.
  ScriptFlags flagsFor(const std::string& file, Language language, const std::string& root,
                       const std::string& cudaVersion, FileCache& files);

  /// The flags that turn off PyTorch's macros against `half` arithmetic, if any Python file near
  /// `root` has them. A project with a builder of its own tells no more than that.
  const std::vector<std::string>& halfFlagsIn(const std::string& root, FileCache& files);

private:
  const ScriptTargets& targetsOf(const std::string& path, const std::string& root,
                                 FileCache& files);

  std::map<std::string, cmake::Project> cmakeProjects_;
  std::map<std::string, ScriptTargets> targets_;
  std::map<std::string, std::vector<std::string>> loaders_;
  std::map<std::string, std::vector<std::string>> halfFlags_;
};

} // namespace cudals::project
