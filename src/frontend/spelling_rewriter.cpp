#include "spelling_rewriter.h"

namespace cudals::frontend {

using namespace clang;

namespace {

bool isLaunchEnd(StringRef after) {
  after = after.ltrim(" \t");
  return after.empty() || StringRef("(\\\r\n/").contains(after.front());
}

/// The length of the balanced `<…>` that `text` begins with; 0 if there is none.
std::size_t angleBracketsLength(StringRef text) {
  int depth = 0;
  for (std::size_t index = 0; index < text.size() && text[index] != ';'; ++index) {
    depth += (text[index] == '<') - (text[index] == '>');
    if (depth == 0)
      return index == 0 ? 0 : index + 1;
  }
  return 0;
}

} // namespace

/// Null inside a macro's expansion.
Lexer* SpellingRewriter::lexer() const {
  return static_cast<Lexer*>(preprocessor_.getCurrentLexer());
}

StringRef SpellingRewriter::rest() const {
  return lexer()->getBuffer().substr(lexer()->getCurrentBufferOffset());
}

bool SpellingRewriter::isFromLexer(const Token& token) const {
  return lexer() != nullptr && !token.isAnnotation() &&
         token.getEndLoc() == lexer()->getSourceLocation(lexer()->getBufferLocation());
}

bool SpellingRewriter::isFollowedBy(const Token& token, char next) const {
  return isFromLexer(token) && rest().ltrim(" \t").starts_with(next);
}

void SpellingRewriter::insertBefore(Token& token, StringRef name) const {
  IdentifierInfo* word = preprocessor_.getIdentifierInfo(name);
  token.setKind(word->getTokenID());
  token.setIdentifierInfo(word);
  lexer()->seek(lexer()->getCurrentBufferOffset() - token.getLength(), false);
}

/// In `extern "C"__global__`, GCC's preprocessor sees a macro where Clang sees a literal's suffix.
void SpellingRewriter::splitMacroFromString(Token& token) const {
  const StringRef suffix = StringRef(token.getLiteralData(), token.getLength()).rsplit('"').second;
  if (!suffix.starts_with("__") || !preprocessor_.isMacroDefined(suffix))
    return;
  token.setLength(token.getLength() - suffix.size());
  token.clearFlag(Token::HasUDSuffix);
  lexer()->seek(lexer()->getCurrentBufferOffset() - suffix.size(), false);
}

void SpellingRewriter::see(Token& token) {
  if (token.is(tok::string_literal) && token.hasUDSuffix() && isFromLexer(token))
    splitMacroFromString(token);
  if (detour_.lexer != nullptr)
    followDetour(token);
  else if (token.is(tok::r_square) && isFromLexer(token))
    startDetour();

  if (token.is(tok::lessless) && previous_ != tok::kw_operator &&
      join(token, '<', tok::lesslessless)) {
    inLaunch_ = true;
    launchSlot_ = launchNesting_ = 0;
  } else if (inLaunch_) {
    seeInLaunch(token);
  } else if (inAssembly_ || token.is(tok::kw_asm)) {
    seeInAssembly(token);
  }
  previous_ = token.getKind();
}

/// Joins the two tokens that C++ makes of a chevron, also with the spaces that some editors add.
bool SpellingRewriter::join(Token& token, char third, tok::TokenKind kind) const {
  if (!isFromLexer(token))
    return false;
  const StringRef after = rest().ltrim(" \t");
  const unsigned gap = rest().size() - after.size();
  if (!after.starts_with(third) || (third == '>' && gap > 0 && !isLaunchEnd(after.substr(1))))
    return false;
  // A merge conflict's marker, or the end of template arguments before that of the launch.
  if (after.substr(1).starts_with(third))
    return false;
  token.setKind(kind);
  token.setLength(token.getLength() + gap + 1);
  lexer()->seek(lexer()->getCurrentBufferOffset() + gap + 1, false);
  return true;
}

void SpellingRewriter::seeInLaunch(Token& token) {
  if (token.is(tok::greatergreater)) {
    inLaunch_ = !(join(token, '>', tok::greatergreatergreater) && isLaunchEnd(rest()));
  } else if (token.is(tok::semi)) {
    inLaunch_ = false;
  } else if (!isFromLexer(token)) {
    return;
  } else if (token.is(tok::l_brace) && launchNesting_ == 0 && launchSlot_ < 2 &&
             (previous_ == tok::lesslessless || previous_ == tok::comma)) {
    // Clang takes no bare list here, so the brace is read twice: first as its type.
    insertBefore(token, "dim3");
  } else {
    launchNesting_ +=
        token.isOneOf(tok::l_brace, tok::l_paren) - token.isOneOf(tok::r_brace, tok::r_paren);
    launchSlot_ += token.is(tok::comma) && launchNesting_ == 0;
  }
}

/// nvcc needs no commas between the operands of inline PTX.
void SpellingRewriter::seeInAssembly(Token& token) {
  inAssembly_ = !token.isOneOf(tok::semi, tok::eod);
  inOperands_ = inAssembly_ && (inOperands_ || token.isOneOf(tok::colon, tok::coloncolon));
  if (inOperands_ && previous_ == tok::r_paren && token.is(tok::string_literal) &&
      isFromLexer(token)) {
    lexer()->seek(lexer()->getCurrentBufferOffset() - token.getLength(), false);
    token.setKind(tok::comma);
    token.setIdentifierInfo(nullptr);
  }
}

void SpellingRewriter::startDetour() {
  const StringRef text = rest();
  StringRef after = text.ltrim(" \t");
  const std::size_t withSpecifiers = after.size();
  while (after.consume_front("__device__") || after.consume_front("__host__"))
    after = after.ltrim(" \t");
  const std::size_t length = after.size() < withSpecifiers ? angleBracketsLength(after) : 0;
  if (length == 0)
    return;
  const unsigned here = lexer()->getCurrentBufferOffset();
  const unsigned parameters = here + text.size() - after.size();
  detour_ = {lexer(), here, parameters, static_cast<unsigned>(parameters + length)};
  lexer()->seek(parameters, false);
}

void SpellingRewriter::followDetour(Token& token) {
  if (lexer() != detour_.lexer || !isFromLexer(token))
    return;
  const unsigned offset = lexer()->getCurrentBufferOffset();
  if (detour_.specifiers != 0 && offset >= detour_.end) {
    lexer()->seek(std::exchange(detour_.specifiers, 0), false);
  } else if (detour_.specifiers == 0 && offset > detour_.parameters) {
    lexer()->seek(std::exchange(detour_, {}).end, false);
    preprocessor_.Lex(token);
  }
}

} // namespace cudals::frontend
