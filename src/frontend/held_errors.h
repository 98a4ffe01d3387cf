#pragma once

#include "cudals/model/diagnostic.h"

#include <clang/AST/Type.h>

#include <functional>

namespace clang {
class Sema;
}

namespace cudals::frontend {

/// An error in the text of a function template, which nvcc gives only if that is instantiated.
struct HeldError {
  model::Diagnostic diagnostic;
  /// Whether it arises in another file than the one that is analysed.
  bool isElsewhere = false;
  /// Where the template's name stands.
  std::string path;
  unsigned offset = 0;
  /// Whether it is about a type that is not complete yet, and so gone if that is by then.
  bool needsType = false;
  /// That type, except in what a precompiled header has held.
  clang::QualType type;
  CUDALS_FIELDS(diagnostic, isElsewhere, path, offset, needsType)

  static HeldError in(const clang::FunctionDecl& pattern);
};

class HeldErrors {
public:
  /// Has `release` called with each error as its template is first instantiated, and `before` ahead
  /// of that, to hand in an error that is still being put together.
  void watch(clang::Sema& sema, std::function<void()> before,
             std::function<void(HeldError)> release);

  std::vector<HeldError> errors;
};

} // namespace cudals::frontend
