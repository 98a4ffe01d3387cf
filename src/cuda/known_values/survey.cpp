#include "survey.h"

#include "cudals/cuda/known_values/changes.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::cuda::known {

using namespace clang;

namespace {

bool isTracked(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return !type.isVolatileQualified() && !type->isDependentType() &&
         (type->isArithmeticType() || type->isEnumeralType() ||
          (record != nullptr && record->hasDefinition() && !record->hasMutableFields()));
}

bool isTracked(const VarDecl& variable) {
  return variable.hasLocalStorage() && isTracked(variable.getType());
}

bool neverReturns(const Expr& expression) {
  const auto* call = dyn_cast<CallExpr>(expression.IgnoreImplicit());
  return isa<CXXThrowExpr>(expression.IgnoreImplicit()) ||
         (call != nullptr && call->getDirectCallee() != nullptr &&
          call->getDirectCallee()->isNoReturn());
}

class Survey {
public:
  using Evaluate = llvm::function_ref<ConstantEvaluator::Outcome(const Expr&)>;

  Survey(const FunctionDecl& function, ArrayRef<Constant> arguments, UseValues& uses,
         Evaluate evaluate)
      : function_(function), uses_(uses), evaluate_(evaluate) {
    for (const auto& [parameter, value] : llvm::zip(function.parameters(), arguments))
      if (const QualType type = parameter->getType().getNonReferenceType();
          isTracked(*parameter) || (type.isConstQualified() && isTracked(type)))
        variables_[parameter] = value;
  }

  /// Whether the code after `statement` is reached from it.
  bool read(const Stmt* statement) {
    if (statement == nullptr)
      return true;
    if (const auto* expression = dyn_cast<Expr>(statement)) {
      readExpression(expression, false);
      return !neverReturns(*expression);
    }
    if (isa<CompoundStmt, AttributedStmt, NullStmt>(statement)) {
      // It reads on after a jump, since a label may follow.
      bool goesOn = true;
      for (const Stmt* part : statement->children())
        goesOn = read(part) && (goesOn || isa<LabelStmt, SwitchCase>(part));
      return goesOn;
    }
    if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
      readDeclarations(*declarations);
      return true;
    }
    if (const auto* branch = dyn_cast<IfStmt>(statement))
      return readIf(*branch);
    if (const auto* result = dyn_cast<ReturnStmt>(statement))
      read(result->getRetValue());
    if (isa<ReturnStmt, BreakStmt, ContinueStmt>(statement))
      return false;
    if (const auto* label = dyn_cast<LabelStmt>(statement)) {
      forget(changesIn(function_.getBody()));
      return read(label->getSubStmt());
    }
    if (const auto* label = dyn_cast<SwitchCase>(statement)) {
      variables_ = atCase_ != nullptr ? *atCase_ : Variables();
      return read(label->getSubStmt());
    }
    readInAnyOrder(*statement);
    return true;
  }

private:
  using Variables = llvm::DenseMap<const VarDecl*, Constant>;

  void forget(const Changes& changes) {
    escaped_.insert_range(changes.escaped);
    for (const auto* changed : {&changes.assigned, &changes.escaped})
      for (const VarDecl* variable : *changed)
        variables_.erase(variable);
  }

  /// Gives each name in `code` the value that its variable has now.
  void noteUses(const Stmt* code, bool withLambdas) {
    if (const auto* name = dyn_cast_if_present<DeclRefExpr>(code)) {
      const auto known = variables_.find(dyn_cast<VarDecl>(name->getDecl()));
      if (known != variables_.end() && known->second.isKnown() && !escaped_.contains(known->first))
        uses_[name] = known->second;
      else
        uses_.erase(name);
    } else if (const auto* lambda = dyn_cast_if_present<LambdaExpr>(code)) {
      // The body may run at any later time.
      if (withLambdas) {
        Survey later = *this;
        later.forget(changesIn(function_.getBody()));
        later.read(lambda->getBody());
      }
    } else if (code != nullptr) {
      for (const Stmt* part : code->children())
        noteUses(part, withLambdas);
    }
  }

  /// `changes` are those of the statement that `expression` is part of.
  Constant readExpression(const Expr* expression, bool needsValue, const Changes& changes) {
    forget({.escaped = changes.escaped});
    noteUses(expression, true);
    const bool assigns = llvm::any_of(changes.assigned,
                                      [](const VarDecl* variable) { return isTracked(*variable); });
    if (expression == nullptr || (!needsValue && !assigns))
      return {};
    ConstantEvaluator::Outcome outcome = evaluate_(*expression);
    if (!assigns)
      return outcome.value;
    // Within the expression, a variable that it assigns has more than one value.
    forget(changes);
    noteUses(expression, false);
    for (const VarDecl* variable : changes.assigned)
      if (isTracked(*variable))
        variables_[variable] = outcome.locals.lookup(variable);
    return outcome.value;
  }

  Constant readExpression(const Expr* expression, bool needsValue) {
    return readExpression(expression, needsValue, changesIn(expression));
  }

  void readDeclarations(const DeclStmt& declarations) {
    Changes changes = changesIn(&declarations);
    for (const Decl* decl : declarations.decls())
      if (const auto* variable = dyn_cast<VarDecl>(decl)) {
        const Expr* initializer = variable->getInit();
        changes.assigned = changesIn(initializer).assigned;
        Constant value = readExpression(initializer, isTracked(*variable), changes);
        if (isTracked(*variable) && !changes.escaped.contains(variable)) {
          escaped_.erase(variable);
          variables_[variable] = std::move(value);
        }
      }
  }

  bool readIf(const IfStmt& branch) {
    read(branch.getInit());
    read(branch.getConditionVariableDeclStmt());
    const Expr* condition = branch.getCond();
    const std::optional<std::int64_t> taken = readExpression(condition, true).integerAt();
    // A branch that the present values rule out is written for other values.
    const bool isDecided = taken && (condition->isValueDependent() ||
                                     !condition->isEvaluatable(function_.getASTContext()));
    Variables other = isDecided && taken != 0 ? Variables() : variables_;
    if (isDecided && taken == 0)
      variables_.clear();
    const bool thenGoesOn = read(branch.getThen()) && taken != 0;
    other.swap(variables_);
    const bool elseGoesOn = read(branch.getElse()) && taken.value_or(0) == 0;
    if (thenGoesOn && elseGoesOn)
      for (auto& [variable, value] : variables_)
        value = value.commonWith(other.lookup(variable));
    else if (thenGoesOn)
      variables_ = std::move(other);
    return thenGoesOn || elseGoesOn;
  }

  /// For loops, `switch` and `try`, whose parts may run any number of times.
  void readInAnyOrder(const Stmt& whole) {
    const Changes changes = changesIn(&whole);
    forget(changes);
    for (const Stmt* part : whole.children()) {
      const Variables atStart = variables_;
      const llvm::SaveAndRestore atCase(atCase_, isa<SwitchStmt>(whole) ? &atStart : atCase_);
      read(part);
      forget(changes);
    }
  }

  const FunctionDecl& function_;
  UseValues& uses_;
  Evaluate evaluate_;
  Variables variables_;
  llvm::DenseSet<const VarDecl*> escaped_;
  /// What holds at each `case` of the innermost `switch`.
  const Variables* atCase_ = nullptr;
};

} // namespace

void survey(const FunctionDecl& function, ArrayRef<Constant> arguments, UseValues& uses,
            Survey::Evaluate evaluate) {
  Survey(function, arguments, uses, evaluate).read(function.getBody());
}

} // namespace cudals::cuda::known
