#pragma once

#include "cudals/navigation/references.h"
#include "inquiry.h"

namespace cudals::lsp {

using navigation::kPatience;
using IndexServicePtr = std::shared_ptr<IndexService>;

/// Definition, declaration, type definition, implementation, references and highlights.
void addReferenceMethods(const IndexServicePtr& service);
void addHierarchyMethods(const IndexServicePtr& service);
void addRenameMethods(const IndexServicePtr& service);
/// Document and workspace symbols, include links, and the switch between source and header.
void addSymbolMethods(const IndexServicePtr& service);
void addLaunchLens(const IndexServicePtr& service);

/// Answers `method`, whose parameters have a document and a position, with an inquiry.
void onInquiryAt(const IndexServicePtr& service, const std::string& method,
                 std::function<Json(Inquiry&, const DocumentPtr&, Position)> work);

/// LSP's `SymbolKind`, among those that the client lists at the JSON pointer `valueSet`.
int symbolKindOf(const model::Symbol& symbol, const Client& client, std::string_view valueSet);

/// The symbol's mark and its type: "__global__ kernel · void (float *)".
std::string detailOf(const model::Symbol& symbol);

} // namespace cudals::lsp
