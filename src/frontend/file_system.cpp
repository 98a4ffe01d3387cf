#include "file_system.h"

#include "cudals/frontend/cache_damage.h"
#include "cudals/project/file_kinds.h"
#include "cudals/support/cache.h"
#include "cudals/support/descriptor.h"
#include "cudals/support/embedded.h"
#include "cudals/support/files.h"
#include "cudals/text/decoding.h"

#include <llvm/Support/Errc.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <array>
#include <fcntl.h>
#include <unistd.h>

namespace cudals::embedded {
std::span<const EmbeddedFile> builtinHeaders();
}

namespace cudals::frontend {
namespace {

namespace fs = llvm::sys::fs;
namespace vfs = llvm::vfs;

class MemoryFile : public vfs::File {
public:
  MemoryFile(vfs::Status status, llvm::StringRef text) : status_(std::move(status)), text_(text) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status status_;
  llvm::StringRef text_;
};

enum class Refusal { NotRegular = 1, TooLarge, WideEncoding };

/// Clang ends its message about the include with that of the error code.
std::error_code refusal(Refusal reason) {
  struct Category : std::error_category {
    const char* name() const noexcept override { return "cudals"; }
    std::string message(int value) const override {
      if (value == static_cast<int>(Refusal::NotRegular))
        return "it is not a regular file";
      if (value == static_cast<int>(Refusal::TooLarge))
        return "it is larger than the limit of " + std::to_string(kMaxFileBytes >> 20) + " MiB";
      return "it is in UTF-16 or UTF-32, which nvcc cannot read; save it as UTF-8";
    }
  };
  static const Category category;
  return {static_cast<int>(reason), category};
}

std::string withoutDots(llvm::StringRef path) {
  llvm::SmallString<256> result(path);
  llvm::sys::path::remove_dots(result, true);
  return std::string(result);
}

vfs::Status madeUpStatus(llvm::StringRef path, fs::file_type type, std::uint64_t size) {
  const fs::UniqueID identity(~std::uint64_t{0}, llvm::xxh3_64bits(withoutDots(path)));
  return {path, identity, {}, 0, 0, size, type, fs::all_read};
}

/// A precompiled header as it was when Clang opened it. Its name may since have gone to another.
struct OpenedHeader {
  Descriptor file;
  vfs::Status status;
};
thread_local std::map<fs::UniqueID, OpenedHeader> openedInCache;

bool isInCache(llvm::StringRef path) {
  const std::optional<std::string> folder =
      llvm::sys::path::filename(path).starts_with("llvmcache-") ? cache::directory() : std::nullopt;
  return folder && llvm::sys::path::parent_path(path) == *folder;
}

/// Other files than those of code are left alone, since `#embed` takes any bytes.
bool isWideCode(const std::string& path) {
  if (!project::isHeaderName(path) && !project::sourceLanguage(path))
    return false;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 2> bytes{};
  if (::read(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes))
    return false;
  return text::isWide({bytes.data(), bytes.size()});
}

/// Why the file on disk must not be opened, if there is a reason.
std::error_code objectionTo(const vfs::Status& status) {
  if (status.isDirectory())
    return make_error_code(llvm::errc::is_a_directory);
  if (!status.isRegularFile())
    return refusal(Refusal::NotRegular);
  if (status.getSize() > kMaxFileBytes && !isInCache(status.getName()))
    return refusal(Refusal::TooLarge);
  if (isWideCode(status.getName().str()))
    return refusal(Refusal::WideEncoding);
  return {};
}

class DriverFileSystem : public vfs::ProxyFileSystem {
public:
  DriverFileSystem() : ProxyFileSystem(vfs::getRealFileSystem()) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    const std::string name = path.str();
    if (name.ends_with(".pch") || name.ends_with(".gch"))
      return make_error_code(llvm::errc::no_such_file_or_directory);
    return ProxyFileSystem::status(name);
  }
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const llvm::ErrorOr<vfs::Status> found = status(path);
    if (const std::error_code error = found ? objectionTo(*found) : found.getError())
      return error;
    return ProxyFileSystem::openFileForRead(path);
  }
};

} // namespace

bool noticeCacheDamage() {
  // Each one holds a descriptor. Once the ASTs have gone, none needs watching.
  constexpr std::size_t kMaxWatched = 200;
  bool damaged = openedInCache.size() > kMaxWatched;
  std::erase_if(openedInCache, [&](const auto& entry) {
    const auto& [file, before] = entry.second;
    fs::file_status now;
    damaged |= fs::status(file.number(), now) || now.getSize() != before.getSize() ||
               now.getLastModificationTime() != before.getLastModificationTime();
    // Nothing can write to one that has no name left.
    return now.getLinkCount() == 0;
  });
  if (damaged)
    openedInCache.clear();
  return damaged;
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> makeDriverFileSystem() {
  return llvm::makeIntrusiveRefCnt<DriverFileSystem>();
}

SourceFileSystem::SourceFileSystem(const model::Source& source)
    : ProxyFileSystem(vfs::getRealFileSystem()) {
  auto add = [&](const std::string& path, llvm::StringRef text) {
    textsByPath_[path] = text;
    if (fs::UniqueID identity; !fs::getUniqueID(path, identity))
      textsByIdentity_[identity] = text;
    for (llvm::StringRef folder = path; !(folder = llvm::sys::path::parent_path(folder)).empty();)
      folders_.insert(folder);
  };
  for (const embedded::EmbeddedFile& header : embedded::builtinHeaders())
    add((kBuiltinFolder + "/" + header.name).str(), header.text);
  for (const auto& [path, text] : source.unsavedFiles)
    add(path, text);
  add(source.path, source.text);
}

std::optional<llvm::StringRef> SourceFileSystem::textInMemory(const vfs::Status& status) const {
  if (auto found = textsByIdentity_.find(status.getUniqueID()); found != textsByIdentity_.end())
    return found->second;
  if (status.getUniqueID().getDevice() != ~std::uint64_t{0})
    return std::nullopt;
  auto found = textsByPath_.find(withoutDots(status.getName()));
  return found == textsByPath_.end() ? std::nullopt : std::optional(found->second);
}

llvm::ErrorOr<vfs::Status> SourceFileSystem::status(const llvm::Twine& path) {
  const std::string name = path.str();
  llvm::ErrorOr<vfs::Status> onDisk = getUnderlyingFS().status(name);
  if (onDisk) {
    const std::optional<llvm::StringRef> text = textInMemory(*onDisk);
    return text ? vfs::Status::copyWithNewSize(*onDisk, text->size()) : onDisk;
  }
  const std::string plain = withoutDots(name);
  if (auto found = textsByPath_.find(plain); found != textsByPath_.end())
    return madeUpStatus(name, fs::file_type::regular_file, found->second.size());
  if (folders_.contains(plain))
    return madeUpStatus(name, fs::file_type::directory_file, 0);
  absentPaths_.insert(name);
  return onDisk;
}

llvm::ErrorOr<std::unique_ptr<vfs::File>>
SourceFileSystem::openFileForRead(const llvm::Twine& path) {
  const llvm::ErrorOr<vfs::Status> found = status(path);
  if (!found)
    return found.getError();
  stampsWhenRead_.try_emplace(found->getName(), stampOf(*found));
  llvm::ErrorOr<std::unique_ptr<vfs::File>> file = open(*found);
  if (!file && !found->isDirectory())
    refusedPaths_.insert(found->getName());
  return file;
}

llvm::ErrorOr<std::unique_ptr<vfs::File>> SourceFileSystem::open(const vfs::Status& status) {
  if (const std::optional<llvm::StringRef> text = textInMemory(status)) {
    if (text->size() > kMaxFileBytes)
      return refusal(Refusal::TooLarge);
    return std::make_unique<MemoryFile>(status, *text);
  }
  if (const std::error_code error = objectionTo(status))
    return error;
  const std::string path = status.getName().str();
  if (!openedInCache.contains(status.getUniqueID()) && isInCache(path))
    openedInCache[status.getUniqueID()] = {Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
                                           status};
  return getUnderlyingFS().openFileForRead(path);
}

FileStamp SourceFileSystem::stampOf(const vfs::Status& status) const {
  if (const std::optional<llvm::StringRef> text = textInMemory(status))
    return {static_cast<std::int64_t>(llvm::xxh3_64bits(*text)), text->size()};
  return cudals::stampOf(status.getName().str()).value_or(FileStamp{});
}

std::optional<FileStamp> SourceFileSystem::stamp(const std::string& path) {
  // One look at the disk is enough for a file that is surely none of the texts in memory.
  if (const std::optional<FileStamp> onDisk = cudals::stampOf(path);
      onDisk &&
      llvm::none_of(llvm::make_first_range(textsByIdentity_),
                    [&](const fs::UniqueID& id) { return id.getFile() == onDisk->inode; }))
    return onDisk;
  const llvm::ErrorOr<vfs::Status> found = status(path);
  return found ? std::optional(stampOf(*found)) : std::nullopt;
}

FileStamp SourceFileSystem::stampWhenRead(llvm::StringRef path) {
  const auto found = stampsWhenRead_.find(path);
  return found != stampsWhenRead_.end() ? found->second : stamp(path.str()).value_or(FileStamp{});
}

} // namespace cudals::frontend
