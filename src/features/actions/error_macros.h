#pragma once

#include "cudals/frontend/parsed_unit.h"

namespace cudals::features {

struct UncheckedCall {
  Range range;
  /// The outermost function around the call.
  Range function;
  /// Whether it is the whole body of an `if`, an `else` or a loop, or follows a label.
  bool lacksBraces = false;
  /// The project's macros that check this call's kind of status, the most used first.
  std::vector<std::string> macros;
};

/// The call around `position`, if it returns a status such as `cudaError_t` that is dropped.
std::optional<UncheckedCall> uncheckedCallAt(const frontend::ParsedUnit& unit, Position position);

} // namespace cudals::features
