#pragma once

#include <string>

namespace cudals::project {

/// The top of all that came with `folder`, and is as little to be trusted: the outermost checkout
/// around it, or else its project's root. Empty for a shared folder, such as the home folder.
std::string repositoryAround(const std::string& folder);

} // namespace cudals::project
