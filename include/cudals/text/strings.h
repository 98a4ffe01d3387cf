#pragma once

#include <llvm/ADT/StringExtras.h>

#include <cstdint>
#include <string>
#include <string_view>

/// Small jobs on strings, which neither the standard library nor LLVM does.
namespace cudals::text {

/// An ASCII letter or digit, or `_`.
inline bool isWordCharacter(char character) {
  return llvm::isAlnum(character) || character == '_';
}

/// `from` is not empty.
void replaceAll(std::string& text, std::string_view from, std::string_view to);

/// `bytes` with U+FFFD for whatever is not UTF-8.
std::string validUtf8(std::string_view bytes);

/// The longest start of `text` that has at most `limit` bytes and splits no character.
std::string_view prefixWithin(std::string_view text, std::size_t limit);

/// The same, and "…" if that leaves anything out.
std::string shortened(std::string_view text, std::size_t limit);

/// "1 thread", "2 threads".
std::string counted(std::int64_t count, std::string_view noun);

} // namespace cudals::text
