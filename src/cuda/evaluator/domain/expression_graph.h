#pragma once

#include "arithmetic.h"
#include "inputs.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace cudals::cuda::evaluator {

/// How the host's integers that are not known were computed from its inputs. A value's `term` finds
/// its node, so equal computations share one. Arithmetic is on unbounded integers.
class ExpressionGraph {
public:
  using NodeId = std::uint32_t;

  struct Node {
    enum class Kind : std::uint8_t {
      Constant,
      /// One of `Inputs`, or an unknown.
      Input,
      /// Computed from stand-ins in a way that was not recorded, so its value holds only for them.
      Opaque,
      Operation,
      /// `condition ? left : right`.
      Choice,
    };
    Kind kind = Kind::Constant;
    clang::BinaryOperatorKind op = clang::BO_Add;
    NodeId left = 0;
    NodeId right = 0;
    NodeId condition = 0;
    /// A constant's value, or that which a leaf has unless it is given another.
    std::int64_t value = 0;
    /// A leaf as the program holds it.
    Scalar scalar;
    /// Null for an unknown.
    const Input* input = nullptr;
    /// As a tree.
    int size = 1;
    bool hasUnknown = false;

    bool isLeaf() const { return kind < Kind::Operation; }
    bool is(clang::BinaryOperatorKind other) const {
      return kind == Kind::Operation && op == other;
    }
  };

  /// A branch that was taken.
  struct Condition {
    NodeId node = 0;
    bool holds = true;
    bool operator==(const Condition&) const = default;
  };

  /// For some of the inputs.
  using Values = llvm::SmallDenseMap<NodeId, std::int64_t, 4>;

  /// A power of two up to this one fits a signed number.
  static constexpr std::int64_t kLongestShift = 62;

  /// `standInSize` is the value of an unknown.
  ExpressionGraph(Inputs& inputs, std::int64_t standInSize)
      : inputs_(inputs), standInSize_(standInSize) {}

  /// The reference is good until a node is added.
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// A value that was not seen before is a leaf. Nothing for one that is no integer, or that has no
  /// identity.
  std::optional<NodeId> nodeOf(const Scalar& value);
  NodeId constant(std::int64_t value);
  NodeId operation(clang::BinaryOperatorKind op, NodeId left, NodeId right);
  /// That all of them hold. Nothing if there is none, or if one depends on an unknown.
  std::optional<NodeId> conjunction(llvm::ArrayRef<Condition> conditions);
  /// The parts of the condition that must each hold by themselves.
  llvm::SmallVector<Condition> partsOf(Condition condition) const;

  void record(clang::BinaryOperatorKind op, const Scalar& left, const Scalar& right,
              const Scalar& result);
  void recordChoice(NodeId condition, const Scalar& yes, const Scalar& no, const Scalar& result);
  /// For `ceil(n / 256.0)`: a quotient of whole numbers in floating point, and then its ceiling.
  void recordQuotient(const Scalar& left, const Scalar& right, const Scalar& result);
  /// False if `quotient` is none that was recorded.
  bool recordCeiling(const Scalar& quotient, const Scalar& result);

  /// Nothing where C++ leaves the result undefined, or an opaque value's inputs are changed.
  std::optional<std::int64_t> evaluate(NodeId id, const Values& inputs) const;
  void addLeaves(NodeId id, llvm::SmallVectorImpl<NodeId>& leaves) const;
  llvm::SmallVector<NodeId> inputsOf(NodeId id) const;
  /// Whether it depends on the caller's sizes in a way that is not known, as through a call.
  bool hidesSizes(NodeId id) const;
  /// The outermost operation of that kind in `id`.
  std::optional<NodeId> find(NodeId id, clang::BinaryOperatorKind op) const;

private:
  struct Entry {
    NodeId node = 0;
    /// Adding a constant changes a value's `bits` and keeps its `term`.
    std::int64_t bits = 0;
  };

  NodeId add(Node node);
  Entry leafFor(const Scalar& value);
  void name(const Scalar& result, const Node& node);

  Inputs& inputs_;
  std::int64_t standInSize_;
  std::vector<Node> nodes_;
  llvm::DenseMap<std::uint64_t, Entry> byTerm_;
  llvm::DenseMap<std::pair<NodeId, std::int64_t>, NodeId> sums_;
  llvm::DenseMap<std::uint64_t, std::pair<NodeId, NodeId>> quotients_;
};

/// What holds on the way to a statement.
using PathConditions = llvm::SmallVector<ExpressionGraph::Condition, 4>;

} // namespace cudals::cuda::evaluator
