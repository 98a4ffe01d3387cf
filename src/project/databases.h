#pragma once

#include "build_flags.h"

#include "cudals/project/database.h"

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace cudals::project {

struct Database {
  std::string path;
  std::vector<DatabaseEntry> entries;
  std::vector<Problem> problems;
  /// From a file's name, without its folder, to the indices of its entries.
  std::unordered_map<std::string, std::vector<std::size_t>> byName;
  std::optional<FileStamp> stamp;

  /// The entry of `file`, under whichever of its paths; of several, one that compiles it as CUDA.
  const DatabaseEntry* find(const std::string& file) const;
  /// The entry of a source of `language` that lies nearest to `file`.
  const DatabaseEntry* nearest(const std::string& file, Language language) const;
};

/// A command, and the database that has it.
struct Covering {
  const Database* database = nullptr;
  const DatabaseEntry* entry = nullptr;

  explicit operator bool() const { return entry != nullptr; }
  BuildFlags read(FileCache& files) const;
};

/// The databases that may cover a file, the likeliest first.
struct Commands {
  std::vector<const Database*> databases;

  bool any() const;
  Covering of(const std::string& file) const;
};

/// The compilation databases that have been read. One that turns unreadable, as it does while a
/// build tool rewrites it, keeps its last good entries.
class Databases {
public:
  /// A database that was written elsewhere may mean the files under `roots`.
  Databases(FileCache& files, const std::vector<std::string>& roots)
      : files_(files), roots_(roots) {}

  /// Null if there is no such file. Valid until the files are refreshed.
  const Database* load(const std::string& path);

  /// The databases that `folder` keeps: in itself, in `.vscode`, in its build folders and in those
  /// of its CMake presets, the latest written first.
  std::vector<std::string> keptBy(const std::string& folder);

private:
  void collect(const std::string& folder, int depth, std::vector<std::string>& found);

  FileCache& files_;
  const std::vector<std::string>& roots_;
  std::map<std::string, Database> loaded_;
};

} // namespace cudals::project
