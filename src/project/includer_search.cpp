#include "includer_search.h"

#include "include_walk.h"
#include "paths.h"
#include "python_environment.h"

#include "cudals/project/file_kinds.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;
using Chain = std::vector<std::string>;
using Reach = IncluderIndex::Reach;

/// How many of the files that may include a header are followed to see whether they do.
constexpr std::size_t kMaxIncludersTried = 24;
/// The same where all are wanted.
constexpr std::size_t kMaxIncludersListed = 200;
/// How many sources deep one source may be included.
constexpr int kMaxOuterSources = 8;

bool compilesAsCuda(const DatabaseEntry& entry) {
  const auto says = [](StringRef text) {
    return text.contains("-x cu") || text.contains("-x=cu") || text.contains("-xcuda") ||
           text.contains("nvcc_wrapper") || text.contains("-arch=sm_") || text.contains(" -cuda") ||
           text == "cu" || text == "cuda" || text == "-cuda";
  };
  return says(entry.command) || llvm::any_of(entry.arguments, says);
}

class IncluderSearch {
public:
  IncluderSearch(const std::string& path, const Commands& commands, Workspace& workspace)
      : path_(path), commands_(commands), workspace_(workspace), files_(workspace.files()),
        root_(workspace.rootOf(path)) {}

  /// The files beside the file are tried first, which mostly spares reading the whole tree.
  Chain run() {
    const bool isSource = sourceLanguage(path_).has_value();
    if (isSource && files_.traits(path_).hasMain)
      return {};
    std::vector<std::string> near;
    for (const std::string& folder : {parentOf(path_), parentOf(parentOf(path_))})
      if (folder == parentOf(path_) || (isSource && isWithin(folder, root_)))
        for (const FileCache::Entry& entry : files_.list(folder))
          if (!entry.isFolder && (sourceLanguage(entry.name) || isHeaderName(entry.name)))
            near.push_back(joinPath(folder, entry.name));
    Chain chain = bestChain(IncluderIndex(std::move(near), files_));
    if (!chain.empty() && chain.front().ends_with(".cu") &&
        (commands_.any() ? bool(commands_.of(chain.front())) : !lacksLibrary(chain)))
      return chain;
    if (isSource && chain.empty() && !commands_.any() &&
        (!path_.ends_with(".cu") || workspace_.scriptFlagsOf(path_, Language::Cuda).listsFile))
      return {};
    return bestChain(workspace_.includersIn(root_, commands_.databases));
  }

  std::vector<Chain> all() {
    const std::vector<Reach> reach =
        workspace_.includersIn(root_, commands_.databases).reaching(path_);
    std::vector<Chain> chains;
    for (const Candidate& candidate : bestOf(reach, kMaxIncludersListed))
      if (sourceLanguage(candidate.file->path))
        if (Chain chain = chainFrom(candidate.file->path, reach); !chain.empty())
          chains.push_back(std::move(chain));
    return chains;
  }

private:
  struct Candidate {
    /// Lower is better: CUDA, then built, then close.
    std::tuple<int, int, bool, std::pair<int, int>> rank;
    const Reach* file;
  };

  std::vector<Candidate> bestOf(const std::vector<Reach>& reach, std::size_t count) {
    std::vector<Candidate> candidates;
    candidates.reserve(reach.size());
    for (const Reach& file : reach) {
      const bool isSource = sourceLanguage(file.path).has_value();
      if (!isSource && file.steps > 1 && !isCudaHeaderName(file.path))
        continue;
      const Covering command = isSource ? commands_.of(file.path) : Covering{};
      const bool cuda = file.path.ends_with(".cu") || isCudaHeaderName(file.path) ||
                        (command && compilesAsCuda(*command.entry));
      const int kind = cuda ? (command ? 0 : isSource ? 1 : 2) : (command ? 3 : isSource ? 4 : 5);
      candidates.push_back({{kind, file.steps, stemOf(file.path) != stemOf(path_),
                             distanceBetween(path_, file.path)},
                            &file});
    }
    std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
      return std::tie(left.rank, left.file) < std::tie(right.rank, right.file);
    });
    candidates.resize(std::min(candidates.size(), count));
    return candidates;
  }

  Chain bestChain(const IncluderIndex& index) {
    const std::vector<Reach> reach = index.reaching(path_);
    Chain fallback;
    for (const Candidate& candidate : bestOf(reach, kMaxIncludersTried)) {
      if (!fallback.empty() && !sourceLanguage(candidate.file->path))
        break;
      Chain chain = chainFrom(candidate.file->path, reach);
      if (!chain.empty() && (commands_.of(chain.front()) || !lacksLibrary(chain)))
        return chain;
      if (fallback.empty())
        fallback = std::move(chain);
    }
    return fallback;
  }

  std::optional<std::string> findInTree(const Include& include, const std::string& includer) {
    const auto folder = findIncludeFolder(workspace_.tree(root_), include.name, includer, files_);
    return folder ? std::optional(joinPath(*folder, include.name)) : std::nullopt;
  }

  Chain chainFrom(const std::string& start, const std::vector<Reach>& reach) {
    const Covering command = commands_.of(start);
    IncludePath includePath(command ? command.read(files_).arguments : Chain(), files_);
    const auto resolve = [&](const Include& include, const std::string& includer) {
      std::optional<std::string> path = includePath.resolve(include, includer);
      // `<math.h>` is the system's, whatever the tree has of that name.
      if (path || command || (include.angled && files_.hasFile("/usr/include/" + include.name)))
        return path;
      return findInTree(include, includer);
    };
    return findIncludeChain(start, path_, reach, resolve, files_);
  }

  /// Whether a file of the chain plainly includes a header that is nowhere.
  bool lacksLibrary(const Chain& chain) {
    std::vector<std::string> folders{"/usr/include", "/usr/local/include"};
    if (const std::optional<FoundToolkit>& found = workspace_.toolkitFor({}, path_))
      llvm::append_range(folders, found->toolkit.includeDirectories);
    IncludeWalk system({}, folders, files_);
    return llvm::any_of(chain, [&](const std::string& file) {
      return llvm::any_of(files_.includes(file), [&](const Include& include) {
        const std::string& name = include.name;
        // The C++ library's names have no dot, and the C library's are in several folders.
        const bool isStandard = include.angled && (name.find_first_of("./") == std::string::npos ||
                                                   name.starts_with("sys/") || name == "omp.h");
        return !include.conditional && !isStandard && !isPythonHeader(name) &&
               !system.isInSystem(name) && !files_.hasFile(joinPath(parentOf(file), name)) &&
               !findInTree(include, file);
      });
    });
  }

  const std::string& path_;
  const Commands& commands_;
  Workspace& workspace_;
  FileCache& files_;
  std::string root_;
};

} // namespace

Chain findIncluders(const std::string& path, const Commands& commands, Workspace& workspace) {
  Chain chain = IncluderSearch(path, commands, workspace).run();
  // A source that another one includes is no more whole than a header.
  for (int depth = 0; depth < kMaxOuterSources && !chain.empty() && sourceLanguage(chain.front()) &&
                      !commands.of(chain.front());
       ++depth) {
    const Chain outer = IncluderSearch(chain.front(), commands, workspace).run();
    if (outer.empty() || !sourceLanguage(outer.front()) || outer.front() == path ||
        llvm::is_contained(chain, outer.front()))
      break;
    chain.insert(chain.begin(), outer.begin(), outer.end());
  }
  return chain;
}

std::vector<Chain> findAllIncluders(const std::string& path, const Commands& commands,
                                    Workspace& workspace) {
  return IncluderSearch(path, commands, workspace).all();
}

void takeOutOfForcedIncludes(const std::string& header, std::vector<std::string>& arguments,
                             Chain& includers, FileCache& files) {
  IncludePath includePath(arguments, files);
  const auto resolve = std::bind_front(&IncludePath::resolve, &includePath);
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    StringRef name = *argument;
    const std::optional<std::string> forced =
        name.consume_front("-include") ? resolve(Include{name.str(), true}, header) : std::nullopt;
    if (!forced)
      continue;
    IncludeWalk walk(arguments, {}, files);
    walk.walk(*forced);
    Chain chain = findIncludeChain(
        *forced, header, IncluderIndex(walk.reached, files).reaching(header), resolve, files);
    if (realPath(*forced) == realPath(header))
      chain.clear();
    else if (chain.empty())
      continue;
    includers = std::move(chain);
    arguments.erase(std::remove_if(argument, arguments.end(),
                                   [](StringRef later) { return later.starts_with("-include"); }),
                    arguments.end());
    return;
  }
}

} // namespace cudals::project
