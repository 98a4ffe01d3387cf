#include "solver.h"

#include <z3++.h>

#include <chrono>

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;
using Kind = ExpressionGraph::Node::Kind;
using NodeId = ExpressionGraph::NodeId;

/// For one function of the host.
constexpr int kMostQuestions = 6;
/// Z3's own units, for one call: some 20 ms.
constexpr unsigned kEffort = 40'000;
/// For one call too. Z3 does not count all its work on products and quotients of
/// unknowns, such as a convolution's output size, and can spend minutes there.
constexpr std::chrono::milliseconds kMostTime{250};
/// For one file: the questions that Z3 gives up, at either limit.
constexpr int kMostFailures = 24;
/// A value is near another within this factor.
constexpr std::int64_t kNear = 16;

class Question {
public:
  Question(const ExpressionGraph& graph, llvm::ArrayRef<ExpressionGraph::Condition> conditions,
           llvm::ArrayRef<Solver::Variable> variables)
      : graph_(graph), conditions_(conditions), variables_(variables) {}

  std::uint64_t hash() const {
    std::uint64_t hash = 0;
    for (const auto& [node, holds] : conditions_)
      hash = mix(mix(hash, hashOf(node)), holds);
    for (const Solver::Variable& variable : variables_)
      hash = mix(mix(mix(hash, variable.least), variable.most), variable.preferred);
    return hash;
  }

  std::vector<std::int64_t> answer(z3::context& context) {
    context_ = &context;
    z3::solver solver(context, z3::solver::simple());
    solver.set("rlimit", kEffort);
    solver.set("timeout", static_cast<unsigned>(kMostTime.count()));
    for (const auto& [node, holds] : conditions_)
      solver.add(holds ? truth(node) : !truth(node));
    for (const Solver::Variable& variable : variables_)
      solver.add(isWithin(variable.input, variable.least, variable.most));
    if (!isSatisfiable(solver))
      return {};
    z3::model model = solver.get_model();
    for (const auto& [input, least, most, preferred] : variables_)
      for (const std::int64_t factor : {std::int64_t{1}, kNear}) {
        solver.push();
        solver.add(isWithin(input, preferred / factor, preferred * factor));
        if (isSatisfiable(solver)) {
          model = solver.get_model();
          break;
        }
        solver.pop();
      }
    std::vector<std::int64_t> values;
    for (const Solver::Variable& variable : variables_)
      values.push_back(model.eval(number(variable.input), true).get_numeral_int64());
    return values;
  }

  bool hasFailed() const { return hasFailed_; }

private:
  /// A question ends with the first call that runs out of time, since the next would too.
  bool isSatisfiable(z3::solver& solver) {
    if (isLate_)
      return false;
    const auto start = std::chrono::steady_clock::now();
    const z3::check_result result = solver.check();
    hasFailed_ |= result == z3::unknown;
    isLate_ = result == z3::unknown && std::chrono::steady_clock::now() - start >= kMostTime;
    return result == z3::sat;
  }

  /// Inputs count by their place, so that the launches of one dispatch share their answers.
  std::size_t placeOf(NodeId input) const {
    return std::ranges::find(variables_, input, &Solver::Variable::input) - variables_.begin();
  }

  std::uint64_t hashOf(NodeId id) const {
    const ExpressionGraph::Node& node = graph_[id];
    const std::uint64_t kind = mix(static_cast<int>(node.kind), node.op);
    if (node.isLeaf())
      return mix(kind, node.kind == Kind::Input ? placeOf(id) : node.value);
    return mix(mix(mix(kind, hashOf(node.left)), hashOf(node.right)),
               node.kind == Kind::Choice ? hashOf(node.condition) : 0);
  }

  z3::expr literal(std::int64_t value) const { return context_->int_val(value); }

  z3::expr isWithin(NodeId id, std::int64_t least, std::int64_t most) const {
    return number(id) >= literal(least) && number(id) <= literal(most);
  }

  z3::expr truth(NodeId id) const {
    const ExpressionGraph::Node& node = graph_[id];
    switch (node.kind == Kind::Operation ? node.op : BO_Add) {
    case BO_LAnd:
      return truth(node.left) && truth(node.right);
    case BO_LOr:
      return truth(node.left) || truth(node.right);
    case BO_LT:
      return number(node.left) < number(node.right);
    case BO_GT:
      return number(node.left) > number(node.right);
    case BO_LE:
      return number(node.left) <= number(node.right);
    case BO_GE:
      return number(node.left) >= number(node.right);
    case BO_EQ:
      return number(node.left) == number(node.right);
    case BO_NE:
      return number(node.left) != number(node.right);
    default:
      return number(id) != 0;
    }
  }

  /// Sizes are not negative, so Z3's division is that of C++.
  z3::expr number(NodeId id) const {
    const ExpressionGraph::Node& node = graph_[id];
    if (node.isLeaf())
      return node.kind == Kind::Input ? free(placeOf(id)) : literal(node.value);
    if (node.kind == Kind::Choice)
      return z3::ite(truth(node.condition), number(node.left), number(node.right));
    if (BinaryOperator::isLogicalOp(node.op) ||
        (BinaryOperator::isComparisonOp(node.op) && node.op != BO_Cmp))
      return z3::ite(truth(id), literal(1), literal(0));
    const z3::expr left = number(node.left);
    switch (node.op) {
    case BO_Add:
      return left + number(node.right);
    case BO_Sub:
      return left - number(node.right);
    case BO_Mul:
      return left * number(node.right);
    case BO_Div:
      return left / number(node.right);
    case BO_Rem:
      return z3::mod(left, number(node.right));
    default:
      return onBits(node, left).value_or(free(variables_.size() + id));
    }
  }

  /// Shifts to the left and masks by a constant, which are products and remainders.
  std::optional<z3::expr> onBits(const ExpressionGraph::Node& node, const z3::expr& left) const {
    constexpr std::int64_t kLongestShift = ExpressionGraph::kLongestShift;
    if (graph_[node.right].kind != Kind::Constant)
      return std::nullopt;
    const std::int64_t by = graph_[node.right].value;
    if (node.op == BO_Shl && by >= 0 && by <= kLongestShift)
      return left * literal(std::int64_t{1} << by);
    const std::uint64_t low = by < 0 ? ~by : by;
    if (node.op != BO_And || low >> kLongestShift != 0 || !llvm::isMask_64(low))
      return std::nullopt;
    const z3::expr rest = z3::mod(left, literal(static_cast<std::int64_t>(low) + 1));
    return by < 0 ? left - rest : rest;
  }

  z3::expr free(std::size_t name) const {
    return context_->constant(context_->int_symbol(static_cast<int>(name)), context_->int_sort());
  }

  const ExpressionGraph& graph_;
  llvm::ArrayRef<ExpressionGraph::Condition> conditions_;
  llvm::ArrayRef<Solver::Variable> variables_;
  z3::context* context_ = nullptr;
  bool hasFailed_ = false;
  bool isLate_ = false;
};

} // namespace

Solver::Solver() = default;
Solver::~Solver() = default;

std::optional<ExpressionGraph::Values>
Solver::solve(const ExpressionGraph& graph, llvm::ArrayRef<ExpressionGraph::Condition> conditions,
              llvm::ArrayRef<Variable> variables) {
  Question question(graph, conditions, variables);
  const std::uint64_t hash = question.hash();
  if (!answers_.contains(hash)) {
    if (++questions_ > kMostQuestions || failures_ >= kMostFailures)
      return std::nullopt;
    if (!context_)
      context_ = std::make_unique<z3::context>();
    // Z3 may throw when its effort runs out.
    try {
      answers_[hash] = question.answer(*context_);
      failures_ += question.hasFailed() ? 1 : 0;
    } catch (const z3::exception&) {
      answers_[hash] = {};
      ++failures_;
    }
  }
  ExpressionGraph::Values values;
  for (const auto& [variable, value] : llvm::zip(variables, answers_[hash]))
    values[variable.input] = value;
  return values.empty() ? std::nullopt : std::optional(values);
}

} // namespace cudals::cuda::evaluator
