#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cudals::lsp {

/// The one of `candidates` that is likeliest to use a template or kernel called `wanted`, which
/// none of `parsed` does. Each is a chain of includers, whose files are read. Nothing if none
/// differs from `parsed` in a way that points to those names.
std::optional<std::size_t>
likeliestIncluder(const std::vector<std::vector<std::string>>& candidates,
                  const std::vector<std::vector<std::string>>& parsed,
                  const std::set<std::string>& wanted);

} // namespace cudals::lsp
