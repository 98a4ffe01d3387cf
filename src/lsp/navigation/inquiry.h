#pragma once

#include "index_service.h"

#include <future>

namespace cudals::lsp {

/// One request that needs workers and the index in turn. It runs off the loop and may wait, and
/// sees the open files as they were when it came.
class Inquiry {
public:
  using Seconds = std::chrono::duration<double>;

  /// Thrown when the request has been answered with a failure, or the server stops.
  struct Abandoned {};

  /// For the loop. Runs `work` on another thread, and answers `request` with what it returns; or,
  /// if there is a `deliver`, calls that with it on the loop.
  static void start(IndexService& service, const Request& request,
                    std::function<Json(Inquiry&)> work, std::function<void(Json)> deliver = {});

  IndexService& service() const { return service_; }
  Server& server() const { return service_.server(); }
  const Request& request() const { return request_; }
  IndexedProject& project() const { return *project_; }
  /// By real path.
  const std::map<std::string, DocumentPtr>& openFiles() const { return open_; }
  const std::set<std::string>& unsavedFiles() const { return unsaved_; }

  [[noreturn]] void fail(const std::string& message) const;

  template <class Query>
  typename Query::Answer ask(const DocumentPtr& document, const Query& query) {
    auto outcome = tryAsk(document, query);
    if (!outcome) {
      Queries::answerFailure(request_, outcome.error());
      throw Abandoned{};
    }
    return std::move(*outcome);
  }

  /// What the cursor stands on. A dependent name means what it does in the shown instance, and with
  /// `inAllInstances` also what it does in the others that the file itself makes.
  model::Targets targetsAt(const DocumentPtr& document, const model::TargetsQuery& query,
                           bool inAllInstances = false);

  /// Asks about any file, parsed now with the editor's text of it and of the others.
  template <class Query>
  Result<typename Query::Answer> askAbout(const std::string& path, const Query& query) {
    const Result<scheduler::SourcePtr> source = editedSource(path);
    if (!source)
      return source.error();
    auto answer = server().queries.askAndWait(*source, query, scheduler::Priority::Job);
    if (!answer)
      return Error{answer.error().message};
    return std::move(*answer);
  }

  /// The index of a document as the editor has it, with its local names.
  std::shared_ptr<const index::FileIndex> indexOf(const DocumentPtr& document);
  /// Likewise for any file.
  Result<std::shared_ptr<const index::FileIndex>> parseNow(const std::string& path,
                                                           const model::FileIndexQuery& query = {});

  /// What the translation unit `path` makes of the headers that `query` does not leave out.
  Result<index::UnitIndex> parseUnitNow(const std::string& path,
                                        const model::UnitIndexQuery& query);

  /// Has `snapshot` take the file from the editor's text, though it is saved.
  void focus(const DocumentPtr& document);
  /// Has the files with a rank indexed, for at most `patience` and until `enough` says so of the
  /// project's index. Both run on other threads, and may outlive the call. Says whether it is done.
  bool cover(index::ProjectIndex::Rank rank, Seconds patience,
             std::function<bool(const index::Snapshot&)> enough = {});
  /// The project's index, with the editor's text in place of that on disk.
  index::Snapshot snapshot() { return withEdits(project_->index.snapshot()); }
  index::Snapshot withEdits(index::Snapshot snapshot);

  /// `path` as the editor knows it, which may be through a link to a workspace folder.
  std::string shownPath(const std::string& path) const;
  std::string uriOf(const std::string& path);
  Json toJson(const std::string& path, const Range& range);
  Json toJson(const Location& location);
  Json toJson(const std::vector<Location>& locations);

private:
  Inquiry(IndexService& service, Request request);

  template <class Query>
  Queries::Outcome<Query> tryAsk(const DocumentPtr& document, const Query& query) {
    using Outcome = Queries::Outcome<Query>;
    const auto promise = std::make_shared<std::promise<Outcome>>();
    std::future<Outcome> answer = promise->get_future();
    server().loop.post([&queries = server().queries, request = request_, document, query, promise] {
      queries.tryAsk(request, document, query,
                     [promise](Outcome outcome) { promise->set_value(std::move(outcome)); });
    });
    while (answer.wait_for(kPollInterval) != std::future_status::ready)
      abandonIfUnwanted();
    return answer.get();
  }

  scheduler::Outcome<std::shared_ptr<const index::FileIndex>> tryIndex(const DocumentPtr& document);
  /// The file, with the editor's text of it and of the others.
  Result<scheduler::SourcePtr> editedSource(const std::string& path) const;
  void abandonIfUnwanted() const;

  static constexpr auto kPollInterval = std::chrono::milliseconds(50);

  IndexService& service_;
  Request request_;
  std::shared_ptr<IndexedProject> project_;
  std::map<std::string, DocumentPtr> open_;
  std::set<std::string> unsaved_;
  /// The files that `snapshot` takes from the editor, by real path.
  std::map<std::string, DocumentPtr> overlaid_;
  Locations locations_;
  /// The real path of each root that is reached through a link, with that link.
  std::vector<std::pair<std::string, std::string>> linkedRoots_;
};

} // namespace cudals::lsp
