#pragma once

#include "rename_survey.h"

/// The index has each header as one translation unit saw it, and an open header as it is by itself.
/// Where a name's meaning depends on the includer, as in a template, these add what others see.
namespace cudals::navigation {

/// `texts` are the files that have the name. It refuses the rename if an includer that names the
/// symbol cannot be parsed.
void addViewsForRename(Workspace& workspace, const model::Target& target, const Texts& texts,
                       index::Snapshot& snapshot);

void addViewsForReferences(Workspace& workspace, const model::Target& target,
                           index::Snapshot& snapshot);

} // namespace cudals::navigation
