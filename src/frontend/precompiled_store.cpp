#include "precompiled_store.h"

#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace cudals::frontend {
namespace {

using Shared = std::shared_ptr<const Precompiled>;

/// The checksum goes block by block, so that checking a file takes little memory.
constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

std::string checksumOf(std::string_view bytes) {
  std::string hashes;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kBlockBytes)
    hashes += hashHex(bytes.substr(offset, kBlockBytes));
  return hashHex(hashes);
}

std::string checksumOfFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(kBlockBytes, '\0');
  std::string hashes;
  while (file.read(block.data(), kBlockBytes).gcount() > 0)
    hashes += hashHex(std::string_view(block).substr(0, file.gcount()));
  return hashHex(hashes);
}

/// Each use of an entry sets its access time, which counts as a change to its inode.
std::optional<FileStamp> contentStampOf(const std::string& path) {
  std::optional<FileStamp> stamp = stampOf(path);
  if (stamp)
    stamp->changedNanoseconds = 0;
  return stamp;
}

struct Verified {
  Shared entry;
  std::optional<FileStamp> description;
  std::optional<FileStamp> header;
};

/// What this thread has loaded, by the path of its description.
std::map<std::string, Verified>& verified() {
  static thread_local std::map<std::string, Verified> entries;
  constexpr std::size_t kMaxEntries = 32;
  if (entries.size() > kMaxEntries)
    entries.clear();
  return entries;
}

/// The pruner goes by access times.
void markUsed(const std::string& path) {
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
}

} // namespace

Shared loadPrecompiled(const std::string& key) {
  const std::optional<std::string> path = cache::entryPath("pch-inputs", key);
  const std::optional<FileStamp> description = path ? contentStampOf(*path) : std::nullopt;
  if (!description)
    return nullptr;
  Verified& known = verified()[*path];
  if (known.description == description && contentStampOf(known.entry->path) == known.header)
    return known.entry;

  const std::optional<std::string> text = cache::load("pch-inputs", key);
  if (!text)
    return nullptr;
  auto entry = std::make_shared<const Precompiled>(Json::parse(*text).get<Precompiled>());
  const std::optional<FileStamp> header = contentStampOf(entry->path);
  if (!header || checksumOfFile(entry->path) != entry->checksum)
    return nullptr;
  markUsed(entry->path);
  known = {entry, description, header};
  return entry;
}

Shared storePrecompiled(const std::string& key, Precompiled entry, std::string_view bytes) {
  entry.checksum = checksumOf(bytes);
  // A new build gets a new name, since other processes may be about to open the old one.
  const std::optional<std::string> path = cache::entryPath("pch", key + entry.checksum);
  if (!path || !writeFileAtomically(*path, bytes))
    return nullptr;
  entry.path = *path;
  if (const std::optional<std::string> text = cache::load("pch-inputs", key))
    if (const std::string old = Json::parse(*text).value("path", ""); old != *path)
      ::unlink(old.c_str());
  if (!cache::store("pch-inputs", key, dumpJson(entry)))
    return nullptr;
  auto stored = std::make_shared<const Precompiled>(std::move(entry));
  if (const std::optional<std::string> description = cache::entryPath("pch-inputs", key))
    verified()[*description] = {stored, contentStampOf(*description), contentStampOf(*path)};
  return stored;
}

BuildLock::BuildLock(const std::string& key) {
  const std::optional<std::string> path = cache::entryPath("lock", key);
  if (!path)
    return;
  descriptor_ = ::open(path->c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  // Where the file system has no locks, the only loss is work done twice.
  while (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

BuildLock::~BuildLock() {
  if (descriptor_ >= 0)
    ::close(descriptor_);
}

} // namespace cudals::frontend
