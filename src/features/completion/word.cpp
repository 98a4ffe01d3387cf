#include "word.h"

#include "cudals/text/lexer.h"
#include "cudals/text/line_index.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace cudals::features {
namespace {

using llvm::StringRef;
using text::Token;
using text::TokenKind;

/// Whether the cursor, which is after the start of `token`, is in a comment or a literal.
bool isProse(const Token& token, Position cursor) {
  const bool atEnd = cursor == token.range.end;
  if (cursor > token.range.end)
    return false;
  switch (token.kind) {
  case TokenKind::Comment:
    return !atEnd || token.text.starts_with("//") || !token.text.ends_with("*/");
  case TokenKind::String:
  case TokenKind::Character:
  case TokenKind::Number:
    return true;
  default:
    return false;
  }
}

bool readIncludedFile(StringRef line, Position cursor, Word& word) {
  StringRef rest = line.take_front(cursor.column).ltrim();
  if (!rest.consume_front("#"))
    return false;
  rest = rest.ltrim();
  if (!rest.consume_front("include"))
    return false;
  rest = rest.ltrim();
  if (!rest.starts_with("<") && !rest.starts_with("\""))
    return false;
  if (rest.find_first_of(">\"", 1) != StringRef::npos)
    return true;
  const std::size_t nameStart = rest.find_last_of("<\"/") + 1;
  word.kind = Word::Kind::IncludedFile;
  word.qualifier = rest.take_front(nameStart);
  word.typed = rest.drop_front(nameStart);
  word.start = {cursor.line, cursor.column - static_cast<int>(word.typed.size())};
  const std::size_t end = std::min(line.find_first_of(">\"/ \t", cursor.column), line.size());
  word.end = {cursor.line, static_cast<int>(end)};
  word.next = end < line.size() ? line[end] : '\0';
  return true;
}

/// `before` holds the tokens before the word, without comments.
void readSurroundings(llvm::ArrayRef<Token> before, Word& word) {
  auto last = [&](std::size_t back = 0) {
    return back < before.size() ? before[before.size() - 1 - back].text : std::string_view();
  };
  word.followsAccessOperator = last() == "." || last() == "->" || last() == "::";
  while (last() == "::") {
    before = before.drop_back();
    word.qualifier.insert(0, "::");
    if (before.empty() || before.back().kind != TokenKind::Identifier)
      break;
    word.qualifier.insert(0, last());
    before = before.drop_back();
  }
  word.startsStatement = before.empty() || before.back().inDirective ||
                         (last() == ")" && last(1) != "*") ||
                         llvm::is_contained({";", "{", "}", ":", "else", "do"}, last());
  const bool takesAddress =
      last() == "&" && llvm::is_contained({"(", ",", "=", "{", "<", "return"}, last(1));
  word.isOnlyNamed = takesAddress || last() == "using";
}

/// The line of the `#define` whose body the word is in, or -1.
int defineLineOf(llvm::ArrayRef<Token> before, const text::LineIndex& lines, int line) {
  while (line > 0 && lines.line(line - 1).ends_with('\\'))
    --line;
  auto first = std::ranges::lower_bound(before, line, {},
                                        [](const Token& token) { return token.range.start.line; });
  const bool inBody = before.end() - first >= 2 && first->kind == TokenKind::Directive &&
                      first->text.ends_with("define");
  return inBody ? line : -1;
}

} // namespace

Word wordAt(std::string_view text, Position cursor) {
  const text::LineIndex lines(text);
  const std::size_t offset = lines.offsetOf(cursor);
  cursor = lines.positionOf(offset);
  const StringRef line = lines.line(cursor.line);
  Word word{.start = cursor, .end = cursor};

  std::vector<Token> tokens = text::lex(text.substr(0, offset));
  const bool inProse = !tokens.empty() && isProse(tokens.back(), cursor);
  if (inProse && tokens.back().kind == TokenKind::Comment)
    return word;
  if (readIncludedFile(line, cursor, word) || inProse)
    return word;

  while (word.start.column > 0 && text::isIdentifierByte(line[word.start.column - 1]))
    --word.start.column;
  word.end.column +=
      static_cast<int>(line.substr(cursor.column).take_while(text::isIdentifierByte).size());
  word.typed = line.slice(word.start.column, cursor.column);
  const StringRef after = line.substr(word.end.column).ltrim();
  word.next = after.empty() ? '\0' : after.front();
  if (StringRef lead = line.take_front(word.start.column).trim();
      lead.consume_front("#") && (lead.empty() || lead.ltrim() == "pragma")) {
    word.kind = lead.empty() ? Word::Kind::Directive : Word::Kind::Pragma;
    return word;
  }

  word.kind = Word::Kind::Name;
  std::erase_if(tokens, [&](const Token& token) {
    return token.kind == TokenKind::Comment || token.range.start >= word.start;
  });
  readSurroundings(tokens, word);
  word.defineLine = defineLineOf(tokens, lines, cursor.line);
  return word;
}

} // namespace cudals::features
