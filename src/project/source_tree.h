#pragma once

#include "file_cache.h"

#include <string>
#include <unordered_map>
#include <vector>

namespace cudals::project {

/// Whether `folder` is the top of a working copy of version control.
bool isCheckout(const std::string& folder, FileCache& files);

/// The root of the project that has `file`, by the marks that projects leave: version control, or
/// else the outermost build script. Never above a shared folder, such as the home folder.
std::string findProjectRoot(const std::string& file, FileCache& files);

/// Whether `folder` has a build or a repository of its own, rather than a part of a larger one.
bool startsProject(const std::string& folder, FileCache& files);

/// The sources and headers under one folder, without those in environments and hidden folders.
struct SourceTree {
  std::string root;
  /// The shallowest first.
  std::vector<std::string> files;
  /// From a file's name, without its folder, to its indices.
  std::unordered_map<std::string, std::vector<std::size_t>> byName;
  /// From a header's name to the templates, such as `config.h.in`, that a build may make it from.
  std::unordered_map<std::string, std::vector<std::string>> templates;
};

/// Of a shared folder, only the files that lie directly in it are listed.
SourceTree listSourceTree(const std::string& root, FileCache& files);

/// Where the flags of one compilation look for headers.
class IncludePath {
public:
  IncludePath(const std::vector<std::string>& arguments, FileCache& files);

  /// The file that `include` names in `includer`. The compiler's own folders are not searched.
  std::optional<std::string> resolve(const Include& include, const std::string& includer);
  /// Appends a folder that `-I` names.
  void add(const std::string& folder) { folders_.push_back(folder); }

private:
  FileCache& files_;
  /// Those of `-iquote`, and then the others.
  std::vector<std::string> folders_;
  std::size_t quotedOnly_ = 0;
  std::unordered_map<std::string, std::string> found_;
};

/// The folder from which `name` leads to a file of `tree`; of several, the nearest to `origin`.
std::optional<std::string> findIncludeFolder(const SourceTree& tree, const std::string& name,
                                             const std::string& origin, FileCache& files);

} // namespace cudals::project
