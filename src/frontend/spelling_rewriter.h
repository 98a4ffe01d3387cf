#pragma once

#include <clang/Lex/Preprocessor.h>

namespace cudals::frontend {

/// Makes tokens of the spellings that are CUDA's alone, by moving a file's lexer about. It sees
/// each token as it leaves that lexer, so macro definitions and arguments work too.
class SpellingRewriter {
public:
  explicit SpellingRewriter(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void see(clang::Token& token);
  /// Whether the file's lexer has just read `token`, and `next` comes after it and any blanks.
  bool isFollowedBy(const clang::Token& token, char next) const;
  /// The text that the file's lexer has yet to read, once `isFollowedBy` holds.
  llvm::StringRef rest() const;
  /// Makes `token`, which the file's lexer has just read, the word `name`, and has it read again.
  void insertBefore(clang::Token& token, llvm::StringRef name) const;

private:
  /// `[] __device__ <class T>(T)` is read in the order that Clang takes: the template's parameters
  /// first. All are offsets in the lexer's file.
  struct Detour {
    const clang::Lexer* lexer = nullptr;
    unsigned specifiers = 0;
    unsigned parameters = 0;
    unsigned end = 0;
  };

  clang::Lexer* lexer() const;
  bool isFromLexer(const clang::Token& token) const;
  bool join(clang::Token& token, char third, clang::tok::TokenKind kind) const;
  void splitMacroFromString(clang::Token& token) const;
  void seeInLaunch(clang::Token& token);
  void seeInAssembly(clang::Token& token);
  void startDetour();
  void followDetour(clang::Token& token);

  clang::Preprocessor& preprocessor_;
  clang::tok::TokenKind previous_ = clang::tok::unknown;
  bool inLaunch_ = false;
  int launchSlot_ = 0;
  int launchNesting_ = 0;
  bool inAssembly_ = false;
  bool inOperands_ = false;
  Detour detour_;
};

} // namespace cudals::frontend
