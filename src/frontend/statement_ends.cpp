#include "statement_ends.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace cudals::frontend {
namespace {

using text::Token;
using text::TokenKind;
using Tokens = llvm::ArrayRef<Token>;

bool isAny(const Token& token, std::initializer_list<std::string_view> spellings) {
  return llvm::is_contained(spellings, token.text);
}

bool isWord(const Token& token) {
  return token.kind == TokenKind::Identifier || token.kind == TokenKind::Keyword;
}

bool assigns(const Token& token) {
  return token.kind == TokenKind::Punctuation && token.text.ends_with('=') &&
         !isAny(token, {"==", "!=", "<=", ">="});
}

/// Whether the statement that `tokens` start with would be no valid operand of an operator.
bool standsAlone(Tokens tokens) {
  const Token& first = tokens.front();
  if (isAny(first, {"if", "else", "for", "while", "do", "switch", "case", "return", "break",
                    "continue", "goto", "template", "__syncthreads", "__syncwarp"}))
    return true;
  if (!isWord(first) || isAny(first, {"new", "sizeof", "not", "and", "or"}))
    return false;
  if (tokens.size() > 1 && isWord(tokens[1]))
    return true;
  int depth = 0;
  for (const Token& token : tokens.take_until([](const Token& each) { return each.is(";"); })) {
    depth += static_cast<int>(isAny(token, {"(", "[", "{"})) -
             static_cast<int>(isAny(token, {")", "]", "}"}));
    if (depth == 0 && (assigns(token) || token.kind == TokenKind::LaunchOpen))
      return true;
  }
  return false;
}

} // namespace

bool surelyEndsStatement(const std::vector<Token>& tokens, Position position) {
  const Tokens before(tokens.data(), llvm::partition_point(tokens, [&](const Token& token) {
                                       return token.range.end <= position;
                                     }) - tokens.begin());
  const Tokens after = Tokens(tokens).drop_front(before.size()).drop_while([](const Token& token) {
    return token.kind == TokenKind::Comment;
  });
  if (before.empty() || before.back().inDirective)
    return false;
  if (after.empty() || after.front().is("}"))
    return true;
  const Tokens line = before.take_back(
      llvm::find_if(llvm::reverse(before),
                    [&](const Token& token) { return token.range.end.line < position.line; }) -
      before.rbegin());
  const Position next = after.front().range.start;
  if (line.empty() || next.line == position.line || after.front().inDirective ||
      next.column > line.front().range.start.column)
    return false;
  // One call after another: an operator between them would make a value that nothing takes.
  const bool startsStatement = line.size() == before.size() ||
                               isAny(before[before.size() - line.size() - 1], {";", "{", "}"});
  const bool usesValue =
      llvm::any_of(line, [](const Token& token) { return assigns(token) || token.is("return"); });
  return standsAlone(after) || (startsStatement && !usesValue && isWord(after.front()));
}

} // namespace cudals::frontend
