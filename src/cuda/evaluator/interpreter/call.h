#pragma once

#include "cudals/cuda/evaluator/value.h"
#include "program.h"

#include <clang/AST/ExprCXX.h>

namespace cudals::cuda::evaluator {

/// A call whose arguments are evaluated: scalars to values, all else to addresses.
struct Call {
  const clang::Expr* expression = nullptr;
  /// Where a call that no expression spells takes place.
  const clang::Stmt* statement = nullptr;
  const clang::FunctionDecl* callee = nullptr;
  FunctionFacts facts;
  std::optional<Value> self;
  llvm::SmallVector<Value, 6> arguments;
  llvm::ArrayRef<const clang::Expr*> written;
  /// Where a result of class type goes.
  std::optional<Value> destination;

  const clang::Stmt* site() const { return expression ? expression : statement; }
  /// As the host sees it. Unknown past the last.
  Scalar scalar(std::size_t index) const {
    return index < arguments.size() ? arguments[index].uniform() : Scalar::lost();
  }
  Value value(std::size_t index) const {
    return index < arguments.size() ? arguments[index] : Value();
  }
  const clang::Expr* source(std::size_t index) const {
    return index < written.size() ? written[index] : nullptr;
  }
};

/// Whether `type` is a class whose objects are handled by address.
inline bool isAggregate(clang::QualType type) {
  return type->isRecordType() || type->isArrayType() || type->isAnyComplexType() ||
         type->isVectorType();
}

} // namespace cudals::cuda::evaluator
