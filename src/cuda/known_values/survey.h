#pragma once

#include "cudals/cuda/evaluator/constants.h"

#include <llvm/ADT/ArrayRef.h>

namespace clang {
class FunctionDecl;
} // namespace clang

/// Constant propagation over a function's statements. It only decides which values reach which
/// uses, on every path and in every iteration; the interpreter computes the values.
namespace cudals::cuda::known {

using evaluator::Constant;
using evaluator::ConstantEvaluator;
using UseValues = llvm::DenseMap<const clang::DeclRefExpr*, Constant>;

/// Reads all of the function once, and adds to `uses` the value that each use of a local always
/// has. `evaluate` runs an expression, and takes its locals from `uses`.
void survey(const clang::FunctionDecl& function, llvm::ArrayRef<Constant> arguments,
            UseValues& uses,
            llvm::function_ref<ConstantEvaluator::Outcome(const clang::Expr&)> evaluate);

} // namespace cudals::cuda::known
