#pragma once

#include "cudals/index/rename.h"
#include "cudals/navigation/workspace.h"

namespace cudals::navigation {

/// The name at `position`, or why it cannot be renamed.
Result<Range> renamableName(OpenFile& file, Position position);

/// The edits of a rename that keeps the program's meaning, or why there are none.
Result<index::RenamePlan> rename(Workspace& workspace, OpenFile& file, Position position,
                                 const std::string& newName);

} // namespace cudals::navigation
