#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>

namespace clang {
class ASTContext;
class CallExpr;
class Expr;
class FunctionDecl;
} // namespace clang

namespace cudals::cuda {

/// The parts of a kernel launch, written with `<<<…>>>` or as `cudaLaunchKernel` and its kin.
struct LaunchSyntax {
  const clang::CallExpr* call = nullptr;
  /// What names the kernel, without casts and `&`.
  const clang::Expr* callee = nullptr;
  /// `callee`; or, if that is a variable, each value that it is given which names a function.
  llvm::SmallVector<const clang::Expr*, 1> kernelNames;
  /// Null if it is not known, may be one of several, or depends on a template parameter.
  const clang::FunctionDecl* kernel = nullptr;
  /// Each is null where it is not written; all are for `cudaLaunchKernelEx`.
  const clang::Expr* grid = nullptr;
  const clang::Expr* block = nullptr;
  const clang::Expr* sharedBytes = nullptr;
  const clang::Expr* stream = nullptr;
  /// The kernel's arguments. Empty where they are passed as an array of pointers.
  llvm::SmallVector<const clang::Expr*, 8> arguments;
  /// From `<<<` to `>>>`, as tokens. Invalid for a launch by a runtime call.
  clang::SourceRange configuration;
  /// `call` is that of a wrapper. The slots are those that it passes on unchanged.
  bool isWrapped = false;
};

std::optional<LaunchSyntax> asLaunch(const clang::CallExpr& call);

/// The same, or else a call that hands a kernel to a wrapper: a function that launches its
/// parameter.
std::optional<LaunchSyntax> asLaunchOrWrapped(const clang::CallExpr& call);

/// Null where the argument is left out.
const clang::Expr* writtenArgument(const clang::CallExpr& call, unsigned index);

/// Whether the stream is left out, or is written as 0.
bool isDefaultStream(const clang::Expr* stream, clang::ASTContext& context);

/// Whether `call` is the hidden call that Clang makes of `<<<…>>>`, whose callee no one wrote.
bool isLaunchConfiguration(const clang::CallExpr& call);

} // namespace cudals::cuda
