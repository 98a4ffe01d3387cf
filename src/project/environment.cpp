#include "environment.h"

#include "lists.h"
#include "paths.h"

#include "cudals/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <cstdlib>

namespace cudals::project {

std::string environmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> searchPath() {
  const std::string path = environmentValue("PATH");
  std::vector<std::string> folders;
  for (const llvm::StringRef folder : llvm::split(path, ':'))
    if (folder.starts_with("/"))
      appendOnce(folders, absolutePath(folder));
  return folders;
}

std::optional<std::string> findProgram(std::string_view name) {
  for (const std::string& folder : searchPath()) {
    std::string path = joinPath(folder, name);
    if (llvm::sys::fs::can_execute(path) && !realPath(path).ends_with("ccache"))
      return path;
  }
  return std::nullopt;
}

} // namespace cudals::project
