#include "databases.h"

#include "environment.h"
#include "lists.h"
#include "located_json.h"
#include "paths.h"
#include "relocation.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/shared_folder.h"
#include "cudals/project/words.h"
#include "cudals/text/decoding.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <climits>

namespace cudals::project {
namespace {

using llvm::StringRef;
using text::replaceAll;

constexpr std::uint64_t kMaxDatabaseBytes = std::uint64_t{512} << 20;
constexpr std::size_t kMaxProblems = 20;
constexpr std::size_t kMaxBuildSubfolders = 32;
constexpr int kMaxPresetInheritance = 64;
constexpr std::uint64_t kMaxPresetsBytes = std::uint64_t{1} << 20;

bool mentions(const DatabaseEntry& entry, StringRef text) {
  return StringRef(entry.command).contains(text) ||
         llvm::any_of(entry.arguments, [&](StringRef word) { return word.contains(text); });
}

/// Higher for the entry to prefer. A tool that traces a build also records the steps of nvcc.
int rankOf(const DatabaseEntry& entry) {
  if (mentions(entry, "-cc1"))
    return 0;
  if (mentions(entry, "-D__CUDACC__"))
    return mentions(entry, "-D__CUDA_ARCH_F") ? 3 : 2;
  return mentions(entry, "nvcc") || mentions(entry, "-gpu-arch") ? 4 : 1;
}

bool isBuildFolderName(StringRef name) {
  name = name.ltrim("._");
  return name.starts_with_insensitive("build") || name.starts_with("cmake-build") ||
         name.ends_with("-build") || name.ends_with("_build") ||
         isListed(name.lower(), "out output debug release bld");
}

std::string inheritedBinaryDir(const std::vector<JsonNode>& presets, const JsonNode& preset) {
  std::vector<const JsonNode*> pending{&preset};
  for (int step = 0; !pending.empty() && step < kMaxPresetInheritance; ++step) {
    const JsonNode* next = pending.back();
    pending.pop_back();
    if (next->find("binaryDir") != nullptr)
      return next->textOf("binaryDir");
    const JsonNode* parents = next->find("inherits");
    if (parents == nullptr)
      continue;
    const llvm::ArrayRef<JsonNode> names =
        parents->children.empty() ? llvm::ArrayRef(*parents) : llvm::ArrayRef(parents->children);
    for (const JsonNode& parent : llvm::reverse(names.take_front(kMaxPresetInheritance)))
      for (const JsonNode& other : presets)
        if (other.textOf("name") == parent.text)
          pending.push_back(&other);
  }
  return {};
}

std::vector<std::string> presetBuildFolders(const std::string& source, FileCache& files) {
  constexpr std::size_t kMaxPresets = 256;
  std::vector<JsonNode> presets;
  std::vector<std::string> paths{joinPath(source, "CMakeUserPresets.json"),
                                 joinPath(source, "CMakePresets.json")};
  for (std::size_t i = 0; i < paths.size() && i < kMaxBuildSubfolders; ++i) {
    const std::string path = paths[i];
    std::vector<Problem> ignored;
    const auto text = files.read(path, nullptr, kMaxPresetsBytes);
    const auto json = text ? parseLocatedJson(*text, path, ignored) : std::nullopt;
    if (const JsonNode* list = json ? json->find("configurePresets") : nullptr)
      llvm::append_range(presets, list->children);
    if (const JsonNode* list = json ? json->find("include") : nullptr)
      for (const JsonNode& included : llvm::ArrayRef(list->children).take_front(kMaxPresets))
        appendOnce(paths, absolutePath(included.text, parentOf(path)));
  }
  presets.resize(std::min(presets.size(), kMaxPresets));
  std::vector<std::string> folders;
  for (const JsonNode& preset : presets) {
    std::string folder = inheritedBinaryDir(presets, preset);
    // These multiply below, and no folder has such a name.
    if (folder.size() > PATH_MAX || preset.textOf("name").size() > NAME_MAX ||
        preset.textOf("generator").size() > NAME_MAX)
      continue;
    replaceAll(folder, "${sourceDir}", source);
    replaceAll(folder, "${sourceParentDir}", parentOf(source));
    replaceAll(folder, "${sourceDirName}", nameOf(source));
    replaceAll(folder, "${presetName}", preset.textOf("name"));
    replaceAll(folder, "${generator}", preset.textOf("generator"));
    replaceAll(folder, "${hostSystemName}", "Linux");
    for (std::size_t at = 0; (at = folder.find("$env{", at)) != std::string::npos; ++at) {
      const std::string name = folder.substr(at + 5, folder.find('}', at) - at - 5);
      folder.replace(at, name.size() + 6, environmentValue(name.c_str()));
    }
    if (!folder.empty())
      appendOnce(folders, absolutePath(folder, source));
  }
  return folders;
}

} // namespace

std::optional<std::vector<DatabaseEntry>> readDatabase(const std::string& path,
                                                       std::vector<Problem>& problems) {
  Result<std::string> text = text::readTextFile(path, kMaxDatabaseBytes);
  if (!text) {
    problems.push_back({path, 0, text.error().message, /*isBreaking=*/true});
    return std::nullopt;
  }
  const std::optional<JsonNode> json = parseLocatedJson(std::move(*text), path, problems);
  if (json && json->kind != JsonNode::Kind::Array)
    problems.push_back(
        {path, 0, "a compilation database is an array of commands", /*isBreaking=*/true});
  if (!json || json->kind != JsonNode::Kind::Array)
    return std::nullopt;

  std::vector<DatabaseEntry> entries;
  for (const JsonNode& node : json->children) {
    const Relocation spelling{.isFromWindows = isWindowsPath(node.textOf("directory"))};
    DatabaseEntry entry{
        .directory = absolutePath(spelling.localize(node.textOf("directory")), parentOf(path)),
        .line = node.line,
        .relocation = spelling};
    entry.file = absolutePath(spelling.localize(node.textOf("file")), entry.directory);
    // One of nvcc's temporary files.
    if (nameOf(entry.file).starts_with("tmpxft_"))
      continue;
    if (const JsonNode* arguments = node.find("arguments"))
      for (const JsonNode& word : arguments->children)
        entry.arguments.push_back(word.text);
    if (entry.arguments.empty())
      entry.command = node.textOf("command");
    if (!node.textOf("file").empty() && (!entry.command.empty() || !entry.arguments.empty()))
      entries.push_back(std::move(entry));
    else if (problems.size() < kMaxProblems)
      problems.push_back(
          {path, node.line, R"(this entry needs a "file", and a "command" or "arguments")"});
  }
  return entries;
}

const DatabaseEntry* Database::find(const std::string& file) const {
  const std::string real = realPath(file);
  const DatabaseEntry* best = nullptr;
  for (const bool throughLinks : {false, true}) {
    for (const std::string_view name : {nameOf(file), nameOf(real)}) {
      const auto found = byName.find(std::string(name));
      if (found == byName.end())
        continue;
      for (const std::size_t index : found->second) {
        const DatabaseEntry& entry = entries[index];
        if ((throughLinks ? realPath(entry.file) == real : entry.file == file) &&
            (best == nullptr || rankOf(entry) > rankOf(*best)))
          best = &entry;
      }
    }
    if (best != nullptr)
      break;
  }
  return best;
}

const DatabaseEntry* Database::nearest(const std::string& file, Language language) const {
  const DatabaseEntry* best = nullptr;
  std::pair<int, int> bestDistance;
  for (const DatabaseEntry& entry : entries) {
    if (sourceLanguage(entry.file) != language)
      continue;
    if (const auto distance = distanceBetween(file, entry.file);
        best == nullptr || distance < bestDistance) {
      best = &entry;
      bestDistance = distance;
    }
  }
  return best != nullptr ? find(best->file) : nullptr;
}

BuildFlags Covering::read(FileCache& files) const {
  return readCommand(entry->words(), entry->file,
                     {entry->directory, database->path, entry->line, entry->relocation}, files);
}

bool Commands::any() const {
  return llvm::any_of(databases, [](const Database* one) { return !one->entries.empty(); });
}

Covering Commands::of(const std::string& file) const {
  for (const Database* database : databases)
    if (const DatabaseEntry* entry = database->find(file))
      return {database, entry};
  return {};
}

const Database* Databases::load(const std::string& path) {
  const std::optional<FileStamp> stamp = files_.stamp(path);
  if (!stamp) {
    loaded_.erase(path);
    return nullptr;
  }
  Database& database = loaded_[path];
  if (std::exchange(database.stamp, stamp) == stamp)
    return &database;
  database.path = path;
  database.problems.clear();
  if (auto entries = readDatabase(path, database.problems)) {
    std::vector<std::string> homes = foldersUpFrom(parentOf(path));
    homes.erase(llvm::find_if(homes, isSharedFolder), homes.end());
    llvm::append_range(homes, roots_);
    relocate(*entries, homes);
    database.entries = std::move(*entries);
    database.byName.clear();
    for (std::size_t index = 0; index < database.entries.size(); ++index)
      database.byName[std::string(nameOf(database.entries[index].file))].push_back(index);
  } else if (!database.entries.empty()) {
    database.problems.back().message += "; its last good state stays in use";
  }
  return &database;
}

void Databases::collect(const std::string& folder, int depth, std::vector<std::string>& found) {
  if (const std::string path = joinPath(folder, "compile_commands.json"); files_.stamp(path)) {
    appendOnce(found, path);
    return;
  }
  if (depth == 0 || files_.exists(folder + "/CMakeCache.txt"))
    return;
  std::vector<std::string> subfolders = files_.subfolders(folder);
  subfolders.resize(std::min(subfolders.size(), kMaxBuildSubfolders));
  for (const std::string& subfolder : subfolders)
    collect(subfolder, depth - 1, found);
}

std::vector<std::string> Databases::keptBy(const std::string& folder) {
  std::vector<std::string> found;
  collect(folder, 0, found);
  const std::size_t own = found.size();
  collect(joinPath(folder, ".vscode"), 0, found);
  for (const std::string& build : presetBuildFolders(folder, files_))
    collect(build, 0, found);
  collect(joinPath(folder, "build"), 2, found);
  if (!isSharedFolder(folder))
    for (const FileCache::Entry& entry : files_.list(folder))
      if (entry.isFolder && isBuildFolderName(entry.name))
        collect(joinPath(folder, entry.name), 2, found);
  std::sort(found.begin() + own, found.end(), [&](const auto& left, const auto& right) {
    return std::pair(files_.stamp(right)->modifiedNanoseconds, left) <
           std::pair(files_.stamp(left)->modifiedNanoseconds, right);
  });
  return found;
}

} // namespace cudals::project
