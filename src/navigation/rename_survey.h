#pragma once

#include "cudals/index/include_graph.h"
#include "cudals/navigation/rename.h"

namespace cudals::navigation {

using Texts = std::map<std::string, std::string>;

/// Ends a rename from any depth. It does not leave this layer.
struct Refusal {
  std::string reason;
};

[[noreturn]] void refuse(std::string reason);
/// Refuses because of a file that has `name` and could not be read or parsed.
[[noreturn]] void refuseFor(const Workspace& workspace, const std::string& path,
                            std::string_view name, const Error& error);

/// What the text of the workspace's files shows of a rename. It reaches what the index does not:
/// files that only include the symbol, and those of other languages.
class RenameSurvey {
public:
  /// Reads every file that the project's index knows of.
  RenameSurvey(Workspace& workspace, const model::Symbol& symbol, std::string newName);

  /// The files that have the old name, open or not, without those of other languages.
  const Texts& withOldName() const { return withOldName_; }
  std::set<std::string> includersOf(const std::vector<model::Target>& targets) const;

  /// Refuses a plan that would break a file which it does not edit. Adds to `plan.doubtful` the
  /// places in other languages that may mean the symbol. `origin` has been asked for clashes.
  void check(index::RenamePlan& plan, const std::string& origin) const;

private:
  void checkMacros(const std::set<std::string>& neighbours) const;
  std::vector<std::string> witnessesOfDirectives(const std::set<std::string>& includers) const;
  void checkLibraries(const std::set<std::string>& includers, const std::string& origin) const;

  Workspace& workspace_;
  const model::Symbol& symbol_;
  const std::string newName_;
  index::IncludeGraph graph_;
  Texts withOldName_;
  Texts withNewName_;
  /// By file, if it has using-directives.
  std::map<std::string, std::vector<std::string>> usedNamespaces_;
  std::vector<Location> foreignUses_;
};

} // namespace cudals::navigation
