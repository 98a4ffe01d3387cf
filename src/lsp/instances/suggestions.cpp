#include "suggestions.h"

#include "cudals/support/sorting.h"
#include "cudals/text/call_sites.h"
#include "cudals/text/fuzzy_match.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

namespace cudals::lsp {
namespace {

using model::CompletionItem;
using model::Signature;

std::vector<model::InstanceView> viewsAround(Server& server, const DocumentPtr& document,
                                             Position position) {
  std::vector<model::InstanceView> views = server.instances.viewsOf(document);
  std::erase_if(views, [&](const auto& view) { return !view.shown().range.touches(position); });
  return views;
}

bool followsAccess(const Document& document, Position word) {
  llvm::StringRef before =
      llvm::StringRef(document.lines().line(word.line)).take_front(word.column);
  return before.ends_with(".") || before.ends_with("->") || before.ends_with("::");
}

/// Says whether the instance knows the members.
bool mergeMembers(Server& server, const DocumentPtr& document, model::CompletionList& list) {
  std::vector<CompletionItem> members;
  for (const model::InstanceView& view : viewsAround(server, document, list.typed.start))
    if (members.empty())
      members = view.membersBefore(list.typed.start);
  if (members.empty())
    return false;
  const std::string_view typed = document->lines().slice(list.typed);
  const auto score = [&](const CompletionItem& item) { return text::fuzzyScore(typed, item.name); };
  std::erase_if(members, [&](const CompletionItem& item) { return score(item) == 0; });
  stableSortBy(members, score, std::greater());
  const llvm::StringRef after = llvm::StringRef(document->lines().line(list.wordEnd.line))
                                    .substr(list.wordEnd.column)
                                    .ltrim();
  llvm::StringSet<> names;
  for (CompletionItem& member : members) {
    names.insert(member.name);
    if (after.starts_with('(') || after.starts_with('<'))
      member.snippet.clear();
  }
  // The worker guesses from the template, and knows what was declared a moment ago.
  for (CompletionItem& item : list.items)
    if (!names.contains(item.name))
      members.push_back(std::move(item));
  list.items = std::move(members);
  return true;
}

bool mergeSignatures(Server& server, const DocumentPtr& document, Position position,
                     std::vector<Signature>& signatures) {
  const std::vector<model::InstanceView> views = viewsAround(server, document, position);
  const std::vector<text::CallSite> sites = views.empty()
                                                ? std::vector<text::CallSite>()
                                                : text::callSitesAround(document->text(), position);
  if (sites.empty() || sites.front().kind != text::CallSite::Kind::Call ||
      sites.front().callee.empty())
    return false;
  const text::CallSite& site = sites.front();
  std::vector<Signature> found;
  for (const model::InstanceView& view : views)
    if (found.empty())
      found = view.signaturesOf(site.calleeStart);
  if (found.empty())
    return false;
  for (Signature& signature : found) {
    const int last = static_cast<int>(signature.parameters.size()) - 1;
    const bool isVariadic =
        last >= 0 &&
        signature.label.find("...", signature.parameters.back().begin) != std::string::npos;
    signature.activeParameter = isVariadic ? std::min(site.argument, last) : site.argument;
  }
  stableSortBy(found, [](const Signature& each) {
    return each.activeParameter > 0 && each.activeParameter >= std::ssize(each.parameters);
  });
  // Where it knows nothing of this call, the worker has gone on to the one around it.
  llvm::copy_if(signatures, std::back_inserter(found), [&](const Signature& each) {
    return llvm::StringRef(each.label).contains(site.callee + "(");
  });
  llvm::StringSet<> labels;
  std::erase_if(found, [&](const Signature& each) { return !labels.insert(each.label).second; });
  signatures = std::move(found);
  return true;
}

/// Typing cancels each round, so only the first is worth waiting for.
void afterFirstRound(Server& server, const DocumentPtr& document, std::function<void()> action) {
  if (!server.instances.stateOf(document).templates.empty())
    return action();
  if (llvm::StringRef(document->text()).contains("template") &&
      server.documents.isCurrent(document)) {
    server.instances.hurry(document->path);
    return server.instances.whenKnown(document->path, std::move(action));
  }
  action();
}

} // namespace

void addMembersOfInstance(Server& server, const DocumentPtr& document, model::CompletionList list,
                          const std::function<void(const model::CompletionList&)>& use) {
  if (!followsAccess(*document, list.typed.start) || mergeMembers(server, document, list) ||
      !list.items.empty())
    return use(list);
  afterFirstRound(server, document, [=, &server]() mutable {
    mergeMembers(server, document, list);
    use(list);
  });
}

void addSignaturesOfInstance(Server& server, const DocumentPtr& document, Position position,
                             std::vector<Signature> signatures,
                             const std::function<void(const std::vector<Signature>&)>& use) {
  if (mergeSignatures(server, document, position, signatures) || !signatures.empty())
    return use(signatures);
  afterFirstRound(server, document, [=, &server]() mutable {
    mergeSignatures(server, document, position, signatures);
    use(signatures);
  });
}

} // namespace cudals::lsp
