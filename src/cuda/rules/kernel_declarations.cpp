#include "rules.h"
#include "unnameable_types.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

/// Whether this declaration has the specifier, or one before it; with `isOwn`, only this one.
bool says(const Decl& decl, StringRef specifier, bool isOwn = false) {
  return llvm::any_of(decl.specific_attrs<AnnotateAttr>(), [&](const AnnotateAttr* attribute) {
    return attribute->getAnnotation().split('.').second == specifier &&
           !(isOwn && attribute->isInherited());
  });
}

class KernelChecker {
public:
  KernelChecker(const FunctionDecl& kernel, Report& report) : kernel_(kernel), report_(report) {}

  void check() {
    const QualType result = kernel_.getReturnType();
    const auto* method = dyn_cast<CXXMethodDecl>(&kernel_);
    rejectIf(!result->isVoidType() && !result->isDependentType() && !result->isUndeducedType(),
             "must return void");
    rejectIf(method != nullptr && (!method->isStatic() || isNvcc()),
             "cannot be a member of a class");
    rejectIf(kernel_.isVariadic(), "cannot take '...'");
    rejectIf(kernel_.isConstexpr(), "cannot be constexpr");
    rejectIf(says(kernel_, "device") || says(kernel_, "host"),
             "cannot be __device__ or __host__ as well");
    checkClusters();
    if (isNvcc())
      checkForm();
    if (!kernel_.isDependentContext())
      checkParameters();
  }

private:
  bool isNvcc() const { return report_.options().isBuiltWithNvcc(); }

  void rejectIf(bool isFaulty, StringRef what, SourceRange range = {}) {
    if (isFaulty)
      report_.error(range.isValid() ? range : kernel_.getLocation(), "invalid-kernel",
                    "a __global__ function " + what.str());
  }

  /// What only nvcc rejects, mostly because it could not write the kernel's stub.
  void checkForm() {
    const bool isPlain = kernel_.getTemplatedKind() == FunctionDecl::TK_NonTemplate;
    const bool isDefinition = kernel_.isThisDeclarationADefinition();
    rejectIf(isPlain && kernel_.getDeclaredReturnType()->getContainedAutoType() != nullptr,
             "cannot deduce its return type; write void");
    rejectIf(kernel_.getExceptionSpecType() != EST_None, "cannot have an exception specification");
    rejectIf(kernel_.isOverloadedOperator(), "cannot be an operator");
    const FunctionDecl* pattern = kernel_.getTemplateInstantiationPattern();
    rejectIf(isDefinition &&
                 (pattern ? pattern : &kernel_)->getFriendObjectKind() != Decl::FOK_None,
             "cannot be defined in a friend declaration");
    rejectIf(says(kernel_, "launch_bounds") && says(kernel_, "maxnreg"),
             "cannot have both __launch_bounds__ and __maxnreg__");
    const auto* space = dyn_cast<NamespaceDecl>(kernel_.getDeclContext());
    rejectIf(space != nullptr && space->isInline() && space->isAnonymousNamespace(),
             "cannot be in an inline namespace without a name");
    if (const FunctionTemplateDecl* generic = kernel_.getDescribedFunctionTemplate())
      rejectIf(llvm::any_of(generic->getTemplateParameters()->asArray().drop_back(),
                            [](const NamedDecl* each) { return each->isTemplateParameterPack(); }),
               "can have one parameter pack, as its last template parameter");
    const project::WarningFlags& warnings = report_.options().warnings;
    rejectIf(warnings.isErrorKind("missing-launch-bounds") && !warnings.disabled && isDefinition &&
                 !kernel_.isDependentContext() && !says(kernel_, "launch_bounds") &&
                 !says(kernel_, "maxnreg"),
             "needs __launch_bounds__ under -Werror missing-launch-bounds");
  }

  void requireArchitecture(int number, SourceRange range, StringRef what) {
    const std::optional<catalog::Architecture>& architecture = report_.unit().pass().architecture;
    if (architecture && architecture->number < number && !report_.options().architecturesGuessed &&
        !kernel_.isDependentContext())
      report_.error(range, "needs-architecture",
                    fmt::format("{} sm_{} or newer, but this file is compiled for {}", what.str(),
                                number, architecture->name()));
  }

  void checkClusters() {
    if (const AnnotateAttr* clusters = findSpecifier(kernel_, "cluster_dims"))
      requireArchitecture(90, clusters->getRange(), "clusters need");
  }

  void checkParameters() {
    const ASTContext& context = kernel_.getASTContext();
    const FunctionDecl* previous = kernel_.getPreviousDecl();
    std::uint64_t bytes = 0;
    for (const auto [index, parameter] : llvm::enumerate(kernel_.parameters())) {
      const QualType type = parameter->getType();
      const SourceRange range = parameter->getSourceRange();
      const bool isGridConstant = says(*parameter, "grid_constant", true);
      if (isGridConstant && !type.isConstQualified())
        report_.error(range, "invalid-kernel", "a __grid_constant__ parameter must be const");
      if (isGridConstant)
        requireArchitecture(70, range, "__grid_constant__ needs");
      if (!isNvcc() || parameter->isInvalidDecl())
        continue;
      rejectIf(type->isRValueReferenceType(), "cannot take an rvalue reference", range);
      rejectIf(isInitializerList(type), "cannot take a std::initializer_list", range);
      rejectIf(context.hasSameType(parameter->getOriginalType(), context.getBuiltinVaListType()),
               "cannot take a va_list", range);
      rejectIf(previous != nullptr && kernel_.getTemplatedKind() == FunctionDecl::TK_NonTemplate &&
                   isGridConstant != says(*previous->getParamDecl(index), "grid_constant", true),
               "needs __grid_constant__ on the same parameters in each declaration", range);
      if (type->isIncompleteType() || !kernel_.doesThisDeclarationHaveABody())
        continue;
      const TypeInfoChars size = context.getTypeInfoInChars(type);
      rejectIf(size.Width.isZero(), "cannot take a parameter of no size", range);
      bytes = llvm::alignTo(bytes, size.Align.getQuantity()) + size.Width.getQuantity();
    }
    if (report_.sides().device)
      rejectIf(bytes > parameterLimit(),
               fmt::format("can take {} bytes of parameters, and these need {}; pass a pointer",
                           parameterLimit(), bytes));
  }

  std::uint64_t parameterLimit() const {
    const std::optional<project::Toolkit>& toolkit = report_.options().toolkit;
    const bool isOld =
        report_.unit().pass().architecture.value_or(catalog::Architecture{}).number < 70 ||
        (toolkit && std::pair(toolkit->major, toolkit->minor) < std::pair(12, 1));
    return isOld ? 4096 : 32764;
  }

  const FunctionDecl& kernel_;
  Report& report_;
};

void checkRedeclaration(const FunctionDecl& function, Report& report) {
  const FunctionDecl* previous = function.getPreviousDecl();
  // A specialization takes its specifiers from its template.
  if (previous == nullptr || function.isFunctionTemplateSpecialization() ||
      function.isTemplateInstantiation() || previous->isInvalidDecl() ||
      says(function, "global", true) == says(*previous, "global"))
    return;
  if (model::Diagnostic* diagnostic =
          report.error(function.getLocation(), "invalid-kernel",
                       "a __global__ function needs __global__ in each of its declarations"))
    report.note(*diagnostic, previous->getLocation(), "it is declared here");
}

void checkOtherFunction(const FunctionDecl& function, Report& report) {
  for (const char* name : {"launch_bounds", "maxnreg", "cluster_dims"})
    if (const AnnotateAttr* specifier = findSpecifier(function, name))
      report.error(specifier->getRange(), "invalid-kernel",
                   fmt::format("__{}__ is only for a __global__ function", name));
  for (const ParmVarDecl* parameter : function.parameters())
    if (says(*parameter, "grid_constant"))
      report.error(parameter->getSourceRange(), "invalid-kernel",
                   "__grid_constant__ is only for the parameters of a __global__ function");
  if (function.isMain() && runsOnDevice(function))
    report.error(function.getLocation(), "invalid-kernel", "main cannot be __device__");
}

void checkInstance(const FunctionUse& use, Report& report) {
  const auto fault = faultOfInstance(*use.function);
  if (!fault)
    return;
  const bool isLambda = fault->second.reason == Unnameable::Reason::HostLambda;
  if (model::Diagnostic* diagnostic =
          report.error(use.range, isLambda ? "invalid-lambda" : "invalid-kernel", fault->first))
    report.note(*diagnostic, fault->second.decl->getLocation(), "it is defined here");
}

} // namespace

void checkKernels(const Definitions& definitions, Report& report) {
  const bool isNvcc = report.options().isBuiltWithNvcc();
  for (const FunctionDecl* function : definitions.functions) {
    if (isNvcc)
      checkRedeclaration(*function, report);
    // A lambda's `__global__` is ignored.
    if (isKernel(*function) && !isLambdaCallOperator(function)) {
      if (says(*function, "global") || function->isFunctionTemplateSpecialization())
        KernelChecker(*function, report).check();
    } else if (isNvcc) {
      checkOtherFunction(*function, report);
    }
    if (isNvcc && report.sides().device && !function->isDependentContext())
      forEachFunctionUse(*function, [&](const FunctionUse& use) { checkInstance(use, report); });
  }
}

} // namespace cudals::cuda::rules
