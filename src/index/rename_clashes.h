#pragma once

#include "cudals/index/rename.h"
#include "cudals/support/result.h"

#include <map>
#include <set>
#include <string>

namespace cudals::index {

/// Fails if giving `renamed` the name of one of `others` would declare a name twice, or change what
/// a name means. `texts` has the text of each file of `renamed`.
Status checkClashes(const std::set<Hit>& renamed, const std::vector<Hit>& others,
                    const std::map<std::string, std::string>& texts);

/// Refuses a new name that inactive code has near the renamed symbols: in their files, or for a
/// local in its function. No parse can tell what the two would do to each other.
Status checkInactiveClashes(const std::set<Hit>& renamed, const std::string& newName,
                            const std::map<std::string, std::string>& texts);

/// Refuses a plan that writes the new name into the body of a macro that has such a parameter.
Status checkMacroParameters(const RenamePlan& plan, const std::string& newName,
                            const std::map<std::string, std::string>& texts);

/// The whole of the function that declares a local name. Nothing for any other symbol.
std::optional<Range> functionAround(const Hit& hit);

} // namespace cudals::index
