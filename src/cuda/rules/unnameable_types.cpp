#include "unnameable_types.h"

#include "rules.h"

#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;
using Reason = Unnameable::Reason;

class Finder {
public:
  std::optional<Unnameable> run(ArrayRef<TemplateArgument> arguments) {
    llvm::append_range(pending_, arguments);
    while (!pending_.empty() && !found_) {
      const TemplateArgument argument = pending_.pop_back_val();
      if (argument.getKind() == TemplateArgument::Pack)
        llvm::append_range(pending_, argument.pack_elements());
      else if (argument.getKind() == TemplateArgument::Type)
        see(argument.getAsType().getCanonicalType());
      else if (argument.getKind() == TemplateArgument::Template)
        if (const TemplateDecl* named = argument.getAsTemplate().getAsTemplateDecl();
            named != nullptr && isHidden(*named))
          found_ = {named, Reason::Private};
    }
    return found_;
  }

private:
  void see(QualType type) {
    if (type->isDependentType() || !seen_.insert(type.getTypePtr()).second)
      return;
    if (const TagDecl* tag = type->getAsTagDecl()) {
      see(*tag);
    } else if (const auto* function = type->getAs<FunctionProtoType>()) {
      pending_.emplace_back(function->getReturnType());
      for (const QualType parameter : function->param_types())
        pending_.emplace_back(parameter);
    } else if (const ArrayType* array = type->getAsArrayTypeUnsafe()) {
      pending_.emplace_back(array->getElementType());
    } else if (const QualType pointee = type->getPointeeType(); !pointee.isNull()) {
      pending_.emplace_back(pointee);
    }
  }

  void see(const TagDecl& tag) {
    const auto* record = dyn_cast<CXXRecordDecl>(&tag);
    const auto* around = dyn_cast_or_null<FunctionDecl>(tag.getParentFunctionOrMethod());
    if (around != nullptr && runsOnDevice(*around))
      return;
    if (record != nullptr && record->isLambda()) {
      if (!isExtendedLambda(*record))
        found_ = {&tag, Reason::HostLambda};
    } else if (around != nullptr) {
      found_ = {&tag, Reason::Local};
    } else if (!tag.hasNameForLinkage()) {
      found_ = {&tag, Reason::Unnamed};
    } else {
      const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&tag);
      if (instance != nullptr ? isHidden(*instance->getSpecializedTemplate()) : isHidden(tag))
        found_ = {&tag, Reason::Private};
      if (instance != nullptr)
        llvm::append_range(pending_, instance->getTemplateArgs().asArray());
      if (const auto* outer = dyn_cast<TagDecl>(tag.getDeclContext()))
        pending_.emplace_back(tag.getASTContext().getCanonicalTagType(outer));
    }
  }

  SmallVector<TemplateArgument> pending_;
  llvm::SmallPtrSet<const Type*, 16> seen_;
  std::optional<Unnameable> found_;
};

} // namespace

bool isHidden(const Decl& decl) {
  return decl.getAccess() == AS_private || decl.getAccess() == AS_protected;
}

std::string Unnameable::describe() const {
  if (reason == Reason::HostLambda || reason == Reason::Unnamed)
    return reason == Reason::Unnamed ? "a type without a name" : "a host lambda";
  return fmt::format("'{}', which is {}", decl->getNameAsString(),
                     reason == Reason::Local ? "local to a host function" : "private or protected");
}

std::optional<Unnameable> findUnnameable(ArrayRef<TemplateArgument> arguments) {
  return Finder().run(arguments);
}

std::optional<std::pair<std::string, Unnameable>> faultOfInstance(const FunctionDecl& kernel) {
  const TemplateArgumentList* arguments = kernel.getTemplateSpecializationArgs();
  const std::optional<Unnameable> found = arguments != nullptr && isKernel(kernel)
                                              ? findUnnameable(arguments->asArray())
                                              : std::nullopt;
  if (!found)
    return std::nullopt;
  if (found->reason == Reason::HostLambda)
    return std::pair(
        "a kernel cannot take a host lambda; define it in a function, write __device__ "
        "after its captures, and build with --extended-lambda",
        *found);
  return std::pair("a kernel cannot be instantiated with " + found->describe(), *found);
}

bool isExtendedLambda(const CXXRecordDecl& closure) {
  const FunctionDecl* around = closure.isLocalClass();
  const CXXMethodDecl& body = *closure.getLambdaCallOperator();
  return around != nullptr && runsOnHost(*around) && findSpecifier(body, "device") != nullptr;
}

} // namespace cudals::cuda::rules
