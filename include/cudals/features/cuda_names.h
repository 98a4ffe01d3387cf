#pragma once

#include "cudals/catalog/catalog.h"
#include "cudals/frontend/parsed_unit.h"

#include <string>
#include <string_view>

namespace clang {
class EnumDecl;
class MacroInfo;
class NamedDecl;
class QualType;
} // namespace clang

namespace cudals::features {

/// Tells which of a parse's names are CUDA's, and what the catalog says of them.
class CudaNames {
public:
  explicit CudaNames(const frontend::ParsedUnit& unit);

  const catalog::Catalog& catalog() const { return *catalog_; }

  /// Whether the toolkit declares it, though the user's code may declare it again.
  bool isCudas(const clang::NamedDecl& decl) const;
  /// Whether the toolkit or a system header declares it.
  bool isLibrarys(const clang::NamedDecl& decl) const;

  /// The entry of `decl`, or of its family. Null for a user's own, unless a word pack names it.
  const catalog::Entry* entryOf(const clang::NamedDecl& decl) const;
  /// The same for a macro that the file spells.
  const catalog::Entry* entryOf(const frontend::MacroOccurrence& macro) const;

  /// Whether the global `name` is declared by the user's code alone.
  bool isUsers(std::string_view name) const;

  /// Whether `name` is spelled like the runtime's, yet neither the toolkit nor the catalog has it.
  bool isMisspelledRuntimeName(std::string_view name) const;

  /// The user's macro `name` as if it were used at `range`, where the preprocessor did not look.
  std::optional<frontend::MacroOccurrence> usersMacro(std::string_view name,
                                                      const Range& range) const;

  /// The definition that holds where the file spells `macro`. Null if it is not defined.
  const clang::MacroInfo* definitionOf(const frontend::MacroOccurrence& macro) const;

private:
  const frontend::ParsedUnit& unit_;
  std::shared_ptr<const catalog::Catalog> catalog_;
};

/// The name that users write, with its scopes but without template arguments, inner namespaces
/// and the suffixes that the toolkit's macros add: `cuMemAlloc` for `cuMemAlloc_v2`.
std::string catalogName(const clang::NamedDecl& decl);

} // namespace cudals::features
