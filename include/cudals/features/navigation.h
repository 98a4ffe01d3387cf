#pragma once

#include "cudals/frontend/document.h"
#include "cudals/index/file_index.h"
#include "cudals/model/navigation.h"

/// What navigation needs of an AST. The answers that span files are put together in the index
/// layer. Each function considers the device pass and the host pass.
namespace cudals::features {

model::Targets targetsAt(frontend::Document& document, const model::TargetsQuery& query);

std::string findNameClash(frontend::Document& document, const model::NameClashQuery& query);

/// The file's declarations outside function bodies, and its macros.
std::vector<model::OutlineEntry> outlineOf(frontend::Document& document);

std::vector<model::IncludeLink> includeLinks(frontend::Document& document);

/// The file alone, with its local names.
index::FileIndex indexFile(frontend::Document& document, const model::FileIndexQuery& query);

/// It makes parses of its own.
index::UnitIndex indexUnit(frontend::Document& document, const model::UnitIndexQuery& query);

} // namespace cudals::features
