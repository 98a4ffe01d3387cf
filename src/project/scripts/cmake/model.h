#pragma once

#include "scripts/script_flags.h"
#include "syntax.h"

#include <set>
#include <unordered_map>

/// A CMake project as it would be configured, worked out from its scripts alone.
///
/// Options keep their defaults, but for those that turn CUDA on. A branch whose condition is not
/// known is skipped. Each skipped branch is noted with the files that it names and the values that
/// would lead into it, so that a file of an optional part can be given a run in which it is built.
namespace cudals::project::cmake {

/// A list is its items with `;` between them. Generator expressions stay as written.
using Properties = std::map<std::string, std::string, std::less<>>;

/// Variables whose value stays, whatever a script sets.
using Pins = std::map<std::string, std::string, std::less<>>;

/// How one run departs from the project's defaults.
struct Assumptions {
  Pins pins;
  /// Clauses of an `if` that are taken, or not, whatever their conditions say.
  std::map<const Command*, bool> clauses;
  /// Folders that are added though no script does so.
  std::set<std::string> folders;
  bool operator<(const Assumptions& other) const {
    return std::tie(pins, clauses, folders) < std::tie(other.pins, other.clauses, other.folders);
  }
};

/// Code that did not run.
struct Skipped {
  Assumptions wayIn;
  /// The sources and folders that it names.
  std::vector<std::string> paths;
  bool enablesCuda = false;
};

struct Target {
  /// That of the script that made it.
  std::string folder;
  Properties properties;
};

struct Model {
  std::map<std::string, Target, std::less<>> targets;
  /// By path. Those of a folder include the last values of the variables that hold flags.
  std::map<std::string, Properties> folders;
  std::map<std::string, Properties> sources;
  /// From a source's path to the first target that has it.
  std::map<std::string, std::string> owners;
  GeneratedHeaders generated;
  std::vector<Skipped> skipped;
  bool enablesCuda = false;
};

/// What all runs of one project have in common.
struct Setting {
  /// The folder of the outermost `CMakeLists.txt`, and the one outside which nothing is read.
  std::string top;
  std::string root;
  /// Such as "12.9".
  std::string cudaVersion;
  /// The parsed scripts, by path.
  std::map<std::string, std::vector<Command>> scripts;
};

Model configure(Setting& setting, const Assumptions& assumptions, FileCache& files);

/// The items of a list, without the empty ones.
std::vector<std::string> itemsOf(llvm::StringRef list);

/// The items of a property of `target`, with its generator expressions worked out for a release
/// build of a source in `language`: "CUDA", "CXX" or "C".
std::vector<std::string> evaluateList(llvm::StringRef list, llvm::StringRef language,
                                      const Model& model, const Target* target);

} // namespace cudals::project::cmake
