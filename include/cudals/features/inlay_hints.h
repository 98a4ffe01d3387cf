#pragma once

#include "cudals/frontend/document.h"
#include "cudals/model/editing.h"

namespace cudals::features {

/// The names of launch slots and parameters, and deduced types, that stand in `range`.
std::vector<model::InlayHint> inlayHints(frontend::Document& document, const Range& range);

/// Those of one declaration of an instance, and the values of its constants.
std::vector<model::InlayHint> inlayHintsInInstance(const frontend::ParsedUnit& unit,
                                                   const clang::Decl& decl);

} // namespace cudals::features
