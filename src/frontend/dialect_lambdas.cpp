#include "dialect.h"
#include "instantiation_watcher.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>

namespace cudals::frontend {
namespace {

using namespace clang;

/// The type of the first argument, if it is that of a lambda which host code marks `__device__`.
CXXRecordDecl* extendedClosureOf(const ClassTemplateSpecializationDecl& trait) {
  const ArrayRef<TemplateArgument> arguments = trait.getTemplateArgs().asArray();
  CXXRecordDecl* closure = !arguments.empty() && arguments[0].getKind() == TemplateArgument::Type
                               ? arguments[0].getAsType()->getAsCXXRecordDecl()
                               : nullptr;
  if (closure == nullptr || !closure->isLambda() || !isForDevice(*closure->getLambdaCallOperator()))
    return nullptr;
  const FunctionDecl* around = closure->isLocalClass();
  while (around != nullptr && !isForDeviceOnly(*around) && isLambdaCallOperator(around))
    around = cast<CXXMethodDecl>(around)->getParent()->isLocalClass();
  return around != nullptr && !isForDeviceOnly(*around) ? closure : nullptr;
}

void addMember(CXXRecordDecl& closure, StringRef name) {
  ASTContext& context = closure.getASTContext();
  auto* member = TypedefDecl::Create(context, &closure, {}, {}, &context.Idents.get(name),
                                     context.getTrivialTypeSourceInfo(context.VoidTy));
  member->setImplicit();
  member->setAccess(AS_public);
  closure.addDecl(member);
}

class LambdaTraits : public InstantiationWatcher {
public:
  explicit LambdaTraits(Traits& traits) : traits_(traits) {}

  void atTemplateBegin(const Sema& sema, const Work& work) override {
    const auto* trait = instantiated<ClassTemplateSpecializationDecl>(work);
    const StringRef name = trait != nullptr ? trait->getName() : "";
    if (!name.starts_with("__cudals_lambda") && name != "__invoke_of" && name != "invoke_result")
      return;
    CXXRecordDecl* closure = extendedClosureOf(*trait);
    if (closure == nullptr)
      return;
    const CXXMethodDecl& body = *closure->getLambdaCallOperator();
    if (name == "__cudals_lambda")
      addMember(*closure, isForDeviceOnly(body) ? "__cudals_device" : "__cudals_both");
    else if (isForDeviceOnly(body) && name != "__cudals_lambda_result")
      traits_.asksForLambdaResult |= !trait->isInStdNamespace() && !isResultKnown(body, sema);
    else if (isForDeviceOnly(body) && isResultKnown(body, sema))
      addMember(*closure, "__cudals_result");
  }

private:
  /// The host's compiler sees only a written result, and none of the device's code.
  static bool isResultKnown(const CXXMethodDecl& body, const Sema& sema) {
    return body.getDeclaredReturnType()->getContainedAutoType() == nullptr ||
           llvm::any_of(sema.CodeSynthesisContexts, [](const Work& outer) {
             const auto* function = instantiated<FunctionDecl>(outer);
             return function != nullptr && isForDevice(*function);
           });
  }

  Traits& traits_;
};

} // namespace

void addLambdaTraits(Sema& sema, Traits& traits) {
  sema.TemplateInstCallbacks.push_back(std::make_unique<LambdaTraits>(traits));
}

} // namespace cudals::frontend
