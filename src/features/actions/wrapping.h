#pragma once

#include "cudals/frontend/document.h"
#include "error_macros.h"

namespace cudals::features {

/// The ways to wrap the call in one of its macros, the best first. Each has been parsed and adds no
/// error, and none changes which statements a condition governs or what an argument means.
std::vector<model::Fix> wrappingsOf(frontend::Document& document, const UncheckedCall& call);

} // namespace cudals::features
