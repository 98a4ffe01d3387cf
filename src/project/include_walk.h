#pragma once

#include "source_tree.h"

#include <functional>

namespace cudals::project {

/// Follows the includes of a compilation through the project's headers.
class IncludeWalk {
public:
  /// `system` are the folders that the compiler searches by itself.
  IncludeWalk(const std::vector<std::string>& arguments, std::vector<std::string> system,
              FileCache& files);

  /// Called for an include that no folder of the flags has, with its includer. It may add folders.
  using Finder = std::function<void(const Include&, const std::string&)>;
  /// A library's own includes are its business, and are not followed.
  void addFolder(const std::string& folder, bool isLibrary);
  bool isInSystem(const std::string& name);

  void walk(const std::string& file, const Finder& finder = {});
  /// For a header that `-include` puts before `source`: a path, or a name to search for.
  void walkForced(const std::string& name, const std::string& source, const Finder& finder);

  /// The names that stayed unresolved, of the includes that no `#if` guards.
  std::vector<std::string> missing;
  /// The macros that would enable an include that does not resolve.
  std::vector<std::string> unusableMacros;
  /// The project's files that were reached, in order.
  std::vector<std::string> reached;
  /// Whether one of the includes is a header of C++20's library.
  bool includesCxx20 = false;
  /// Whether one is of Thrust, CUB or libcu++.
  bool includesCccl = false;

private:
  std::optional<std::string> locate(const Include& include, const std::string& includer,
                                    const Finder& finder);
  /// Whether the header is no library's, or is of the library that `source` is in.
  bool isOwn(const std::string& header, const std::string& source) const;

  FileCache& files_;
  IncludePath path_;
  std::vector<std::string> system_;
  std::vector<std::string> libraries_;
  std::unordered_map<std::string, bool> inSystem_;
  std::unordered_map<std::string, bool> seenConditionally_;
};

} // namespace cudals::project
