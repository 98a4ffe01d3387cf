#pragma once

#include "cudals/support/fields.h"
#include "cudals/support/result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudals {

/// The largest source, configuration or report file that is read.
inline constexpr std::uint64_t kMaxFileBytes = std::uint64_t{64} << 20;

/// The bytes of a regular file. Refuses folders, FIFOs, devices and files over `limit`.
Result<std::string> readFile(const std::string& path, std::uint64_t limit = kMaxFileBytes);

/// Whether the file exists and is not to be written: not even by root, who could.
bool isReadOnly(const std::string& path);

/// Replaces the file, or what it links to, in one step: a reader or a crash sees the old bytes or
/// the new. An existing file keeps its owner and permissions. One that is read-only, or whose owner
/// cannot be kept, is left as it is.
Status writeFileAtomically(const std::string& path, std::string_view bytes);

/// `path` made absolute against `base` (default: the current folder), without `.` and `..`.
/// Symbolic links stay, except where a `..` follows one.
std::string absolutePath(std::string_view path, std::string_view base = {});

/// `path` with its symbolic links resolved, for telling whether two paths name one file. A path
/// that does not exist is only made absolute.
std::string realPath(std::string_view path);

/// Whether `path` is `folder` or lies below it. Both are absolute; links are not followed.
bool isWithin(std::string_view path, std::string_view folder);

/// What changes when a file does. Archives and reproducible builds give different files one time
/// of modification, but no program can set the inode or the time of its last change.
struct FileStamp {
  std::int64_t modifiedNanoseconds = 0;
  std::uint64_t size = 0;
  std::int64_t changedNanoseconds = 0;
  std::uint64_t inode = 0;
  bool operator==(const FileStamp&) const = default;
  CUDALS_FIELDS(modifiedNanoseconds, size, changedNanoseconds, inode)
};

/// Nothing if the file does not exist.
std::optional<FileStamp> stampOf(const std::string& path);

} // namespace cudals
