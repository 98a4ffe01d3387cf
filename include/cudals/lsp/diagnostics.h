#pragma once

#include "cudals/lsp/events.h"
#include "cudals/lsp/request.h"
#include "cudals/scheduler/outcome.h"

namespace cudals::lsp {

struct Server;

/// The protocol's form of a diagnostic of `document`, as far as the client supports it.
Json toJson(const model::Diagnostic& diagnostic, const Document& document, Locations& locations,
            const Client& client);

/// What the editor shows for each file, and how that reaches it: pushed or pulled.
class Diagnostics {
public:
  explicit Diagnostics(Server& server);

  /// Replaces what `owner` (any name, such as "sanitizer") adds to a file, open or not. In an open
  /// file the ranges are those of its current text, and follow its edits; one that an edit touches
  /// is dropped.
  void set(const std::string& owner, const std::string& path,
           std::vector<model::Diagnostic> diagnostics);
  /// Removes all that `owner` has added to any file.
  void clear(const std::string& owner);

  /// All that is shown for the file, at its current positions.
  std::vector<model::Diagnostic> shown(const std::string& path) const;
  /// Calls `action` once the current version of the file has been analysed as far as `tier`, has
  /// failed, or is not open: possibly at once.
  void whenAnalysed(const std::string& path, Tier tier, std::function<void()> action);

  /// Shows that an open file could not be analysed, until an analysis succeeds. With `tier`, no
  /// result of that tier will come for this version.
  void reportFailure(const std::string& path, const scheduler::Failure& failure,
                     std::optional<Tier> tier);
  /// Says that the failed version is being analysed again.
  void awaitRetry(const std::string& path) { files_[path].reached.reset(); }

private:
  using List = std::vector<model::Diagnostic>;

  struct File {
    /// Of the current version.
    std::optional<List> quick, complete;
    std::optional<Tier> reached;
    /// What only the complete analysis found in an earlier version, until it has run again.
    List carried;
    std::optional<model::Diagnostic> failure;
    /// Whether a pull has told of the failure, so that the next one asks for another try.
    bool failurePulled = false;
    std::map<std::string, List> added;
    std::vector<std::pair<Tier, std::function<void()>>> waiting;
    /// Identifies what the editor was last given.
    std::string delivered;
    /// For an editor that pulls and cannot refresh: what it last pulled, and what was pushed since.
    std::set<Json> pulled;
    std::optional<std::int64_t> pulledVersion;
    std::vector<Json> pushedNews;
  };

  void restart(const std::string& path, const std::vector<text::Change>& changes);
  void analysed(const std::string& path, const List& diagnostics, Tier tier);
  void closed(const DocumentPtr& document);
  void advance(const std::string& path, std::optional<Tier> tier);
  void deliver(const std::string& path);
  void pushNews(const Document& document, const Json& items);
  void pull(const Request& request);
  void answer(const Request& request, const std::string& path);
  Json render(const std::string& path) const;

  Server& server_;
  bool pulls_;
  std::map<std::string, File> files_;
};

} // namespace cudals::lsp
