#pragma once

#include "cudals/support/files.h"
#include "cudals/support/result.h"

#include <string>
#include <string_view>

/// A file's text is its bytes, as it is for the compiler: no encoding is guessed, so a text need
/// not be valid UTF-8. Only a byte order mark is believed.
namespace cudals::text {

/// `bytes` without the mark of UTF-8, which is no part of the first line.
std::string_view withoutByteOrderMark(std::string_view bytes);

/// Whether a file that starts so is in UTF-16 or UTF-32, which nvcc cannot read.
bool isWide(std::string_view start);

/// `bytes` without their mark, and as UTF-8 if it was that of UTF-16. Line ends are as they were.
Result<std::string> decode(std::string bytes);

/// The same, but it is an error if the bytes are binary data.
Result<std::string> decodeText(std::string bytes);

/// Reads a file through `decodeText`. An error names it.
Result<std::string> readTextFile(const std::string& path, std::uint64_t limit = kMaxFileBytes);

/// JSON or a word pack as the valid UTF-8 that their parsers need. The formats of `.cudals.json`,
/// word packs and baselines, unlike source, define a line that is not UTF-8 to be Latin-1.
std::string settingsAsUtf8(std::string text);

} // namespace cudals::text
