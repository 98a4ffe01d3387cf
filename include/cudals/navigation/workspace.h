#pragma once

#include "cudals/index/project_index.h"
#include "cudals/model/navigation.h"

#include <chrono>

/// Decides what definition, references and rename answer: which files to index or parse for a
/// question, what to trust, and when to refuse. It takes and returns plain data, and reaches the
/// editor and the workers only through the two interfaces here.
namespace cudals::navigation {

using Seconds = std::chrono::duration<double>;
using FileIndexPtr = std::shared_ptr<const index::FileIndex>;

/// How long a request that the user made waits for the files that it needs.
inline constexpr Seconds kPatience(20);

/// The project as one request sees it. Paths are real ones. Any call may wait, and may throw to end
/// a request that is no longer wanted.
class Workspace {
public:
  virtual ~Workspace() = default;

  virtual index::ProjectIndex& projectIndex() const = 0;
  virtual const std::vector<std::string>& roots() const = 0;
  /// The editor's text of each open file.
  virtual const std::map<std::string, const std::string*>& openTexts() const = 0;
  virtual const std::set<std::string>& unsavedFiles() const = 0;
  /// `path` as the editor knows it, which may be through a link to a workspace folder.
  virtual std::string shownPath(const std::string& path) const = 0;

  /// The project's index, with the editor's text in place of that on disk.
  virtual index::Snapshot snapshot() = 0;
  /// Has the files with a rank indexed, for at most `patience` and until `enough` says so of the
  /// project's index. Both run on other threads, and may outlive the call. Says whether it is done.
  virtual bool cover(index::ProjectIndex::Rank rank, Seconds patience,
                     std::function<bool(const index::Snapshot&)> enough) = 0;
  /// Brings all files with a rank up to date, however long that takes, and shows `title` meanwhile.
  virtual void coverWholly(const index::ProjectIndex::Rank& rank, const std::string& title) = 0;

  /// These three parse any file now, with the editor's text of it and of the others.
  virtual Result<FileIndexPtr> parseNow(const std::string& path,
                                        const model::FileIndexQuery& query) = 0;
  /// What the translation unit `path` makes of the headers that `query` does not leave out.
  virtual Result<index::UnitIndex> parseUnitNow(const std::string& path,
                                                const model::UnitIndexQuery& query) = 0;
  virtual Result<std::string> clashIn(const std::string& path,
                                      const model::NameClashQuery& query) = 0;

  /// Sentences for the user, beside the answer.
  virtual void inform(const std::string& message) = 0;
  virtual void warn(const std::string& message) = 0;
};

/// The open file in which the user asks.
class OpenFile {
public:
  virtual ~OpenFile() = default;

  /// Only once a question has been answered.
  virtual const model::Source& source() const = 0;
  /// What the cursor stands on. A dependent name means what it does in the shown instance, and with
  /// `inAllInstances` also what it does in the others that the file itself makes.
  virtual model::Targets targetsAt(const model::TargetsQuery& query, bool inAllInstances) = 0;
  virtual std::string clash(const model::NameClashQuery& query) = 0;
  /// With its local names.
  virtual FileIndexPtr fileIndex() = 0;
  /// Has the workspace's snapshots take the file from the editor's text, though it is saved.
  virtual void focus() = 0;
};

} // namespace cudals::navigation
