#include "cudals/text/lexer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <array>
#include <optional>

namespace cudals::text {
namespace {

constexpr std::size_t kMaxRawDelimiter = 16;

bool isLineEnd(char byte) {
  return byte == '\n' || byte == '\r';
}

bool isLiteralPrefix(std::string_view word) {
  if (word.ends_with('R'))
    word.remove_suffix(1);
  return word.empty() || word == "L" || word == "u" || word == "U" || word == "u8";
}

class Lexer {
public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run() {
    for (skipSpace(); at_ < text_.size(); skipSpace()) {
      const std::size_t start = at_;
      const Position position = advanceTo(start);
      const TokenKind kind = scan();
      tokens_.push_back({.kind = kind,
                         .text = text_.substr(start, at_ - start),
                         .range = {position, advanceTo(at_)},
                         .inDirective = inDirective_});
      if (kind != TokenKind::Comment) {
        startsLine_ = false;
        previous_ = tokens_.back();
        trackLaunch();
      }
    }
    return std::move(tokens_);
  }

private:
  /// A `<<<` that is not closed yet, and the brackets that have been opened since.
  struct OpenLaunch {
    std::size_t token = 0;
    int depth = 0;
    /// The `<` that could open template arguments.
    int angles = 0;
  };

  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  bool looksAt(std::string_view part) const { return text_.substr(at_).starts_with(part); }

  Position advanceTo(std::size_t offset) {
    for (; counted_ < offset; ++counted_) {
      const bool returnOfPair = text_.substr(counted_, 2) == "\r\n";
      position_ = isLineEnd(text_[counted_]) && !returnOfPair
                      ? Position{position_.line + 1, 0}
                      : Position{position_.line, position_.column + 1};
    }
    return position_;
  }

  /// Skips a backslash that continues the line, with the line's end.
  bool skipSplice() {
    if (peek() != '\\')
      return false;
    const std::size_t end = text_.find_first_not_of(" \t", at_ + 1);
    if (end == std::string_view::npos || !isLineEnd(text_[end]))
      return false;
    at_ = end + (text_.substr(end, 2) == "\r\n" ? 2 : 1);
    return true;
  }

  void skipSpace() {
    while (at_ < text_.size()) {
      if (skipSplice())
        continue;
      if (!llvm::isSpace(peek()))
        return;
      if (isLineEnd(peek())) {
        if (inDirective_ && launch_ && tokens_[launch_->token].inDirective)
          launch_.reset();
        inDirective_ = false;
        startsLine_ = true;
      }
      ++at_;
    }
  }

  void skipWord() {
    while (isIdentifierByte(peek()))
      ++at_;
  }

  void skipPast(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  /// Skips an opening character and what follows, through `close` or up to the end of the line.
  void skipDelimited(char close, bool escapes) {
    for (++at_; at_ < text_.size() && !isLineEnd(peek());) {
      if (skipSplice())
        continue;
      const char byte = text_[at_++];
      if (byte == close)
        return;
      if (escapes && byte == '\\' && at_ < text_.size())
        ++at_;
    }
  }

  TokenKind scan() {
    if (looksAt("//")) {
      skipDelimited('\n', false);
      return TokenKind::Comment;
    }
    if (looksAt("/*")) {
      skipPast("*/", at_ + 2);
      return TokenKind::Comment;
    }
    if (peek() == '#' && startsLine_) {
      inDirective_ = true;
      const std::size_t name = text_.find_first_not_of(" \t", ++at_);
      if (name != std::string_view::npos && llvm::isAlpha(text_[name])) {
        at_ = name;
        skipWord();
      }
      return TokenKind::Directive;
    }
    if ((peek() == '<' || peek() == '"') && followsInclude()) {
      skipDelimited(peek() == '<' ? '>' : '"', false);
      return TokenKind::HeaderName;
    }
    if (llvm::isDigit(peek()) || (peek() == '.' && llvm::isDigit(peek(1))))
      return scanNumber();
    if (isIdentifierByte(peek()) || peek() == '"' || peek() == '\'')
      return scanWordOrLiteral();
    return scanPunctuation();
  }

  bool followsInclude() const {
    return inDirective_ && previous_.kind == TokenKind::Directive &&
           (previous_.text.ends_with("include") || previous_.text.ends_with("include_next"));
  }

  TokenKind scanNumber() {
    for (++at_;; ++at_) {
      const char before = llvm::toLower(text_[at_ - 1]);
      const bool sign = (peek() == '+' || peek() == '-') && (before == 'e' || before == 'p');
      const bool separator = peek() == '\'' && llvm::isAlnum(peek(1));
      if (!isIdentifierByte(peek()) && peek() != '.' && !sign && !separator)
        return TokenKind::Number;
    }
  }

  TokenKind scanWordOrLiteral() {
    const std::size_t start = at_;
    skipWord();
    const std::string_view word = text_.substr(start, at_ - start);
    const char quote = peek();
    if ((quote != '"' && quote != '\'') || !isLiteralPrefix(word))
      return isKeyword(word) ? TokenKind::Keyword : TokenKind::Identifier;
    const std::size_t open = text_.substr(at_, kMaxRawDelimiter + 2).find('(');
    if (quote == '"' && word.ends_with('R') && open != std::string_view::npos)
      skipPast(")" + std::string(text_.substr(at_ + 1, open - 1)) + "\"", at_ + open);
    else
      skipDelimited(quote, true);
    if (peek() == '_')
      skipWord();
    return quote == '"' ? TokenKind::String : TokenKind::Character;
  }

  TokenKind scanPunctuation() {
    if (looksAt("<<<") && !previous_.is("operator")) {
      at_ += 3;
      return TokenKind::LaunchOpen;
    }
    if (launch_ && launch_->depth == 0 && looksAt(">>>")) {
      // In `f<<<1, size<T>>>>`, the launch has the last three.
      const bool closesTemplate = peek(3) == '>' && launch_->angles > 0;
      at_ += closesTemplate ? 1 : 3;
      return closesTemplate ? TokenKind::Punctuation : TokenKind::LaunchClose;
    }
    static constexpr std::array<std::string_view, 27> kOperators{
        "<<=", ">>=", "<=>", "...", "->*", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
        "!=",  "&&",  "||",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "##", ".*"};
    const auto* found = std::ranges::find_if(kOperators, [&](std::string_view spelling) {
      return spelling.front() == peek() && looksAt(spelling);
    });
    at_ += found == kOperators.end() ? 1 : found->size();
    return TokenKind::Punctuation;
  }

  void trackLaunch() {
    Token& token = tokens_.back();
    if (token.kind == TokenKind::LaunchOpen) {
      token.inLaunch = true;
      launch_ = OpenLaunch{.token = tokens_.size() - 1};
    } else if (!launch_) {
      return;
    } else if (token.kind == TokenKind::LaunchClose) {
      for (std::size_t index = launch_->token; index < tokens_.size(); ++index)
        tokens_[index].inLaunch = true;
      launch_.reset();
    } else if (token.is("(") || token.is("[") || token.is("{")) {
      ++launch_->depth;
    } else if (token.is(")") || token.is("]") || token.is("}")) {
      if (--launch_->depth < 0)
        launch_.reset();
    } else if (launch_->depth == 0 && token.is(";")) {
      launch_.reset();
    } else if (launch_->depth == 0) {
      launch_->angles += static_cast<int>(token.is("<")) - static_cast<int>(token.is(">"));
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
  /// `position_` is that of the offset `counted_`.
  std::size_t counted_ = 0;
  Position position_;
  bool startsLine_ = true;
  bool inDirective_ = false;
  /// The last token that is no comment.
  Token previous_;
  std::optional<OpenLaunch> launch_;
  std::vector<Token> tokens_;
};

} // namespace

std::vector<Token> lex(std::string_view text) {
  return Lexer(text).run();
}

const Token* tokenAt(const std::vector<Token>& tokens, Position position) {
  const auto first = std::ranges::partition_point(
      tokens, [&](const Token& token) { return token.range.end < position; });
  if (first == tokens.end() || position < first->range.start)
    return nullptr;
  const auto next = first + 1;
  if (next == tokens.end() || next->range.start != position)
    return &*first;
  const bool wordWins =
      first->kind != TokenKind::Punctuation && next->kind == TokenKind::Punctuation;
  return wordWins ? &*first : &*next;
}

bool isIdentifierByte(char byte) {
  return llvm::isAlnum(byte) || byte == '_' || byte == '$' || !llvm::isASCII(byte);
}

bool isKeyword(std::string_view word) {
  static const llvm::StringSet<> keywords = [] {
    llvm::StringSet<> words;
    for (const llvm::StringRef keyword : llvm::split(
             "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
             "char16_t char32_t class compl concept const consteval constexpr constinit const_cast "
             "continue co_await co_return co_yield decltype default delete do double dynamic_cast "
             "else enum explicit export extern false float for friend goto if inline int long "
             "mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
             "protected public register reinterpret_cast requires return short signed sizeof "
             "static static_assert static_cast struct switch template this thread_local throw true "
             "try typedef typeid typename union unsigned using virtual void volatile wchar_t while "
             "xor xor_eq",
             ' '))
      words.insert(keyword);
    return words;
  }();
  return keywords.contains(word);
}

} // namespace cudals::text
