#include "cudals/text/decoding.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

namespace cudals::text {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kUtf16LittleMark = "\xFF\xFE";
constexpr std::string_view kUtf16BigMark = "\xFE\xFF";
constexpr std::string_view kUtf32LittleMark("\xFF\xFE\0\0", 4);
constexpr std::string_view kUtf32BigMark("\0\0\xFE\xFF", 4);

std::string latin1ToUtf8(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80)
      text += static_cast<char>(0xC0 | (byte >> 6));
    text += static_cast<char>(byte < 0x80 ? byte : 0x80 | (byte & 0x3F));
  }
  return text;
}

} // namespace

Result<DecodedText> decode(std::string bytes) {
  if (bytes.starts_with(kUtf32LittleMark) || bytes.starts_with(kUtf32BigMark))
    return Error{"it is in UTF-32; save it as UTF-8"};
  if (bytes.starts_with(kUtf16LittleMark) || bytes.starts_with(kUtf16BigMark)) {
    DecodedText decoded{.encoding = bytes.starts_with(kUtf16BigMark) ? FileEncoding::Utf16Big
                                                                     : FileEncoding::Utf16Little};
    if (bytes.size() % 2 != 0 ||
        !llvm::convertUTF16ToUTF8String(llvm::ArrayRef(bytes.data(), bytes.size()), decoded.text))
      return Error{"it starts as UTF-16, but is not valid UTF-16"};
    return decoded;
  }
  if (std::string_view(bytes).substr(0, 4096).find('\0') != std::string_view::npos)
    return Error{"it holds NUL bytes: it is binary, or UTF-16 without a byte order mark"};
  const bool marked = bytes.starts_with(kUtf8Mark);
  if (marked)
    bytes.erase(0, kUtf8Mark.size());
  if (!llvm::json::isUTF8(bytes))
    return DecodedText{latin1ToUtf8(bytes), FileEncoding::Latin1};
  return DecodedText{std::move(bytes), marked ? FileEncoding::Utf8WithBom : FileEncoding::Utf8};
}

Result<std::string> encode(std::string_view text, FileEncoding encoding) {
  if (encoding == FileEncoding::Utf8)
    return std::string(text);
  if (encoding == FileEncoding::Utf8WithBom)
    return std::string(kUtf8Mark).append(text);
  llvm::SmallVector<llvm::UTF16> units;
  if (!llvm::convertUTF8ToUTF16String(text, units))
    return Error{"the text is not valid UTF-8"};
  std::string bytes;
  if (encoding == FileEncoding::Latin1) {
    for (const llvm::UTF16 unit : units) {
      if (unit > 0xFF)
        return Error{"the text has a character that the file's encoding lacks"};
      bytes += static_cast<char>(unit);
    }
    return bytes;
  }
  const bool big = encoding == FileEncoding::Utf16Big;
  bytes = big ? kUtf16BigMark : kUtf16LittleMark;
  for (const llvm::UTF16 unit : units) {
    bytes += static_cast<char>(big ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

Result<std::string> readTextFile(const std::string& path, std::uint64_t limit) {
  Result<std::string> bytes = readFile(path, limit);
  if (!bytes)
    return bytes;
  Result<DecodedText> decoded = decode(std::move(*bytes));
  if (!decoded)
    return Error{fmt::format("cannot read '{}': {}", path, decoded.error().message)};
  return std::move(decoded->text);
}

} // namespace cudals::text
