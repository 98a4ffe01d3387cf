#pragma once

#include "cudals/text/position.h"

#include <string>
#include <string_view>
#include <vector>

namespace cudals::text {

/// An open bracket before the cursor that may hold arguments, as far as the text alone tells.
struct CallSite {
  enum class Kind { Call, Braces, Template, LaunchConfiguration };
  Kind kind = Kind::Call;
  Position bracket;
  /// The argument that holds the cursor, from 0, and the end of the bracket or comma before it.
  int argument = 0;
  Position argumentStart;
  /// The last name before the bracket and before any `<…>` or `<<<…>>>`. May be empty.
  std::string callee;
  Position calleeStart;
};

/// Innermost first, within the cursor's statement.
std::vector<CallSite> callSitesAround(std::string_view text, Position cursor);

} // namespace cudals::text
