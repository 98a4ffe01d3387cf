#include "boundary.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/repository.h"
#include "cudals/support/files.h"

#include <llvm/Support/Path.h>

namespace cudals::cli::check {
namespace {

std::string repositoryOf(const std::string& path) {
  std::string current = project::repositoryAround(absolutePath("."));
  return isWithin(path, current)
             ? current
             : project::repositoryAround(llvm::sys::path::parent_path(path).str());
}

} // namespace

bool leavesRepository(const std::string& path) {
  const std::string real = realPath(path);
  if (real == path)
    return false;
  const std::string repository = repositoryOf(path);
  return !repository.empty() && !isWithin(real, realPath(repository));
}

bool mayQuote(const std::string& path) {
  const std::string real = realPath(path);
  return !leavesRepository(path) && (project::sourceLanguage(real) || project::isHeaderName(real) ||
                                     llvm::sys::path::parent_path(real) == realPath(".") ||
                                     isWithin(real, project::repositoryAround(realPath("."))));
}

} // namespace cudals::cli::check
