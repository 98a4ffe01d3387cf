#include "expression_graph.h"

#include "cudals/support/assert.h"

namespace cudals::cuda::evaluator {
namespace {

using Kind = ExpressionGraph::Node::Kind;

/// A larger expression, as a loop makes, counts as an input of its own.
constexpr int kLargestTree = 64;

bool isSymbolic(const Scalar& value) {
  return !value.isKnown() && !value.object && value.term != 0 &&
         !value.is(Scalar::Varies | Scalar::Float);
}

/// A `DenseMap` reserves the two largest keys.
std::uint64_t keyOf(const Scalar& value) {
  return value.term >> 1;
}

} // namespace

ExpressionGraph::NodeId ExpressionGraph::add(const Node& node) {
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

ExpressionGraph::NodeId ExpressionGraph::constant(std::int64_t value) {
  return add({.value = value});
}

std::optional<ExpressionGraph::NodeId> ExpressionGraph::nodeOf(const Scalar& value) {
  if (const std::optional<std::int64_t> number = value.known())
    return constant(*number);
  if (!isSymbolic(value))
    return std::nullopt;
  const auto [known, isNew] = byTerm_.try_emplace(keyOf(value));
  if (isNew)
    known->second = {
        add({.kind = Kind::Input, .value = value.is(Scalar::Unknown) ? standInSize_ : value.bits}),
        value.bits};
  const Entry entry = known->second;
  const auto offset =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(value.bits) - entry.bits);
  if (offset == 0)
    return entry.node;
  const auto [sum, isNewSum] = sums_.try_emplace({entry.node, offset});
  if (isNewSum)
    sum->second = add({Kind::Operation, clang::BO_Add, entry.node, constant(offset), 0,
                       nodes_[entry.node].size + 2});
  return sum->second;
}

void ExpressionGraph::record(clang::BinaryOperatorKind op, const Scalar& left, const Scalar& right,
                             const Scalar& result) {
  if (!isSymbolic(result))
    return;
  const std::optional<NodeId> first = nodeOf(left);
  const std::optional<NodeId> second = nodeOf(right);
  if (!first || !second || byTerm_.contains(keyOf(result)))
    return;
  if (const int size = nodes_[*first].size + nodes_[*second].size + 1; size <= kLargestTree)
    byTerm_[keyOf(result)] = {add({Kind::Operation, op, *first, *second, 0, size}), result.bits};
}

std::optional<std::int64_t> ExpressionGraph::evaluate(NodeId id, const Values& inputs) const {
  const Node& node = nodes_[id];
  if (node.kind != Kind::Operation)
    return inputs.lookup_or(id, node.value);
  CUDALS_ASSERT(node.left < id && node.right < id);
  const std::optional<std::int64_t> left = evaluate(node.left, inputs);
  const std::optional<std::int64_t> right = evaluate(node.right, inputs);
  if (!left || !right)
    return std::nullopt;
  if (node.op == clang::BO_LAnd || node.op == clang::BO_LOr)
    return node.op == clang::BO_LAnd ? *left != 0 && *right != 0 : *left != 0 || *right != 0;
  return apply(node.op, Scalar::integer(*left), Scalar::integer(*right), kInt64).known();
}

void ExpressionGraph::addLeaves(NodeId id, llvm::SmallVectorImpl<NodeId>& leaves) const {
  if (const Node& node = nodes_[id]; node.kind == Kind::Operation) {
    addLeaves(node.left, leaves);
    addLeaves(node.right, leaves);
  } else if (!llvm::is_contained(leaves, id)) {
    leaves.push_back(id);
  }
}

} // namespace cudals::cuda::evaluator
