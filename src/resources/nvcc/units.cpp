#include "cudals/project/repository.h"
#include "cudals/resources/compile.h"
#include "cudals/text/decoding.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::resources {

Unit unitFor(const model::Source& source, catalog::Architecture architecture) {
  if (!source.options.includers.empty()) {
    const std::string& includer = source.options.includers.front();
    if (Result<std::string> text = text::readTextFile(includer))
      return {includer, *text + source.epilogue, source.options, architecture};
  }
  return {source.path, source.text + source.epilogue, source.options, architecture};
}

std::vector<catalog::Architecture> architecturesOf(const model::Source& source) {
  std::vector<catalog::Architecture> architectures;
  if (source.shownArchitecture)
    architectures.push_back(*source.shownArchitecture);
  // A guess is worth no run of nvcc once the user has chosen.
  if (source.shownArchitecture && source.options.architecturesGuessed)
    return architectures;
  const std::vector<project::Target> targets = source.options.allTargets();
  for (const project::Target& target : llvm::reverse(targets))
    if (!llvm::is_contained(architectures, target.gpu))
      architectures.push_back(target.gpu);
  return architectures;
}

Result<Toolchain> toolchainFor(project::Project& project, std::vector<std::string> roots,
                               const std::string& path) {
  const std::string root = project.setupFor(path).origins.root;
  Result<std::string> nvcc = project.findTrustedNvcc();
  if (!nvcc)
    return Error{"registers, spills and occupancy need nvcc: " + nvcc.error().message};
  if (!root.empty())
    roots.push_back(root);
  roots.push_back(llvm::sys::path::parent_path(path).str());
  for (const std::string& folder : std::vector(roots))
    if (std::string repository = project::repositoryAround(folder); !repository.empty())
      roots.push_back(std::move(repository));
  // A folder such as `/`, which holds the user's own nvcc, is no project.
  std::erase_if(roots, [&](const std::string& folder) { return isWithin(*nvcc, folder); });
  return Toolchain{std::move(*nvcc), std::move(roots)};
}

} // namespace cudals::resources
