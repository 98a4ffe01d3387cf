#include "navigation.h"

#include "cudals/index/search.h"
#include "cudals/text/uri.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using model::OutlineEntry;
using model::SymbolKind;

constexpr std::size_t kMaxWorkspaceSymbols = 200;
/// A search follows typing, so it waits long only while it has nothing to show.
constexpr navigation::Seconds kPatienceForMore(1.5);
constexpr std::string_view kDocumentKinds = "/textDocument/documentSymbol/symbolKind/valueSet";

std::string joined(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : " · ", second);
}

Json nestedOutline(const std::vector<OutlineEntry>& entries, const Document& document,
                   const Client& client) {
  Json list = Json::array();
  for (const OutlineEntry& entry : entries) {
    Json& item =
        list.emplace_back(Json{{"name", entry.symbol.name},
                               {"kind", symbolKindOf(entry.symbol, client, kDocumentKinds)},
                               {"range", document.toJson(entry.range)},
                               {"selectionRange", document.toJson(entry.nameRange)}});
    if (std::string detail = detailOf(entry.symbol); !detail.empty())
      item["detail"] = std::move(detail);
    if (!entry.children.empty())
      item["children"] = nestedOutline(entry.children, document, client);
  }
  return list;
}

/// A `SymbolInformation` has no detail, so the mark goes with the container.
Json information(const model::Symbol& symbol, int kind, Json location) {
  return {{"name", symbol.name},
          {"kind", kind},
          {"location", std::move(location)},
          {"containerName", joined(symbol.scope, symbol.mark())}};
}

void addFlatOutline(const std::vector<OutlineEntry>& entries, const Document& document,
                    const Client& client, Json& list) {
  for (const OutlineEntry& entry : entries) {
    list.push_back(information(entry.symbol, symbolKindOf(entry.symbol, client, kDocumentKinds),
                               {{"uri", document.uri}, {"range", document.toJson(entry.range)}}));
    addFlatOutline(entry.children, document, client, list);
  }
}

void documentSymbols(Server& server, const Request& request, const DocumentPtr& document) {
  const Client& client = server.client;
  server.queries.ask(
      request, document, model::OutlineQuery{},
      [&client, request, document](const std::vector<OutlineEntry>& entries) {
        Json list = Json::array();
        if (client.supports("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"))
          list = nestedOutline(entries, *document, client);
        else
          addFlatOutline(entries, *document, client, list);
        request.reply(std::move(list));
      });
}

void documentLinks(Server& server, const Request& request, const DocumentPtr& document) {
  server.queries.ask(request, document, model::IncludeLinksQuery{},
                     [=](const std::vector<model::IncludeLink>& links) {
                       Json list = Json::array();
                       for (const model::IncludeLink& link : links)
                         list.push_back({{"range", document->toJson(link.range)},
                                         {"target", text::uriFromPath(link.path)}});
                       request.reply(std::move(list));
                     });
}

Json workspaceSymbols(Inquiry& inquiry, const std::string& query) {
  const std::string name = query.substr(query.rfind(':') + 1);
  const auto rank = [name](const std::string&, llvm::StringRef text) {
    return text.contains(name) ? 3 : text.contains_insensitive(name) ? 2 : 1;
  };
  const auto search = [&] {
    return index::searchSymbols(inquiry.snapshot(), query, kMaxWorkspaceSymbols);
  };
  const bool complete = inquiry.cover(rank, kPatienceForMore, {});
  std::vector<index::Item> items = search();
  if (items.empty() && !complete) {
    inquiry.cover(
        [=](const std::string& path, std::string_view text) { return rank(path, text) - 1; },
        kPatience,
        [=](const index::Snapshot& snapshot) {
          return !index::searchSymbols(snapshot, query, 1).empty();
        });
    items = search();
  }
  Json list = Json::array();
  for (const index::Item& item : items)
    list.push_back(information(item.target.symbol,
                               symbolKindOf(item.target.symbol, inquiry.server().client,
                                            "/workspace/symbol/symbolKind/valueSet"),
                               inquiry.toJson(item.location)));
  return list;
}

Json switchSourceHeader(Inquiry& inquiry, const DocumentPtr& document) {
  std::string other = index::counterpartByName(document->path, {});
  if (other.empty()) {
    const std::shared_ptr<const index::FileIndex> file = inquiry.indexOf(document);
    std::vector<model::Target> declared;
    for (const index::Mention& mention : file->mentions)
      if (!index::isSource(file->path()) &&
          llvm::any_of(mention.occurrences, std::mem_fn(&index::Occurrence::declares)))
        declared.push_back(index::Hit{file.get(), &mention}.target());
    inquiry.focus(document);
    navigation::coverDefinitions(inquiry, declared);
    other = index::counterpartBySymbols(inquiry.snapshot(), file->path());
  }
  if (other.empty()) {
    inquiry.cover([](const auto&...) { return 0; }, kPatience, {});
    other = index::counterpartByName(realPath(document->path), inquiry.project().index.files());
  }
  return other.empty() ? Json() : Json(inquiry.uriOf(other));
}

} // namespace

int symbolKindOf(const model::Symbol& symbol, const Client& client, std::string_view valueSet) {
  // A client that lists no kinds knows only the first 18.
  const auto newer = [&](int kind, int older) {
    return client.lists(valueSet, kind) ? kind : older;
  };
  switch (symbol.kind) {
  case SymbolKind::Namespace:
    return 3;
  case SymbolKind::Class:
  case SymbolKind::TypeAlias:
    return 5;
  case SymbolKind::Method:
    return 6;
  case SymbolKind::Field:
    return 8;
  case SymbolKind::Constructor:
    return 9;
  case SymbolKind::Enum:
    return 10;
  case SymbolKind::Concept:
    return 11;
  case SymbolKind::Function:
    return 12;
  case SymbolKind::Constant:
  case SymbolKind::Macro:
    return 14;
  case SymbolKind::Enumerator:
    return newer(22, 14);
  case SymbolKind::Struct:
    return newer(23, 5);
  case SymbolKind::Operator:
    return newer(25, 12);
  case SymbolKind::TypeParameter:
    return newer(26, 13);
  case SymbolKind::Variable:
  case SymbolKind::Label:
    break;
  }
  return 13;
}

std::string detailOf(const model::Symbol& symbol) {
  return symbol.kind == SymbolKind::Macro ? "macro" : joined(symbol.mark(), symbol.signature);
}

void addSymbolMethods(const IndexServicePtr& service) {
  Server& server = service->server();
  Methods& methods = server.methods;
  methods.capabilities["documentSymbolProvider"] = true;
  methods.capabilities["workspaceSymbolProvider"] = true;
  methods.capabilities["documentLinkProvider"] = {{"resolveProvider", false}};
  methods.onDocumentRequest("textDocument/documentSymbol",
                            std::bind_front(documentSymbols, std::ref(server)));
  methods.onDocumentRequest("textDocument/documentLink",
                            std::bind_front(documentLinks, std::ref(server)));
  methods.onRequest("workspace/symbol", [service](const Request& request) {
    const auto query = request.params().at("query").get<std::string>();
    Inquiry::start(*service, request,
                   [query](Inquiry& inquiry) { return workspaceSymbols(inquiry, query); });
  });
  methods.onRequest("textDocument/switchSourceHeader", [service](const Request& request) {
    if (const DocumentPtr document = service->server().documents.getFor(request, request.params()))
      Inquiry::start(*service, request, [document](Inquiry& inquiry) {
        return switchSourceHeader(inquiry, document);
      });
  });
}

} // namespace cudals::lsp
