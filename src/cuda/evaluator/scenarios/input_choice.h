#pragma once

#include "solver.h"

#include <llvm/ADT/DenseSet.h>

namespace cudals::cuda::evaluator {

/// Values for the host's inputs that meet the conditions on the way to a launch: after
/// `if (k == 1)`, a kernel is run with 1 for `k`, and after `if (n <= 32)` with 32 for `n`.
///
/// An input keeps its value unless a condition rules that out. The cheap candidates are then the
/// constants of the conditions, the nearest multiples of those, and the nearest value at which a
/// condition turns. Where changing one input at a time does not meet them all, Z3 is asked.
class InputChoice {
public:
  using NodeId = ExpressionGraph::NodeId;
  static constexpr std::int64_t kLargeSize = 1 << 20;

  /// At first every input has its stand-in, or the value that an equality forces.
  InputChoice(ExpressionGraph& graph, Solver& solver, const PathConditions& conditions);

  /// Whether the conditions hold for the stand-in sizes, once the unknowns suit them.
  bool acceptsStandIns() const;
  /// Changes inputs until all conditions hold. Each of these returns whether they do, and changes
  /// nothing if not.
  bool meetConditions();
  /// The same with one more condition.
  bool demand(NodeId goal);
  /// Gives an input its value for good, unless it has one.
  void force(NodeId input, std::int64_t value);
  /// Starts the search for an input from another value, unless it is forced.
  void suggest(NodeId input, std::int64_t value);
  /// Every other input that is searched for is at least 1, unless a condition takes it for a flag.
  void allowZero(NodeId input) { mayBeZero_.insert(input); }

  std::optional<std::int64_t> valueOf(NodeId node) const { return graph_->evaluate(node, values_); }
  bool isForced(NodeId input) const { return forced_.contains(input); }
  /// Whether the conditions that speak of the input alone hold for `value`.
  bool admits(NodeId input, std::int64_t value) const;
  /// Whether a test of the input against a constant would fail for the next larger value.
  bool isAtLimit(NodeId input) const;
  /// Whether a test against a constant rules out a value that is large, but not huge.
  bool hasLimit(NodeId input) const { return !admits(input, kLargeSize); }
  /// The largest value that `admits`, for an input that `hasLimit`. Nothing if none is near the
  /// limit.
  std::optional<std::int64_t> largestOf(NodeId input) const;
  /// Whether a condition takes its remainder or its low bits.
  bool hasDivisor(NodeId input) const;
  /// Whether a condition depends on the sizes in a way that is not known, as through a call.
  bool hasHiddenCondition() const;
  /// The constant that a condition says an expression equals, whatever the inputs are.
  std::optional<std::int64_t> pinnedValueOf(NodeId node) const {
    const auto found = pinned_.find(node);
    return found != pinned_.end() ? std::optional(found->second) : std::nullopt;
  }
  bool isChanged(NodeId input) const { return valueOf(input) != (*graph_)[input].value; }
  const ExpressionGraph::Values& values() const { return values_; }
  /// Whether the conditions only test the input by itself, and never hold a size against it.
  bool isOnlyFlag(NodeId input) const;
  /// The inputs that the conditions tie to `inputs`, after these themselves.
  llvm::SmallVector<NodeId> withRelated(llvm::SmallVector<NodeId> inputs) const;
  /// The same for the conditions that compare one input with another.
  llvm::SmallVector<NodeId> withCompared(NodeId input) const;

private:
  struct Constraint : ExpressionGraph::Condition {
    llvm::SmallVector<NodeId> inputs;
    /// One on unknowns alone is met if that is easy, and says nothing against the sizes if not.
    bool isBinding = true;
  };

  void assume(NodeId node, bool holds);
  llvm::SmallVector<NodeId> withTied(llvm::SmallVector<NodeId> inputs,
                                     llvm::function_ref<bool(const Constraint&)> ties) const;
  bool isMet(const Constraint& constraint) const;
  std::int64_t leastOf(NodeId input) const { return mayBeZero_.contains(input) ? 0 : 1; }
  std::int64_t mostOf(NodeId input) const;
  std::vector<std::int64_t> candidatesFor(NodeId input, const Constraint& broken);
  bool improve();
  bool askSolver();

  ExpressionGraph* graph_;
  Solver* solver_;
  std::vector<Constraint> constraints_;
  ExpressionGraph::Values values_;
  ExpressionGraph::Values pinned_;
  llvm::SmallDenseSet<NodeId, 4> forced_;
  llvm::SmallDenseSet<NodeId, 2> mayBeZero_;
};

} // namespace cudals::cuda::evaluator
