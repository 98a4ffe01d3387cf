#include "cudals/text/escaping.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace cudals::text {
namespace {

bool isWordByte(char byte) {
  return llvm::isAlnum(byte) || static_cast<unsigned char>(byte) >= 0x80;
}

/// Whether `line[at]` could begin or end markup. `line` has no indentation.
bool isMarkup(llvm::StringRef line, std::size_t at) {
  const llvm::StringRef before = line.take_front(at);
  const llvm::StringRef after = line.drop_front(at + 1);
  const bool spaceFollows = after.empty() || llvm::isSpace(after.front());
  switch (line[at]) {
  case '\\':
  case '`':
  case '[':
  case ']':
  case '|':
  case '~':
    return true;
  case '*':
    return before.empty() || before.back() != ' ' || !spaceFollows;
  case '_': {
    const std::size_t previous = before.find_last_not_of('_');
    const std::size_t next = after.find_first_not_of('_');
    return previous == llvm::StringRef::npos || next == llvm::StringRef::npos ||
           !isWordByte(before[previous]) || !isWordByte(after[next]);
  }
  case '<':
    // What follows the end of a fragment is not known.
    return after.empty() || (!spaceFollows && after.front() != '=' && after.front() != '<');
  case '&':
    return after.starts_with('#') || (!after.empty() && llvm::isAlpha(after.front()) &&
                                      after.drop_while(llvm::isAlnum).starts_with(';'));
  case '#':
  case '>':
  case '=':
    return before.empty();
  case '-':
  case '+':
    return before.empty() && (spaceFollows || after.front() == '-');
  case '.':
  case ')':
    return spaceFollows && !before.empty() && before.drop_while(llvm::isDigit).empty();
  default:
    return false;
  }
}

std::string fenceAround(std::string_view code, std::size_t shortest) {
  std::size_t run = 0;
  for (const char byte : code) {
    run = byte == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  std::string fence(shortest, '`');
  return fence;
}

bool controlsTerminal(llvm::UTF32 code) {
  return (code < 0x20 && code != '\t') || (code >= 0x7F && code < 0xA0) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

} // namespace

std::string escapeMarkdown(std::string_view text) {
  std::string escaped;
  for (llvm::StringRef rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const llvm::StringRef line =
        rest.size() == text.size() && end == text.size() && !rest.starts_with("    ")
            ? rest // A fragment of a line keeps the space that joins it to what precedes it.
            : rest.take_front(end).ltrim(" \t");
    const llvm::StringRef content = line.ltrim(" \t");
    escaped += line.drop_back(content.size());
    for (std::size_t at = 0; at < content.size(); ++at) {
      if (isMarkup(content, at))
        escaped += '\\';
      escaped += content[at];
    }
    rest = rest.drop_front(end);
    if (rest.consume_front("\r\n") || rest.consume_front("\r") || rest.consume_front("\n"))
      escaped += '\n';
  }
  return escaped;
}

std::string markdownCode(std::string_view code) {
  std::string line(code);
  std::ranges::replace_if(line, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  if (line.empty())
    return line;
  // One space is stripped from each end of a span that has one at both.
  if (line.starts_with('`') || line.ends_with('`') ||
      (line.starts_with(' ') && line.ends_with(' ')))
    line = ' ' + line + ' ';
  const std::string fence = fenceAround(line, 1);
  return fence + line + fence;
}

std::string markdownCodeBlock(std::string_view code, std::string_view language) {
  return fmt::format("{0}{1}\n{2}{3}{0}", fenceAround(code, 3), language, code,
                     code.ends_with('\n') ? "" : "\n");
}

std::string escapeSnippet(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (byte == '$' || byte == '}' || byte == '\\')
      escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::string escapeTerminal(std::string_view text) {
  std::string escaped;
  const auto* at = reinterpret_cast<const llvm::UTF8*>(text.data());
  const llvm::UTF8* const end = at + text.size();
  while (at != end) {
    const llvm::UTF8* next = at;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, end, &code, llvm::strictConversion) !=
        llvm::conversionOK) {
      escaped += fmt::format("<{:02X}>", static_cast<unsigned>(*at));
      next = at + 1;
    } else if (controlsTerminal(code)) {
      escaped += fmt::format("<U+{:04X}>", code);
    } else {
      escaped.append(at, next);
    }
    at = next;
  }
  return escaped;
}

} // namespace cudals::text
