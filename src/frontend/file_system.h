#pragma once

#include "cudals/model/source.h"
#include "cudals/support/files.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace cudals::frontend {

/// Where Clang finds the headers that are compiled into the binary.
inline constexpr llvm::StringLiteral kBuiltinFolder = "/__cudals__";

/// The files that Clang may read: the disk, the editor's unsaved texts and the built-in headers.
/// FIFOs, devices and oversized files fail to open, since reading one could take forever.
class SourceFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  /// `source` must outlive the file system.
  explicit SourceFileSystem(const model::Source& source);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;

  /// What tells the versions of a file apart. For a text in memory, its hash stands for the time.
  std::optional<FileStamp> stamp(const std::string& path);
  /// The stamp that a file had when Clang first asked for it, since it may change during a parse.
  FileStamp stampWhenRead(llvm::StringRef path);
  /// The paths that were looked for in vain.
  const llvm::StringSet<>& absentPaths() const { return absentPaths_; }
  /// The files that exist, and could not be opened.
  const llvm::StringSet<>& refusedPaths() const { return refusedPaths_; }

private:
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> open(const llvm::vfs::Status& status);
  FileStamp stampOf(const llvm::vfs::Status& status) const;
  std::optional<llvm::StringRef> textInMemory(const llvm::vfs::Status& status) const;

  llvm::StringMap<llvm::StringRef> textsByPath_;
  /// The same texts, for files that are reached through a link or `..`.
  std::map<llvm::sys::fs::UniqueID, llvm::StringRef> textsByIdentity_;
  llvm::StringSet<> folders_;
  llvm::StringSet<> absentPaths_;
  llvm::StringSet<> refusedPaths_;
  llvm::StringMap<FileStamp> stampsWhenRead_;
};

/// The disk as Clang's driver may see it, since flags such as `--sysroot` lead it into the
/// workspace. It lacks the build's precompiled headers, which would stand in for an `-include`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> makeDriverFileSystem();

} // namespace cudals::frontend
