#pragma once

#include <clang/AST/Decl.h>

namespace cudals::cuda {

/// The enumeration that `type` is, if its first value is one such as `cudaSuccess`.
inline const clang::EnumDecl* asStatus(clang::QualType type) {
  const clang::EnumDecl* status = type.isNull() ? nullptr : type->getAsEnumDecl();
  if (!status || status->enumerators().empty() ||
      !status->enumerator_begin()->getName().ends_with_insensitive("success"))
    return nullptr;
  return status;
}

} // namespace cudals::cuda
