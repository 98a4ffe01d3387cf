#include "input_choice.h"

#include "cudals/support/sorting.h"

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;
using Kind = ExpressionGraph::Node::Kind;

/// The innermost ones, which are those that choose among launches.
constexpr std::size_t kMostConditions = 24;
constexpr std::int64_t kLargestCandidate = 1 << 24;

} // namespace

InputChoice::InputChoice(ExpressionGraph& graph, const PathConditions& conditions) : graph_(graph) {
  for (const auto& [node, holds] : ArrayRef(conditions).take_back(kMostConditions))
    assume(node, holds);
  while (countBroken() > 0) {
    if (improve())
      continue;
    ExpressionGraph::Values forced;
    for (const NodeId input : forced_)
      forced[input] = values_[input];
    values_ = std::move(forced);
    return;
  }
}

/// Takes the condition apart, as far as its parts must hold by themselves.
void InputChoice::assume(NodeId id, bool holds) {
  const ExpressionGraph::Node& node = graph_[id];
  const auto force = [&](NodeId input, std::int64_t value) {
    values_[input] = value;
    forced_.insert(input);
  };
  if (node.kind == Kind::Input && !holds)
    return force(id, 0);
  if (node.kind == Kind::Operation && node.op == (holds ? BO_LAnd : BO_LOr)) {
    assume(node.left, holds);
    return assume(node.right, holds);
  }
  if (node.kind == Kind::Operation && (node.op == BO_EQ || node.op == BO_NE)) {
    const bool areEqual = (node.op == BO_EQ) == holds;
    const auto [other, constant] = graph_[node.left].kind == Kind::Constant
                                       ? std::pair(node.right, node.left)
                                       : std::pair(node.left, node.right);
    if (graph_[constant].kind == Kind::Constant && graph_[constant].value == 0)
      return assume(other, !areEqual);
    if (graph_[constant].kind == Kind::Constant && areEqual && graph_[other].kind == Kind::Input)
      return force(other, graph_[constant].value);
  }
  conditions_.push_back({id, holds});
}

int InputChoice::countBroken() const {
  return static_cast<int>(llvm::count_if(conditions_, [&](const auto& condition) {
    const std::optional<std::int64_t> value = graph_.evaluate(condition.node, values_);
    return !value || (*value != 0) != condition.holds;
  }));
}

/// Changes one input so that fewer conditions are broken, if there is such a change.
bool InputChoice::improve() {
  SmallVector<NodeId> leaves;
  for (const auto& [node, holds] : conditions_)
    if (const auto value = graph_.evaluate(node, values_); !value || (*value != 0) != holds)
      graph_.addLeaves(node, leaves);
  int fewest = countBroken();
  std::optional<std::pair<NodeId, std::int64_t>> best;
  for (const NodeId input : leaves) {
    if (graph_[input].kind != Kind::Input || forced_.contains(input))
      continue;
    const ExpressionGraph::Values before = values_;
    const std::int64_t present = values_.lookup_or(input, graph_[input].value);
    std::vector<std::int64_t> candidates;
    for (const NodeId leaf : leaves)
      if (const std::int64_t bound = values_.lookup_or(leaf, graph_[leaf].value);
          bound > 0 && bound < kLargestCandidate && present > 0 && present < kLargestCandidate)
        candidates.insert(candidates.end(),
                          {bound, bound - 1, bound + 1, (present / bound + 1) * bound});
    // A large size takes a kernel through more of its code than a small one.
    stableSortBy(candidates, [&](std::int64_t value) { return std::abs(value - present); });
    for (const std::int64_t candidate : candidates) {
      values_[input] = candidate;
      if (const int broken = countBroken(); candidate > 0 && broken < fewest) {
        fewest = broken;
        best = {input, candidate};
      }
    }
    values_ = before;
  }
  if (best)
    values_[best->first] = best->second;
  return best.has_value();
}

std::optional<InputChoice::Chosen> InputChoice::valueOf(const Scalar& value) const {
  const std::optional<NodeId> node =
      values_.empty() || value.isKnown() ? std::nullopt : graph_.nodeOf(value);
  const std::optional<std::int64_t> result = node ? graph_.evaluate(*node, values_) : std::nullopt;
  if (!node || !result)
    return std::nullopt;
  SmallVector<NodeId> inputs;
  graph_.addLeaves(*node, inputs);
  llvm::erase_if(inputs, [&](NodeId leaf) { return graph_[leaf].kind != Kind::Input; });
  if (llvm::none_of(inputs, [&](NodeId input) { return values_.contains(input); }))
    return std::nullopt;
  return Chosen{*result,
                llvm::all_of(inputs, [&](NodeId input) { return forced_.contains(input); })};
}

} // namespace cudals::cuda::evaluator
