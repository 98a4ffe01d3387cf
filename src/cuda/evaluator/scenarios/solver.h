#pragma once

#include "domain/expression_graph.h"

#include <map>
#include <memory>

namespace z3 {
class context;
} // namespace z3

namespace cudals::cuda::evaluator {

/// Asks Z3 for inputs that meet conditions. It works on unbounded integers, which is many times
/// quicker than on vectors of bits, and its effort is counted, with a time limit behind the count.
/// An answer is only a candidate: what Z3 cannot express is left open, so the caller evaluates the
/// conditions again.
class Solver {
public:
  Solver();
  ~Solver();

  struct Variable {
    ExpressionGraph::NodeId input = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
    /// It gets this value, or one near it, if the conditions allow.
    std::int64_t preferred = 0;
  };

  /// `variables` has every input of the conditions. Nothing if there is no answer, or if too many
  /// questions have been asked since `renew` or have been given up.
  std::optional<ExpressionGraph::Values>
  solve(const ExpressionGraph& graph, llvm::ArrayRef<ExpressionGraph::Condition> conditions,
        llvm::ArrayRef<Variable> variables);
  void renew() { questions_ = 0; }

private:
  /// Made at the first question, since most files have none.
  std::unique_ptr<z3::context> context_;
  /// By a hash of the question: the variables' values in order, or none.
  std::map<std::uint64_t, std::vector<std::int64_t>> answers_;
  int questions_ = 0;
  int failures_ = 0;
};

} // namespace cudals::cuda::evaluator
