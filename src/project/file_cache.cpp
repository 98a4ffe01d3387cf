#include "file_cache.h"

#include "paths.h"

#include "cudals/project/file_kinds.h"
#include "cudals/text/decoding.h"

#include <dirent.h>
#include <sys/stat.h>

namespace cudals::project {
namespace {

constexpr std::size_t kMaxFolderEntries = 20000;
constexpr std::uint64_t kMaxScannedBytes = std::uint64_t{8} << 20;
constexpr std::size_t kSourcesPerRefresh = 4000;

std::string readForScan(const std::string& path) {
  Result<std::string> text = text::readTextFile(path, kMaxScannedBytes);
  return text ? std::move(*text) : std::string();
}

/// Leaves out what builds and editors keep creating, and no include names.
std::vector<FileCache::Entry> significant(std::vector<FileCache::Entry> entries) {
  std::erase_if(entries, [](const FileCache::Entry& entry) {
    return entry.name.starts_with('.') ||
           !(entry.isFolder || sourceLanguage(entry.name) || isHeaderName(entry.name));
  });
  return entries;
}

} // namespace

std::optional<FileStamp> FileCache::stamp(const std::string& path) {
  const auto [found, isNew] = stamps_.try_emplace(path);
  if (isNew)
    found->second = stampOf(path);
  return found->second;
}

bool FileCache::exists(const std::string& path) {
  const auto [found, isNew] = existence_.try_emplace(path);
  if (isNew)
    found->second = stampOf(path).has_value();
  return found->second;
}

bool FileCache::hasFile(const std::string& path) {
  const Listing& folder = listing(parentOf(path));
  if (folder.truncated)
    return exists(path);
  const std::string_view name = nameOf(path);
  const auto found = std::lower_bound(
      folder.entries.data(), folder.entries.data() + folder.entries.size(), name,
      [](const Entry& entry, std::string_view wanted) { return entry.name.compare(wanted) < 0; });
  return found != folder.entries.data() + folder.entries.size() && found->name == name &&
         !found->isFolder;
}

std::optional<std::string> FileCache::read(const std::string& path, std::vector<Problem>* problems,
                                           std::uint64_t limit) {
  if (!stamp(path))
    return std::nullopt;
  Result<std::string> text = text::readTextFile(path, limit);
  if (text)
    return std::move(*text);
  if (problems != nullptr)
    problems->push_back({path, 0, text.error().message, /*isBreaking=*/true});
  return std::nullopt;
}

FileCache::Listing FileCache::readListing(const std::string& folder) {
  Listing listing{.stamp = stampOf(folder)};
  DIR* stream = listing.stamp ? ::opendir(folder.c_str()) : nullptr;
  if (stream == nullptr)
    return listing;
  while (const dirent* item = ::readdir(stream)) {
    const std::string_view name = item->d_name;
    if (name == "." || name == "..")
      continue;
    if (listing.entries.size() == kMaxFolderEntries) {
      listing.truncated = true;
      break;
    }
    unsigned type = item->d_type;
    struct stat status{};
    if (type == DT_UNKNOWN && ::lstat(joinPath(folder, name).c_str(), &status) == 0)
      type = IFTODT(status.st_mode);
    const bool isLink = type == DT_LNK;
    if (isLink && ::stat(joinPath(folder, name).c_str(), &status) == 0)
      type = IFTODT(status.st_mode);
    if (type == DT_REG || type == DT_DIR)
      listing.entries.push_back({std::string(name), type == DT_DIR, isLink});
  }
  ::closedir(stream);
  std::sort(
      listing.entries.data(), listing.entries.data() + listing.entries.size(),
      [](const Entry& left, const Entry& right) { return left.name.compare(right.name) < 0; });
  return listing;
}

const FileCache::Listing& FileCache::listing(const std::string& folder) {
  const auto [found, isNew] = listings_.try_emplace(folder);
  if (isNew)
    found->second = readListing(folder);
  return found->second;
}

const std::vector<FileCache::Entry>& FileCache::list(const std::string& folder) {
  return listing(folder).entries;
}

std::vector<std::string> FileCache::subfolders(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> paths;
  for (const Entry& entry : list(folder))
    if (entry.isFolder && entry.name.starts_with(prefix))
      paths.push_back(joinPath(folder, entry.name));
  std::ranges::sort(paths, [](const std::string& left, const std::string& right) {
    return isOlderVersion(right, left);
  });
  return paths;
}

FileCache::Source FileCache::readSource(const std::string& path, bool withTraits) {
  Source source{.stamp = stampOf(path)};
  const std::string text = readForScan(path);
  source.includes = scanIncludes(text);
  if (withTraits)
    source.traits = scanTraits(text);
  return source;
}

const std::vector<Include>& FileCache::includes(const std::string& path) {
  const auto [found, isNew] = sources_.try_emplace(path);
  if (isNew)
    found->second = readSource(path, false);
  return found->second.includes;
}

const SourceTraits& FileCache::traits(const std::string& path) {
  const auto [found, isNew] = sources_.try_emplace(path);
  if (isNew)
    found->second = readSource(path, true);
  else if (!found->second.traits)
    found->second.traits = scanTraits(readForScan(path));
  return *found->second.traits;
}

bool FileCache::overlay(const std::string& path, std::string_view text) {
  Source fresh{stampOf(path), scanIncludes(text), scanTraits(text)};
  const bool differs = fresh.traits != traits(path) || fresh.includes != includes(path);
  sources_[path] = std::move(fresh);
  return differs;
}

bool FileCache::refreshSources() {
  bool changed = false;
  auto next = sources_.upper_bound(lastChecked_);
  for (std::size_t left = std::min(sources_.size(), kSourcesPerRefresh); left > 0; --left, ++next) {
    if (next == sources_.end())
      next = sources_.begin();
    auto& [path, source] = *next;
    lastChecked_ = path;
    if (stampOf(path) == source.stamp)
      continue;
    Source fresh = readSource(path, source.traits.has_value());
    changed |= fresh.includes != source.includes || fresh.traits != source.traits;
    source = std::move(fresh);
  }
  return changed;
}

bool FileCache::refresh() {
  bool changed = refreshSources();
  for (auto& [path, seen] : stamps_) {
    const std::optional<FileStamp> now = stampOf(path);
    changed |= std::exchange(seen, now) != now;
  }
  for (auto& [path, seen] : existence_) {
    const bool now = stampOf(path).has_value();
    changed |= std::exchange(seen, now) != now;
  }
  for (auto& [folder, seen] : listings_) {
    if (stampOf(folder) == seen.stamp)
      continue;
    Listing fresh = readListing(folder);
    changed |= significant(fresh.entries) != significant(seen.entries);
    seen = std::move(fresh);
  }
  return changed;
}

} // namespace cudals::project
