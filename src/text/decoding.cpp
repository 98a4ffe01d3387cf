#include "cudals/text/decoding.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

namespace cudals::text {
namespace {

/// Binary data shows a NUL this early, and a stray one further on is for the compiler to judge.
constexpr std::size_t kBytesBeforeText = 4096;

} // namespace

std::string_view withoutByteOrderMark(std::string_view bytes) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return bytes.substr(bytes.starts_with(kMark) ? kMark.size() : 0);
}

bool isWide(std::string_view start) {
  return llvm::hasUTF16ByteOrderMark({start.data(), start.size()}) ||
         llvm::StringRef(start).take_front(2).contains('\0');
}

Result<std::string> decode(std::string bytes) {
  const llvm::ArrayRef<char> all(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(all))
    return std::move(bytes.erase(0, bytes.size() - withoutByteOrderMark(bytes).size()));
  std::string text;
  if (!llvm::convertUTF16ToUTF8String(all, text))
    return Error{"it starts as UTF-16, but is not valid UTF-16; save it as UTF-8"};
  return text;
}

Result<std::string> decodeText(std::string bytes) {
  Result<std::string> text = decode(std::move(bytes));
  if (text && llvm::StringRef(*text).take_front(kBytesBeforeText).contains('\0'))
    return Error{"it holds NUL bytes: it is binary, UTF-32, or UTF-16 without a byte order mark"};
  return text;
}

Result<std::string> readTextFile(const std::string& path, std::uint64_t limit) {
  Result<std::string> bytes = readFile(path, limit);
  if (!bytes)
    return bytes;
  Result<std::string> text = decodeText(std::move(*bytes));
  if (!text)
    return Error{fmt::format("cannot read '{}': {}", path, text.error().message)};
  return text;
}

std::string settingsAsUtf8(std::string text) {
  if (llvm::json::isUTF8(text))
    return text;
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (llvm::json::isUTF8(line))
      lines.push_back(line.str());
    else
      llvm::convertUTF32ToUTF8String(std::vector<llvm::UTF32>(line.bytes_begin(), line.bytes_end()),
                                     lines.emplace_back());
  }
  return llvm::join(lines, "\n");
}

} // namespace cudals::text
