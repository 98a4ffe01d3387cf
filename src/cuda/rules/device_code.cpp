#include "rules.h"
#include "unnameable_types.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <deque>

namespace cudals::cuda::rules {
namespace {

using namespace clang;
using Kind = FunctionUse::Kind;

constexpr int kHostCallWarning = 20011;
constexpr std::size_t kLongestChain = 12;

/// A function that nvcc generates code for, and the use that made it do so.
struct Needed {
  const FunctionDecl* function = nullptr;
  const Needed* user = nullptr;
  SourceRange use;
  /// A function that the compiler writes runs wherever its user does.
  ExecutionSpace space = ExecutionSpace::Host;
};

/// Whether nvcc keeps the function even if nothing uses it.
bool isAlwaysNeeded(const FunctionDecl& function) {
  if (!function.doesThisDeclarationHaveABody() || function.isDependentContext())
    return false;
  if (function.isTemplateInstantiation())
    return isKernel(function) ||
           function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition;
  return isKernel(function) || (!function.isInlined() && function.isExternallyVisible());
}

/// Follows uses from what the file exports, as nvcc does before it drops the rest.
class Reachability {
public:
  explicit Reachability(Report& report)
      : report_(report), sources_(report.unit().sourceManager()) {}

  void run(const Definitions& definitions) {
    // Kernels come first, so that a chain of calls begins with one where it can.
    for (const bool kernels : {true, false}) {
      for (const FunctionDecl* function : definitions.functions)
        if (isKernel(*function) == kernels && isAlwaysNeeded(*function))
          need(*function, nullptr, {});
      drain();
    }
    for (const VarDecl* variable : definitions.variables)
      if (!variable->isTemplated() && !variable->isConstexpr())
        forEachFunctionUse(*variable,
                           [&](const FunctionUse& use) { need(*use.function, nullptr, {}); });
    drain();

    onlyWarns_ = true;
    for (const FunctionDecl* function : definitions.functions)
      if (function->doesThisDeclarationHaveABody() && !function->isTemplated() &&
          !function->isTemplateInstantiation() && !function->isUsed() &&
          executionSpaceOf(*function) == ExecutionSpace::Device)
        need(*function, nullptr, {});
    drain();
  }

private:
  void need(const FunctionDecl& function, const Needed* user, SourceRange use) {
    const FunctionDecl* definition = function.getDefinition();
    if (definition == nullptr || definition->isDependentContext())
      return;
    // Only as a template can a library's code come back to the user's.
    if (!definition->isTemplateInstantiation() && !isGenerated(*definition) &&
        !isLambdaCallOperator(definition) && sources_.isInSystemHeader(definition->getLocation()))
      return;
    const ExecutionSpace space = !isGenerated(*definition) ? executionSpaceOf(*definition)
                                 : user != nullptr         ? user->space
                                                           : ExecutionSpace::Host;
    if (seen_.emplace(definition, space).second)
      needed_.push_back({definition, user, use, space});
  }

  void drain() {
    for (; next_ < needed_.size(); ++next_)
      examine(needed_[next_]);
  }

  void examine(const Needed& caller) {
    const bool isChecked = caller.space != ExecutionSpace::Host && !isExempt(caller);
    forEachFunctionUse(*caller.function, [&](const FunctionUse& use) {
      if (isChecked && (use.kind == Kind::Call || use.kind == Kind::Lifetime))
        checkCall(caller, use);
      else if (isChecked && use.kind == Kind::Address)
        checkAddress(caller, use);
      if (!report_.unit().isInFile(use.range.getBegin()))
        checkInstance(caller, use);
      need(*use.function, &caller, use.range);
    });
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(caller.function))
      if (constructor->getParent()->isPolymorphic())
        for (const CXXMethodDecl* method : constructor->getParent()->methods())
          if (method->isVirtual() && !isa<CXXDestructorDecl>(method))
            need(*method, &caller, constructor->getLocation());
    if (isChecked && !isThirdParty(*caller.function))
      forEachEvaluated(*caller.function, [&](const Stmt& node) { checkVariables(caller, node); });
  }

  bool isExempt(const Needed& caller) const {
    if (caller.space != ExecutionSpace::HostDevice)
      return false;
    const Needed* written = &caller;
    while (written->user != nullptr &&
           (isGenerated(*written->function) || isLambdaCallOperator(written->function)))
      written = written->user;
    return !report_.options().isBuiltWithNvcc() ||
           findSpecifier(*written->function, "exec_check_disable") != nullptr;
  }

  void checkCall(const Needed& caller, const FunctionUse& use) {
    const FunctionDecl& callee = *use.function;
    if (executionSpaceOf(callee) != ExecutionSpace::Host || callee.isConstexpr() ||
        callee.isInvalidDecl() || isAlwaysCallable(callee) || hasTwin(callee, report_))
      return;
    const Needed* written = &caller;
    while (isGenerated(*written->function) && written->user != nullptr)
      written = written->user;
    // What a library does among its own functions is its own affair.
    if (isThirdParty(*written->function) && isThirdParty(callee))
      return;
    const bool onBothSides = caller.space == ExecutionSpace::HostDevice;
    std::string message = fmt::format("{} cannot call {}{}", describe(*written->function),
                                      describe(callee), onBothSides ? " on the device" : "");
    if (model::Diagnostic* diagnostic =
            report(caller, use.range, "wrong-side-call", std::move(message), onBothSides)) {
      report_.note(*diagnostic, callee.getLocation(), describe(callee) + " is declared here");
      offerBothSides(report_, callee, *diagnostic);
    }
  }

  bool isThirdParty(const Decl& decl) const {
    return report_.unit().isInThirdParty(decl.getLocation());
  }

  void checkAddress(const Needed& caller, const FunctionUse& use) {
    const FunctionDecl& named = *use.function;
    if (caller.space != ExecutionSpace::HostDevice && report_.options().isBuiltWithNvcc() &&
        executionSpaceOf(named) == ExecutionSpace::Host && !named.isConstexpr() &&
        !isAlwaysCallable(named) && !isThirdParty(*caller.function))
      report(caller, use.range, "wrong-side-call",
             fmt::format("{} cannot take the address of {}", describe(*caller.function),
                         describe(named)),
             false);
  }

  /// A header's launcher, such as one of Thrust, that is given a type of the user's.
  void checkInstance(const Needed& caller, const FunctionUse& use) {
    const auto fault = report_.options().isBuiltWithNvcc() && !runsOnDevice(*caller.function)
                           ? faultOfInstance(*use.function)
                           : std::nullopt;
    if (!fault || isThirdParty(*fault->second.decl))
      return;
    if (model::Diagnostic* diagnostic =
            report(caller, use.range, "invalid-kernel", fault->first, false))
      report_.note(*diagnostic, fault->second.decl->getLocation(), "it is defined here");
  }

  static const VarDecl* hostVariableOf(const Expr& expression) {
    const auto* name = dyn_cast<DeclRefExpr>(expression.IgnoreParenImpCasts());
    const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return variable != nullptr && variable->isFileVarDecl() &&
                   memorySpaceOf(*variable) == MemorySpace::None && !builtinOf(*variable)
               ? variable
               : nullptr;
  }

  /// A constant's value can be used on the device, but not its storage.
  void checkVariables(const Needed& caller, const Stmt& node) {
    const ASTContext& context = caller.function->getASTContext();
    const auto isConstant = [&](const VarDecl& variable) {
      return variable.isConstexpr() || variable.getType().isConstant(context);
    };
    if (const auto* name = dyn_cast<DeclRefExpr>(&node)) {
      if (const VarDecl* variable = hostVariableOf(*name); variable && !isConstant(*variable))
        reportVariable(caller, *name, *variable,
                       "declare it __device__, or pass it as an argument");
      return;
    }
    if (caller.space == ExecutionSpace::HostDevice || !report_.options().isBuiltWithNvcc())
      return;
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(&node)) {
      const VarDecl* array = hostVariableOf(*element->getBase());
      if (array != nullptr && array->getType()->isArrayType() && isConstant(*array) &&
          !element->getIdx()->isValueDependent() && !element->getIdx()->isEvaluatable(context))
        reportVariable(caller, *element->getBase(), *array, "declare it __constant__");
    } else if (const auto* address = dyn_cast<UnaryOperator>(&node);
               address != nullptr && address->getOpcode() == UO_AddrOf) {
      if (const VarDecl* variable = hostVariableOf(*address->getSubExpr());
          variable != nullptr && isConstant(*variable) && variable->getType()->isScalarType())
        reportVariable(caller, *address->getSubExpr(), *variable,
                       "its address needs its storage, so declare it __constant__");
    } else if (const auto* call = dyn_cast<CallExpr>(&node);
               call != nullptr && call->getDirectCallee() != nullptr &&
               !call->getDirectCallee()->isConstexpr() && call->getBuiltinCallee() == 0) {
      for (const Expr* argument : call->arguments())
        if (const VarDecl* variable = argument->isLValue() ? hostVariableOf(*argument) : nullptr)
          if (isConstant(*variable) && variable->getType()->isScalarType())
            reportVariable(caller, *argument, *variable,
                           "a reference needs its storage, so pass a copy");
    }
  }

  void reportVariable(const Needed& caller, const Expr& use, const VarDecl& variable,
                      StringRef advice) {
    std::string message =
        fmt::format("{} cannot use host variable '{}'; {}", describe(*caller.function),
                    variable.getNameAsString(), advice.str());
    if (model::Diagnostic* diagnostic =
            report(caller, use.getSourceRange(), "wrong-side-variable", std::move(message), false))
      report_.note(*diagnostic, variable.getLocation(), "it is declared here");
  }

  /// Places a fault on the last line of the file that leads to it, with the chain of calls.
  model::Diagnostic* report(const Needed& caller, SourceRange fault, StringRef code,
                            std::string message, bool isWarning) {
    const Needed* holder = &caller;
    SourceRange place = fault;
    while (holder->user != nullptr &&
           (isGenerated(*holder->function) || !report_.unit().isInFile(place.getBegin()))) {
      place = holder->use;
      holder = holder->user;
    }
    std::vector<const Needed*> chain;
    for (const Needed* link = &caller; link != nullptr && chain.size() < kLongestChain;
         link = link->user) {
      chain.push_back(link);
      if (link->space == ExecutionSpace::Kernel || link->space == ExecutionSpace::Host)
        break;
    }
    if (chain.size() > 1) {
      message += "; reached through ";
      for (const Needed* link : llvm::reverse(chain))
        message += (isLambdaCallOperator(link->function) ? "a lambda"
                                                         : link->function->getNameAsString()) +
                   (link == &caller ? "" : " → ");
    }
    if (onlyWarns_ && !isWarning)
      message += "; nvcc rejects this once the function is used";

    model::Diagnostic* diagnostic =
        onlyWarns_ ? (isWarning ? nullptr : report_.warning(0, place, "unused-wrong-side", message))
        : isWarning ? report_.warning(kHostCallWarning, place, code, message)
                    : report_.error(place, code, message);
    if (diagnostic == nullptr)
      return nullptr;
    if (place != fault)
      report_.note(*diagnostic, fault, "it happens here");
    for (const Needed* link : chain)
      if (link->user != nullptr && link->use != place && link != chain.back())
        report_.note(*diagnostic, link->use,
                     fmt::format("{} calls {} here", describe(*link->user->function),
                                 describe(*link->function)));
    return diagnostic;
  }

  Report& report_;
  const SourceManager& sources_;
  /// Its elements point at each other.
  std::deque<Needed> needed_;
  std::size_t next_ = 0;
  std::set<std::pair<const FunctionDecl*, ExecutionSpace>> seen_;
  /// Set for the functions that nothing uses, which nvcc does not look at.
  bool onlyWarns_ = false;
};

} // namespace

void checkDeviceCode(const Definitions& definitions, Report& report) {
  // nvc++ compiles for the device whatever device code calls.
  if (report.sides().device && report.options().compiler != project::CudaCompiler::Nvcxx)
    Reachability(report).run(definitions);
}

} // namespace cudals::cuda::rules
