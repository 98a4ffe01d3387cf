#include "cudals/project/shared_folder.h"

#include "environment.h"
#include "paths.h"

#include "cudals/support/files.h"

#include <sys/stat.h>

namespace cudals::project {

bool isSharedFolder(const std::string& folder) {
  for (const char* shared : {"/", "/home", "/Users", "/mnt", "/media", "/opt", "/srv", "/var",
                             "/usr", "/usr/local", "/usr/src", "/usr/lib", "/usr/include"})
    if (folder == shared)
      return true;
  const std::string home = environmentValue("HOME");
  if (parentOf(folder) == "/home" || (home.starts_with('/') && absolutePath(home) == folder))
    return true;
  struct stat status{};
  return ::stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) != 0;
}

} // namespace cudals::project
