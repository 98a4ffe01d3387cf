#include "cudals/text/call_sites.h"

#include "cudals/text/lexer.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>

namespace cudals::text {
namespace {

/// Template arguments longer than this are taken for comparisons, which keeps the search linear.
constexpr int kMaxTemplateTokens = 400;

bool opens(const Token& token) {
  return token.is("(") || token.is("[") || token.is("{");
}

bool closes(const Token& token) {
  return token.is(")") || token.is("]") || token.is("}");
}

/// How many template argument lists `token` could close.
int anglesOf(const Token& token) {
  const bool onlyAngles = token.kind == TokenKind::Punctuation &&
                          token.text.find_first_not_of('>') == std::string_view::npos;
  return onlyAngles ? static_cast<int>(token.text.size()) : 0;
}

/// Reads the tokens before the cursor backwards. An index of -1 is before the first.
class Scanner {
public:
  explicit Scanner(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  std::vector<CallSite> run() {
    for (int i = static_cast<int>(tokens_.size()) - 1; i >= 0 && !tokens_[i].is(";"); --i) {
      const Token& token = tokens_[i];
      if (closes(token)) {
        i = openingOf(i);
      } else if (token.kind == TokenKind::LaunchClose) {
        i = launchOpeningOf(i);
      } else if (anglesOf(token) > 0 && !startsOperand(i + 1)) {
        i = templateOpeningOf(i).value_or(i);
      } else if (token.is(",")) {
        if (commas_++ == 0)
          argumentStart_ = token.range.end;
      } else if (token.kind == TokenKind::LaunchOpen) {
        add(CallSite::Kind::LaunchConfiguration, i);
        break;
      } else if (token.is("<")) {
        // It may be a comparison, so its commas count for the bracket around it too.
        if (isName(i - 1) && tokens_[i - 1].range.end == token.range.start)
          add(CallSite::Kind::Template, i);
      } else if (opens(token)) {
        if (!leaveBracket(i))
          break;
        commas_ = 0;
      }
    }
    return std::move(sites_);
  }

private:
  bool isName(int i) const { return i >= 0 && tokens_[i].kind == TokenKind::Identifier; }

  bool startsOperand(int i) const {
    return i < std::ssize(tokens_) && (isName(i) || tokens_[i].kind == TokenKind::Number);
  }

  int openingOf(int i) const {
    for (int depth = 0; i >= 0; --i) {
      depth += closes(tokens_[i]) - opens(tokens_[i]);
      if (depth == 0)
        break;
    }
    return i;
  }

  int launchOpeningOf(int i) const {
    while (i >= 0 && tokens_[i].kind != TokenKind::LaunchOpen)
      --i;
    return i;
  }

  std::optional<int> templateOpeningOf(int last) const {
    int depth = 0;
    for (int i = last; i >= 0 && last - i < kMaxTemplateTokens; --i) {
      const Token& token = tokens_[i];
      if (opens(token) || token.is(";") || token.is("||") || token.kind == TokenKind::LaunchOpen)
        break;
      if (closes(token))
        i = openingOf(i);
      depth += anglesOf(token) - token.is("<");
      if (depth == 0)
        return i;
    }
    return std::nullopt;
  }

  /// Notes the bracket at `i` if it is a call's. Returns false where a block starts.
  bool leaveBracket(int i) {
    if (i == 0)
      return false;
    const Token& previous = tokens_[i - 1];
    const bool followsName = isName(i - 1) || anglesOf(previous) > 0;
    if (tokens_[i].is("(") &&
        (followsName || closes(previous) || previous.kind == TokenKind::LaunchClose))
      add(CallSite::Kind::Call, i);
    if (!tokens_[i].is("{"))
      return true;
    const bool namesScope =
        i >= 2 && llvm::is_contained({"namespace", "struct", "class", "enum", "union", "public"},
                                     tokens_[i - 2].text);
    if ((followsName && !namesScope) || previous.is("=")) {
      add(CallSite::Kind::Braces, i);
      return true;
    }
    return previous.is("(") || previous.is(",") || previous.kind == TokenKind::LaunchOpen;
  }

  void add(CallSite::Kind kind, int bracket) {
    const Range& range = tokens_[bracket].range;
    CallSite site{kind, range.start, commas_, commas_ > 0 ? argumentStart_ : range.end};
    int name = bracket - 1;
    if (name >= 0 && tokens_[name].kind == TokenKind::LaunchClose)
      name = launchOpeningOf(name) - 1;
    if (name >= 0 && anglesOf(tokens_[name]) > 0)
      name = templateOpeningOf(name).value_or(0) - 1;
    if (isName(name)) {
      site.callee = tokens_[name].text;
      site.calleeStart = tokens_[name].range.start;
    }
    sites_.push_back(std::move(site));
  }

  std::vector<Token> tokens_;
  std::vector<CallSite> sites_;
  int commas_ = 0;
  Position argumentStart_;
};

} // namespace

std::vector<CallSite> callSitesAround(std::string_view text, Position cursor) {
  std::vector<Token> tokens = lex(text);
  std::erase_if(tokens, [&](const Token& token) {
    return token.range.end > cursor || token.kind == TokenKind::Comment;
  });
  const bool inDirective =
      !tokens.empty() && tokens.back().inDirective && tokens.back().range.end.line == cursor.line;
  if (inDirective) {
    auto start =
        std::ranges::find(tokens.rbegin(), tokens.rend(), TokenKind::Directive, &Token::kind);
    tokens.erase(tokens.begin(), start.base());
  } else {
    std::erase_if(tokens, [](const Token& token) { return token.inDirective; });
  }
  return Scanner(std::move(tokens)).run();
}

} // namespace cudals::text
