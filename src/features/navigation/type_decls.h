#pragma once

#include <clang/AST/Type.h>
#include <llvm/ADT/SmallVector.h>

namespace cudals::features {

using Decls = llvm::SmallVector<const clang::NamedDecl*, 2>;

/// Adds the declarations that `type` names, through pointers, arrays and smart pointers.
void addTypeDecls(clang::QualType type, clang::ASTContext& context, Decls& found);

/// Those of the types that `decls` have, or are.
Decls typesOf(const Decls& decls, clang::ASTContext& context);

} // namespace cudals::features
