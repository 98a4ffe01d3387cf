#pragma once

#include "cudals/frontend/parsed_unit.h"

namespace clang {
class FunctionDecl;
class FunctionTemplateDecl;
} // namespace clang

namespace cudals::checks {

/// Instantiates a kernel that the file only defines, with `float` for its types and a usual size
/// for its one number. Null if it needs more than that, or does not compile so. It adds to the AST,
/// so whatever asks what the file itself uses must come first.
const clang::FunctionDecl* instantiateByGuess(clang::FunctionTemplateDecl& kernel,
                                              const frontend::ParsedUnit& unit);

} // namespace cudals::checks
