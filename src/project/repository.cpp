#include "cudals/project/repository.h"

#include "paths.h"
#include "source_tree.h"

#include "cudals/project/shared_folder.h"

namespace cudals::project {

std::string repositoryAround(const std::string& folder) {
  if (isSharedFolder(folder))
    return {};
  FileCache files;
  std::string outermost = findProjectRoot(joinPath(folder, "source.cu"), files);
  // A submodule is a checkout too.
  for (const std::string& above : foldersUpFrom(outermost)) {
    if (isSharedFolder(above))
      break;
    if (isCheckout(above, files))
      outermost = above;
  }
  return outermost;
}

} // namespace cudals::project
