#pragma once

#include "cudals/model/diagnostic.h"

namespace cudals::model {

/// How much of one kernel, or of one kernel template's instances, the checks have seen.
struct KernelCoverage {
  /// From the worst to the best.
  enum class State { Unchecked, Partly, Checked };

  std::string kernel;
  /// The name of its definition.
  Location place;
  State state = State::Unchecked;
  /// Why it is not better, and what would help. For a checked kernel, what had to be guessed.
  std::string reason;
  CUDALS_FIELDS(kernel, place, state, reason)
};

/// "checked", "partly" or "unchecked".
inline std::string_view nameOf(KernelCoverage::State state) {
  return state == KernelCoverage::State::Checked  ? "checked"
         : state == KernelCoverage::State::Partly ? "partly"
                                                  : "unchecked";
}

/// Of two translation units' reports on one kernel, whether `first` rests on more.
inline bool isBetter(const KernelCoverage& first, const KernelCoverage& second) {
  return std::pair(first.state, first.reason.empty()) >
         std::pair(second.state, second.reason.empty());
}

} // namespace cudals::model
