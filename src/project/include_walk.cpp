#include "include_walk.h"

#include "lists.h"
#include "paths.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::size_t kMaxWalkedFiles = 5000;

} // namespace

IncludeWalk::IncludeWalk(const std::vector<std::string>& arguments, std::vector<std::string> system,
                         FileCache& files)
    : files_(files), path_(arguments, files), system_(std::move(system)) {
  for (StringRef argument : arguments)
    if (argument.consume_front("-isystem"))
      libraries_.push_back(argument.str());
  llvm::append_range(libraries_, system_);
}

void IncludeWalk::addFolder(const std::string& folder, bool isLibrary) {
  path_.add(folder);
  if (isLibrary)
    libraries_.push_back(folder);
}

bool IncludeWalk::isInSystem(const std::string& name) {
  const auto [known, isNew] = inSystem_.try_emplace(name);
  if (isNew)
    known->second = llvm::any_of(
        system_, [&](const std::string& folder) { return files_.hasFile(joinPath(folder, name)); });
  return known->second;
}

std::optional<std::string> IncludeWalk::locate(const Include& include, const std::string& includer,
                                               const Finder& finder) {
  std::optional<std::string> path = path_.resolve(include, includer);
  includesCxx20 |= !path && !include.conditional &&
                   isListed(include.name, "barrier bit compare concepts coroutine format latch "
                                          "numbers ranges semaphore source_location span");
  includesCccl |= !path && isListed(StringRef(include.name).split('/').first,
                                    "thrust cub cuda cooperative_groups cooperative_groups.h");
  if (!path && finder) {
    finder(include, includer);
    path = path_.resolve(include, includer);
  }
  if (!path && !include.conditional && !isInSystem(include.name))
    noteOnce(missing, include.name);
  if (!path && !include.enabledBy.empty() && !isInSystem(include.name))
    noteOnce(unusableMacros, include.enabledBy);
  return path;
}

bool IncludeWalk::isOwn(const std::string& header, const std::string& source) const {
  return llvm::none_of(libraries_, [&](const std::string& library) {
    return isWithin(header, library) && !isWithin(source, library);
  });
}

void IncludeWalk::walkForced(const std::string& name, const std::string& source,
                             const Finder& finder) {
  if (name.starts_with('/'))
    walk(name, finder);
  else if (const std::optional<std::string> path = locate({name, true}, source, finder);
           path && isOwn(*path, source))
    walk(*path, finder);
}

void IncludeWalk::walk(const std::string& start, const Finder& finder) {
  struct Step {
    std::string file;
    bool conditional = false;
  };
  std::vector<Step> pending{{start}};
  for (std::size_t next = 0; next < pending.size() && seenConditionally_.size() < kMaxWalkedFiles;
       ++next) {
    const Step step = std::move(pending[next]);
    // A file first reached under an `#if` is looked at again if it is later reached without one.
    const auto [seen, isNew] = seenConditionally_.try_emplace(step.file, step.conditional);
    if (!isNew && (!seen->second || step.conditional))
      continue;
    seen->second = step.conditional;
    if (isNew)
      reached.push_back(step.file);
    for (const Include& include : files_.includes(step.file)) {
      const bool conditional = step.conditional || include.conditional;
      if (std::optional<std::string> path = locate(
              {include.name, include.angled, conditional, include.enabledBy}, step.file, finder);
          path && isOwn(*path, start))
        pending.push_back({std::move(*path), conditional});
    }
  }
}

} // namespace cudals::project
