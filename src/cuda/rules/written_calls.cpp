#include "rules.h"
#include "uses.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;
using Kind = FunctionUse::Kind;

constexpr int kConstexprCallWarning = 20013;

bool relaxesConstexpr(const project::CompileOptions& options) {
  // Without a toolkit, nothing says which of the standard library's functions the device has.
  return options.relaxedConstexpr != project::Switch::Off || !options.isBuiltWithNvcc() ||
         !options.toolkit;
}

/// Whether nvcc picks this callee only when it instantiates the template around the call.
bool isResolvedLater(const FunctionDecl& caller, const FunctionUse& use) {
  return caller.isDependentContext() &&
         (use.expression == nullptr || use.expression->isInstantiationDependent() ||
          use.function->isDependentContext());
}

bool isInstantiated(const FunctionDecl& function) {
  for (const DeclContext* context = &function; context != nullptr; context = context->getParent())
    if (const auto* around = dyn_cast<FunctionDecl>(context))
      if (around->isTemplateInstantiation())
        return true;
  return false;
}

void explain(Report& report, model::Diagnostic* diagnostic, const FunctionDecl& callee) {
  if (diagnostic == nullptr)
    return;
  report.note(*diagnostic, callee.getLocation(), describe(callee) + " is declared here");
  offerBothSides(report, callee, *diagnostic);
}

/// nvcc's host pass looks at templates as they are written, and not at their instantiations.
void checkDeviceCallee(const FunctionDecl& caller, const FunctionUse& use, Report& report) {
  const FunctionDecl& callee = *use.function;
  const bool onBothSides = executionSpaceOf(caller) == ExecutionSpace::HostDevice;
  // A lambda is constexpr without saying so, which nvcc does not count.
  const bool isConstexpr = callee.isConstexpr() && !isLambdaCallOperator(&callee);
  if (isResolvedLater(caller, use) || hasTwin(callee, report) ||
      (isConstexpr && relaxesConstexpr(report.options())) ||
      (onBothSides && (!report.options().isBuiltWithNvcc() || caller.isDefaulted() ||
                       findSpecifier(caller, "exec_check_disable") != nullptr)))
    return;
  const char* advice = isConstexpr   ? "--expt-relaxed-constexpr would allow it"
                       : onBothSides ? "guard the call with #ifdef __CUDA_ARCH__"
                                     : "only kernels and __device__ functions can";
  explain(report,
          report.error(use.range, "wrong-side-call",
                       fmt::format("{} cannot call {}{}; {}", describe(caller), describe(callee),
                                   onBothSides ? " on the host" : "", advice)),
          callee);
}

void checkConstexprCallee(const FunctionDecl& caller, const FunctionUse& use, Report& report) {
  std::string message = fmt::format("{} cannot call constexpr {} without --expt-relaxed-constexpr",
                                    describe(caller), describe(*use.function));
  if (!runsOnHost(caller))
    explain(report, report.error(use.range, "wrong-side-call", std::move(message)), *use.function);
  else if (!caller.isDefaulted() && findSpecifier(caller, "exec_check_disable") == nullptr)
    explain(report,
            report.warning(kConstexprCallWarning, use.range, "wrong-side-call", std::move(message)),
            *use.function);
}

} // namespace

void checkWrittenCalls(const Definitions& definitions, Report& report) {
  for (const FunctionDecl* caller : definitions.functions) {
    const bool checksHost = report.sides().host && runsOnHost(*caller) && !isInstantiated(*caller);
    const bool checksDevice = report.sides().device && runsOnDevice(*caller) &&
                              !caller->isDependentContext() && !relaxesConstexpr(report.options());
    if (!checksHost && !checksDevice)
      continue;
    const auto check = [&](const FunctionUse& use) {
      // The compiler runs a `consteval` function itself.
      if ((use.kind != Kind::Call && use.kind != Kind::Lifetime) || use.function->isConsteval())
        return;
      const ExecutionSpace space = executionSpaceOf(*use.function);
      if (checksHost && space == ExecutionSpace::Device && !isAlwaysCallable(*use.function))
        checkDeviceCallee(*caller, use, report);
      else if (checksDevice && space == ExecutionSpace::Host && use.expression != nullptr &&
               use.function->isConstexpr() && !isAlwaysCallable(*use.function))
        checkConstexprCallee(*caller, use, report);
    };
    forEachFunctionUse(*caller, check);
    if (checksDevice && !runsOnHost(*caller) && !isInstantiated(*caller))
      forEachCallInConstants(*caller, check);
  }
}

} // namespace cudals::cuda::rules
