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

} // namespace

SourceTree::SourceTree(const std::vector<std::string>& roots) {
  for (const std::string& root : roots)
    roots_.push_back(realPath(root));
}

SourceTree::Folder SourceTree::list(const std::string& path, bool isRoot) {
  namespace fs = llvm::sys::fs;
  Folder folder{.stamp = stampOf(path)};
  std::error_code error;
  for (fs::directory_iterator entry(path, error, false), end; !error && entry != end;
       entry.increment(error)) {
    const llvm::StringRef name = llvm::sys::path::filename(entry->path());
    if (!isRoot && (name == "CMakeCache.txt" || name == "pyvenv.cfg" || name == "conda-meta"))
      return {.stamp = folder.stamp};
    if (name.starts_with(".") || project::isToolFolderName(name))
      continue;
    const fs::file_type type = entry->type() == fs::file_type::type_unknown
                                   ? fs::get_file_type(entry->path(), false)
                                   : entry->type();
    if (type == fs::file_type::directory_file)
      folder.folders.push_back(entry->path());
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
      Folder listed = list(path, llvm::is_contained(roots_, path));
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

} // namespace cudals::index
