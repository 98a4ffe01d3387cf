#include "uses.h"

#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Basic/SourceManager.h>

namespace cudals::cuda::rules {

using namespace clang;
using Kind = FunctionUse::Kind;

namespace {

std::optional<bool> constantTruth(const Expr& condition, const ASTContext& context) {
  bool value = false;
  if (condition.isValueDependent() || !condition.EvaluateAsBooleanCondition(value, context))
    return std::nullopt;
  return value;
}

/// Appends the parts of `node` that are evaluated with it.
void addEvaluatedParts(const Stmt& node, const ASTContext& context,
                       SmallVectorImpl<const Stmt*>& parts) {
  if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr, CXXTypeidExpr>(node))
    return;
  if (const auto* lambda = dyn_cast<LambdaExpr>(&node)) {
    llvm::append_range(parts, lambda->capture_inits());
  } else if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(&node)) {
    parts.push_back(argument->getExpr());
  } else if (const auto* initializer = dyn_cast<CXXDefaultInitExpr>(&node)) {
    parts.push_back(initializer->getExpr());
  } else if (const auto* branch = dyn_cast<IfStmt>(&node);
             branch != nullptr && branch->isConstexpr() && !branch->getCond()->containsErrors() &&
             branch->getNondiscardedCase(context)) {
    parts.append({branch->getInit(), branch->getCond(),
                  branch->getNondiscardedCase(context).value_or(nullptr)});
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&node)) {
    const std::optional<bool> truth = constantTruth(*choice->getCond(), context);
    parts.append({choice->getCond(), truth != false ? choice->getTrueExpr() : nullptr,
                  truth != true ? choice->getFalseExpr() : nullptr});
  } else if (const auto* logic = dyn_cast<BinaryOperator>(&node);
             logic != nullptr && logic->isLogicalOp() && !isa<BinaryOperator>(logic->getLHS()) &&
             constantTruth(*logic->getLHS(), context) == (logic->getOpcode() == BO_LOr)) {
    parts.push_back(logic->getLHS());
  } else {
    llvm::append_range(parts, node.children());
  }
}

void useDestructor(QualType type, SourceRange range, UseVisitor visit) {
  if (type.isNull() || type->isDependentType())
    return;
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->hasTrivialDestructor())
    return;
  if (const CXXDestructorDecl* destructor = record->getDestructor())
    visit({destructor, Kind::Lifetime, range});
}

/// Parents come before their parts, so a callee's name is known as such when it is reached.
class UseFinder {
public:
  explicit UseFinder(UseVisitor visit) : visit_(visit) {}

  void operator()(const Stmt& node) {
    if (const auto* call = dyn_cast<CallExpr>(&node)) {
      seeCall(*call);
    } else if (const auto* construction = dyn_cast<CXXConstructExpr>(&node)) {
      if (!construction->isElidable() && !construction->getConstructor()->isTrivial())
        visit_({construction->getConstructor(), Kind::Lifetime, construction->getLocation(),
                construction});
    } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(&node)) {
      visit_({inherited->getConstructor(), Kind::Lifetime, inherited->getLocation(), inherited});
    } else if (const auto* temporary = dyn_cast<CXXBindTemporaryExpr>(&node)) {
      useDestructor(temporary->getType(), temporary->getExprLoc(), visit_);
    } else if (const auto* deletion = dyn_cast<CXXDeleteExpr>(&node)) {
      useDestructor(deletion->getDestroyedType(), deletion->getBeginLoc(), visit_);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
      for (const Decl* decl : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasLocalStorage())
          useDestructor(variable->getType(), variable->getLocation(), visit_);
    } else if (const auto* name = dyn_cast<DeclRefExpr>(&node)) {
      if (const auto* function = dyn_cast<FunctionDecl>(name->getDecl()))
        if (!callees_.erase(name))
          visit_({function, Kind::Address, name->getSourceRange(), name});
    }
  }

private:
  void seeCall(const CallExpr& call) {
    const FunctionDecl* function = call.getDirectCallee();
    if (function == nullptr)
      return;
    const Expr* callee = call.getCallee()->IgnoreParenImpCasts();
    if (isa<DeclRefExpr>(callee))
      callees_.insert(callee);
    if (function->isTrivial() || isLaunchConfiguration(call))
      return;
    const bool isNamed = isa<DeclRefExpr>(callee) && !isa<CXXOperatorCallExpr>(call);
    visit_({function, isa<CUDAKernelCallExpr>(call) ? Kind::Launch : Kind::Call,
            isNamed ? callee->getSourceRange() : SourceRange(call.getExprLoc()), &call});
  }

  UseVisitor visit_;
  llvm::SmallPtrSet<const Expr*, 8> callees_;
};

} // namespace

void forEachEvaluated(const Stmt* root, const ASTContext& context,
                      llvm::function_ref<void(const Stmt&)> visit) {
  SmallVector<const Stmt*, 64> pending{root};
  while (!pending.empty()) {
    const Stmt* node = pending.pop_back_val();
    if (node == nullptr)
      continue;
    visit(*node);
    const std::size_t first = pending.size();
    addEvaluatedParts(*node, context, pending);
    std::reverse(pending.begin() + first, pending.end());
  }
}

void forEachEvaluated(const FunctionDecl& function, llvm::function_ref<void(const Stmt&)> visit) {
  if (!function.doesThisDeclarationHaveABody())
    return;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer* initializer : constructor->inits())
      forEachEvaluated(initializer->getInit(), function.getASTContext(), visit);
  forEachEvaluated(function.getBody(), function.getASTContext(), visit);
}

void forEachFunctionUse(const FunctionDecl& function, UseVisitor visit) {
  UseFinder finder(visit);
  forEachEvaluated(function, finder);
  const auto* destructor = dyn_cast<CXXDestructorDecl>(&function);
  if (destructor == nullptr || !function.doesThisDeclarationHaveABody() ||
      destructor->getParent()->isUnion())
    return;
  for (const FieldDecl* field : destructor->getParent()->fields())
    useDestructor(field->getType(), function.getLocation(), visit);
  for (const CXXBaseSpecifier& base : destructor->getParent()->bases())
    useDestructor(base.getType(), function.getLocation(), visit);
}

void forEachFunctionUse(const VarDecl& variable, UseVisitor visit) {
  UseFinder finder(visit);
  forEachEvaluated(variable.getInit(), variable.getASTContext(), finder);
}

void forEachCallInConstants(const FunctionDecl& function, UseVisitor visit) {
  class ConstantFinder : public ConstDynamicRecursiveASTVisitor {
  public:
    SmallVector<const Expr*> constants;

    bool VisitStaticAssertDecl(const StaticAssertDecl* assertion) override {
      constants.push_back(assertion->getAssertExpr());
      return true;
    }
    bool VisitConstantArrayTypeLoc(ConstantArrayTypeLoc array) override {
      constants.push_back(array.getSizeExpr());
      return true;
    }
    bool TraverseTemplateArgumentLoc(const TemplateArgumentLoc& argument) override {
      if (argument.getArgument().getKind() == TemplateArgument::Expression)
        constants.push_back(argument.getSourceExpression());
      return true;
    }
    bool TraverseDecltypeTypeLoc(DecltypeTypeLoc, bool) override { return true; }
  } finder;
  if (function.doesThisDeclarationHaveABody())
    finder.TraverseStmt(function.getBody());
  UseFinder uses(visit);
  for (const Expr* constant : finder.constants)
    forEachEvaluated(constant, function.getASTContext(), uses);
}

bool isAlwaysCallable(const FunctionDecl& function) {
  const StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  if (function.isImplicit() && !isa<CXXMethodDecl>(function))
    return true;
  if (!function.getASTContext().getSourceManager().isInSystemHeader(
          function.getCanonicalDecl()->getLocation()))
    return false;
  if (function.getDeclName().isAnyOperatorNewOrDelete() || name == "alloca")
    return true;
  if (const auto* method = dyn_cast<CXXMethodDecl>(&function))
    return method->getParent()->isInStdNamespace() && method->getParent()->getIdentifier() &&
           method->getParent()->getName() == "initializer_list";
  return function.isInStdNamespace() && function.getNumParams() <= 1 &&
         (name == "move" || name == "forward" || name == "is_constant_evaluated");
}

} // namespace cudals::cuda::rules
