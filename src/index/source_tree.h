#pragma once

#include "cudals/support/files.h"

#include <map>
#include <string>
#include <vector>

namespace cudals::index {

/// The C, C++ and CUDA files under some folders, kept current by the folders' modification times.
/// The folders of tools and of builds are left out, as are links to folders, hidden copies of the
/// project, and all below a root such as the home folder.
class SourceTree {
public:
  explicit SourceTree(const std::vector<std::string>& roots);

  /// Lists again the folders that have changed, and says whether the files are now others.
  bool refresh();
  /// Real paths, in no set order.
  std::vector<std::string> files() const;
  /// Likewise those in other languages that can use C++'s names, such as Objective-C.
  std::vector<std::string> foreignFiles() const;

private:
  struct Folder {
    std::optional<FileStamp> stamp;
    std::vector<std::string> files;
    std::vector<std::string> foreignFiles;
    std::vector<std::string> folders;
  };

  Folder list(const std::string& path) const;

  std::vector<std::string> roots_;
  std::map<std::string, Folder> folders_;
};

} // namespace cudals::index
