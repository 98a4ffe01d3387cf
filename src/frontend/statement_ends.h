#pragma once

#include "cudals/text/lexer.h"

namespace cudals::frontend {

/// Whether a semicolon is all that can be missing at `position`: the line ends there, and what
/// follows can be neither an operand of this statement nor the body of a macro that opens a loop.
bool surelyEndsStatement(const std::vector<text::Token>& tokens, Position position);

} // namespace cudals::frontend
