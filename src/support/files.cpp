#include "cudals/support/files.h"

#include "cudals/support/descriptor.h"

#include <fmt/format.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <system_error>
#include <unistd.h>

namespace cudals {
namespace {

namespace fs = llvm::sys::fs;

Error failure(std::string_view verb, std::string_view path, std::string_view cause) {
  return {fmt::format("cannot {} '{}': {}", verb, path, cause)};
}

std::string lastSystemError() {
  return std::generic_category().message(errno);
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

/// Gives a new file the owner and the permissions of the `target` that it is to replace, if any.
bool inherit(const Descriptor& file, const std::string& target) {
  struct stat old{};
  struct stat fresh{};
  if (::stat(target.c_str(), &old) != 0 || ::fstat(file.number(), &fresh) != 0)
    return true;
  if ((old.st_uid != fresh.st_uid || old.st_gid != fresh.st_gid) &&
      ::fchown(file.number(), old.st_uid, old.st_gid) != 0)
    return false;
  ::fchmod(file.number(), old.st_mode & 07777);
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::array<char, 4096> list;
  if (const ssize_t size = ::getxattr(target.c_str(), kAccessList, list.data(), list.size());
      size > 0)
    ::fsetxattr(file.number(), kAccessList, list.data(), size, 0);
  return true;
}

/// Gives a new file its bytes, and says why if that fails.
std::optional<std::string> fill(const Descriptor& file, const std::string& target,
                                std::string_view bytes) {
  if (!inherit(file, target))
    return "it belongs to another user or group, and would become ours";
  // A network file system tells of a failed write only when a descriptor is closed.
  if (!writeAll(file.number(), bytes) || ::close(::fcntl(file.number(), F_DUPFD_CLOEXEC, 0)) != 0)
    return lastSystemError();
  return std::nullopt;
}

/// The name beside `target` under which `create` has made a file, or nothing if it failed.
std::optional<std::string> createBeside(const std::string& target,
                                        llvm::function_ref<bool(const char* name)> create) {
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = fmt::format("{}.{}-{}.tmp", target, ::getpid(), attempt);
    if (create(name.c_str()))
      return name;
    if (errno != EEXIST)
      return std::nullopt;
  }
}

} // namespace

Result<std::string> readFile(const std::string& path, std::uint64_t limit) {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return failure("read", path, lastSystemError());
  const llvm::scope_exit closeFile([&] { ::close(descriptor); });

  struct stat status{};
  if (::fstat(descriptor, &status) != 0)
    return failure("read", path, lastSystemError());
  if (!S_ISREG(status.st_mode))
    return failure("read", path,
                   S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  if (static_cast<std::uint64_t>(status.st_size) > limit)
    return failure("read", path, fmt::format("it is over the limit of {} MiB", limit >> 20));

  std::string bytes(status.st_size, '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = ::read(descriptor, bytes.data() + filled, bytes.size() - filled);
    if (count == 0)
      break;
    if (count < 0 && errno != EINTR)
      return failure("read", path, lastSystemError());
    filled += std::max<ssize_t>(count, 0);
  }
  bytes.resize(filled);
  return bytes;
}

bool isReadOnly(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 &&
         ((status.st_mode & S_IWUSR) == 0 || ::access(path.c_str(), W_OK) != 0);
}

Status writeFileAtomically(const std::string& path, std::string_view bytes) {
  // Replacing a file asks only for the right to write to its folder.
  if (isReadOnly(path))
    return failure("write", path, "it is read-only");
  const std::string target = realPath(path);
  const std::string folder = llvm::sys::path::parent_path(target).str();
  std::optional<std::string> temporary;
  std::optional<std::string> cause;
  // The file has no name until it is whole, so a kill leaves nothing behind.
  Descriptor file(::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (file) {
    cause = fill(file, target, bytes);
    if (cause)
      return failure("write", path, *cause);
    const std::string handle = fmt::format("/proc/self/fd/{}", file.number());
    temporary = createBeside(target, [&](const char* name) {
      return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  // Some file systems, such as NFS, have no files without a name.
  if (!temporary) {
    temporary = createBeside(target, [&](const char* name) {
      file.close();
      file = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      return static_cast<bool>(file);
    });
    if (!temporary)
      return failure("write", path, lastSystemError());
    cause = fill(file, target, bytes);
  }
  if (!cause && ::rename(temporary->c_str(), target.c_str()) == 0)
    return kOk;
  const Error error = failure("write", path, cause.value_or(lastSystemError()));
  ::unlink(temporary->c_str());
  return error;
}

std::string absolutePath(std::string_view path, std::string_view base) {
  // Split by hand: LLVM takes a leading `//name` for a host, where Linux takes it for `/name`.
  llvm::SmallString<256> whole;
  if (!path.starts_with('/')) {
    if (!base.starts_with('/') && fs::current_path(whole))
      return std::string(path);
    whole.append({"/", base, "/"});
  }
  whole += path;
  llvm::SmallString<256> result("/");
  for (const llvm::StringRef part : llvm::split(whole, '/')) {
    if (part == "..") {
      llvm::SmallString<256> target;
      if (fs::is_symlink_file(result) && !fs::real_path(result, target))
        result = target;
      if (result != "/")
        llvm::sys::path::remove_filename(result);
    } else if (!part.empty() && part != ".") {
      llvm::sys::path::append(result, part);
    }
  }
  return std::string(result);
}

std::string realPath(std::string_view path) {
  llvm::SmallString<256> resolved;
  return fs::real_path(path, resolved) ? absolutePath(path) : std::string(resolved);
}

bool isWithin(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder))
    return false;
  return path.size() == folder.size() || folder.back() == '/' || path[folder.size()] == '/';
}

std::optional<FileStamp> stampOf(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0)
    return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
                                     time.tv_nsec);
  };
  return FileStamp{nanoseconds(status.st_mtim), static_cast<std::uint64_t>(status.st_size),
                   nanoseconds(status.st_ctim), status.st_ino};
}

} // namespace cudals
