#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The ways in which commands and flags are split into words. Nothing is ever expanded.
namespace cudals::project {

/// As a POSIX shell does, and GCC in a response file.
std::vector<std::string> splitShellWords(std::string_view text);

/// As a program on Windows does, where a backslash escapes only a quote.
std::vector<std::string> splitWindowsWords(std::string_view text);

/// As nvcc does in an options file, where a single quote is an ordinary character.
std::vector<std::string> splitOptionsFile(std::string_view text);

/// The items of a value of nvcc such as `a,b`. A comma is kept after a backslash, which is
/// removed, and between double quotes or square brackets, which stay.
std::vector<std::string> splitNvccList(std::string_view value);

/// The lines of `text`, which end at LF, CRLF or a lone CR.
std::vector<std::string_view> splitLines(std::string_view text);

} // namespace cudals::project
