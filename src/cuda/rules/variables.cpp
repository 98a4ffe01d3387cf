#include "rules.h"
#include "unnameable_types.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

constexpr int kDeviceVariableWarning = 20091;
constexpr std::int64_t kConstantBytes = 64 << 10;

const char* spelling(MemorySpace space) {
  return space == MemorySpace::Shared     ? "__shared__"
         : space == MemorySpace::Constant ? "__constant__"
         : space == MemorySpace::Managed  ? "__managed__"
                                          : "__device__";
}

bool hasWrittenInitializer(const VarDecl& variable) {
  const Expr* initializer = variable.getInit();
  if (initializer == nullptr || isa<ParenListExpr>(initializer) || initializer->isTypeDependent() ||
      initializer->containsErrors() || variable.getType()->isDependentType())
    return false;
  const auto* construction = dyn_cast<CXXConstructExpr>(initializer->IgnoreImplicit());
  return construction == nullptr ||
         llvm::any_of(construction->arguments(),
                      [](const Expr* argument) { return !argument->isDefaultArgument(); });
}

/// Whether a constructor or a destructor surely has code to run. One whose body this parse has left
/// out may not.
bool doesWork(const CXXMethodDecl& method) {
  const FunctionDecl* definition = method.getDefinition();
  if (method.isTrivial() || (definition != nullptr && definition->hasSkippedBody()))
    return false;
  if (definition == nullptr)
    return !method.isTemplateInstantiation() && !method.isDefaulted();
  if (const auto* body = dyn_cast_or_null<CompoundStmt>(definition->getBody());
      body != nullptr && !llvm::all_of(body->body(), llvm::IsaPred<NullStmt>))
    return true;
  const auto* constructor = dyn_cast<CXXConstructorDecl>(definition);
  return constructor != nullptr &&
         llvm::any_of(constructor->inits(), [](const CXXCtorInitializer* initializer) {
           const auto* nested =
               dyn_cast<CXXConstructExpr>(initializer->getInit()->IgnoreImplicit());
           return nested == nullptr ? initializer->isWritten()
                                    : doesWork(*nested->getConstructor());
         });
}

/// Nothing runs on the device before a kernel or after it, so its variables start as plain bytes.
bool needsCodeToLive(const VarDecl& variable) {
  const Expr* initializer = variable.getInit();
  if (initializer == nullptr || initializer->isInstantiationDependent() ||
      initializer->containsErrors() || variable.isTemplated())
    return false;
  const CXXRecordDecl* record =
      variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && record->getDestructor() != nullptr &&
      !record->getDestructor()->isConstexpr() && doesWork(*record->getDestructor()))
    return true;
  if (variable.hasConstantInitialization() || variable.evaluateValue() != nullptr ||
      initializer->isConstantInitializer(variable.getASTContext(),
                                         variable.getType()->isReferenceType()))
    return false;
  const auto* construction = dyn_cast<CXXConstructExpr>(initializer->IgnoreImplicit());
  return construction == nullptr || construction->getNumArgs() > 0 ||
         doesWork(*construction->getConstructor());
}

class VariableChecker {
public:
  VariableChecker(const VarDecl& variable, Report& report)
      : variable_(variable), report_(report), space_(memorySpaceOf(variable)) {}

  void checkGlobal() {
    if (space_ == MemorySpace::None)
      return;
    checkSpecifiers();
    checkInitializer();
    if (!isNvcc())
      return;
    const auto* scope = dyn_cast<NamespaceDecl>(variable_.getDeclContext());
    rejectIf(variable_.isStaticDataMember(), "cannot be a member of a class");
    rejectIf(isa<DecompositionDecl>(variable_), "cannot be a structured binding");
    rejectIf(scope != nullptr && scope->isInline() && scope->isAnonymousNamespace(),
             "cannot be in an inline namespace without a name");
    rejectIf(variable_.isInlineSpecified() && variable_.isExternallyVisible() &&
                 !variable_.isTemplated() && !isa<VarTemplateSpecializationDecl>(variable_) &&
                 report_.options().relocatableDeviceCode == project::Switch::Off,
             "that is inline needs -rdc=true, or must be static");
  }

  void checkLocal(const FunctionDecl& function) {
    const bool isHostCode = report_.sides().host && runsOnHost(function) &&
                            !variable_.hasExternalStorage() &&
                            (isNvcc() || !runsOnDevice(function));
    rejectIf(isHostCode && space_ != MemorySpace::None &&
                 (space_ == MemorySpace::Shared || !runsOnDevice(function)),
             "cannot be declared in code that runs on the host");
    checkSpecifiers();
    if (!report_.sides().device || !runsOnDevice(function) || function.isDependentContext())
      return;
    rejectIf(space_ != MemorySpace::None && variable_.hasLocalStorage(),
             "in a function must be static");
    if (!isNvcc() && runsOnHost(function))
      return;
    const QualType type = variable_.getType();
    if (variable_.getTLSKind() != VarDecl::TLS_None)
      unsupported("device code has no thread_local variables");
    else if (type->isVariableArrayType())
      unsupported("the size of an array in device code must be a constant");
    else if (isNvcc() && isKernel(function) && !variable_.hasExternalStorage() &&
             type->isConstantArrayType() && bytesOf(variable_) == 0)
      unsupported("an array in device code cannot be empty");
    else if (variable_.isStaticLocal() && space_ != MemorySpace::Shared)
      checkInitializer();
  }

private:
  bool isNvcc() const { return report_.options().isBuiltWithNvcc(); }

  void rejectIf(bool isFaulty, StringRef what) {
    if (isFaulty)
      report_.error(
          variable_.getLocation(), "invalid-memory-space",
          fmt::format("a {} variable {}",
                      space_ == MemorySpace::None ? "device function's static" : spelling(space_),
                      what.str()));
  }

  void unsupported(const char* message) {
    report_.error(variable_.getLocation(), "unsupported-on-device", message);
  }

  void checkSpecifiers() {
    const QualType type = variable_.getType();
    const auto has = [&](StringRef name) { return findSpecifier(variable_, name) != nullptr; };
    rejectIf(has("shared") + has("constant") + has("managed") > 1,
             "cannot be in another memory space as well");
    rejectIf(space_ == MemorySpace::Shared && hasWrittenInitializer(variable_),
             "cannot have an initializer; let a thread set it");
    rejectIf(space_ != MemorySpace::None && variable_.getTLSKind() != VarDecl::TLS_None,
             "cannot be thread_local");
    rejectIf(space_ == MemorySpace::Managed && isNvcc() &&
                 (type.isConstQualified() || type->isReferenceType()),
             "cannot be const or a reference");
  }

  void checkInitializer() {
    rejectIf(report_.sides().device && needsCodeToLive(variable_),
             "needs a constant initializer, or a constructor and a destructor that do nothing");
  }

  const VarDecl& variable_;
  Report& report_;
  MemorySpace space_;
};

void checkHostAccess(const Stmt& node, Report& report) {
  const Expr* accessed = nullptr;
  if (const auto* cast = dyn_cast<ImplicitCastExpr>(&node))
    accessed = cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr() : nullptr;
  else if (const auto* assignment = dyn_cast<BinaryOperator>(&node))
    accessed = assignment->isAssignmentOp() ? assignment->getLHS() : nullptr;
  const auto* name =
      accessed != nullptr ? dyn_cast<DeclRefExpr>(accessed->IgnoreParens()) : nullptr;
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || !variable->isFileVarDecl() || name->isNonOdrUse() != NOUR_None)
    return;
  const MemorySpace space = memorySpaceOf(*variable);
  if (space == MemorySpace::Device || space == MemorySpace::Constant)
    report.warning(kDeviceVariableWarning, name->getSourceRange(), "wrong-side-variable",
                   fmt::format("the host cannot reach '{}' directly; use cudaMemcpyToSymbol or "
                               "cudaMemcpyFromSymbol",
                               variable->getNameAsString()));
}

void checkTemplateArguments(const Stmt& node, Report& report) {
  const auto* name = dyn_cast<DeclRefExpr>(&node);
  const auto* instance =
      name != nullptr ? dyn_cast<VarTemplateSpecializationDecl>(name->getDecl()) : nullptr;
  if (instance == nullptr || memorySpaceOf(*instance) == MemorySpace::None ||
      instance->isConstexpr() || !report.options().isBuiltWithNvcc())
    return;
  if (const std::optional<Unnameable> found = findUnnameable(instance->getTemplateArgs().asArray()))
    report.error(name->getSourceRange(), "invalid-memory-space",
                 "a variable on the device cannot be instantiated with " + found->describe());
}

/// ptxas keeps even the constants that nothing uses, unless they are `const`.
void checkConstantBytes(const Definitions& definitions, Report& report) {
  std::int64_t total = 0;
  for (const VarDecl* variable : definitions.variables) {
    if (memorySpaceOf(*variable) != MemorySpace::Constant || variable->isTemplated() ||
        variable->isThisDeclarationADefinition() != VarDecl::Definition ||
        variable->getType().isConstant(variable->getASTContext()))
      continue;
    total += bytesOf(*variable).value_or(0);
    if (total > kConstantBytes) {
      report.error(
          variable->getLocation(), "exceeds-limit",
          fmt::format("with '{}', the file has {} bytes of __constant__ data, but the limit "
                      "is {}",
                      variable->getNameAsString(), total, kConstantBytes));
      return;
    }
  }
}

} // namespace

std::optional<std::int64_t> bytesOf(const VarDecl& variable) {
  const QualType type = variable.getType();
  if (variable.isInvalidDecl() || type->isDependentType() || type->isIncompleteType() ||
      type->isUndeducedType() || !type->isConstantSizeType())
    return std::nullopt;
  return variable.getASTContext().getTypeSizeInChars(type).getQuantity();
}

void checkVariables(const Definitions& definitions, Report& report) {
  for (const VarDecl* variable : definitions.variables)
    VariableChecker(*variable, report).checkGlobal();
  if (report.sides().device)
    checkConstantBytes(definitions, report);
  for (const FunctionDecl* function : definitions.functions) {
    const bool isHostCode = report.sides().host && !runsOnDevice(*function);
    forEachEvaluated(*function, [&](const Stmt& node) {
      if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
        for (const Decl* decl : declarations->decls())
          if (const auto* local = dyn_cast<VarDecl>(decl); local && !local->isInvalidDecl())
            VariableChecker(*local, report).checkLocal(*function);
      } else if (isHostCode) {
        checkHostAccess(node, report);
        checkTemplateArguments(node, report);
      }
    });
    if (report.sides().device && isKernel(*function) && !function->isDependentContext())
      checkSharedBytes(*function, report);
  }
}

} // namespace cudals::cuda::rules
