#pragma once

#include "cudals/cuda/evaluator/value.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace clang {
class DeclRefExpr;
class Expr;
class VarDecl;
} // namespace clang

namespace cudals::frontend {
class ParsedUnit;
} // namespace cudals::frontend

namespace cudals::cuda::evaluator {

/// The numbers that are known of a scalar or of a struct, by their offsets in bytes.
struct Constant {
  llvm::SmallVector<std::pair<std::int64_t, Scalar>, 1> parts;

  bool isKnown() const { return !parts.empty(); }
  std::optional<std::int64_t> integerAt(std::int64_t offset = 0) const;
  /// What the two agree on.
  Constant commonWith(const Constant& other) const;
};

/// Runs single expressions in the interpreter, outside any program: no check hears of it, and no
/// size is stood in for. It takes templates and broken code, whose dependent parts are unknown.
class ConstantEvaluator {
public:
  /// What the code around an expression says of its variables. It may evaluate further expressions.
  class Surroundings {
  public:
    virtual ~Surroundings() = default;
    virtual Constant valueOfLocal(const clang::DeclRefExpr& use) = 0;
    /// Whether a global or static variable always has the value of its initialiser.
    virtual bool keepsFirstValue(const clang::VarDecl& variable) = 0;
  };

  struct Outcome {
    Constant value;
    /// What the locals that the expression names hold after it.
    llvm::SmallDenseMap<const clang::VarDecl*, Constant, 4> locals;
  };

  explicit ConstantEvaluator(const frontend::ParsedUnit& unit);
  ~ConstantEvaluator();

  /// Calls share a budget, and give nothing known once it is spent. This fills it again.
  void startQuestion();
  Outcome evaluate(const clang::Expr& expression, Surroundings& surroundings);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace cudals::cuda::evaluator
