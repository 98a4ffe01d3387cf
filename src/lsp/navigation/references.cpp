#include "navigation.h"

#include "cudals/index/search.h"

#include <fmt/format.h>

namespace cudals::lsp {
namespace {

template <auto Find>
Json placesOf(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  InquiredFile file(inquiry, document);
  return inquiry.toJson(Find(inquiry, file, position));
}

Json references(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  const bool withDeclarations =
      inquiry.request().params().value("context", Json::object()).value("includeDeclaration", true);
  InquiredFile file(inquiry, document);
  return inquiry.toJson(navigation::references(inquiry, file, position, withDeclarations));
}

Json highlights(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  Json list = Json::array();
  for (const index::Occurrence& occurrence :
       index::highlightsAt(*inquiry.indexOf(document), position))
    list.push_back({{"range", document->toJson(occurrence.range)},
                    {"kind", occurrence.declares()                   ? 1
                             : occurrence.role == index::Role::Write ? 3
                                                                     : 2}});
  return list;
}

} // namespace

void addReferenceMethods(const IndexServicePtr& service) {
  for (const char* name : {"definition", "declaration", "typeDefinition", "implementation",
                           "references", "documentHighlight"})
    service->server().methods.capabilities[fmt::format("{}Provider", name)] = true;
  onInquiryAt(service, "textDocument/definition", placesOf<navigation::definition>);
  onInquiryAt(service, "textDocument/declaration", placesOf<navigation::declaration>);
  onInquiryAt(service, "textDocument/typeDefinition", placesOf<navigation::typeDefinition>);
  onInquiryAt(service, "textDocument/implementation", placesOf<navigation::implementation>);
  onInquiryAt(service, "textDocument/references", references);
  onInquiryAt(service, "textDocument/documentHighlight", highlights);
}

} // namespace cudals::lsp
