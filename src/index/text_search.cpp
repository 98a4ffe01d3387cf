#include "cudals/index/text_search.h"

#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>

#include <set>
#include <span>

namespace cudals::index {
namespace {

using text::isWordCharacter;
using text::Token;
using text::TokenKind;

/// These bound the cost of a generated file, which the server itself would bear.
constexpr std::size_t kMaxLexedBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxHeadTokens = 2000;

/// Whether `rest` starts with parameters, and a body follows them.
bool startsFunctionBody(std::span<const Token> rest) {
  if (rest.empty() || (!rest.front().is("(") && !rest.front().is("<")))
    return false;
  int depth = 0;
  for (const Token& token : rest.first(std::min(rest.size(), kMaxHeadTokens))) {
    depth += static_cast<int>(token.is("(")) - static_cast<int>(token.is(")"));
    if (depth < 0 || token.is(";"))
      return false;
    if (depth == 0 && token.is("{"))
      return true;
  }
  return false;
}

/// Whether `token` can end the type, or the keyword, before a declared name.
bool endsType(const Token& token) {
  if (token.kind == TokenKind::Keyword)
    return !token.is("return");
  return token.kind == TokenKind::Identifier || token.is("*") || token.is("&") || token.is(">") ||
         token.is(">>") || token.is("::");
}

} // namespace

bool containsWord(std::string_view text, std::string_view word) {
  if (word.empty())
    return false;
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !isWordCharacter(text[at - 1])) &&
        (end == text.size() || !isWordCharacter(text[end])))
      return true;
  }
  return false;
}

bool mayDefine(std::string_view text, std::string_view word, bool isFunction) {
  if (!containsWord(text, word))
    return false;
  if (text.size() > kMaxLexedBytes)
    return true;
  const std::vector<Token> tokens = text::lex(text);
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (!tokens[at].is(word))
      continue;
    const Token& next = tokens[at + 1];
    if (isFunction ? startsFunctionBody(std::span(tokens).subspan(at + 1))
                   : endsType(tokens[at - 1]) &&
                         (next.is("{") || next.is(":") || next.is("final") || next.is("=") ||
                          next.is("[") || next.is(";") || next.is("(") || next.is(",")))
      return true;
  }
  return false;
}

const Token* localDeclarationOf(const std::vector<Token>& tokens, const Token& use) {
  // A closed block is passed over with its head, back to the statement before it.
  int closedBlocks = 0;
  int closedParentheses = 0;
  bool inClosedHead = false;
  for (const Token* token = &use; token > tokens.data() && token < &tokens.back(); --token) {
    if (token->inDirective != use.inDirective)
      continue;
    if (token->is("}")) {
      ++closedBlocks;
    } else if (token->is("{")) {
      inClosedHead = closedBlocks > 0;
      closedBlocks = std::max(closedBlocks - 1, 0);
    } else if (token->is(")") || token->is("(")) {
      closedParentheses = std::max(closedParentheses + (token->is(")") ? 1 : -1), 0);
    } else if (token->is(";")) {
      inClosedHead = inClosedHead && closedParentheses > 0;
    } else if (closedBlocks == 0 && !inClosedHead && token->is(use.text) && endsType(token[-1]) &&
               !token[-1].is("::") && token[1].text.size() == 1 &&
               llvm::StringRef("=;,)[{:").contains(token[1].text)) {
      // In `a * b;` and `x = a * b;` the star is alike, but only a type starts a declaration.
      const Token* type = token - 1;
      while (type > tokens.data() && (type->is("*") || type->is("&")))
        --type;
      if (type == token - 1 || type->kind == TokenKind::Keyword || type == tokens.data() ||
          type[-1].kind != TokenKind::Punctuation || type[-1].is("::") ||
          llvm::StringRef(";{}(,").contains(type[-1].text))
        return token;
    }
  }
  return nullptr;
}

void forEachIdentifier(const std::vector<Token>& tokens,
                       llvm::function_ref<void(const Token&)> visit) {
  std::set<std::string_view> parameters;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind == TokenKind::Directive) {
      parameters.clear();
      if (token.text.ends_with("define") && at + 2 < tokens.size() && tokens[at + 2].is("(") &&
          tokens[at + 1].range.end == tokens[at + 2].range.start)
        for (std::size_t next = at + 3;
             next < tokens.size() && tokens[next].inDirective &&
             tokens[next].kind != TokenKind::Directive && !tokens[next].is(")");
             ++next)
          parameters.insert(tokens[next].text);
    } else if (token.kind == TokenKind::Identifier &&
               !(token.inDirective && parameters.contains(token.text))) {
      visit(token);
    }
  }
}

std::optional<Range> findIdentifier(std::string_view text, std::string_view word) {
  std::optional<Range> found;
  if (containsWord(text, word))
    forEachIdentifier(text::lex(text), [&](const Token& token) {
      if (!found && token.is(word))
        found = token.range;
    });
  return found;
}

std::optional<Range> findMacroDefinition(std::string_view text, std::string_view word) {
  const std::vector<Token> tokens =
      containsWord(text, word) ? text::lex(text) : std::vector<Token>();
  for (std::size_t at = 1; at < tokens.size(); ++at)
    if (tokens[at].is(word) && tokens[at - 1].kind == TokenKind::Directive &&
        tokens[at - 1].text.ends_with("define"))
      return tokens[at].range;
  return std::nullopt;
}

std::vector<std::string> findUsedNamespaces(std::string_view text) {
  const std::vector<Token> tokens = containsWord(text, "using") && containsWord(text, "namespace")
                                        ? text::lex(text)
                                        : std::vector<Token>();
  std::vector<std::string> names;
  for (std::size_t at = 2; at < tokens.size(); ++at)
    if (tokens[at - 2].is("using") && tokens[at - 1].is("namespace"))
      for (names.emplace_back(); at < tokens.size() && !tokens[at].is(";"); ++at)
        names.back() += tokens[at].text;
  return names;
}

} // namespace cudals::index
