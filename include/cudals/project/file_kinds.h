#pragma once

#include "cudals/project/compile_options.h"

#include <optional>
#include <string_view>

/// What a file's name says of it.
namespace cudals::project {

/// The language of a file that a compiler takes as a source; nothing for any other.
std::optional<Language> sourceLanguage(std::string_view path);
bool isHeaderName(std::string_view path);
bool isCudaHeaderName(std::string_view path);
/// Whether a folder of this name is filled by a tool, and so holds none of the user's sources.
bool isToolFolderName(std::string_view name);

} // namespace cudals::project
