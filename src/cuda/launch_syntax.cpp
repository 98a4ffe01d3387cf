#include "cudals/cuda/launch_syntax.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/calls.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/known_values/changes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

namespace cudals::cuda {

using namespace clang;

namespace {

/// Of variables that are copied from each other, and of wrappers that call each other.
constexpr int kMaxIndirections = 4;

const Expr* withoutCastsAndAddress(const Expr* expression) {
  while (true) {
    expression = expression->IgnoreParenCasts();
    if (const auto* call = dyn_cast<CallExpr>(expression);
        call != nullptr && call->getNumArgs() == 1 && call->getDirectCallee() != nullptr &&
        (call->isCallToStdMove() || call->getBuiltinCallee() == clang::Builtin::BIforward)) {
      expression = call->getArg(0);
      continue;
    }
    // In a template, any overload of `&` in sight makes a call of the operator.
    if (const auto* open = dyn_cast<CXXOperatorCallExpr>(expression);
        open != nullptr && open->isTypeDependent() && open->getNumArgs() == 1 &&
        (open->getOperator() == OO_Amp || open->getOperator() == OO_Star)) {
      expression = open->getArg(0);
      continue;
    }
    const auto* unary = dyn_cast<UnaryOperator>(expression);
    if (unary == nullptr || (unary->getOpcode() != UO_AddrOf && unary->getOpcode() != UO_Deref))
      return expression;
    expression = unary->getSubExpr();
  }
}

const FunctionDecl* functionNamedBy(const Expr& callee) {
  const auto* reference = dyn_cast<DeclRefExpr>(&callee);
  return reference != nullptr ? dyn_cast<FunctionDecl>(reference->getDecl()) : nullptr;
}

/// The name of the toolkit's function that `call` calls, also before its overload is chosen.
StringRef systemCalleeName(const CallExpr& call) {
  const NamedDecl* callee = call.getDirectCallee();
  if (const auto* set = dyn_cast<UnresolvedLookupExpr>(call.getCallee()->IgnoreParenImpCasts()))
    if (set->getNumDecls() > 0)
      callee = *set->decls_begin();
  if (callee == nullptr || callee->getIdentifier() == nullptr ||
      !callee->getName().starts_with("cudaLaunch") ||
      !callee->getASTContext().getSourceManager().isInSystemHeader(callee->getLocation()))
    return {};
  StringRef name = callee->getName();
  name.consume_back("_ptsz");
  return name;
}

/// The expressions whose value `pointer` may have: names of functions, parameters, and whatever
/// else cannot be followed. `isSure` is cleared if the list may lack one.
void addOrigins(const Expr& pointer, int depth, SmallVectorImpl<const Expr*>& origins,
                bool& isSure) {
  const Expr* plain = withoutCastsAndAddress(&pointer);
  if (const auto* choice = dyn_cast<ConditionalOperator>(plain)) {
    addOrigins(*choice->getTrueExpr(), depth, origins, isSure);
    return addOrigins(*choice->getFalseExpr(), depth, origins, isSure);
  }
  const auto* name = dyn_cast<DeclRefExpr>(plain);
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || isa<ParmVarDecl>(variable) || depth == kMaxIndirections)
    return origins.push_back(plain);
  if (const Expr* first = variable->getAnyInitializer())
    addOrigins(*first, depth + 1, origins, isSure);
  if (variable->getType().getNonReferenceType().isConstQualified() ||
      variable->getType().getNonReferenceType()->isFunctionType())
    return;
  const auto* owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
  const Stmt* body = owner != nullptr ? owner->getBody() : nullptr;
  evaluator::walk(body, [&](const Stmt& part) {
    const auto* assignment = dyn_cast<BinaryOperator>(&part);
    const auto* target = assignment != nullptr && assignment->getOpcode() == BO_Assign
                             ? dyn_cast<DeclRefExpr>(assignment->getLHS()->IgnoreParens())
                             : nullptr;
    if (target != nullptr && target->getDecl() == variable)
      addOrigins(*assignment->getRHS(), kMaxIndirections, origins, isSure);
    return true;
  });
  // In a template, every use as an argument looks as if it could change the variable.
  isSure &= body != nullptr &&
            (owner->isTemplated() || !known::changesIn(body).escaped.contains(variable));
}

LaunchSyntax launchOf(const CallExpr& call, const Expr& callee) {
  LaunchSyntax launch{.call = &call, .callee = withoutCastsAndAddress(&callee)};
  SmallVector<const Expr*, 2> origins;
  bool isSure = true;
  addOrigins(*launch.callee, 0, origins, isSure);
  for (const Expr* origin : origins)
    if (isa<OverloadExpr>(origin) || functionNamedBy(*origin) != nullptr)
      launch.kernelNames.push_back(origin);
  if (isSure && origins.size() == 1)
    launch.kernel = functionNamedBy(*origins.front());
  return launch;
}

/// The number of the parameter of `function` that `expression` is, as far as arguments have
/// numbers.
std::optional<unsigned> parameterIn(const Expr* expression, const FunctionDecl& function) {
  const auto* name = expression != nullptr
                         ? dyn_cast<DeclRefExpr>(expression->IgnoreUnlessSpelledInSource())
                         : nullptr;
  for (unsigned index = 0; name != nullptr && index < function.getNumParams() &&
                           !function.getParamDecl(index)->isParameterPack();
       ++index)
    if (function.getParamDecl(index) == name->getDecl())
      return index;
  return std::nullopt;
}

/// The definitions, as written, of what `call` may call.
SmallVector<const FunctionDecl*, 1> definitionsCalledBy(const CallExpr& call) {
  SmallVector<const FunctionDecl*, 1> definitions;
  const auto add = [&](const FunctionDecl* function) {
    if (const FunctionDecl* pattern =
            function ? function->getTemplateInstantiationPattern() : nullptr)
      function = pattern;
    if (function != nullptr && function->hasBody(function))
      definitions.push_back(function);
  };
  if (const auto* set = dyn_cast<OverloadExpr>(call.getCallee()->IgnoreParenImpCasts()))
    for (const NamedDecl* candidate : set->decls())
      add(candidate->getUnderlyingDecl()->getAsFunction());
  else if (!isa<CXXOperatorCallExpr>(call))
    add(call.getDirectCallee());
  return definitions;
}

/// What `call` launches, if the callee launches the argument `number`.
std::optional<LaunchSyntax> launchOfArgument(const CallExpr& call, unsigned number, int depth) {
  std::optional<LaunchSyntax> found;
  for (const FunctionDecl* wrapper : definitionsCalledBy(call)) {
    const auto isKernelParameter = [&](const Expr* pointer) {
      SmallVector<const Expr*, 2> origins;
      bool isSure = true;
      addOrigins(*pointer, 0, origins, isSure);
      return origins.size() == 1 && parameterIn(origins.front(), *wrapper) == number;
    };
    const auto passedOn = [&](const Expr* slot) {
      const std::optional<unsigned> index = parameterIn(slot, *wrapper);
      return index ? writtenArgument(call, *index) : nullptr;
    };
    evaluator::walk(wrapper->getBody(), [&](const Stmt& part) {
      const auto* inner = dyn_cast<CallExpr>(&part);
      if (inner == nullptr || found)
        return !found;
      std::optional<LaunchSyntax> launch = asLaunch(*inner);
      for (unsigned index = 0; !launch && depth < kMaxIndirections && index < inner->getNumArgs();
           ++index)
        if (parameterIn(withoutCastsAndAddress(inner->getArg(index)), *wrapper) == number)
          launch = launchOfArgument(*inner, index, depth + 1);
      if (!launch || !isKernelParameter(launch->callee))
        return true;
      found = launchOf(call, *call.getArg(number));
      found->isWrapped = true;
      found->grid = passedOn(launch->grid);
      found->block = passedOn(launch->block);
      found->sharedBytes = passedOn(launch->sharedBytes);
      found->stream = passedOn(launch->stream);
      return false;
    });
  }
  return found;
}

bool namesKernel(const Expr* name) {
  if (const auto* set = dyn_cast<OverloadExpr>(name))
    return llvm::any_of(set->decls(), [](const NamedDecl* candidate) {
      const FunctionDecl* function = candidate->getUnderlyingDecl()->getAsFunction();
      return function != nullptr && isKernel(*function);
    });
  return isKernel(*functionNamedBy(*name));
}

/// A quick test, which spares nearly all arguments a closer look.
bool mayBeKernel(const Expr& argument) {
  const Expr* plain = withoutCastsAndAddress(&argument);
  const auto* name = dyn_cast<DeclRefExpr>(plain);
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  const Expr* first = variable != nullptr ? variable->getInit() : nullptr;
  return isa<OverloadExpr>(plain) || plain->getType()->isFunctionType() ||
         plain->getType()->isFunctionPointerType() ||
         (first != nullptr && isa<OverloadExpr>(withoutCastsAndAddress(first)));
}

} // namespace

std::optional<LaunchSyntax> asLaunch(const CallExpr& call) {
  if (const auto* chevrons = dyn_cast<CUDAKernelCallExpr>(&call)) {
    LaunchSyntax launch = launchOf(call, *call.getCallee());
    launch.arguments.assign(call.arg_begin(), call.arg_end());
    // A configuration with an error in it is no call.
    const auto* configuration = dyn_cast_or_null<CallExpr>(*std::next(chevrons->child_begin()));
    if (configuration != nullptr) {
      launch.grid = writtenArgument(*configuration, 0);
      launch.block = writtenArgument(*configuration, 1);
      launch.sharedBytes = writtenArgument(*configuration, 2);
      launch.stream = writtenArgument(*configuration, 3);
      launch.configuration = {configuration->getCallee()->getBeginLoc(),
                              configuration->getRParenLoc()};
    }
    return launch;
  }

  const KnownCall* known = findCall(systemCalleeName(call));
  const Operation operation = known != nullptr ? known->operation : Operation::Harmless;
  if (operation == Operation::Launch && call.getNumArgs() >= 4) {
    LaunchSyntax launch = launchOf(call, *call.getArg(0));
    launch.grid = call.getArg(1);
    launch.block = call.getArg(2);
    launch.sharedBytes = writtenArgument(call, 4);
    launch.stream = writtenArgument(call, 5);
    return launch;
  }
  if ((operation == Operation::LaunchWithConfiguration ||
       operation == Operation::LaunchWithArray) &&
      call.getNumArgs() >= 2) {
    LaunchSyntax launch = launchOf(call, *call.getArg(1));
    if (operation == Operation::LaunchWithConfiguration)
      launch.arguments.assign(call.arg_begin() + 2, call.arg_end());
    return launch;
  }
  return std::nullopt;
}

std::optional<LaunchSyntax> asLaunchOrWrapped(const CallExpr& call) {
  std::optional<LaunchSyntax> launch = asLaunch(call);
  for (unsigned index = 0; !launch && index < call.getNumArgs(); ++index)
    if (mayBeKernel(*call.getArg(index)) &&
        llvm::any_of(launchOf(call, *call.getArg(index)).kernelNames, namesKernel))
      launch = launchOfArgument(call, index, 0);
  return launch;
}

const Expr* writtenArgument(const CallExpr& call, unsigned index) {
  return index < call.getNumArgs() && !isa<CXXDefaultArgExpr>(call.getArg(index))
             ? call.getArg(index)
             : nullptr;
}

bool isDefaultStream(const Expr* stream, ASTContext& context) {
  return stream == nullptr || stream->IgnoreParenCasts()->isNullPointerConstant(
                                  context, Expr::NPC_ValueDependentIsNotNull) != Expr::NPCK_NotNull;
}

bool isLaunchConfiguration(const CallExpr& call) {
  const FunctionDecl* callee = functionNamedBy(*call.getCallee()->IgnoreParenImpCasts());
  return callee != nullptr && callee->getIdentifier() != nullptr &&
         callee->getName() == "__cudaPushCallConfiguration";
}

} // namespace cudals::cuda
