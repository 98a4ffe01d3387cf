#pragma once

#include "cudals/model/symbol.h"

#include <string>
#include <string_view>
#include <vector>

namespace cudals::model {

/// What the cursor stands on.
struct Targets {
  /// Of the name, or of the `#include`'s file name.
  Range range;
  /// Several for an overload set, or for a name whose meaning differs between host and device.
  std::vector<Target> targets;
  /// The file of an `#include`.
  std::string includedPath;
  /// A word that no pass resolves, as in inactive or half-typed code. `targets` then holds what the
  /// same word means elsewhere in the translation unit, if anything.
  std::string unresolvedWord;
  /// That word follows a `.` or `->`.
  bool isMemberAccess = false;
  /// An instance of the template around the name would tell more.
  bool dependsOnInstance = false;
  CUDALS_FIELDS(range, targets, includedPath, unresolvedWord, isMemberAccess, dependsOnInstance)
};

struct TargetsQuery {
  static constexpr std::string_view kName = "targets";
  using Answer = Targets;
  Position position;
  /// Give the types of what the name means.
  bool types = false;
  CUDALS_FIELDS(position, types)
};

struct OutlineEntry {
  Symbol symbol;
  /// The whole declaration.
  Range range;
  Range nameRange;
  std::vector<OutlineEntry> children;
  CUDALS_FIELDS(symbol, range, nameRange, children)
};

struct OutlineQuery {
  static constexpr std::string_view kName = "outline";
  using Answer = std::vector<OutlineEntry>;
  CUDALS_FIELDS()
};

struct IncludeLink {
  Range range;
  std::string path;
  auto operator<=>(const IncludeLink&) const = default;
  CUDALS_FIELDS(range, path)
};

struct IncludeLinksQuery {
  static constexpr std::string_view kName = "includeLinks";
  using Answer = std::vector<IncludeLink>;
  CUDALS_FIELDS()
};

/// Whether the translation unit already has `newName` where `symbol` is to get it.
struct NameClashQuery {
  static constexpr std::string_view kName = "nameClash";
  /// Why the name cannot be used; empty if it can.
  using Answer = std::string;
  Symbol symbol;
  std::string newName;
  /// Where the file names the symbol. Without it, only macros and namespaces are looked at.
  std::optional<Position> position;
  CUDALS_FIELDS(symbol, newName, position)
};

/// The file's own index, with its local names, from the parses that serve the editor.
struct FileIndexQuery {
  static constexpr std::string_view kName = "fileIndex";
  /// An `index::UnitIndex` of that one file, as `index::encodeAsText` gives it.
  using Answer = std::string;
  /// Also parse the code that only other GPUs than the shown one get.
  bool withOtherArchitectures = false;
  CUDALS_FIELDS(withOtherArchitectures)
};

/// The index of the file and of the project's headers that it includes, without local names. It
/// keeps no AST.
struct UnitIndexQuery {
  static constexpr std::string_view kName = "unitIndex";
  /// An `index::UnitIndex`, as `index::encodeAsText` gives it.
  using Answer = std::string;
  /// The headers to leave out, each as `index::hashOf` its real path.
  std::vector<std::uint64_t> indexed;
  /// Which instances give dependent names their meanings: those of the indexed files' templates
  /// that need no other file's, but for kernels beside CuTe; a sample of all, as
  /// cuda/instance_sampler.h takes it; or every one.
  enum class Instances { Own, Sample, All };
  Instances instances = Instances::Own;
  CUDALS_FIELDS(indexed, instances)
};

} // namespace cudals::model
