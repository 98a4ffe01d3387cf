#include "result_cache.h"

#include "cudals/project/file_kinds.h"
#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <cstdlib>
#include <filesystem>
#include <set>
#include <unordered_set>

namespace cudals::cli::check {
namespace {

using llvm::StringRef;

/// An entry is its diagnostics as JSON, its state and its dependencies, with a NUL between them.
constexpr std::string_view kKind = "check";
/// Clang's driver adds the folders of these variables to the include path.
constexpr std::array kPathVariables = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
/// How many folders the name in an `#include` is taken to have at most.
constexpr int kMaxIncludeDepth = 8;

template <class Value, class Make>
const Value& remembered(std::mutex& mutex, std::unordered_map<std::string, Value>& known,
                        const std::string& key, Make make) {
  if (const std::scoped_lock lock(mutex); known.contains(key))
    return known.at(key);
  Value value = make();
  const std::scoped_lock lock(mutex);
  return known.try_emplace(key, std::move(value)).first->second;
}

std::string describe(const std::optional<FileStamp>& stamp) {
  return stamp ? fmt::format("{}+{}", stamp->modifiedNanoseconds, stamp->size) : "absent";
}

/// The folders in which an `#include` of the user's code is looked for.
std::set<std::string> searchedFolders(const ResultCache::Subject& subject,
                                      std::span<const std::string_view> dependencies) {
  std::set<std::string> folders{llvm::sys::path::parent_path(subject.source.path).str()};
  for (std::string& folder : subject.source.options.includeFolders())
    folders.insert(std::move(folder));
  for (const char* variable : kPathVariables)
    if (const char* value = std::getenv(variable))
      for (const StringRef folder : llvm::split(value, ':'))
        folders.insert(absolutePath(folder));
  for (const std::string_view path : dependencies)
    if (isWithin(path, subject.root))
      folders.insert(llvm::sys::path::parent_path(path).str());
  return folders;
}

} // namespace

const std::optional<FileStamp>& ResultCache::stamp(const std::string& path) {
  return remembered(mutex_, stamps_, path, [&] { return stampOf(path); });
}

const ResultCache::Content& ResultCache::content(const std::string& path) {
  return remembered(mutex_, contents_, path, [&] {
    const std::optional<FileStamp> before = stampOf(path);
    const Result<std::string> bytes = readFile(path);
    return bytes && before == stampOf(path) ? Content{before, hashHex(*bytes)} : Content{};
  });
}

const std::vector<ResultCache::Entry>& ResultCache::listing(const std::string& folder) {
  return remembered(mutex_, listings_, folder, [&] {
    namespace fs = std::filesystem;
    std::vector<Entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code ignored;
      const std::string name = entry->path().filename();
      entries.push_back({name, entry->is_directory(ignored), project::isHeaderName(name)});
    }
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
  });
}

std::string ResultCache::keyOf(const Subject& subject) {
  std::vector<std::string> parts{buildFingerprint(), subject.source.path,
                                 subject.root,       dumpJson(subject.source),
                                 subject.nvcc,       subject.isCompiled ? "compiled" : ""};
  parts.push_back(describe(stamp(subject.nvcc)));
  for (const std::string& pack : subject.source.settings.catalogs)
    parts.push_back(pack.starts_with('/') ? content(pack).hash : "");
  for (const char* variable : kPathVariables)
    parts.push_back(StringRef(std::getenv(variable)).str());
  return llvm::join(parts, StringRef("\0", 1));
}

/// A new header can hide one that was read, or change what `__has_include` says. Other new files,
/// such as objects and reports, must not cost the entry.
std::string ResultCache::headersInReach(const Subject& subject,
                                        std::span<const std::string_view> dependencies) {
  std::unordered_set<std::string_view> names;
  for (const std::string_view path : dependencies)
    for (const StringRef name : llvm::split(path, '/'))
      names.insert(name);
  std::set<std::string> seen = searchedFolders(subject, dependencies);
  std::vector<std::pair<std::string, int>> pending;
  pending.reserve(seen.size());
  for (const std::string& folder : seen)
    pending.emplace_back(folder, 0);

  std::string found;
  while (!pending.empty()) {
    const auto [folder, depth] = std::move(pending.back());
    pending.pop_back();
    for (const Entry& entry : listing(folder)) {
      if (!entry.isHeader && !names.contains(entry.name))
        continue;
      std::string path = folder + '/' + entry.name;
      if (!entry.isFolder)
        found += path + '\0';
      else if (depth < kMaxIncludeDepth && seen.insert(path).second)
        pending.emplace_back(std::move(path), depth + 1);
    }
  }
  return found;
}

std::string ResultCache::stateOf(const Subject& subject,
                                 std::span<const std::string_view> dependencies) {
  std::string state = headersInReach(subject, dependencies);
  for (const std::string_view dependency : dependencies) {
    const std::string path(dependency);
    state += (isWithin(path, subject.root) ? content(path).hash : describe(stamp(path))) + '\0';
  }
  return hashHex(state);
}

std::optional<std::vector<model::Diagnostic>> ResultCache::load(const Subject& subject) {
  const std::optional<std::string> bytes = cache::load(kKind, keyOf(subject));
  if (!bytes)
    return std::nullopt;
  std::vector<std::string_view> parts;
  for (const StringRef part : llvm::split(*bytes, '\0'))
    parts.emplace_back(part);
  if (parts.size() < 2 || parts[1] != stateOf(subject, std::span(parts).subspan(2)))
    return std::nullopt;
  try {
    return Json::parse(parts[0]).get<std::vector<model::Diagnostic>>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void ResultCache::store(const Subject& subject, const model::Analysis& analysis) {
  if (analysis.missesInclude)
    return;
  std::vector<std::string_view> dependencies;
  std::string paths;
  for (const auto& [path, whenRead] : analysis.dependencies) {
    if ((isWithin(path, subject.root) ? content(path).stamp : stamp(path)) != whenRead)
      return;
    dependencies.emplace_back(path);
    paths += '\0' + path;
  }
  cache::store(kKind, keyOf(subject),
               dumpJson(analysis.diagnostics) + '\0' + stateOf(subject, dependencies) + paths);
}

} // namespace cudals::cli::check
