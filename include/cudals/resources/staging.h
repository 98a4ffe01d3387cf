#pragma once

#include "cudals/project/compile_options.h"
#include "cudals/resources/toolchain.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cudals::resources {

/// One version of one file, to be compiled for one GPU.
struct Unit {
  std::string path;
  std::string text;
  project::CompileOptions options;
  catalog::Architecture architecture;
  bool operator==(const Unit&) const = default;
};

/// A unit in a form that is safe to give to nvcc: a copy of its text, a header of its defines and
/// links to its include folders, all under names of our own. No word of `arguments` holds any text
/// of the workspace.
struct Stage {
  /// nvcc names its outputs after this, as in `cudals-unit.ptx`.
  static constexpr std::string_view kStem = "cudals-unit";

  std::string sourcePath;
  std::vector<std::string> arguments;
  /// From a name in the private folder to the file's bytes, and to the link's target.
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;
  /// The links that are searched for headers, in order.
  std::vector<std::string> searched;
  CUDALS_FIELDS(sourcePath, arguments, files, links)

  enum class Goal {
    /// The device code for the unit's architecture, with no warnings.
    Figures,
    /// Every pass of the build, with the warnings that it asks for.
    Verdict,
  };

  static Stage plan(const Unit& unit, Goal goal = Goal::Figures);
  Status write(const PrivateFolder& folder) const;

  /// The workspace's path for a name that a tool printed in `folder`. Nothing for any other file,
  /// such as a header of the toolkit.
  std::optional<std::string> originalPath(std::string_view name, const PrivateFolder& folder) const;
  /// `message` with the workspace's paths in place of ours.
  std::string restorePaths(std::string message, const PrivateFolder& folder) const;
};

} // namespace cudals::resources
