#include "type_decls.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/HeuristicResolver.h>

namespace cudals::features {

using namespace clang;

void addTypeDecls(QualType type, ASTContext& context, Decls& found) {
  while (!type.isNull()) {
    const Type& plain = *type.getTypePtr();
    if (const auto* alias = dyn_cast<TypedefType>(&plain))
      return found.push_back(alias->getDecl());
    if (const auto* parameter = dyn_cast<TemplateTypeParmType>(&plain)) {
      if (parameter->getDecl() != nullptr)
        found.push_back(parameter->getDecl());
      return;
    }
    if (isa<TagType, TemplateSpecializationType>(plain)) {
      const HeuristicResolver resolver(context);
      const TagDecl* tag = resolver.resolveTypeToTagDecl(type);
      if (tag != nullptr) {
        found.push_back(tag);
        const QualType pointee =
            tag->isInStdNamespace() ? resolver.getPointeeType(type) : QualType();
        if (const TagDecl* held = pointee.isNull() ? nullptr : pointee->getAsTagDecl())
          found.push_back(held);
        return;
      }
    }
    if (const QualType desugared = plain.getLocallyUnqualifiedSingleStepDesugaredType();
        desugared.getTypePtr() != &plain)
      type = desugared;
    else if (const auto* array = dyn_cast<ArrayType>(&plain))
      type = array->getElementType();
    else if (const auto* function = dyn_cast<FunctionType>(&plain))
      type = function->getReturnType();
    else
      type = plain.getPointeeType();
  }
}

Decls typesOf(const Decls& decls, ASTContext& context) {
  Decls types;
  for (const NamedDecl* decl : decls) {
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl))
      types.push_back(cast<CXXMethodDecl>(decl)->getParent());
    else if (const auto* value = dyn_cast<ValueDecl>(decl))
      addTypeDecls(value->getType(), context, types);
    else if (const auto* alias = dyn_cast<TypedefNameDecl>(decl))
      addTypeDecls(alias->getUnderlyingType(), context, types);
    else if (isa<TypeDecl>(decl))
      types.push_back(decl);
  }
  return types;
}

} // namespace cudals::features
