#pragma once

#include "model.h"

namespace cudals::project::cmake {

/// The flags that an unconfigured CMake project would give its files. It keeps each run.
class Project {
public:
  Project(Setting setting, FileCache& files) : setting_(std::move(setting)), files_(files) {}

  ScriptFlags flagsFor(const std::string& file, Language language);

private:
  const Model& modelFor(const Assumptions& assumptions);
  /// The run that comes closest to building `file`.
  const Model& modelBuilding(const std::string& file);

  Setting setting_;
  FileCache& files_;
  std::map<Assumptions, Model> models_;
};

} // namespace cudals::project::cmake
