#pragma once

#include "cudals/text/position.h"

#include <cstddef>
#include <string_view>
#include <vector>

namespace cudals::text {

enum class TokenKind {
  /// CUDA's specifiers, such as `__global__`, are identifiers.
  Identifier,
  Keyword,
  Number,
  /// With its prefix, quotes and suffix.
  String,
  Character,
  Comment,
  /// The name of a directive, with the `#` before it: `#  include`.
  Directive,
  /// What follows `#include`, with its quotes or angle brackets.
  HeaderName,
  /// The `<<<` and the `>>>` of a launch. One that is never closed has the first alone.
  LaunchOpen,
  LaunchClose,
  /// An operator, a bracket, or a byte that starts no token.
  Punctuation,
};

struct Token {
  TokenKind kind = TokenKind::Punctuation;
  /// A view of the lexed text.
  std::string_view text;
  Range range;
  /// It is part of a preprocessor directive.
  bool inDirective = false;
  /// It is `<<<`, `>>>`, or stands between them.
  bool inLaunch = false;

  bool is(std::string_view spelling) const { return text == spelling; }
};

/// The tokens of CUDA C++, in every branch of its `#if`s. Any text is accepted, in linear time: a
/// string that is not closed ends with its line, and a comment with the text.
std::vector<Token> lex(std::string_view text);

/// The token under the cursor; but a word that ends there wins over punctuation that starts there.
/// Null in white space.
const Token* tokenAt(const std::vector<Token>& tokens, Position position);

/// Whether an identifier may hold `byte`: `$` and all of UTF-8 beyond ASCII count.
bool isIdentifierByte(char byte);

/// Whether `word` is a keyword of C++20.
bool isKeyword(std::string_view word);

} // namespace cudals::text
