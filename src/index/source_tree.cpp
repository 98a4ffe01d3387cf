#include "source_tree.h"

#include "cudals/index/project_index.h"
#include "cudals/project/file_kinds.h"
#include "cudals/project/shared_folder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <deque>

namespace cudals::index {
namespace {

/// Bounds the cost of a workspace that holds much else. The shallowest are kept.
constexpr std::size_t kMaxFolders = 20'000;

/// Hidden folders that hold other people's files, or old copies of the project's.
bool isHiddenStore(llvm::StringRef name) {
  constexpr std::array kStores{".git",  ".hg",   ".jj",    ".svn",   ".history",
                               ".pc",   ".idea", ".vs",    ".tox",   ".nox",
                               ".eggs", ".pixi", ".xmake", ".build", ".ipynb_checkpoints"};
  return llvm::is_contained(kStores, name) || (name.starts_with(".") && name.ends_with("cache"));
}

bool isForeignCode(llvm::StringRef name) {
  constexpr std::array kExtensions{".m",   ".mm", ".hip", ".cl",  ".metal", ".ispc", ".pyx",
                                   ".pxd", ".i",  ".in",  ".s",   ".f",     ".f90",  ".cuf",
                                   ".y",   ".l",  ".go",  ".ino", ".ixx",   ".cppm"};
  return llvm::is_contained(kExtensions, llvm::sys::path::extension(name).lower());
}

} // namespace

SourceTree::SourceTree(const std::vector<std::string>& roots) {
  for (const std::string& root : roots)
    roots_.push_back(realPath(root));
}

SourceTree::Folder SourceTree::list(const std::string& path) const {
  namespace fs = llvm::sys::fs;
  const bool isRoot = llvm::is_contained(roots_, path);
  const bool isHidden = !isRoot && llvm::any_of(roots_, [&](const std::string& root) {
    return isWithin(path, root) && llvm::StringRef(path).substr(root.size()).contains("/.");
  });
  Folder folder{.stamp = stampOf(path)};
  std::error_code error;
  for (fs::directory_iterator entry(path, error, false), end; !error && entry != end;
       entry.increment(error)) {
    const llvm::StringRef name = llvm::sys::path::filename(entry->path());
    if (!isRoot && (name == "CMakeCache.txt" || name == "pyvenv.cfg" || name == "conda-meta"))
      return {.stamp = folder.stamp};
    // A checkout in a hidden folder is a work tree of the same project.
    if (name == ".git" && isHidden)
      return {.stamp = folder.stamp};
    if (isHiddenStore(name) || project::isToolFolderName(name))
      continue;
    const fs::file_type type = entry->type() == fs::file_type::type_unknown
                                   ? fs::get_file_type(entry->path(), false)
                                   : entry->type();
    if (type == fs::file_type::directory_file)
      folder.folders.push_back(entry->path());
    else if (name.starts_with("."))
      continue;
    else if (isForeignCode(name))
      folder.foreignFiles.push_back(entry->path());
    else if (kindOf(name) != FileKind::Other && fs::is_regular_file(entry->path()))
      folder.files.push_back(type == fs::file_type::symlink_file ? realPath(entry->path())
                                                                 : entry->path());
  }
  if (isRoot && project::isSharedFolder(path))
    folder.folders.clear();
  llvm::sort(folder.files);
  llvm::sort(folder.folders);
  return folder;
}

bool SourceTree::refresh() {
  std::map<std::string, Folder> before = std::exchange(folders_, {});
  bool changed = false;
  for (std::deque<std::string> pending(roots_.begin(), roots_.end());
       !pending.empty() && folders_.size() < kMaxFolders; pending.pop_front()) {
    const std::string& path = pending.front();
    if (folders_.contains(path))
      continue;
    auto known = before.extract(path);
    Folder folder = known ? std::move(known.mapped()) : Folder{};
    if (!known || folder.stamp != stampOf(path)) {
      Folder listed = list(path);
      changed = changed || listed.files != folder.files;
      folder = std::move(listed);
    }
    llvm::append_range(pending, folder.folders);
    folders_.emplace(path, std::move(folder));
  }
  return changed || !before.empty();
}

std::vector<std::string> SourceTree::files() const {
  std::vector<std::string> files;
  for (const auto& folder : folders_)
    llvm::append_range(files, folder.second.files);
  return files;
}

std::vector<std::string> SourceTree::foreignFiles() const {
  std::vector<std::string> files;
  for (const auto& folder : folders_)
    llvm::append_range(files, folder.second.foreignFiles);
  return files;
}

} // namespace cudals::index
