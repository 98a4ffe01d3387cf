#include "cudals/navigation/rename.h"

#include "navigation.h"

#include <fmt/format.h>

namespace cudals::lsp {
namespace {

template <class Answer>
Answer orFail(const Inquiry& inquiry, Result<Answer> answer) {
  if (!answer)
    inquiry.fail(fmt::format("Cannot rename: {}.", answer.error().message));
  return std::move(*answer);
}

Json prepareRename(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  InquiredFile file(inquiry, document);
  const Range name = orFail(inquiry, navigation::renamableName(file, position));
  return {{"range", document->toJson(name)}, {"placeholder", document->lines().slice(name)}};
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
  InquiredFile file(inquiry, document);
  return workspaceEdit(
      inquiry, orFail(inquiry, navigation::rename(inquiry, file, position, newName)), newName);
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
