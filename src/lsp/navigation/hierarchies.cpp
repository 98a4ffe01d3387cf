#include "navigation.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using model::Target;

/// What an item carries for the next request.
struct ItemData {
  Target target;
  std::string path;
  CUDALS_FIELDS(target, path)
};

Json toJson(Inquiry& inquiry, const index::Item& item) {
  const model::Symbol& symbol = item.target.symbol;
  const std::string& path = item.location.path;
  std::string detail = detailOf(symbol);
  if (!symbol.scope.empty())
    detail += (detail.empty() ? "in " : " in ") + symbol.scope;
  return {{"name", symbol.name.empty() ? "(anonymous)" : symbol.name},
          {"kind", symbolKindOf(symbol, inquiry.server().client,
                                "/textDocument/documentSymbol/symbolKind/valueSet")},
          {"detail", detail},
          {"uri", inquiry.uriOf(path)},
          {"range", inquiry.toJson(path, item.extent)},
          {"selectionRange", inquiry.toJson(path, item.location.range)},
          // As text, since JavaScript would round the 64 bits of an id.
          {"data", dumpJson(ItemData{item.target, path})}};
}

Json toJson(Inquiry& inquiry, const std::vector<index::Item>& items) {
  Json list = Json::array();
  for (const index::Item& item : items)
    list.push_back(toJson(inquiry, item));
  return list;
}

Json toJson(Inquiry& inquiry, const std::string& path, const std::vector<Range>& ranges) {
  Json list = Json::array();
  for (const Range& range : ranges)
    list.push_back(inquiry.toJson(path, range));
  return list;
}

Json prepare(Inquiry& inquiry, const DocumentPtr& document, const std::vector<Target>& targets) {
  if (targets.empty())
    return nullptr;
  inquiry.focus(document);
  navigation::coverDefinitions(inquiry, targets);
  const index::Snapshot snapshot = inquiry.snapshot();
  std::vector<index::Item> items;
  for (const Target& target : targets)
    if (std::optional<index::Item> item = index::itemOf(snapshot, target);
        item && llvm::none_of(items, [&](const index::Item& other) {
          return other.location == item->location;
        }))
      items.push_back(std::move(*item));
  return toJson(inquiry, items);
}

Json prepareCalls(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  std::vector<Target> targets = inquiry.ask(document, model::TargetsQuery{position}).targets;
  std::erase_if(targets, [](const Target& target) { return !target.symbol.isFunction(); });
  return prepare(inquiry, document, targets);
}

Json prepareTypes(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  std::vector<Target> targets;
  for (const bool types : {false, true}) {
    if (targets.empty())
      targets = inquiry.ask(document, model::TargetsQuery{position, types}).targets;
    std::erase_if(targets, [](const Target& target) { return !target.symbol.isClass(); });
  }
  return prepare(inquiry, document, targets);
}

/// Makes sure that snapshots have the item's own file.
void coverFile(Inquiry& inquiry, const ItemData& item) {
  if (const auto open = inquiry.openFiles().find(item.path); open != inquiry.openFiles().end())
    return inquiry.focus(open->second);
  if (item.target.symbol.owner != model::Owner::Project)
    return;
  inquiry.project().index.include(item.path);
  inquiry.cover([wanted = item.path](const std::string& path, auto) { return path == wanted; },
                kPatience, {});
}

Json incomingCalls(Inquiry& inquiry, const ItemData& item) {
  navigation::coverUses(inquiry, {item.target});
  Json list = Json::array();
  for (const index::Call& call : index::incomingCalls(inquiry.snapshot(), item.target))
    list.push_back({{"from", toJson(inquiry, call.other)},
                    {"fromRanges", toJson(inquiry, call.other.location.path, call.ranges)}});
  return list;
}

Json outgoingCalls(Inquiry& inquiry, const ItemData& item) {
  const auto calls = [&] {
    return index::outgoingCalls(inquiry.snapshot(), item.target.symbol.id, item.path);
  };
  std::vector<Target> callees;
  for (index::Call& call : calls())
    callees.push_back(std::move(call.other.target));
  navigation::coverDefinitions(inquiry, callees);
  Json list = Json::array();
  for (const index::Call& call : calls())
    list.push_back({{"to", toJson(inquiry, call.other)},
                    {"fromRanges", toJson(inquiry, item.path, call.ranges)}});
  return list;
}

Json supertypes(Inquiry& inquiry, const ItemData& item) {
  return toJson(inquiry, index::parentsOf(inquiry.snapshot(), item.target));
}

Json subtypes(Inquiry& inquiry, const ItemData& item) {
  navigation::coverUses(inquiry, {item.target});
  return toJson(inquiry, index::childrenOf(inquiry.snapshot(), item.target));
}

void onItem(const IndexServicePtr& service, const std::string& method,
            Json (*work)(Inquiry&, const ItemData&)) {
  service->server().methods.onRequest(method, [service, work](const Request& request) {
    const auto item =
        Json::parse(request.params().at("item").at("data").get<std::string>()).get<ItemData>();
    Inquiry::start(*service, request, [=](Inquiry& inquiry) {
      coverFile(inquiry, item);
      return work(inquiry, item);
    });
  });
}

} // namespace

void addHierarchyMethods(const IndexServicePtr& service) {
  Json& capabilities = service->server().methods.capabilities;
  capabilities["callHierarchyProvider"] = true;
  capabilities["typeHierarchyProvider"] = true;
  onInquiryAt(service, "textDocument/prepareCallHierarchy", prepareCalls);
  onInquiryAt(service, "textDocument/prepareTypeHierarchy", prepareTypes);
  onItem(service, "callHierarchy/incomingCalls", incomingCalls);
  onItem(service, "callHierarchy/outgoingCalls", outgoingCalls);
  onItem(service, "typeHierarchy/supertypes", supertypes);
  onItem(service, "typeHierarchy/subtypes", subtypes);
}

} // namespace cudals::lsp
