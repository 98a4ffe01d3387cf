#include "navigation.h"

#include "cudals/index/rename.h"
#include "cudals/index/text_search.h"
#include "includer_views.h"
#include "rename_survey.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

namespace cudals::lsp {
namespace {

constexpr std::size_t kPlacesInMessage = 5;

/// What the cursor stands on, if that can be renamed.
model::Targets renamableAt(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  model::Targets found = inquiry.targetsAt(document, {position}, true);
  if (!found.unresolvedWord.empty())
    refuse(inquiry, fmt::format("the compiler gives '{}' no meaning here, as in inactive or broken "
                                "code; rename it from its declaration",
                                found.unresolvedWord));
  const std::string_view word = document->lines().slice(found.range);
  for (const model::Target& target : found.targets)
    if (const Status status = index::checkRenamable(target); !status)
      refuse(inquiry, status.error().message);
  if (found.targets.empty() || index::spellingOf(found.targets.front().symbol) != word)
    refuse(inquiry, "there is no symbol's name here");
  if (const std::optional<project::Toolkit>& toolkit = document->source->options.toolkit)
    for (const std::string& folder : toolkit->includeDirectories)
      if (isWithin(realPath(document->path), realPath(folder)))
        refuse(inquiry, fmt::format("'{}' belongs to the CUDA toolkit", word));
  return found;
}

Json prepareRename(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  const model::Targets found = renamableAt(inquiry, document, position);
  return {{"range", document->toJson(found.range)},
          {"placeholder", document->lines().slice(found.range)}};
}

/// Whether all the uses of `targets` are in `file`.
bool areLocal(const std::vector<model::Target>& targets, const index::FileIndex& file) {
  return llvm::all_of(targets, [&](const model::Target& target) {
    const index::Mention* mention = file.find(target.symbol.id);
    return target.symbol.reach == model::Reach::Local && mention != nullptr &&
           mention->macroSpellings.empty();
  });
}

/// Brings the index up to date for every file that has the old name, however long that takes.
void indexEveryUse(Inquiry& inquiry, const model::Symbol& symbol, const std::string& newName) {
  const std::string oldName(index::spellingOf(symbol));
  index::ProjectIndex& project = inquiry.project().index;
  std::optional<Progress> progress;
  project.cover(
      index::Lacking::MissingOrStale,
      [&](const std::string& path, std::string_view text) {
        return !inquiry.openFiles().contains(path) &&
               (index::containsWord(text, oldName) ||
                index::mayDefine(text, newName, symbol.isFunction()));
      },
      [&] {
        if (!progress)
          progress.emplace(inquiry.server().client, fmt::format("Finding the uses of {}", oldName));
        return inquiry.request().isCancelled();
      });
}

void parseAgain(Inquiry& inquiry, const std::string& path, std::string_view name,
                const model::FileIndexQuery& query, index::Snapshot& snapshot) {
  Result<std::shared_ptr<const index::FileIndex>> file = inquiry.parseNow(path, query);
  if (!file)
    refuseFor(inquiry, path, name, file.error());
  snapshot.overlay(std::move(*file));
}

/// Only a parse made now knows a file's local names, and what unsaved headers do to it.
index::Snapshot exactSnapshot(Inquiry& inquiry, std::string_view oldName,
                              const std::string& newName, const Texts& texts) {
  index::Snapshot snapshot = inquiry.snapshot();
  for (const auto& [path, text] : texts)
    if (inquiry.openFiles().contains(path) || index::containsWord(text, newName) ||
        !inquiry.project().index.isExact(path, inquiry.unsavedFiles()))
      parseAgain(inquiry, path, oldName, {}, snapshot);
  return snapshot;
}

/// Where the name stands in code that the index has not seen, another GPU's pass may see it.
void addOtherArchitectures(Inquiry& inquiry, std::string_view name, const Texts& texts,
                           index::Snapshot& snapshot) {
  for (const auto& [path, text] : texts) {
    const index::FileIndex* file = snapshot.find(path);
    const text::LineIndex lines(text);
    if (file != nullptr && llvm::any_of(file->inactive, [&](const Range& range) {
          return index::containsWord(lines.slice(range), name);
        }))
      parseAgain(inquiry, path, name, {.withOtherArchitectures = true}, snapshot);
  }
}

/// An editor would apply the other files' edits all the same, and leave the work half done.
void checkEditable(Inquiry& inquiry, const std::string& origin, const index::RenamePlan& plan,
                   const Texts& texts) {
  const auto isInWorkspace = [&](const std::string& path) {
    return llvm::any_of(inquiry.project().roots,
                        [&](const std::string& root) { return isWithin(path, realPath(root)); });
  };
  for (const auto& file : plan.edits) {
    const std::string& path = file.first;
    if (inquiry.openFiles().contains(path))
      continue;
    if (isInWorkspace(origin) && !isInWorkspace(path))
      refuse(inquiry, path + " would have to change, and it is outside the workspace");
    if (isReadOnly(path))
      refuse(inquiry, inquiry.shownPath(path) + " would have to change, and it is read-only");
    // The editor would guess the encoding, and count columns and write the file by its guess.
    if (!llvm::json::isUTF8(texts.at(path)))
      refuse(inquiry, inquiry.shownPath(path) +
                          " would have to change, and it is not in UTF-8; open it first");
  }
}

std::string listPlaces(const std::vector<Location>& places) {
  std::string list;
  for (const Location& place : llvm::ArrayRef(places).take_front(kPlacesInMessage))
    list += (list.empty() ? "" : ", ") + index::shortPlace(place);
  if (places.size() > kPlacesInMessage)
    list += fmt::format(" and {} more", places.size() - kPlacesInMessage);
  return list;
}

void reportDoubts(Client& client, std::string_view name, const index::RenamePlan& plan) {
  if (!plan.guessed.empty())
    client.showMessage(MessageType::Information,
                       fmt::format("'{}' was also renamed in code that is not compiled: {}.", name,
                                   listPlaces(plan.guessed)));
  if (!plan.doubtful.empty())
    client.showMessage(MessageType::Warning,
                       fmt::format("'{}' was left as it is where it may mean something else: {}.",
                                   name, listPlaces(plan.doubtful)));
}

Json workspaceEdit(Inquiry& inquiry, const index::RenamePlan& plan, const std::string& newName) {
  const bool versioned =
      inquiry.server().client.supports("/workspace/workspaceEdit/documentChanges");
  Json changes = versioned ? Json::array() : Json::object();
  for (const auto& [path, ranges] : plan.edits) {
    Json edits = Json::array();
    for (const Range& range : ranges)
      edits.push_back({{"range", inquiry.toJson(path, range)}, {"newText", newName}});
    const auto open = inquiry.openFiles().find(path);
    if (versioned)
      changes.push_back({{"textDocument",
                          {{"uri", inquiry.uriOf(path)},
                           {"version", open != inquiry.openFiles().end() ? open->second->version
                                                                         : std::nullopt}}},
                         {"edits", std::move(edits)}});
    else
      changes[inquiry.uriOf(path)] = std::move(edits);
  }
  return {{versioned ? "documentChanges" : "changes", std::move(changes)}};
}

Json rename(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  const auto newName = inquiry.request().params().at("newName").get<std::string>();
  const model::Targets found = renamableAt(inquiry, document, position);
  const model::Symbol& symbol = found.targets.front().symbol;
  if (const Status status = index::checkNewName(newName); !status)
    refuse(inquiry, status.error().message);
  if (newName == index::spellingOf(symbol))
    return workspaceEdit(inquiry, {}, newName);
  if (const std::string clash =
          inquiry.ask(document, model::NameClashQuery{symbol, newName, position});
      !clash.empty())
    refuse(inquiry, clash);

  const std::shared_ptr<const index::FileIndex> file = inquiry.indexOf(document);
  const std::string_view oldName = index::spellingOf(symbol);
  const bool isLocal = areLocal(found.targets, *file);
  Texts texts{{file->path(), document->text()}};
  index::Snapshot snapshot({file});
  std::optional<RenameSurvey> survey;
  if (!isLocal) {
    // The file's own headers may lie outside the workspace's folders.
    for (const model::Target& target : found.targets) {
      for (const Location& declaration : target.declarations)
        inquiry.project().index.include(declaration.path);
      if (const index::Mention* mention = file->find(target.symbol.id))
        for (const index::Place& place : mention->macroSpellings)
          inquiry.project().index.include(file->paths[place.path]);
    }
    indexEveryUse(inquiry, symbol, newName);
    texts.merge(Texts(survey.emplace(inquiry, symbol, newName).withOldName()));
    snapshot = exactSnapshot(inquiry, oldName, newName, texts);
  } else if (!index::isSource(file->path())) {
    // The macros of a header's includers reach its locals.
    inquiry.project().index.refresh();
    survey.emplace(inquiry, symbol, newName);
  }
  addOtherArchitectures(inquiry, oldName, texts, snapshot);
  if (!isLocal)
    addViewsForRename(inquiry, found.targets.front(), texts, snapshot);
  Result<index::RenamePlan> plan =
      index::planRename(snapshot, found.targets, newName, texts,
                        isLocal ? std::set<std::string>() : survey->includersOf(found.targets));
  if (!plan)
    refuse(inquiry, plan.error().message);
  checkEditable(inquiry, file->path(), *plan, texts);
  if (survey)
    survey->check(*plan, file->path());
  reportDoubts(inquiry.server().client, index::spellingOf(symbol), *plan);
  return workspaceEdit(inquiry, *plan, newName);
}

} // namespace

void addRenameMethods(const IndexServicePtr& service) {
  Server& server = service->server();
  server.methods.capabilities["renameProvider"] =
      server.client.supports("/textDocument/rename/prepareSupport")
          ? Json{{"prepareProvider", true}}
          : Json(true);
  onInquiryAt(service, "textDocument/prepareRename", prepareRename);

  const auto edits = std::make_shared<std::uint64_t>(0);
  server.events.changed.observe([edits](const auto&...) { ++*edits; });
  server.methods.onPositionRequest(
      "textDocument/rename", [=](const Request& request, const DocumentPtr& document, Position at) {
        Inquiry::start(
            *service, request, [=](Inquiry& inquiry) { return rename(inquiry, document, at); },
            [=, before = *edits](Json edit) {
              if (*edits == before)
                request.reply(std::move(edit));
              else
                request.fail("Cannot rename: a file was edited in the meantime.",
                             rpc::ErrorCode::ContentModified);
            });
      });
}

} // namespace cudals::lsp
