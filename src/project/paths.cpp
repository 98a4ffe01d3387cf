#include "paths.h"

#include "cudals/support/files.h"

#include <llvm/ADT/StringRef.h>

namespace cudals::project {

std::string parentOf(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : std::string(path.substr(0, slash));
}

std::string_view nameOf(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view stemOf(std::string_view path) {
  const std::string_view name = nameOf(path);
  return name.substr(0, name.find('.'));
}

std::string joinPath(std::string_view folder, std::string_view relative) {
  if (relative.starts_with('/') || relative.ends_with('.') || relative.ends_with('/') ||
      relative.find("./") != std::string_view::npos)
    return absolutePath(relative, folder);
  std::string path(folder);
  if (!path.ends_with('/'))
    path += '/';
  return path.append(relative);
}

std::vector<std::string> foldersUpFrom(std::string folder) {
  std::vector<std::string> folders{std::move(folder)};
  while (folders.back() != "/")
    folders.push_back(parentOf(folders.back()));
  return folders;
}

std::pair<int, int> distanceBetween(std::string_view origin, std::string_view path) {
  int shared = 0;
  for (std::size_t i = 0; i < origin.size() && i < path.size() && origin[i] == path[i]; ++i)
    shared += origin[i] == '/' ? 1 : 0;
  return {-shared, static_cast<int>(llvm::StringRef(path).count('/'))};
}

bool isOlderVersion(std::string_view left, std::string_view right) {
  return llvm::StringRef(left).compare_numeric(right) < 0;
}

} // namespace cudals::project
