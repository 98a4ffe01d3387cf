#pragma once

#include <clang/Lex/Token.h>

namespace clang {
class Sema;
}

namespace cudals::frontend {

/// Follows the tokens that the parser gets, and bends Clang's rules for two kinds of declaration
/// that nvcc takes: a function with `auto` parameters before C++20, and a `const` integer that is
/// worked out from a `const float`.
class DeclarationHooks {
public:
  explicit DeclarationHooks(clang::Sema& sema) : sema_(sema) {}

  void see(const clang::Token& token, clang::tok::TokenKind previous);

private:
  void endStatement();

  clang::Sema& sema_;
  bool borrowsCxx20_ = false;
  int parentheses_ = 0;
  bool sawConst_ = false;
  const clang::IdentifierInfo* lastName_ = nullptr;
  /// The names that the present statement initializes, if it has `const`.
  llvm::SmallVector<const clang::IdentifierInfo*, 4> constants_;
};

} // namespace cudals::frontend
