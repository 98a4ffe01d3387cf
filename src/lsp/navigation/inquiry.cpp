#include "inquiry.h"

#include "cudals/text/decoding.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using navigation::FileIndexPtr;
using navigation::Seconds;

/// A stale index is nearly always still right, so it is not worth a long wait.
constexpr Seconds kPatienceForStale(2);

constexpr const char* kUnreadable = "the worker's index cannot be read";

scheduler::Outcome<FileIndexPtr> decodeFile(const scheduler::Outcome<std::string>& answer) {
  if (!answer)
    return answer.error();
  std::optional<index::UnitIndex> unit = index::decodeText(*answer);
  if (!unit || unit->files.size() != 1)
    return scheduler::Failure{scheduler::Failure::Cause::Refused, kUnreadable};
  return scheduler::Outcome<FileIndexPtr>(
      std::make_shared<const index::FileIndex>(std::move(unit->files.front())));
}

} // namespace

Inquiry::Inquiry(IndexService& service, Request request)
    : service_(service), request_(std::move(request)), project_(service.current()),
      locations_(server().documents.locations()) {
  for (DocumentPtr& document : server().documents.all()) {
    const std::string path = realPath(document->path);
    if (server().documents.isUnsaved(document->path)) {
      unsaved_.insert(path);
      overlaid_.emplace(path, document);
    }
    texts_.emplace(path, &document->text());
    open_.emplace(path, std::move(document));
  }
  for (const std::string& root : project_->roots)
    if (std::string real = realPath(root); real != root)
      linkedRoots_.emplace_back(std::move(real), root);
}

void Inquiry::start(IndexService& service, const Request& request,
                    std::function<Json(Inquiry&)> work, std::function<void(Json)> deliver) {
  service.requestThreads().async([inquiry = std::make_shared<Inquiry>(Inquiry(service, request)),
                                  work = std::move(work), deliver = std::move(deliver)]() mutable {
    std::optional<Json> result;
    inquiry->request_.guard([&] {
      try {
        result = work(*inquiry);
      } catch (const Abandoned&) {
        result.reset();
      }
    });
    inquiry->project_.reset();
    if (result && !deliver)
      inquiry->request_.reply(std::move(*result));
    else if (deliver)
      // What `deliver` holds belongs to the loop, so it goes there even without a result.
      inquiry->server().loop.post(
          [deliver = std::exchange(deliver, {}), result = std::move(result)] {
            if (result)
              deliver(*result);
          });
  });
}

void Inquiry::fail(const std::string& message) const {
  request_.fail(message);
  throw Abandoned{};
}

void Inquiry::abandonIfUnwanted() const {
  if (server().stopping || request_.isCancelled()) {
    request_.fail("cancelled", rpc::ErrorCode::RequestCancelled);
    throw Abandoned{};
  }
}

model::Targets Inquiry::targetsAt(const DocumentPtr& document, const model::TargetsQuery& query,
                                  bool inAllInstances) {
  model::Targets found = ask(document, query);
  if (!found.dependsOnInstance)
    return found;
  const auto promise = std::make_shared<std::promise<std::vector<model::Target>>>();
  std::future<std::vector<model::Target>> answer = promise->get_future();
  server().loop.post([&instances = server().instances, document, query, promise] {
    const auto lookUp = [=, &instances] {
      for (const model::InstanceView& view : instances.viewsOf(document))
        if (const model::InstanceName* name = view.nameAt(query.position))
          return query.types ? view.meaningOf(*name).types : view.meaningOf(*name).targets;
      return std::vector<model::Target>();
    };
    if (std::vector<model::Target> known = lookUp(); !known.empty())
      return promise->set_value(std::move(known));
    instances.hurry(document->path);
    instances.whenKnown(document->path, [=] { promise->set_value(lookUp()); });
  });
  while (answer.wait_for(kPollInterval) != std::future_status::ready)
    abandonIfUnwanted();
  std::vector<model::Target> targets = answer.get();
  if (targets.empty())
    return found;
  if (!inAllInstances || !found.unresolvedWord.empty())
    found.targets.clear();
  found.unresolvedWord.clear();
  for (model::Target& target : targets)
    if (llvm::none_of(found.targets,
                      [&](const auto& each) { return each.symbol.id == target.symbol.id; }))
      found.targets.push_back(std::move(target));
  return found;
}

scheduler::Outcome<FileIndexPtr> Inquiry::tryIndex(const DocumentPtr& document) {
  if (FileIndexPtr known = service_.indexOf(document))
    return scheduler::Outcome<FileIndexPtr>(std::move(known));
  scheduler::Outcome<FileIndexPtr> file = decodeFile(tryAsk(document, model::FileIndexQuery{}));
  if (file)
    service_.remember(document, *file);
  return file;
}

FileIndexPtr Inquiry::indexOf(const DocumentPtr& document) {
  scheduler::Outcome<FileIndexPtr> file = tryIndex(document);
  if (!file) {
    Queries::answerFailure(request_, file.error());
    throw Abandoned{};
  }
  return std::move(*file);
}

Result<scheduler::SourcePtr> Inquiry::editedSource(const std::string& path) const {
  abandonIfUnwanted();
  const auto open = open_.find(path);
  Result<std::string> text =
      open != open_.end() ? Result<std::string>(open->second->text()) : text::readTextFile(path);
  if (!text)
    return text.error();
  model::Source source = project_->index.sourceOf(path, std::move(*text));
  for (const std::string& unsaved : unsaved_)
    if (unsaved != path)
      source.unsavedFiles.emplace(open_.at(unsaved)->path, open_.at(unsaved)->text());
  return std::make_shared<const model::Source>(std::move(source));
}

Result<FileIndexPtr> Inquiry::parseNow(const std::string& path,
                                       const model::FileIndexQuery& query) {
  const auto open = open_.find(path);
  const bool isKept = open != open_.end() && !query.withOtherArchitectures;
  const Result<std::string> answer = isKept ? std::string() : askAbout(path, query);
  if (!answer)
    return answer.error();
  scheduler::Outcome<FileIndexPtr> file =
      isKept ? tryIndex(open->second) : decodeFile(scheduler::Outcome<std::string>(*answer));
  if (!file)
    return Error{file.error().message};
  return std::move(*file);
}

Result<index::UnitIndex> Inquiry::parseUnitNow(const std::string& path,
                                               const model::UnitIndexQuery& query) {
  const Result<std::string> answer = askAbout(path, query);
  if (!answer)
    return answer.error();
  if (std::optional<index::UnitIndex> unit = index::decodeText(*answer))
    return std::move(*unit);
  return Error{kUnreadable};
}

void Inquiry::focus(const DocumentPtr& document) {
  overlaid_[realPath(document->path)] = document;
}

bool Inquiry::cover(index::ProjectIndex::Rank rank, Seconds patience,
                    std::function<bool(const index::Snapshot&)> enough) {
  const auto now = scheduler::Clock::now();
  const auto after = [&](Seconds time) {
    return now + std::chrono::duration_cast<scheduler::Clock::duration>(time);
  };
  const auto deadline = after(patience);
  const auto staleDeadline = after(std::min(patience, kPatienceForStale));
  const auto overlaid = llvm::make_first_range(overlaid_);
  const auto ranking = [rank = std::move(rank),
                        skipped = std::set<std::string>(overlaid.begin(), overlaid.end())](
                           const std::string& path, std::string_view text) {
    return skipped.contains(path) ? 0 : rank(path, text);
  };

  // A parse cannot be cut short, so it runs on a thread that this one need not wait for.
  const auto run = [&](index::Lacking lacking, scheduler::Clock::time_point until) {
    const auto promise = std::make_shared<std::promise<bool>>();
    std::future<bool> done = promise->get_future();
    service_.parseThreads().async([=, project = project_, request = request_] {
      try {
        bool satisfied = false;
        const int left = project->index.cover(lacking, ranking, [&] {
          satisfied = enough && enough(project->index.snapshot());
          return satisfied || request.isCancelled() || scheduler::Clock::now() >= until;
        });
        promise->set_value(left == 0 || satisfied);
      } catch (const std::exception&) {
        promise->set_exception(std::current_exception());
      }
    });
    while (done.wait_for(kPollInterval) != std::future_status::ready) {
      abandonIfUnwanted();
      if (scheduler::Clock::now() >= until)
        return false;
    }
    return done.get();
  };
  const bool complete = run(index::Lacking::Missing, deadline);
  if (complete && scheduler::Clock::now() < staleDeadline)
    run(index::Lacking::MissingOrStale, staleDeadline);
  return complete;
}

void Inquiry::coverWholly(const index::ProjectIndex::Rank& rank, const std::string& title) {
  std::optional<Progress> progress;
  project_->index.cover(index::Lacking::MissingOrStale, rank, [&] {
    if (!progress)
      progress.emplace(server().client, title);
    return request_.isCancelled();
  });
}

index::Snapshot Inquiry::withEdits(index::Snapshot snapshot) {
  for (const auto& file : overlaid_)
    if (scheduler::Outcome<FileIndexPtr> index = tryIndex(file.second))
      snapshot.overlay(std::move(*index));
  return snapshot;
}

std::string Inquiry::shownPath(const std::string& path) const {
  for (const auto& [real, root] : linkedRoots_)
    if (isWithin(path, real))
      return root + path.substr(real.size());
  return path;
}

std::string Inquiry::uriOf(const std::string& path) {
  return locations_.uri(shownPath(path));
}

Json Inquiry::toJson(const std::string& path, const Range& range) {
  return locations_.range(shownPath(path), range);
}

Json Inquiry::toJson(const Location& location) {
  return locations_.toJson({shownPath(location.path), location.range});
}

Json Inquiry::toJson(const std::vector<Location>& locations) {
  Json list = Json::array();
  for (const Location& location : locations)
    list.push_back(toJson(location));
  return list;
}

} // namespace cudals::lsp
