#include "workspace.h"

#include "lists.h"
#include "paths.h"
#include "python_environment.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/repository.h"
#include "cudals/project/shared_folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <unordered_set>

namespace cudals::project {
namespace {

constexpr std::size_t kMaxIndexedFiles = 20000;

template <class Value, class Make>
const Value& remembered(std::map<std::string, Value>& known, const std::string& key, Make make) {
  const auto found = known.find(key);
  return found != known.end() ? found->second : known.emplace(key, make()).first->second;
}

} // namespace

Workspace::Workspace(ProjectOptions options) : options_(std::move(options)) {
  for (std::string& root : options_.roots)
    root = absolutePath(root);
  if (!options_.buildDirectory.empty())
    options_.buildDirectory = absolutePath(options_.buildDirectory);
}

std::string Workspace::rootOf(const std::string& file) {
  return remembered(derived_.roots, parentOf(file), [&] {
    std::string innermost;
    for (const std::string& root : options_.roots)
      for (const std::string& spelled : {root, realPath(root)})
        if (isWithin(file, spelled) && spelled.size() > innermost.size() && !isSharedFolder(root))
          innermost = spelled;
    if (!innermost.empty())
      return innermost;
    std::string found = findProjectRoot(file, files_);
    // A toolkit's header, opened from a definition, does not make the toolkit a workspace.
    const std::optional<FoundToolkit>& system = toolkitFor({}, "");
    if (system && isWithin(realPath(file), realPath(system->toolkit.includeDirectories.front())))
      return parentOf(file);
    if (!isSharedFolder(found))
      foundRoots_.insert(found);
    return found;
  });
}

std::vector<std::string> Workspace::untrustedFolders() const {
  std::vector<std::string> folders = options_.roots;
  llvm::append_range(folders, foundRoots_);
  for (const std::string& folder : std::vector(folders))
    if (const std::string repository = repositoryAround(folder); !repository.empty())
      appendOnce(folders, repository);
  return folders;
}

const SourceTree& Workspace::tree(const std::string& root) {
  return remembered(derived_.trees, root, [&] { return listSourceTree(root, files_); });
}

ScriptFlags Workspace::scriptFlagsOf(const std::string& file, Language language) {
  const std::optional<FoundToolkit>& found = toolkitFor({}, file);
  const std::string version =
      found ? fmt::format("{}.{}", found->toolkit.major, found->toolkit.minor) : "13.0";
  return derived_.scripts.flagsFor(file, language, rootOf(file), version, files_);
}

std::vector<std::string> Workspace::configuringFolders(const std::string& file) {
  std::vector<std::string> folders = foldersUpFrom(parentOf(file));
  // Anyone may write to a folder like /tmp, so what lies there speaks only for its neighbours.
  folders.erase(std::remove_if(folders.begin() + 1, folders.end(),
                               [](const std::string& folder) {
                                 const auto mode = llvm::sys::fs::getPermissions(folder);
                                 return mode && (*mode & llvm::sys::fs::sticky_bit) != 0;
                               }),
                folders.end());
  return folders;
}

std::string Workspace::chosenDatabase() const {
  const std::string& chosen = options_.buildDirectory;
  return chosen.empty() || llvm::sys::fs::is_regular_file(chosen) || chosen.ends_with(".json")
             ? chosen
             : joinPath(chosen, "compile_commands.json");
}

std::vector<const Database*> Workspace::databasesOf(const std::string& file,
                                                    const ClangdFlags& clangd) {
  std::vector<std::string> paths;
  if (!options_.buildDirectory.empty()) {
    paths.push_back(chosenDatabase());
  } else if (clangd.database != "None") {
    if (!clangd.database.empty())
      paths.push_back(joinPath(clangd.database, "compile_commands.json"));
    std::vector<std::string> folders = configuringFolders(file);
    // A library's header outside the workspace is compiled as part of the workspace.
    if (!sourceLanguage(file))
      llvm::append_range(folders, options_.roots);
    for (const std::string& folder : folders)
      llvm::append_range(paths, remembered(derived_.databasesKept, folder,
                                           [&] { return databases_.keptBy(folder); }));
  }
  std::vector<const Database*> databases;
  for (const std::string& path : paths)
    if (const Database* database = databases_.load(path))
      appendOnce(databases, database);
  return databases;
}

ClangdFlags Workspace::clangdFlagsOf(const std::string& file) {
  ClangdFlags flags;
  const std::vector<std::string> folders = configuringFolders(file);
  for (const std::string& folder : llvm::reverse(folders))
    // An old clangd kept its index in a folder of this name.
    if (const std::string path = joinPath(folder, ".clangd");
        files_.stamp(path) && !llvm::sys::fs::is_directory(path))
      readClangdFile(path, file, files_, flags);
  return flags;
}

const Configuration& Workspace::configuration(const std::string& path) {
  return remembered(derived_.configurations, path, [&] {
    std::vector<Problem> problems;
    if (auto read = readConfiguration(path, options_.checkIds, files_, problems))
      return lastGoodConfigurations_[path] = std::move(*read);
    Configuration kept = lastGoodConfigurations_[path];
    kept.flags.problems = std::move(problems);
    return kept;
  });
}

const IncluderIndex& Workspace::includersIn(const std::string& root,
                                            const std::vector<const Database*>& databases) {
  std::string key = root;
  for (const Database* database : databases)
    key += '\n' + database->path;
  return remembered(derived_.includers, key, [&] {
    std::vector<std::string> paths;
    std::unordered_set<std::string_view> seen;
    const auto add = [&](const std::string& path) {
      if (seen.insert(path).second)
        paths.push_back(path);
    };
    for (const Database* database : databases)
      for (const DatabaseEntry& entry : database->entries)
        add(entry.file);
    for (const std::string& path : tree(root).files)
      add(path);
    // Past the limit, it is the sources of other languages that go unread.
    if (paths.size() > kMaxIndexedFiles)
      std::ranges::partition(paths, [](const std::string& path) {
        return sourceLanguage(path).value_or(Language::Cuda) == Language::Cuda;
      });
    paths.resize(std::min(paths.size(), kMaxIndexedFiles));
    return IncluderIndex(std::move(paths), files_);
  });
}

const std::optional<FoundToolkit>& Workspace::toolkitFor(const BuildFlags& flags,
                                                         const std::string& file) {
  std::string key = flags.toolkitRoot + '\n' + flags.compiler;
  for (llvm::StringRef folder : flags.arguments)
    if ((folder.consume_front("-I") || folder.consume_front("-isystem")) &&
        files_.hasFile(folder.str() + "/cuda_runtime_api.h"))
      key += '\n' + folder.str();
  const std::optional<FoundToolkit>& found = remembered(derived_.toolkits, key, [&] {
    // A bare `nvcc` says nothing of where it is, and the user's choice does.
    BuildFlags named = flags;
    if (named.compiler == "nvcc")
      named.compiler.clear();
    std::optional<FoundToolkit> own = toolkitOfFlags(named, files_);
    return own ? own : defaultToolkit(options_.nvcc, files_);
  });
  if (found || file.empty())
    return found;
  return remembered(derived_.toolkits, parentOf(file), [&]() -> std::optional<FoundToolkit> {
    for (const std::string& site : findSitePackages(file, rootOf(file), files_))
      for (const std::string& root : {site + "/nvidia", parentOf(parentOf(parentOf(site)))})
        if (auto toolkit = toolkitAt(root, files_))
          return FoundToolkit{*toolkit, "a Python environment"};
    return std::nullopt;
  });
}

const std::optional<StandardLibrary>& Workspace::standardLibrary(const std::string& compiler) {
  return remembered(derived_.libraries, compiler,
                    [&] { return standardLibraryOf(compiler, files_); });
}

} // namespace cudals::project
