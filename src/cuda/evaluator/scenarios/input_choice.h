#pragma once

#include "domain/expression_graph.h"

#include <llvm/ADT/DenseSet.h>

namespace cudals::cuda::evaluator {

/// Values for the host's inputs that meet the conditions on the way to a launch: after
/// `if (k == 1)`, a kernel is run with 1 for `k`, and after `if (n <= 32)` with 32 for `n`.
///
/// An input keeps its stand-in unless a condition rules that out. The candidates are then the
/// constants of the conditions, their neighbours, and the nearest multiples; the closest one that
/// breaks the fewest conditions is taken. Where that leaves one broken, only equalities count.
class InputChoice {
public:
  InputChoice(ExpressionGraph& graph, const PathConditions& conditions);

  struct Chosen {
    std::int64_t value = 0;
    /// Whether the conditions leave no other.
    bool isForced = false;
  };
  /// Nothing for a value that does not depend on a chosen input.
  std::optional<Chosen> valueOf(const Scalar& value) const;

private:
  using NodeId = ExpressionGraph::NodeId;

  void assume(NodeId node, bool holds);
  int countBroken() const;
  bool improve();

  ExpressionGraph& graph_;
  PathConditions conditions_;
  ExpressionGraph::Values values_;
  llvm::SmallDenseSet<NodeId, 4> forced_;
};

} // namespace cudals::cuda::evaluator
