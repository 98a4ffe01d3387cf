#pragma once

#include "compilation.h"

namespace cudals::frontend {

/// Gives a compilation what its precompiled header recorded. A preamble is built without the file's
/// comments, so its directives, diagnostics and macros are moved to where they are in the file.
void takeOverPrecompiled(Compilation& compilation);

} // namespace cudals::frontend
