#include "meson_syntax.h"

#include "lists.h"

#include "cudals/text/strings.h"

namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::size_t kMaxBlockDepth = 50;
constexpr llvm::StringLiteral kLongQuote = "'''";

StringRef takeString(StringRef text) {
  if (text.starts_with(kLongQuote))
    return text.take_front(std::min(text.find(kLongQuote, 3), text.size()) + 3);
  std::size_t end = 1;
  for (; end < text.size() && text[end] != '\'' && text[end] != '\n'; ++end)
    end += text[end] == '\\' ? 1 : 0;
  return text.take_front(end + 1);
}

std::string pythonWord(StringRef word) {
  if (word == "true" || word == "false")
    return word == "true" ? "True" : "False";
  const bool isReserved = isListed(word, "import from as class def del global is lambda pass raise "
                                         "return try while with yield assert for");
  return word.str() + (isReserved ? "_" : "");
}

/// Takes one statement off the front of `text`.
std::string takeStatement(StringRef& text) {
  std::string statement;
  // The open brackets, and each `?` that still waits for its colon.
  std::string open;
  while (!text.empty()) {
    const char next = text.front();
    StringRef token = next == '#'    ? text.take_until([](char c) { return c == '\n'; })
                      : next == '\'' ? takeString(text)
                      : text::isWordCharacter(next) ? text.take_while(text::isWordCharacter)
                                                    : text.take_front();
    text = text.drop_front(token.size());
    if (next == '\n' && open.find_first_not_of('?') == std::string::npos)
      break;
    if (StringRef("([{?").contains(next)) {
      open += next;
      token = next == '?' ? " and " : token;
    } else if (next == ':' && !open.ends_with('{')) {
      token = open.empty() ? " in " : open.back() == '?' ? " or " : "=";
    }
    if (!open.empty() && (StringRef(")]}").contains(next) || (next == ':' && open.back() == '?')))
      open.pop_back();
    if (next != '#' && next != '\r')
      statement += pythonWord(token);
  }
  return StringRef(statement).trim().str();
}

} // namespace

std::string mesonAsPython(StringRef text) {
  std::string python;
  std::size_t depth = 0;
  while (!text.empty()) {
    std::string statement = takeStatement(text);
    const std::string keyword = StringRef(statement).take_while(text::isWordCharacter).str();
    if (isListed(keyword, "elif else endif endforeach") && depth > 0)
      --depth;
    if (keyword == "endif" || keyword == "endforeach" || statement.empty())
      continue;
    if (keyword == "foreach") {
      const bool takesPairs = StringRef(statement).split(" in ").first.contains(',');
      statement = "for" + statement.substr(keyword.size()) + (takesPairs ? ".items()" : "");
    }
    python += std::string(depth, ' ') + statement;
    if (isListed(keyword, "if elif else foreach")) {
      depth = std::min(depth + 1, kMaxBlockDepth);
      python += ":\n" + std::string(depth, ' ') + "pass";
    }
    python += '\n';
  }
  return python;
}

} // namespace cudals::project
