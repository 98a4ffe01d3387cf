#pragma once

#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

namespace cudals::cuda {

/// Visits what is written: each type once, and also the code under OpenMP's directives, which Clang
/// keeps inside declarations of its own making.
class WrittenCodeVisitor : public clang::ConstDynamicRecursiveASTVisitor {
public:
  WrittenCodeVisitor() { ShouldWalkTypesOfTypeLocs = false; }

  bool TraverseCapturedStmt(const clang::CapturedStmt* region) override {
    return TraverseStmt(region->getCapturedStmt());
  }

protected:
  /// Clang makes a call of `<<<…>>>`, whose callee is written nowhere. If `statement` is that call,
  /// this traverses its slots alone, and says so.
  bool traverseAsLaunchSlots(const clang::Stmt& statement) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(&statement);
    if (call == nullptr || !isLaunchConfiguration(*call))
      return false;
    for (const clang::Expr* slot : call->arguments())
      TraverseStmt(slot);
    return true;
  }
};

} // namespace cudals::cuda
