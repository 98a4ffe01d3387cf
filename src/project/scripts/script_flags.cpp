#include "script_flags.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"

#include <llvm/ADT/StringExtras.h>

#include <fnmatch.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::size_t kMaxGlobbedFolders = 2000;

llvm::SmallVector<StringRef> partsOf(StringRef name) {
  llvm::SmallVector<StringRef> parts;
  llvm::SplitString(name, parts, "_-");
  return parts;
}

} // namespace

bool isCudaSwitch(StringRef name) {
  const std::string upper = name.upper();
  llvm::SmallVector<StringRef> parts = partsOf(upper);
  if (parts.size() > 1 && isListed(parts.back(), "ENABLED ENABLE SUPPORT BACKEND BUILD FOUND ON"))
    parts.pop_back();
  return !parts.empty() && isListed(parts.back(), "CUDA GPU") && !isOtherGpuName(name) &&
         llvm::none_of(parts, [](StringRef part) {
           return isListed(part, "NO NOT DISABLE WITHOUT SKIP STATIC CLANG DEBUG MULTI NATIVE "
                                 "FAKE SINGLE SIMULATE EMULATE");
         });
}

bool isOtherGpuName(StringRef name) {
  const std::string upper = name.upper();
  return llvm::any_of(partsOf(upper), [](StringRef part) {
    return isListed(part, "HIP ROCM AMD SYCL MUSA METAL XPU NPU MLU MPS");
  });
}

std::vector<std::string> globFiles(const std::string& pattern, const std::string& root,
                                   FileCache& files) {
  const std::size_t wild = std::min(pattern.find_first_of("*?["), pattern.size());
  const std::string start = parentOf(pattern.substr(0, wild) + "x");
  if (!isWithin(start, root) || pattern.size() > PATH_MAX)
    return {};
  std::vector<std::string> parts;
  for (const StringRef part : llvm::split(StringRef(pattern).substr(start.size()).ltrim('/'), '/'))
    parts.push_back(part.str());

  std::vector<std::string> found;
  // Each is a folder, and the part of the pattern that its entries must match.
  std::vector<std::pair<std::string, std::size_t>> pending{{start, 0}};
  for (std::size_t next = 0; next < std::min(pending.size(), kMaxGlobbedFolders); ++next) {
    const auto [folder, index] = pending[next];
    const bool isLast = index + 1 == parts.size();
    const bool isAnyDepth = parts[index] == "**";
    if (isAnyDepth && !isLast)
      pending.emplace_back(folder, index + 1);
    for (const FileCache::Entry& entry : files.list(folder)) {
      if (::fnmatch(parts[index].c_str(), entry.name.c_str(), FNM_PERIOD) != 0)
        continue;
      if (isLast)
        found.push_back(joinPath(folder, entry.name));
      if (entry.isFolder &&
          (isAnyDepth ? !entry.isLink && !isToolFolderName(entry.name) : !isLast) &&
          pending.size() < kMaxGlobbedFolders)
        pending.emplace_back(joinPath(folder, entry.name), isAnyDepth ? index : index + 1);
    }
  }
  return found;
}

std::vector<std::string> knownFlags(std::vector<std::string> words) {
  for (std::string& word : words) {
    const auto [macro, value] = StringRef(word).split('=');
    if (macro.starts_with("-D") && isKnown(macro) && value.ltrim('\\').starts_with("\""))
      std::erase(word, kUnknown);
    // The value of a flag keeps its place, or the flag would take the next one for it.
    if (!isKnown(word))
      word = "?";
  }
  return words;
}

} // namespace cudals::project
