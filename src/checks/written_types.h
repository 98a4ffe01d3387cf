#pragma once

#include "cudals/frontend/parsed_unit.h"

#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/DenseMap.h>

namespace cudals::checks {

/// Tells whether code has the same floating-point types in every build and every instance.
class WrittenTypes {
public:
  explicit WrittenTypes(const frontend::ParsedUnit& unit) : sources_(unit.sourceManager()) {}

  /// False if a template's argument, an alias, a macro or an `#if` chooses a type that `statement`
  /// of `function` uses, or if one is deduced.
  bool areFixed(const clang::Stmt& statement, const clang::FunctionDecl& function);

private:
  /// The lines, from 0, from one conditional directive to the next at its depth.
  struct Branch {
    int first = 0;
    int last = 0;
    bool hasInclude = false;
  };

  bool isFixed(const clang::Decl& decl, clang::SourceLocation use);
  bool isFixed(clang::TypeLoc type, clang::SourceLocation use);
  bool isConditional(clang::SourceLocation declaration, clang::SourceLocation use);
  const std::vector<Branch>& branchesOf(clang::FileID file);

  const clang::SourceManager& sources_;
  llvm::DenseMap<clang::FileID, std::vector<Branch>> branches_;
};

} // namespace cudals::checks
