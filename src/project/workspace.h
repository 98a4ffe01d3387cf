#pragma once

#include "configuration.h"
#include "databases.h"
#include "includers.h"
#include "scripts/build_scripts.h"
#include "source_tree.h"
#include "toolkit_search.h"

#include <set>

namespace cudals::project {

/// What all files of a workspace have in common, each part worked out on first use.
class Workspace {
public:
  explicit Workspace(ProjectOptions options);

  const ProjectOptions& options() const { return options_; }
  FileCache& files() { return files_; }
  /// Drops everything that was derived from the files.
  void forget() { derived_ = {}; }

  /// The folder that is searched on behalf of `file`.
  std::string rootOf(const std::string& file);
  /// The given roots and those of the files asked about: no program in them is run.
  std::vector<std::string> untrustedFolders() const;
  const SourceTree& tree(const std::string& root);
  BuildScripts& scripts() { return derived_.scripts; }
  /// What the build scripts above `file` say of it.
  ScriptFlags scriptFlagsOf(const std::string& file, Language language);

  /// The folders whose configuration applies to `file`, the nearest first.
  std::vector<std::string> configuringFolders(const std::string& file);
  /// The databases that may cover `file`, the likeliest first.
  std::vector<const Database*> databasesOf(const std::string& file, const ClangdFlags& clangd);
  /// The database that `-p` names; empty without one.
  std::string chosenDatabase() const;
  ClangdFlags clangdFlagsOf(const std::string& file);
  /// One that has turned into a syntax error keeps its last good state, with that problem.
  const Configuration& configuration(const std::string& path);

  const IncluderIndex& includersIn(const std::string& root,
                                   const std::vector<const Database*>& databases);

  const std::optional<FoundToolkit>& toolkitFor(const BuildFlags& flags, const std::string& file);
  const std::optional<StandardLibrary>& standardLibrary(const std::string& compiler);

private:
  struct Derived {
    std::map<std::string, std::string> roots;
    std::map<std::string, SourceTree> trees;
    BuildScripts scripts;
    std::map<std::string, std::vector<std::string>> databasesKept;
    std::map<std::string, Configuration> configurations;
    std::map<std::string, IncluderIndex> includers;
    std::map<std::string, std::optional<FoundToolkit>> toolkits;
    std::map<std::string, std::optional<StandardLibrary>> libraries;
  };

  ProjectOptions options_;
  FileCache files_;
  Databases databases_{files_, options_.roots};
  std::map<std::string, Configuration> lastGoodConfigurations_;
  std::set<std::string> foundRoots_;
  Derived derived_;
};

/// Works out how `path` is compiled.
FileSetup resolveSetup(const std::string& path, Workspace& workspace);

} // namespace cudals::project
