#pragma once

#include "compilation.h"

namespace cudals::frontend {

/// Parses a compilation whose `Sema` is ready, and instantiates as much as its plan asks.
void runParser(Compilation& compilation);

/// Does the instantiations that `runParser` has deferred.
void finishParser(Compilation& compilation);

} // namespace cudals::frontend
