#pragma once

#include "cudals/project/compile_options.h"

#include <clang/AST/Type.h>
#include <clang/Basic/Diagnostic.h>

namespace clang {
class Sema;
}

/// The errors of Clang that the build does not give. Each costs the AST one expression or
/// declaration at most. In device code nvcc decides alone; elsewhere GCC has its say too.
namespace cudals::frontend {

enum class Leniency {
  None,
  Warning,
  Silent,
  /// It is in a template, and nvcc sees it only in an instantiation.
  UntilInstantiated,
};

/// `sema` is null until the parse starts.
Leniency leniencyOf(const clang::Diagnostic& diagnostic, clang::Sema* sema,
                    const project::CompileOptions& options);

/// Follows each error to its notes, which may show it to be one of those.
class Excuses {
public:
  /// Must come before any error of the parse.
  void watch(clang::Sema& sema);
  void begin(const clang::Diagnostic& error);
  /// Whether the error that `note` belongs to is to be dropped. If that error refused a `constexpr`
  /// variable, the variable gets its value.
  bool excuses(const clang::Diagnostic& note);

private:
  clang::Sema* sema_ = nullptr;
  clang::VarDecl* refusedConstant_ = nullptr;
  bool isFirstNote_ = false;
  /// The functions that the error's notes have listed.
  int candidates_ = 0;
  /// The last template that was turned down only for an integer given to a `bool` parameter.
  clang::SourceLocation narrowedTemplate_;
};

/// The first of a diagnostic's arguments that is a declaration, or a type; null if none is.
clang::NamedDecl* declarationIn(const clang::Diagnostic& diagnostic);
clang::QualType typeIn(const clang::Diagnostic& diagnostic);

} // namespace cudals::frontend
