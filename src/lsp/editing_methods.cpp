#include "editing_methods.h"

#include "cudals/lsp/server.h"
#include "cudals/model/editing.h"
#include "cudals/support/sorting.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using model::Fold;

Json renderHints(const std::vector<model::InlayHint>& hints, const Document& file) {
  Json rendered = Json::array();
  for (const model::InlayHint& hint : hints) {
    const bool isValue = hint.kind == model::InlayHint::Kind::Value;
    Json& out = rendered.emplace_back(
        Json{{"position", file.toJson(hint.position)},
             {"label", hint.label},
             {"paddingLeft", isValue || hint.label.starts_with("->")},
             {"paddingRight", hint.kind == model::InlayHint::Kind::Parameter}});
    if (!isValue)
      out["kind"] = hint.kind;
  }
  return rendered;
}

/// Where the template has a hint too, the instance's says more.
void answerHints(Server& server, const Request& request, const DocumentPtr& file,
                 const Range& range, std::vector<model::InlayHint> own) {
  std::vector<model::InlayHint> hints;
  for (const model::InstanceView& view : server.instances.viewsOf(file))
    llvm::copy_if(view.shown().hints, std::back_inserter(hints),
                  [&](const model::InlayHint& hint) { return range.touches(hint.position); });
  std::ranges::move(own, std::back_inserter(hints));
  const auto place = [](const model::InlayHint& hint) {
    return std::pair(hint.position, hint.kind);
  };
  stableSortBy(hints, place);
  hints.erase(std::ranges::unique(hints, {}, place).begin(), hints.end());
  request.reply(renderHints(hints, *file));
}

Json renderFolds(const std::vector<Fold>& folds, const Document& file, bool wholeLines,
                 const Json& limit) {
  Json rendered = Json::array();
  for (const Fold& fold : folds) {
    if (limit.is_number_integer() && limit > 0 && limit <= rendered.size())
      break;
    Json& out = rendered.emplace_back(
        Json{{"startLine", fold.range.start.line}, {"endLine", fold.range.end.line}});
    if (!wholeLines) {
      out["startCharacter"] = file.encode(fold.range.start).column;
      out["endCharacter"] = file.encode(fold.range.end).column;
    }
    if (fold.kind != Fold::Kind::Code)
      out["kind"] = fold.kind == Fold::Kind::Comment   ? "comment"
                    : fold.kind == Fold::Kind::Imports ? "imports"
                                                       : "region";
  }
  return rendered;
}

Json renderSelections(const std::vector<std::vector<Range>>& chains, const Document& file) {
  // Parents nest in JSON, and editors' parsers have limits on depth.
  constexpr std::size_t kMaxDepth = 64;
  Json rendered = Json::array();
  for (const std::vector<Range>& chain : chains) {
    Json* link = &rendered.emplace_back();
    for (std::size_t i = 0; i < std::min(chain.size(), kMaxDepth); ++i) {
      if (i > 0)
        link = &(*link)["parent"];
      (*link)["range"] = file.toJson(chain[i]);
    }
  }
  return rendered;
}

void addFormatting(Server& server) {
  auto format = [&server](const Request& request, const DocumentPtr& file,
                          const std::optional<Range>& range) {
    server.queries.ask(request, file, model::FormatQuery{range},
                       [=](const auto& edits) { request.reply(file->toJson(edits)); });
  };
  server.methods.capabilities["documentFormattingProvider"] = true;
  server.methods.onDocumentRequest("textDocument/formatting",
                                   [=](const Request& request, const DocumentPtr& file) {
                                     format(request, file, std::nullopt);
                                   });
  server.methods.capabilities["documentRangeFormattingProvider"] = true;
  server.methods.onDocumentRequest(
      "textDocument/rangeFormatting", [=](const Request& request, const DocumentPtr& file) {
        format(request, file, file->toRange(request.params().at("range")));
      });
}

} // namespace

void addEditingMethods(Server& server) {
  addCompletionMethods(server);
  addCodeActionMethods(server);
  addFormatting(server);

  server.methods.capabilities["inlayHintProvider"] = true;
  server.methods.onDocumentRequest("textDocument/inlayHint", [&server](const Request& request,
                                                                       const DocumentPtr& file) {
    const Range range = file->toRange(request.params().at("range"));
    server.queries.ask(request, file, model::InlayHintsQuery{range}, [=, &server](const auto& own) {
      server.instances.beforeAnswering(file, Refresh::InlayHints, [=, &server] {
        answerHints(server, request, file, range, own);
      });
    });
  });

  server.methods.capabilities["foldingRangeProvider"] = true;
  server.methods.onDocumentRequest("textDocument/foldingRange", [&server](const Request& request,
                                                                          const DocumentPtr& file) {
    const bool wholeLines = server.client.supports("/textDocument/foldingRange/lineFoldingOnly");
    const Json& limit = server.client.capability("/textDocument/foldingRange/rangeLimit");
    server.queries.ask(request, file, model::FoldsQuery{wholeLines}, [=](const auto& folds) {
      request.reply(renderFolds(folds, *file, wholeLines, limit));
    });
  });

  server.methods.capabilities["selectionRangeProvider"] = true;
  server.methods.onDocumentRequest(
      "textDocument/selectionRange", [&server](const Request& request, const DocumentPtr& file) {
        model::SelectionRangesQuery query;
        for (const Json& position : request.params().at("positions"))
          query.positions.push_back(file->toPosition(position));
        server.queries.ask(request, file, query, [=](const auto& chains) {
          request.reply(renderSelections(chains, *file));
        });
      });
}

} // namespace cudals::lsp
