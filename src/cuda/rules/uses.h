#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace cudals::cuda::rules {

/// Calls `visit` on each statement and expression that running `root` could evaluate: not the
/// operands of `sizeof`, the branches that are discarded at compile time, or lambdas' bodies.
void forEachEvaluated(const clang::Stmt* root, const clang::ASTContext& context,
                      llvm::function_ref<void(const clang::Stmt&)> visit);

/// The same for a function's body, and a constructor's initializers.
void forEachEvaluated(const clang::FunctionDecl& function,
                      llvm::function_ref<void(const clang::Stmt&)> visit);

struct FunctionUse {
  enum class Kind {
    /// Written as a call, or as an operator or a conversion.
    Call,
    /// Of a constructor or a destructor.
    Lifetime,
    Launch,
    Address,
  };
  const clang::FunctionDecl* function = nullptr;
  Kind kind = Kind::Call;
  clang::SourceRange range;
  /// Null for what has no expression of its own.
  const clang::Expr* expression = nullptr;
};

using UseVisitor = llvm::function_ref<void(const FunctionUse&)>;

void forEachFunctionUse(const clang::FunctionDecl& function, UseVisitor visit);
void forEachFunctionUse(const clang::VarDecl& variable, UseVisitor visit);

/// The calls in the array bounds, template arguments and static assertions of a function's body.
void forEachCallInConstants(const clang::FunctionDecl& function, UseVisitor visit);

/// Whether nvcc lets either side call `function` whatever its specifiers: `std::move`, `operator
/// new`, the compiler's built-ins.
bool isAlwaysCallable(const clang::FunctionDecl& function);

} // namespace cudals::cuda::rules
