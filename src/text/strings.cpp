#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

namespace cudals::text {

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
  text = llvm::join(llvm::split(text, from), to);
}

std::string validUtf8(std::string_view bytes) {
  return llvm::json::isUTF8(bytes) ? std::string(bytes) : llvm::json::fixUTF8(bytes);
}

std::string_view prefixWithin(std::string_view text, std::size_t limit) {
  while (limit > 0 && limit < text.size() && (text[limit] & 0xC0) == 0x80)
    --limit;
  return text.substr(0, limit);
}

std::string shortened(std::string_view text, std::size_t limit) {
  return std::string(prefixWithin(text, limit)) + (text.size() > limit ? "…" : "");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace cudals::text
