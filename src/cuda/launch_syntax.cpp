#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

namespace cudals::cuda {

using namespace clang;

namespace {

const Expr* withoutCastsAndAddress(const Expr* expression) {
  while (true) {
    expression = expression->IgnoreParenCasts();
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

LaunchSyntax launchOf(const CallExpr& call, const Expr& callee) {
  const Expr* plain = withoutCastsAndAddress(&callee);
  return {.call = &call, .callee = plain, .kernel = functionNamedBy(*plain)};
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

  const StringRef name = systemCalleeName(call);
  if ((name == "cudaLaunchKernel" || name == "cudaLaunchCooperativeKernel") &&
      call.getNumArgs() >= 4) {
    LaunchSyntax launch = launchOf(call, *call.getArg(0));
    launch.grid = call.getArg(1);
    launch.block = call.getArg(2);
    launch.sharedBytes = writtenArgument(call, 4);
    launch.stream = writtenArgument(call, 5);
    return launch;
  }
  if ((name == "cudaLaunchKernelEx" || name == "cudaLaunchKernelExC") && call.getNumArgs() >= 2) {
    LaunchSyntax launch = launchOf(call, *call.getArg(1));
    if (name == "cudaLaunchKernelEx")
      launch.arguments.assign(call.arg_begin() + 2, call.arg_end());
    return launch;
  }
  return std::nullopt;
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
