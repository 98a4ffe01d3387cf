#pragma once

#include "cudals/frontend/parsed_unit.h"
#include "cudals/model/instances.h"

#include <clang/AST/Type.h>
#include <llvm/ADT/DenseMap.h>

namespace cudals::features {

/// Instantiates the value of a constant that nothing has used yet.
void instantiateValue(const clang::VarDecl& variable, const frontend::ParsedUnit& unit);

/// Fills `Instances::scopes` with the members of the types that instances name.
class MemberTables {
public:
  MemberTables(const frontend::ParsedUnit& unit, const model::InstancesQuery& query,
               std::vector<std::vector<model::InstanceMember>>& scopes)
      : unit_(unit), query_(query), scopes_(scopes) {}

  /// That of the class or enum that `type` is, points to or holds.
  model::ScopeIndex scopeOf(clang::QualType type, int depth = 0);
  /// That of the type which `decl` has, returns or is.
  model::ScopeIndex scopeOf(const clang::NamedDecl& decl, int depth = 0);

  /// With the instance's types, unless those are too long to read.
  model::Signature signatureOf(const clang::FunctionDecl& function) const;

private:
  model::InstanceMember describe(const llvm::SmallVector<const clang::NamedDecl*, 1>& overloads,
                                 int depth);

  const frontend::ParsedUnit& unit_;
  const model::InstancesQuery& query_;
  std::vector<std::vector<model::InstanceMember>>& scopes_;
  llvm::DenseMap<const clang::Decl*, model::ScopeIndex> known_;
};

} // namespace cudals::features
