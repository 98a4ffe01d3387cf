#pragma once

#include "cudals/index/lookup.h"
#include "cudals/model/navigation.h"
#include "cudals/model/source.h"
#include "cudals/support/result.h"

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace cudals::index {

enum class FileKind { CudaSource, Source, Header, Other };

/// By the name's extension.
FileKind kindOf(std::string_view path);

/// Whether it is named as a file that is compiled rather than included.
inline bool isSource(std::string_view path) {
  return kindOf(path) == FileKind::CudaSource || kindOf(path) == FileKind::Source;
}

/// The most mentions and occurrences that an index holds; they take about 1.5 GiB of memory.
inline constexpr std::size_t kMaxIndexWeight = 20'000'000;

enum class Urgency { Background, Awaited };

/// Which files a request has indexed: those with no index of their text, or also those whose
/// headers or flags have changed since.
enum class Lacking { Missing, MissingOrStale };

struct IndexOptions {
  /// Files under these are indexed, whether or not a build command names them.
  std::vector<std::string> roots;
  /// Has a worker answer the query, and waits for it. Called from several threads at once.
  std::function<Result<std::string>(const model::Source&, const model::UnitIndexQuery&, Urgency)>
      parse;
  /// Called before each file that is parsed in the background, and with `done == total` after the
  /// last of them, or when the cache had them all.
  std::function<void(int done, int total)> progress = [](int, int) {};
  /// Tells the user why the index will stay incomplete.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Without it, only `cover` has files parsed.
  bool background = true;
  std::size_t maxWeight = kMaxIndexWeight;
};

/// The index of a project's files as they are on disk. A thread of its own fills it, from the cache
/// or through `parse`. Members may be called from any thread, and only the first four never block.
class ProjectIndex {
public:
  ProjectIndex(project::Project& project, IndexOptions options);
  /// Joins.
  ~ProjectIndex();

  /// Starts the background work, or has it look for files that have changed.
  void wake();
  /// Build commands may have changed.
  void reconfigure();
  /// Also indexes `path`, though it may be outside the roots and the build.
  void include(const std::string& path);
  /// Starts no further `parse`.
  void stop();
  /// Stops, and waits for the background thread.
  void join();

  /// Catches up with the disk and the build, and parses nothing. `cover` does that too.
  void refresh();

  /// How much a request needs a file with this text: 0 if not at all; higher ranks go first.
  using Rank = std::function<int(const std::string& path, std::string_view text)>;

  /// Indexes now the files that are `lacking` and have a rank. It asks `enough` before each,
  /// and returns how many are left, those that failed included.
  int cover(Lacking lacking, const Rank& rank, const std::function<bool()>& enough);

  /// As of the last `cover`, or later.
  Snapshot snapshot() const;
  /// Every file that is or will be indexed, sources first.
  std::vector<std::string> files() const;
  /// The workspace's files in languages that can use C++'s names, and that are not indexed.
  std::vector<std::string> foreignFiles() const;
  /// Whether `path` has an index that is up to date, and that none of the files `changed` bears on.
  bool isExact(const std::string& path, const std::set<std::string>& changed) const;
  /// Whether `unit` includes `header`, or its index does not tell.
  bool mayInclude(const std::string& unit, const std::string& header) const;
  /// The files that could not be indexed, each with the cause.
  std::map<std::string, std::string> failures() const;

  /// `path` with this text, as the project compiles it.
  model::Source sourceOf(const std::string& path, std::string text) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace cudals::index
