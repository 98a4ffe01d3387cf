#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <string>

namespace cudals::testing {

enum class Saved { AsItIs, WithMark, Utf16Little, Utf16Big };

/// The bytes of `text` as an editor would save it.
inline std::string saved(const std::string& text, Saved form) {
  if (form == Saved::AsItIs || form == Saved::WithMark)
    return (form == Saved::WithMark ? "\xEF\xBB\xBF" : "") + text;
  llvm::SmallVector<llvm::UTF16> units;
  llvm::convertUTF8ToUTF16String("\uFEFF" + text, units);
  std::string bytes;
  for (const llvm::UTF16 unit : units)
    for (const int shift : {0, 8})
      bytes += static_cast<char>(unit >> (form == Saved::Utf16Big ? 8 - shift : shift));
  return bytes;
}

} // namespace cudals::testing
