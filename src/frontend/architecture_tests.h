#pragma once

#include "cudals/frontend/parsed_unit.h"
#include "placement.h"

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Token.h>

namespace cudals::frontend {

/// Notes in `Traits` which architectures the user's code tells apart. It must see every token,
/// those of directives too.
class ArchitectureTests : public clang::PPCallbacks {
public:
  ArchitectureTests(clang::Preprocessor& preprocessor, const Placement& placement, Traits& traits)
      : preprocessor_(preprocessor), placement_(placement), traits_(traits) {}

  void see(const clang::Token& token) {
    if (awaited_ != Awaited::Nothing)
      follow(token);
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override;

private:
  /// The next part of `__CUDA_ARCH__ >= 800`.
  enum class Awaited { Nothing, Value, Relation, Bound };

  void follow(const clang::Token& token);

  clang::Preprocessor& preprocessor_;
  const Placement& placement_;
  Traits& traits_;
  Awaited awaited_ = Awaited::Nothing;
  clang::tok::TokenKind relation_ = clang::tok::unknown;
};

} // namespace cudals::frontend
