#pragma once

#include "arithmetic.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace cudals::cuda::evaluator {

/// How the host's integers that are not known were computed from its inputs. A value's `term` finds
/// its node, so equal computations share one. Arithmetic is on unbounded integers: sizes are far
/// from overflowing.
class ExpressionGraph {
public:
  using NodeId = std::uint32_t;

  struct Node {
    enum class Kind : std::uint8_t { Constant, Input, Operation };
    Kind kind = Kind::Constant;
    clang::BinaryOperatorKind op = clang::BO_Add;
    NodeId left = 0;
    NodeId right = 0;
    /// A constant's value, or that which an input has unless it is given another.
    std::int64_t value = 0;
    /// As a tree.
    int size = 1;
  };

  /// A branch that was taken.
  struct Condition {
    NodeId node = 0;
    bool holds = true;
    bool operator==(const Condition&) const = default;
  };

  /// For some of the inputs.
  using Values = llvm::SmallDenseMap<NodeId, std::int64_t, 4>;

  /// `standInSize` is the value of an input that has no stand-in of its own.
  explicit ExpressionGraph(std::int64_t standInSize) : standInSize_(standInSize) {}

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// A value that was not seen before is an input. Nothing for one that is no integer, or that has
  /// no identity.
  std::optional<NodeId> nodeOf(const Scalar& value);
  void record(clang::BinaryOperatorKind op, const Scalar& left, const Scalar& right,
              const Scalar& result);

  /// Nothing where C++ leaves the result undefined.
  std::optional<std::int64_t> evaluate(NodeId id, const Values& inputs) const;
  /// Adds the constants and inputs that `id` is computed from.
  void addLeaves(NodeId id, llvm::SmallVectorImpl<NodeId>& leaves) const;

private:
  struct Entry {
    NodeId node = 0;
    /// Adding a constant changes a value's `bits` and keeps its `term`.
    std::int64_t bits = 0;
  };

  NodeId add(const Node& node);
  NodeId constant(std::int64_t value);

  std::int64_t standInSize_;
  std::vector<Node> nodes_;
  llvm::DenseMap<std::uint64_t, Entry> byTerm_;
  llvm::DenseMap<std::pair<NodeId, std::int64_t>, NodeId> sums_;
};

/// What holds on the way to a statement.
using PathConditions = llvm::SmallVector<ExpressionGraph::Condition, 4>;

} // namespace cudals::cuda::evaluator
