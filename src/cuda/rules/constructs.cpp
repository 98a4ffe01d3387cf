#include "cudals/cuda/launch_syntax.h"
#include "rules.h"
#include "uses.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

/// The device copies a launch's arguments as bytes.
void checkDeviceLaunchArguments(const CallExpr& call, Report& report) {
  for (const Expr* argument : call.arguments()) {
    const CXXRecordDecl* record = argument->getType()->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition() || argument->isGLValue())
      continue;
    const auto isWritten = [](const CXXMethodDecl* method) {
      const auto* constructor = dyn_cast<CXXConstructorDecl>(method);
      return method->isUserProvided() &&
             (isa<CXXDestructorDecl>(method) ||
              (constructor != nullptr && constructor->isCopyConstructor()));
    };
    if (llvm::any_of(record->methods(), isWritten))
      report.error(argument->getSourceRange(), "invalid-launch",
                   "a launch from device code cannot pass an object with a copy constructor or a "
                   "destructor of its own");
  }
}

void checkLaunch(const FunctionDecl& caller, const CallExpr& call, Report& report) {
  const FunctionDecl* callee = call.getDirectCallee();
  const SourceRange name = call.getCallee()->getSourceRange();
  const project::CompileOptions& options = report.options();
  const bool isLaunch = isa<CUDAKernelCallExpr>(call);
  if (callee != nullptr && isKernel(*callee) != isLaunch) {
    if (model::Diagnostic* diagnostic = report.error(
            name, "invalid-launch",
            describe(*callee) + (isLaunch ? " cannot be launched; only a __global__ "
                                            "function can"
                                          : " must be launched, with <<<grid, block>>>")))
      report.note(*diagnostic, callee->getLocation(), "it is declared here");
    return;
  }
  if (!isLaunch || caller.isDependentContext())
    return;
  if (report.sides().device && runsOnDevice(caller) &&
      (options.isBuiltWithNvcc() || !runsOnHost(caller))) {
    if (options.relocatableDeviceCode == project::Switch::Off)
      report.error(name, "needs-flag",
                   "a launch from device code needs relocatable device code: build with -rdc=true");
    else
      checkDeviceLaunchArguments(call, report);
  }
  if (const std::optional<LaunchSyntax> launch = asLaunch(call);
      launch && launch->stream == nullptr && !options.warnings.disabled &&
      options.warnings.isErrorKind("default-stream-launch"))
    report.error(name, "invalid-launch",
                 "a launch needs a stream under -Werror default-stream-launch");
}

/// What `node` needs that the device lacks; null if nothing.
const char* missingOnDevice(const Stmt& node) {
  if (isa<CXXThrowExpr, CXXTryStmt>(node))
    return "device code has no exceptions";
  if (isa<CXXTypeidExpr, CXXDynamicCastExpr>(node))
    return "device code has no typeid or dynamic_cast";
  if (isa<AddrLabelExpr>(node))
    return "device code cannot take the address of a label";
  const auto* address = dyn_cast<UnaryOperator>(&node);
  const auto* name = address != nullptr && address->getOpcode() == UO_AddrOf
                         ? dyn_cast<DeclRefExpr>(address->getSubExpr()->IgnoreParens())
                         : nullptr;
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && builtinOf(*variable)
             ? "a built-in variable has no address; copy it first"
             : nullptr;
}

void checkBody(const FunctionDecl& function, Report& report) {
  const bool isDeviceCode = report.sides().device && runsOnDevice(function) &&
                            !function.isDependentContext() &&
                            (report.options().isBuiltWithNvcc() || !runsOnHost(function));
  forEachEvaluated(function, [&](const Stmt& node) {
    if (const auto* call = dyn_cast<CallExpr>(&node))
      checkLaunch(function, *call, report);
    else if (const char* missing = isDeviceCode ? missingOnDevice(node) : nullptr)
      report.error(node.getBeginLoc(), "unsupported-on-device", missing);
  });
}

/// Each side has its own table of virtual functions.
void checkMember(const CXXMethodDecl& method, Report& report) {
  for (const CXXMethodDecl* overridden : method.overridden_methods()) {
    if (!method.isFirstDecl() || isGenerated(method) || isGenerated(*overridden) ||
        executionSpaceOf(method) == executionSpaceOf(*overridden))
      continue;
    if (model::Diagnostic* diagnostic =
            report.error(method.getLocation(), "wrong-side-override",
                         fmt::format("{} cannot override {}; give both the same specifiers",
                                     describe(method), describe(*overridden))))
      report.note(*diagnostic, overridden->getLocation(), "it is declared here");
  }
  if (method.getLexicalDeclContext()->isRecord() &&
      method.getFriendObjectKind() == Decl::FOK_None && method.isFunctionTemplateSpecialization() &&
      !method.getParent()->isDependentContext() &&
      method.getTemplateSpecializationKind() == TSK_ExplicitSpecialization &&
      method.getPreviousDecl() != nullptr && !method.getParent()->getTemplateInstantiationPattern())
    report.error(method.getLocation(), "specialization-in-class",
                 "nvcc takes an explicit specialization only outside its class");
}

} // namespace

void checkConstructs(const Definitions& definitions, Report& report) {
  for (const FunctionDecl* function : definitions.functions) {
    checkBody(*function, report);
    if (const auto* method = dyn_cast<CXXMethodDecl>(function);
        method != nullptr && report.options().isBuiltWithNvcc())
      checkMember(*method, report);
  }
}

} // namespace cudals::cuda::rules
