// double-precision-literal.

#include "checks.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "written_types.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>

#include <cmath>

namespace cudals::checks {
namespace {

using namespace clang;

/// Some expressions of a template have no type at all.
bool hasType(const Expr* expression, BuiltinType::Kind kind) {
  return !expression->getType().isNull() && expression->getType()->isSpecificBuiltinType(kind);
}
bool isDouble(const Expr* expression) {
  return hasType(expression, BuiltinType::Double);
}
bool isFloat(const Expr* expression) {
  return hasType(expression, BuiltinType::Float);
}

/// What a computation in double precision is made of.
struct Operands {
  SmallVector<const FloatingLiteral*, 2> literals;
  bool hasFloat = false;
  bool hasInteger = false;
  /// Whether anything but a literal is a double, which shows that the precision is wanted.
  bool hasDouble = false;
  /// The computation, if its result becomes a float rather than a truth, an integer or the value
  /// from which a type is deduced.
  const Expr* narrowed = nullptr;

  void add(const Expr* root, const ASTContext& context) {
    eval::walk(root, [&](const Stmt& part) {
      const auto* expression = cast<Expr>(&part);
      const auto* binary = dyn_cast<BinaryOperator>(expression);
      const auto* unary = dyn_cast<UnaryOperator>(expression);
      const auto* call = dyn_cast<CallExpr>(expression);
      if (!isDouble(expression)) {
        const bool varies = !expression->isValueDependent() && !expression->getType().isNull() &&
                            expression->getType()->isArithmeticType() &&
                            !expression->isEvaluatable(context);
        hasFloat |= varies && isFloat(expression);
        hasInteger |= varies && !isFloat(expression);
        return false;
      }
      if (const auto* literal = dyn_cast<FloatingLiteral>(expression)) {
        literals.push_back(literal);
        return false;
      }
      const bool isMath =
          call && call->getDirectCallee() &&
          context.getSourceManager().isInSystemHeader(call->getDirectCallee()->getLocation());
      const bool passesOn =
          isa<ParenExpr, ImplicitCastExpr, ConditionalOperator>(expression) || isMath ||
          (binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp())) ||
          (unary && (unary->getOpcode() == UO_Minus || unary->getOpcode() == UO_Plus));
      hasDouble |= !passesOn;
      return passesOn;
    });
  }
};

bool fitsFloat(const FloatingLiteral* literal) {
  const double value = literal->getValueAsApproximateDouble();
  return value == 0 || (std::fabs(value) > 1e-37 && std::fabs(value) < 1e38);
}

bool isExactInFloat(const FloatingLiteral* literal) {
  const double value = literal->getValueAsApproximateDouble();
  return fitsFloat(literal) && static_cast<float>(value) == value;
}

/// The value from which `statement` deduces a type, so that nobody has asked for a double.
const Expr* deducedValue(const Stmt& statement, const FunctionDecl& function) {
  if (const auto* exit = dyn_cast<ReturnStmt>(&statement))
    return function.getDeclaredReturnType()->getContainedAutoType() ? exit->getRetValue() : nullptr;
  const auto* declaration = dyn_cast<DeclStmt>(&statement);
  const auto* variable = declaration && declaration->isSingleDecl()
                             ? dyn_cast<VarDecl>(declaration->getSingleDecl())
                             : nullptr;
  return variable && variable->getType()->getContainedAutoType() ? variable->getInit() : nullptr;
}

/// The operands, if `statement` computes in double precision for a result that need not be a
/// double.
std::optional<Operands> narrowedComputation(const Stmt& statement, const FunctionDecl& function) {
  const ASTContext& context = function.getASTContext();
  Operands operands;
  const auto* conversion = dyn_cast<CastExpr>(&statement);
  const auto* binary = dyn_cast<BinaryOperator>(&statement);
  if (conversion && isDouble(conversion->getSubExpr()) &&
      (isFloat(conversion) || conversion->getCastKind() == CK_FloatingToIntegral)) {
    // Merely choosing between a float and a literal computes nothing.
    if (const auto* choice =
            dyn_cast<ConditionalOperator>(conversion->getSubExpr()->IgnoreParens());
        choice && !isa<BinaryOperator>(choice->getTrueExpr()->IgnoreParens()) &&
        !isa<BinaryOperator>(choice->getFalseExpr()->IgnoreParens()))
      return std::nullopt;
    operands.add(conversion->getSubExpr(), context);
    if (isFloat(conversion))
      operands.narrowed = conversion->getSubExpr();
    operands.hasFloat |=
        operands.hasInteger && isFloat(conversion) && isa<ImplicitCastExpr>(conversion);
  } else if (binary && binary->isCompoundAssignmentOp() && isFloat(binary->getLHS()) &&
             isDouble(binary->getRHS())) {
    operands.add(binary->getRHS(), context);
    operands.hasFloat = true;
    operands.narrowed = binary;
  } else if (binary && binary->isComparisonOp() && isDouble(binary->getLHS())) {
    operands.add(binary->getLHS(), context);
    operands.add(binary->getRHS(), context);
    // The compiler narrows a plain comparison with a number that a float can hold.
    const auto isPlain = [](const Expr* side) {
      return !isa<BinaryOperator>(side->IgnoreParens());
    };
    if (isPlain(binary->getLHS()) && isPlain(binary->getRHS()) &&
        llvm::all_of(operands.literals, isExactInFloat))
      return std::nullopt;
  } else if (const Expr* value = deducedValue(statement, function); value && isDouble(value)) {
    operands.add(value, context);
  }
  if (!operands.hasFloat || operands.hasDouble || operands.literals.empty() ||
      !llvm::all_of(operands.literals, fitsFloat))
    return std::nullopt;
  return operands;
}

/// Whether the literal has no more digits than a float keeps.
bool survivesInFloat(const FloatingLiteral* literal) {
  const double value = literal->getValueAsApproximateDouble();
  double shortest = 0;
  return !StringRef(fmt::format("{}", static_cast<float>(value))).getAsDouble(shortest) &&
         shortest == value;
}

/// Whether the computation in floats stays within the rounding of its operands. A second sum can
/// cancel the first, a product of two variables or an extreme factor can overflow on the way, and a
/// function can magnify an error: each is a reason to compute in doubles on purpose.
bool keepsValueInFloat(const Operands& operands, const ASTContext& context) {
  constexpr double kModerate = 1e4;
  int operations = 0;
  int sums = 0;
  bool keeps = operands.narrowed != nullptr && llvm::all_of(operands.literals, survivesInFloat);
  eval::walk(operands.narrowed, [&](const Stmt& part) {
    const auto* expression = cast<Expr>(&part);
    if (!isDouble(expression) && expression != operands.narrowed)
      return false;
    const auto* binary = dyn_cast<BinaryOperator>(expression);
    if (binary == nullptr) {
      keeps &= isa<FloatingLiteral, ParenExpr, ImplicitCastExpr, UnaryOperator>(expression);
      return keeps;
    }
    const int constants = static_cast<int>(binary->getLHS()->isEvaluatable(context)) +
                          static_cast<int>(binary->getRHS()->isEvaluatable(context));
    const bool isSum =
        llvm::is_contained({BO_Add, BO_Sub, BO_AddAssign, BO_SubAssign}, binary->getOpcode());
    ++operations;
    keeps &= isSum ? ++sums == 1 && constants < 2 : constants > 0;
    return keeps;
  });
  return keeps &&
         (operations == 1 || llvm::all_of(operands.literals, [](const FloatingLiteral* each) {
            const double size = std::fabs(each->getValueAsApproximateDouble());
            return 1 / kModerate <= size && size <= kModerate;
          }));
}

void report(Reporter& reporter, const Operands& operands, bool isGeneric, bool isCertain) {
  const FloatingLiteral* first = operands.literals.front();
  model::Diagnostic* finding = reporter.report(
      CheckId::DoublePrecisionLiteral, eval::Site{first},
      fmt::format("{} is a `double`, so this `float` arithmetic runs in double precision",
                  reporter.quoted(first)));
  // Another instantiation may be for doubles.
  if (!finding || isGeneric)
    return;
  model::Fix fix{.title = "Use float literals", .certain = isCertain};
  for (const FloatingLiteral* literal : operands.literals) {
    const std::optional<Range> range = reporter.unit().spelledRangeOf(literal->getLocation());
    if (!range)
      return;
    fix.edits.push_back({{range->end, range->end}, "f"});
  }
  llvm::sort(fix.edits);
  fix.edits.erase(llvm::unique(fix.edits), fix.edits.end());
  finding->fixes.push_back(std::move(fix));
}

void findDoubleLiterals(Reporter& reporter, Functions functions) {
  WrittenTypes types(reporter.unit());
  for (const FunctionDecl* function : functions) {
    if (cuda::executionSpaceOf(*function) == cuda::ExecutionSpace::Host)
      continue;
    eval::walk(function->getBody(), [&](const Stmt& statement) {
      if (!isa<Expr, DeclStmt, ReturnStmt>(statement))
        return true;
      eval::walk(&statement, [&](const Stmt& part) {
        if (const std::optional<Operands> operands = narrowedComputation(part, *function))
          report(reporter, *operands, function->isTemplateInstantiation(),
                 !function->isDependentContext() &&
                     keepsValueInFloat(*operands, function->getASTContext()) &&
                     types.areFixed(statement, *function));
        return !isa<LambdaExpr>(part);
      });
      return false;
    });
  }
}

} // namespace

std::unique_ptr<Check> checkDoubleLiterals(Reporter& reporter) {
  return makeSyntaxCheck(reporter, findDoubleLiterals);
}

} // namespace cudals::checks
