#include "input_choice.h"

#include "cudals/support/sorting.h"

#include <llvm/Support/SaveAndRestore.h>

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;
using Kind = ExpressionGraph::Node::Kind;

/// The innermost ones, which are those that choose among launches.
constexpr std::size_t kMostConditions = 48;
/// How far below its limit a size may have to stay, to be a multiple of something.
constexpr std::int64_t kLargestDivisor = 64;
/// For an input of 64 bits: more bytes than any GPU has.
constexpr std::int64_t kLargestSize = std::int64_t{1} << 40;

/// What a condition joins by `&&` and `||`, each without its test for being some constant.
SmallVector<InputChoice::NodeId> operandsOfLogic(const ExpressionGraph& graph,
                                                 InputChoice::NodeId condition) {
  SmallVector<InputChoice::NodeId> operands;
  SmallVector<InputChoice::NodeId> open{condition};
  while (!open.empty()) {
    const InputChoice::NodeId id = open.pop_back_val();
    const ExpressionGraph::Node& node = graph[id];
    if (node.is(BO_LAnd) || node.is(BO_LOr))
      open.append({node.left, node.right});
    else if ((node.is(BO_EQ) || node.is(BO_NE)) && graph[node.right].kind == Kind::Constant)
      open.push_back(node.left);
    else
      operands.push_back(id);
  }
  return operands;
}

} // namespace

InputChoice::InputChoice(ExpressionGraph& graph, Solver& solver, const PathConditions& conditions)
    : graph_(&graph), solver_(&solver) {
  for (const ExpressionGraph::Condition& condition :
       ArrayRef(conditions).take_back(kMostConditions))
    for (const auto& [node, holds] : graph.partsOf(condition))
      assume(node, holds);
}

void InputChoice::assume(NodeId id, bool holds) {
  const ExpressionGraph& graph = *graph_;
  const ExpressionGraph::Node& node = graph[id];
  if (node.kind == Kind::Input && !holds)
    force(id, 0);
  if (node.is(BO_EQ) || node.is(BO_NE)) {
    const bool areEqual = (node.op == BO_EQ) == holds;
    const auto [other, constant] = graph[node.left].kind == Kind::Constant
                                       ? std::pair(node.right, node.left)
                                       : std::pair(node.left, node.right);
    if (graph[constant].kind == Kind::Constant && areEqual) {
      pinned_[other] = graph[constant].value;
      if (graph[other].kind == Kind::Input)
        force(other, graph[constant].value);
    }
  }
  if (node.is(BO_LAnd) || node.is(BO_LOr))
    for (const NodeId operand : operandsOfLogic(graph, id))
      if (graph[operand].kind == Kind::Input)
        allowZero(operand);
  SmallVector<NodeId> leaves;
  graph.addLeaves(id, leaves);
  constraints_.push_back({{id, holds}, graph.inputsOf(id), llvm::any_of(leaves, [&](NodeId leaf) {
                            return graph[leaf].kind != Kind::Constant && !graph[leaf].hasUnknown;
                          })});
}

bool InputChoice::isMet(const Constraint& constraint) const {
  const std::optional<std::int64_t> value = valueOf(constraint.node);
  return value && (*value != 0) == constraint.holds;
}

std::int64_t InputChoice::mostOf(NodeId input) const {
  const Input* given = (*graph_)[input].input;
  return given != nullptr && given->isWide ? kLargestSize : INT32_MAX;
}

bool InputChoice::acceptsStandIns() const {
  return llvm::all_of(constraints_, [&](const Constraint& each) {
    return !each.isBinding || (isMet(each) && llvm::none_of(each.inputs, [&](NodeId input) {
                                 return isForced(input) && !(*graph_)[input].hasUnknown;
                               }));
  });
}

bool InputChoice::isAtLimit(NodeId input) const {
  const ExpressionGraph& graph = *graph_;
  const ExpressionGraph::Values larger{{input, valueOf(input).value_or(0) + 1}};
  return llvm::any_of(constraints_, [&](const Constraint& each) {
    const ExpressionGraph::Node& test = graph[each.node];
    return test.kind == Kind::Operation && BinaryOperator::isRelationalOp(test.op) &&
           test.left == input && graph[test.right].kind == Kind::Constant && isMet(each) &&
           graph.evaluate(each.node, larger) != std::int64_t{each.holds};
  });
}

bool InputChoice::admits(NodeId input, std::int64_t value) const {
  const ExpressionGraph::Values given{{input, value}};
  return llvm::none_of(constraints_, [&](const Constraint& each) {
    const std::optional<std::int64_t> truth =
        each.inputs.size() == 1 && each.inputs.front() == input ? graph_->evaluate(each.node, given)
                                                                : std::nullopt;
    return truth && (*truth != 0) != each.holds;
  });
}

std::optional<std::int64_t> InputChoice::largestOf(NodeId input) const {
  SmallVector<NodeId> leaves;
  for (const Constraint& each : constraints_)
    if (each.inputs.size() == 1 && each.inputs.front() == input)
      graph_->addLeaves(each.node, leaves);
  std::optional<std::int64_t> largest;
  for (const NodeId leaf : leaves) {
    const ExpressionGraph::Node& bound = (*graph_)[leaf];
    if (bound.kind != Kind::Constant || bound.value >= kLargeSize)
      continue;
    for (std::int64_t value = bound.value;
         value > std::max(bound.value - kLargestDivisor - 1, largest.value_or(0)); --value)
      if (admits(input, value))
        largest = value;
  }
  return largest && largest >= valueOf(input) ? largest : std::nullopt;
}

bool InputChoice::hasDivisor(NodeId input) const {
  return llvm::any_of(constraints_, [&](const Constraint& each) {
    return llvm::is_contained(each.inputs, input) &&
           (graph_->find(each.node, BO_Rem) || graph_->find(each.node, BO_And));
  });
}

bool InputChoice::isOnlyFlag(NodeId input) const {
  return llvm::all_of(constraints_, [&](const Constraint& each) {
    return llvm::all_of(operandsOfLogic(*graph_, each.node), [&](NodeId operand) {
      return operand == input || !llvm::is_contained(graph_->inputsOf(operand), input);
    });
  });
}

bool InputChoice::hasHiddenCondition() const {
  return llvm::any_of(constraints_,
                      [&](const Constraint& each) { return graph_->hidesSizes(each.node); });
}

bool InputChoice::meetConditions() {
  const ExpressionGraph::Values before = values_;
  const auto allHold = [&] {
    return llvm::all_of(constraints_,
                        [&](const Constraint& each) { return !each.isBinding || isMet(each); });
  };
  while (improve())
    continue;
  if (allHold() || (askSolver() && allHold()))
    return true;
  values_ = before;
  return false;
}

bool InputChoice::demand(NodeId goal) {
  constraints_.push_back({{goal, true}, graph_->inputsOf(goal)});
  if (meetConditions())
    return true;
  constraints_.pop_back();
  return false;
}

void InputChoice::force(NodeId input, std::int64_t value) {
  if (forced_.insert(input).second)
    values_[input] = value;
}

void InputChoice::suggest(NodeId input, std::int64_t value) {
  if (!isForced(input))
    values_[input] = value;
}

std::vector<std::int64_t> InputChoice::candidatesFor(NodeId input, const Constraint& broken) {
  const std::int64_t present = valueOf(input).value_or(0);
  const std::int64_t least = leastOf(input);
  const std::int64_t most = mostOf(input);
  std::vector<std::int64_t> candidates;
  SmallVector<NodeId> leaves;
  graph_->addLeaves(broken.node, leaves);
  for (const NodeId leaf : leaves)
    if (const std::int64_t bound = valueOf(leaf).value_or(0); bound >= least && bound <= most)
      candidates.insert(candidates.end(), {bound, bound > 0 ? (present / bound + 1) * bound : 0});

  // For a test such as `(n & (n - 1)) == 0`.
  if (present > 0 && graph_->find(broken.node, BO_And))
    candidates.push_back(static_cast<std::int64_t>(llvm::NextPowerOf2(present)));

  const llvm::SaveAndRestore restored(values_);
  const auto holdsAt = [&](std::int64_t value) {
    values_[input] = value;
    return isMet(broken);
  };
  for (const bool grows : {true, false}) {
    const auto next = [&](std::int64_t value) {
      return std::clamp(grows ? std::max<std::int64_t>(2 * value, 1) : value / 2, least, most);
    };
    std::int64_t bad = std::clamp(present, least, most);
    while (next(bad) != bad && !holdsAt(next(bad)))
      bad = next(bad);
    std::int64_t good = next(bad);
    if (good == bad)
      continue;
    candidates.push_back(good);
    while (std::abs(good - bad) > 1) {
      const std::int64_t middle = (good + bad) / 2;
      (holdsAt(middle) ? good : bad) = middle;
    }
    candidates.push_back(good);
  }
  std::erase_if(candidates, [&](std::int64_t value) { return value < least || value > most; });
  // Code often needs whole warps without saying so, so a multiple of 32 stays one if it can.
  stableSortBy(candidates, [&](std::int64_t value) {
    return std::pair(present % kLanesPerWarp == 0 && value % kLanesPerWarp != 0,
                     std::abs(value - present));
  });
  return candidates;
}

/// Changes one input so that fewer conditions are broken, if there is such a change.
bool InputChoice::improve() {
  for (const Constraint& broken : constraints_) {
    if (isMet(broken))
      continue;
    for (const NodeId input : broken.inputs) {
      if (isForced(input))
        continue;
      const auto countBroken = [&] {
        return llvm::count_if(constraints_, [&](const Constraint& each) {
          return (each.inputs.empty() || llvm::is_contained(each.inputs, input)) && !isMet(each);
        });
      };
      const std::int64_t present = valueOf(input).value_or(0);
      auto fewest = countBroken();
      std::int64_t best = present;
      for (const std::int64_t candidate : candidatesFor(input, broken)) {
        values_[input] = candidate;
        if (const auto count = countBroken(); count < fewest)
          std::tie(fewest, best) = std::pair(count, candidate);
      }
      values_[input] = best;
      if (best != present)
        return true;
    }
  }
  return false;
}

SmallVector<InputChoice::NodeId>
InputChoice::withTied(SmallVector<NodeId> inputs,
                      llvm::function_ref<bool(const Constraint&)> ties) const {
  for (std::size_t next = 0; next < inputs.size(); ++next)
    for (const Constraint& constraint : constraints_)
      if (llvm::is_contained(constraint.inputs, inputs[next]) && ties(constraint))
        for (const NodeId other : constraint.inputs)
          if (!llvm::is_contained(inputs, other))
            inputs.push_back(other);
  return inputs;
}

SmallVector<InputChoice::NodeId> InputChoice::withRelated(SmallVector<NodeId> inputs) const {
  return withTied(std::move(inputs), [](const Constraint&) { return true; });
}

SmallVector<InputChoice::NodeId> InputChoice::withCompared(NodeId input) const {
  return withTied({input}, [&](const Constraint& constraint) {
    const ExpressionGraph::Node& test = (*graph_)[constraint.node];
    return constraint.inputs.size() == 2 && test.kind == Kind::Operation &&
           (*graph_)[test.right].kind != Kind::Constant;
  });
}

/// Only of the broken conditions, and of those that share an input with them.
bool InputChoice::askSolver() {
  SmallVector<NodeId> inputs;
  for (const Constraint& constraint : constraints_) {
    if (!constraint.isBinding || isMet(constraint))
      continue;
    if (llvm::all_of(constraint.inputs, [&](NodeId input) { return isForced(input); }))
      return false;
    graph_->addLeaves(constraint.node, inputs);
  }
  llvm::erase_if(inputs, [&](NodeId leaf) { return (*graph_)[leaf].kind != Kind::Input; });
  inputs = withRelated(std::move(inputs));
  PathConditions conditions;
  for (const Constraint& constraint : constraints_)
    if (!constraint.inputs.empty() && llvm::is_contained(inputs, constraint.inputs.front()))
      conditions.push_back(constraint);
  SmallVector<Solver::Variable> variables;
  for (const NodeId input : inputs) {
    const std::int64_t value = valueOf(input).value_or(0);
    variables.push_back(isForced(input)
                            ? Solver::Variable{input, value, value, 0}
                            : Solver::Variable{input, leastOf(input), mostOf(input), value});
  }
  const std::optional<ExpressionGraph::Values> answer =
      solver_->solve(*graph_, conditions, variables);
  for (const auto& [input, value] : answer.value_or(ExpressionGraph::Values()))
    values_[input] = value;
  return answer.has_value();
}

} // namespace cudals::cuda::evaluator
