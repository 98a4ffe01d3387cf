#pragma once

#include "cudals/navigation/workspace.h"
#include "index_service.h"

#include <future>

namespace cudals::lsp {

/// One request that needs workers and the index in turn. It runs off the loop and may wait, and
/// sees the open files as they were when it came.
class Inquiry final : public navigation::Workspace {
public:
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

  index::ProjectIndex& projectIndex() const override { return project_->index; }
  const std::vector<std::string>& roots() const override { return project_->roots; }
  const std::map<std::string, const std::string*>& openTexts() const override { return texts_; }
  const std::set<std::string>& unsavedFiles() const override { return unsaved_; }
  std::string shownPath(const std::string& path) const override;
  index::Snapshot snapshot() override { return withEdits(project_->index.snapshot()); }
  bool cover(index::ProjectIndex::Rank rank, navigation::Seconds patience,
             std::function<bool(const index::Snapshot&)> enough) override;
  void coverWholly(const index::ProjectIndex::Rank& rank, const std::string& title) override;
  Result<navigation::FileIndexPtr> parseNow(const std::string& path,
                                            const model::FileIndexQuery& query) override;
  Result<index::UnitIndex> parseUnitNow(const std::string& path,
                                        const model::UnitIndexQuery& query) override;
  Result<std::string> clashIn(const std::string& path,
                              const model::NameClashQuery& query) override {
    return askAbout(path, query);
  }
  void inform(const std::string& message) override {
    server().client.showMessage(MessageType::Information, message);
  }
  void warn(const std::string& message) override {
    server().client.showMessage(MessageType::Warning, message);
  }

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

  /// As in `navigation::OpenFile`.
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
  /// Has `snapshot` take the file from the editor's text, though it is saved.
  void focus(const DocumentPtr& document);
  index::Snapshot withEdits(index::Snapshot snapshot);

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
  std::map<std::string, const std::string*> texts_;
  std::set<std::string> unsaved_;
  /// The files that `snapshot` takes from the editor, by real path.
  std::map<std::string, DocumentPtr> overlaid_;
  Locations locations_;
  /// The real path of each root that is reached through a link, with that link.
  std::vector<std::pair<std::string, std::string>> linkedRoots_;
};

/// The document of a request, for the length of an inquiry.
class InquiredFile final : public navigation::OpenFile {
public:
  InquiredFile(Inquiry& inquiry, DocumentPtr document)
      : inquiry_(inquiry), document_(std::move(document)) {}

  const model::Source& source() const override { return *document_->source; }
  model::Targets targetsAt(const model::TargetsQuery& query, bool inAllInstances) override {
    return inquiry_.targetsAt(document_, query, inAllInstances);
  }
  std::string clash(const model::NameClashQuery& query) override {
    return inquiry_.ask(document_, query);
  }
  navigation::FileIndexPtr fileIndex() override { return inquiry_.indexOf(document_); }
  void focus() override { inquiry_.focus(document_); }

private:
  Inquiry& inquiry_;
  DocumentPtr document_;
};

} // namespace cudals::lsp
