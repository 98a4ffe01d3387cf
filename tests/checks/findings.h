#pragma once

#include "cudals/checks/run_checks.h"
#include "cudals/model/source.h"

#include <string>
#include <vector>

namespace cudals::testing {

/// What the checks find in `source`. A compile error fails the test, unless `mayBeBroken`.
checks::Results resultsOf(model::Source source, bool mayBeBroken = false);
inline std::vector<model::Diagnostic> findingsIn(model::Source source, bool mayBeBroken = false) {
  return resultsOf(std::move(source), mayBeBroken).findings;
}

/// Expects a finding on each line that ends in `// expect: ID…` or `// <- ID`, and no others. Hints
/// count only if their check is marked somewhere in the code, or is `hint`. Each kernel must be
/// checked, unless the line of its name has `// partly` or `// unchecked`: silence about a kernel
/// that was not evaluated proves nothing.
void checkMarkedFindings(const std::string& code, const std::string& hint = "");

} // namespace cudals::testing
