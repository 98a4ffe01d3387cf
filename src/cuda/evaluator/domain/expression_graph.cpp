#include "expression_graph.h"

#include "cudals/support/assert.h"

#include <cmath>

namespace cudals::cuda::evaluator {
namespace {

using Kind = ExpressionGraph::Node::Kind;
using NodeId = ExpressionGraph::NodeId;

/// A larger expression, as a loop makes, counts as a leaf.
constexpr int kLargestTree = 128;

bool isSymbolic(const Scalar& value) {
  return !value.isKnown() && !value.object && value.term != 0 &&
         !value.is(Scalar::Varies | Scalar::Float);
}

/// A `DenseMap` reserves the two largest keys.
std::uint64_t keyOf(const Scalar& value) {
  return value.term >> 1;
}

/// The integer that a floating-point value holds, if it holds one.
Scalar wholeNumberIn(const Scalar& value) {
  return value.is(Scalar::Float) && std::trunc(value.asDouble()) == value.asDouble()
             ? convert(value, {NumberType::Kind::Float}, kInt64)
             : Scalar::lost();
}

} // namespace

NodeId ExpressionGraph::add(Node node) {
  const std::array parts{node.left, node.right, node.condition};
  const std::size_t count = node.isLeaf() ? 0 : node.kind == Kind::Choice ? 3 : 2;
  for (const NodeId part : llvm::ArrayRef(parts).take_front(count)) {
    node.size += nodes_[part].size;
    node.hasUnknown |= nodes_[part].hasUnknown;
  }
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

NodeId ExpressionGraph::constant(std::int64_t value) {
  return add({.value = value});
}

NodeId ExpressionGraph::operation(clang::BinaryOperatorKind op, NodeId left, NodeId right) {
  return add({Kind::Operation, op, left, right});
}

std::optional<NodeId> ExpressionGraph::conjunction(llvm::ArrayRef<Condition> conditions) {
  std::optional<NodeId> all;
  for (const auto& [node, holds] : conditions) {
    if (nodes_[node].hasUnknown)
      return std::nullopt;
    const NodeId truth = holds ? node : operation(clang::BO_EQ, node, constant(0));
    all = all ? operation(clang::BO_LAnd, *all, truth) : truth;
  }
  return all;
}

ExpressionGraph::Entry ExpressionGraph::leafFor(const Scalar& value) {
  if (value.is(Scalar::Unknown))
    return {add({.kind = Kind::Input, .value = standInSize_, .scalar = value, .hasUnknown = true}),
            value.bits};
  const Input* input = inputs_.find(value);
  const std::int64_t bits = input ? input->value : value.bits;
  return {add({.kind = input ? Kind::Input : Kind::Opaque,
               .value = bits,
               .scalar = value,
               .input = input}),
          bits};
}

std::optional<NodeId> ExpressionGraph::nodeOf(const Scalar& value) {
  if (const std::optional<std::int64_t> number = value.known())
    return constant(*number);
  if (!isSymbolic(value))
    return std::nullopt;
  const auto [known, isNew] = byTerm_.try_emplace(keyOf(value));
  if (isNew)
    known->second = leafFor(value);
  const Entry entry = known->second;
  const auto offset =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(value.bits) - entry.bits);
  if (offset == 0)
    return entry.node;
  const auto [sum, isNewSum] = sums_.try_emplace({entry.node, offset});
  if (isNewSum)
    sum->second = operation(clang::BO_Add, entry.node, constant(offset));
  return sum->second;
}

void ExpressionGraph::name(const Scalar& result, const Node& node) {
  if (byTerm_.contains(keyOf(result)))
    return;
  if (const NodeId id = add(node); nodes_[id].size <= kLargestTree)
    byTerm_[keyOf(result)] = {id, result.bits};
}

llvm::SmallVector<ExpressionGraph::Condition> ExpressionGraph::partsOf(Condition condition) const {
  const auto isZero = [&](NodeId id) {
    return nodes_[id].kind == Node::Kind::Constant && nodes_[id].value == 0;
  };
  llvm::SmallVector<Condition> parts;
  llvm::SmallVector<Condition> open{condition};
  while (!open.empty()) {
    const auto [id, holds] = open.pop_back_val();
    const Node& node = nodes_[id];
    if (node.is(holds ? clang::BO_LAnd : clang::BO_LOr))
      open.append({{node.right, holds}, {node.left, holds}});
    else if ((node.is(clang::BO_EQ) || node.is(clang::BO_NE)) &&
             (isZero(node.left) || isZero(node.right)))
      open.push_back({isZero(node.left) ? node.right : node.left, node.is(clang::BO_NE) == holds});
    else
      parts.push_back({id, holds});
  }
  return parts;
}

void ExpressionGraph::record(clang::BinaryOperatorKind op, const Scalar& left, const Scalar& right,
                             const Scalar& result) {
  if (!isSymbolic(result) || byTerm_.contains(keyOf(result)))
    return;
  // Sizes are not negative, so a shift to the right is one more way to write a quotient.
  if (const std::int64_t by = right.known().value_or(0);
      op == clang::BO_Shr && by > 0 && by <= kLongestShift)
    return record(clang::BO_Div, left, Scalar::integer(std::int64_t{1} << by), result);
  const std::optional<NodeId> first = nodeOf(left);
  const std::optional<NodeId> second = nodeOf(right);
  if (first && second)
    name(result, {Kind::Operation, op, *first, *second});
}

void ExpressionGraph::recordChoice(NodeId condition, const Scalar& yes, const Scalar& no,
                                   const Scalar& result) {
  if (!isSymbolic(result) || yes.sameAs(no))
    return;
  const std::optional<NodeId> first = nodeOf(yes);
  const std::optional<NodeId> second = nodeOf(no);
  if (first && second)
    name(result, {.kind = Kind::Choice, .left = *first, .right = *second, .condition = condition});
}

void ExpressionGraph::recordQuotient(const Scalar& left, const Scalar& right,
                                     const Scalar& result) {
  if (!result.is(Scalar::Assumed))
    return;
  const std::optional<NodeId> total = nodeOf(wholeNumberIn(left));
  const std::optional<NodeId> part = nodeOf(wholeNumberIn(right));
  if (total && part)
    quotients_[keyOf(result)] = {*total, *part};
}

bool ExpressionGraph::recordCeiling(const Scalar& quotient, const Scalar& result) {
  const auto found = quotients_.find(keyOf(quotient));
  if (found == quotients_.end())
    return false;
  const auto [total, part] = found->second;
  const NodeId padded =
      operation(clang::BO_Add, operation(clang::BO_Add, total, part), constant(-1));
  name(wholeNumberIn(result), {Kind::Operation, clang::BO_Div, padded, part});
  return true;
}

std::optional<std::int64_t> ExpressionGraph::evaluate(NodeId id, const Values& inputs) const {
  const Node& node = nodes_[id];
  if (node.kind == Kind::Opaque && llvm::any_of(inputs, [&](const auto& given) {
        const Node& input = nodes_[given.first];
        return given.second != input.value && (input.scalar.sources & node.scalar.sources) != 0;
      }))
    return std::nullopt;
  if (node.isLeaf())
    return node.kind == Kind::Input ? inputs.lookup_or(id, node.value) : node.value;
  CUDALS_ASSERT(node.left < id && node.right < id);
  if (node.kind == Kind::Choice) {
    const std::optional<std::int64_t> condition = evaluate(node.condition, inputs);
    return condition ? evaluate(*condition != 0 ? node.left : node.right, inputs) : std::nullopt;
  }
  const std::optional<std::int64_t> left = evaluate(node.left, inputs);
  const bool isLogical = node.op == clang::BO_LAnd || node.op == clang::BO_LOr;
  if (left && isLogical && (*left != 0) == (node.op == clang::BO_LOr))
    return *left != 0;
  const std::optional<std::int64_t> right = evaluate(node.right, inputs);
  if (!left || !right)
    return std::nullopt;
  if (std::int64_t product = 0;
      node.op == clang::BO_Mul && __builtin_mul_overflow(*left, *right, &product))
    return std::nullopt;
  return isLogical
             ? *right != 0
             : apply(node.op, Scalar::integer(*left), Scalar::integer(*right), kInt64).known();
}

void ExpressionGraph::addLeaves(NodeId id, llvm::SmallVectorImpl<NodeId>& leaves) const {
  if (const Node& node = nodes_[id]; !node.isLeaf()) {
    addLeaves(node.left, leaves);
    addLeaves(node.right, leaves);
    if (node.kind == Kind::Choice)
      addLeaves(node.condition, leaves);
  } else if (!llvm::is_contained(leaves, id)) {
    leaves.push_back(id);
  }
}

llvm::SmallVector<NodeId> ExpressionGraph::inputsOf(NodeId id) const {
  llvm::SmallVector<NodeId> inputs;
  addLeaves(id, inputs);
  llvm::erase_if(inputs, [&](NodeId leaf) { return nodes_[leaf].kind != Kind::Input; });
  return inputs;
}

bool ExpressionGraph::hidesSizes(NodeId id) const {
  return nodes_[id].hasUnknown && llvm::any_of(inputsOf(id), [&](NodeId input) {
           return nodes_[input].hasUnknown && nodes_[input].scalar.is(Scalar::Assumed);
         });
}

std::optional<NodeId> ExpressionGraph::find(NodeId id, clang::BinaryOperatorKind op) const {
  const Node& node = nodes_[id];
  if (node.isLeaf() || node.is(op))
    return node.isLeaf() ? std::nullopt : std::optional(id);
  const std::optional<NodeId> found = find(node.left, op);
  return found ? found : find(node.right, op);
}

} // namespace cudals::cuda::evaluator
