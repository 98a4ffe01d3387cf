#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cudals::index {

/// Which of a project's files include which, in any configuration. It goes by the text of the
/// `#include` lines, so it needs no parse: a name means the nearest files whose paths end with it.
class IncludeGraph {
public:
  using Paths = std::set<std::string>;

  explicit IncludeGraph(const std::vector<std::string>& files);
  /// Reads the includes of one of the files.
  void add(const std::string& path, std::string_view text);

  /// `paths`, and the files that include any of them, directly or not.
  Paths withIncluders(Paths paths) const { return closure(std::move(paths), includers_); }
  /// `paths`, and the files that any of them includes, directly or not.
  Paths withIncluded(Paths paths) const { return closure(std::move(paths), included_); }

  /// Few of the sources among `paths` that, with `known`, include every header from outside the
  /// project that any of them does. Parsing these shows all the names that libraries bring.
  std::vector<std::string> witnesses(const Paths& paths, const std::string& known) const;

private:
  using Edges = std::map<std::string, Paths>;

  static Paths closure(Paths paths, const Edges& edges);

  std::multimap<std::string, std::string> byName_;
  Edges includers_;
  Edges included_;
  /// The names that each file includes and the project lacks.
  Edges external_;
};

} // namespace cudals::index
