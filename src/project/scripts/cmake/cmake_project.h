#pragma once

#include "model.h"

#include <variant>

namespace cudals::project::cmake {

/// The flags that an unconfigured CMake project would give its files. It keeps each run.
class Project {
public:
  Project(Setting setting, FileCache& files) : setting_(std::move(setting)), files_(files) {}

  /// Where `file` lies in an inner project that this one never adds, the folder of that project.
  std::variant<ScriptFlags, std::string> flagsFor(const std::string& file, Language language);

private:
  const Model& modelFor(const Assumptions& assumptions);
  /// The folders above `file` whose scripts the run did not read, the nearest first.
  std::vector<std::string> unreachedFolders(const Model& model, const std::string& file) const;
  /// The run that comes closest to building `file`.
  const Model& modelBuilding(const std::string& file);

  Setting setting_;
  FileCache& files_;
  std::map<Assumptions, Model> models_;
};

} // namespace cudals::project::cmake
