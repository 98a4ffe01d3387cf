#pragma once

#include "cudals/navigation/workspace.h"

namespace cudals::navigation {

using Places = std::vector<Location>;

/// From a definition, it leads back to the declaration.
Places definition(Workspace& workspace, OpenFile& file, Position position);
Places declaration(Workspace& workspace, OpenFile& file, Position position);
Places typeDefinition(Workspace& workspace, OpenFile& file, Position position);
/// Overrides and derived classes; for any other function, its definition.
Places implementation(Workspace& workspace, OpenFile& file, Position position);
Places references(Workspace& workspace, OpenFile& file, Position position, bool withDeclarations);

/// Has the files indexed that may define those of `targets` that have no definition yet.
void coverDefinitions(Workspace& workspace, const std::vector<model::Target>& targets);

/// Has the files indexed that may use `targets`, and tells the user if that takes too long.
void coverUses(Workspace& workspace, const std::vector<model::Target>& targets);

} // namespace cudals::navigation
