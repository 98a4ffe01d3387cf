#pragma once

#include "spelling_rewriter.h"

namespace clang {
class Sema;
}

namespace cudals::frontend {

/// nvcc parses a template's text anew for each instance, so device code may write
/// `object.name<1>(x)` where C++ needs `object.template name<1>(x)`. Clang would read comparisons,
/// and no instance would compile. So the keyword is put in.
class OmittedTemplate {
public:
  explicit OmittedTemplate(clang::Sema& sema) : sema_(sema) {}

  /// It sees each token that the parser gets.
  void see(clang::Token& token, const SpellingRewriter& spelling);

private:
  bool followsOpenScope() const;
  bool isInDeviceTemplate() const;

  clang::Sema& sema_;
  clang::Token previous_{}, beforePrevious_{};
};

} // namespace cudals::frontend
