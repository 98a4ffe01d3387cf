#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Questions about absolute, normalised paths.
namespace cudals::project {

/// The parent of "/" is "/".
std::string parentOf(std::string_view path);
std::string_view nameOf(std::string_view path);
std::string_view stemOf(std::string_view path);
std::string joinPath(std::string_view folder, std::string_view relative);

/// `folder`, its parent and so on, up to and with "/".
std::vector<std::string> foldersUpFrom(std::string folder);

/// Orders paths by how near they are to `origin`: the longer shared prefix, then the shallower.
std::pair<int, int> distanceBetween(std::string_view origin, std::string_view path);

/// Orders "9" before "12", and "12.4" before "12.10".
bool isOlderVersion(std::string_view left, std::string_view right);

} // namespace cudals::project
