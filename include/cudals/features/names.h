#pragma once

#include "cudals/frontend/parsed_unit.h"

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <vector>

namespace clang {
class Expr;
class NamedDecl;
} // namespace clang

/// The names that code spells, and what each means. Macros are in `ParsedUnit::directives`.
namespace cudals::features {

enum class NameRole {
  Declaration,
  Definition,
  /// Any use that is none of the others, that of a type or a namespace included.
  Read,
  /// Assigned, incremented, initialised, or passed by a reference or an address that is not const.
  /// `a[i] = 0` and `s.x = 0` write to the array `a` and to `s`; `p[i] = 0` only reads `p`.
  Write,
  Call,
  Launch,
};

struct Name {
  /// The name's token: for a destructor the one after `~`, for `operator+` the word `operator`.
  /// Not set by `forEachName`.
  Range range;
  /// The same token, which may come from a macro.
  clang::SourceLocation location;
  /// What it means: one declaration, several for an overload set that only an instantiation can
  /// resolve, none for a dependent name that cannot be guessed.
  ///
  /// This is the most specific declaration: the instantiation that is used (see `writtenDecl`), an
  /// alias rather than what it stands for, but the target of a using-declaration. It is never the
  /// `TemplateDecl` of a class, function, variable or alias, but the declaration inside it. Where
  /// the role declares, it is that very redeclaration.
  llvm::SmallVector<const clang::NamedDecl*, 1> decls;
  NameRole role = NameRole::Read;
  /// The innermost function, class, enum, namespace, field or non-local variable whose declaration
  /// holds the name, other than the one that it declares. Lambdas do not count. Null at the top.
  const clang::NamedDecl* container = nullptr;
  /// The expression that the name is, such as a `DeclRefExpr` or a `MemberExpr`, if it is one.
  const clang::Expr* expression = nullptr;
  /// It depends on a template parameter, so `decls` is a guess.
  bool dependent = false;
  /// A dependent name that stands where only a type can.
  bool namesType = false;
  /// The token is not the declaration's name, yet uses it: the operator in `a + b`; the variable in
  /// `T x(1)` or the bracket in `T(1)`, for the constructor that runs. Rename leaves these alone.
  bool implicit = false;

  bool declares() const { return role == NameRole::Declaration || role == NameRole::Definition; }
  /// Whether an instance of the template around it tells more: its meaning, type or value.
  bool dependsOnInstance() const;
  /// The first of `decls`, or null.
  const clang::NamedDecl* decl() const { return decls.empty() ? nullptr : decls.front(); }
};

/// Every name that the file spells, in order. Names in macros' arguments count, once for each
/// meaning; names in macros' bodies do not. Where one token has several entries, as a variable and
/// its constructor do, those that are not `implicit` come first.
std::vector<Name> namesInFile(const frontend::ParsedUnit& unit);

/// Those that touch `range`. Only the code around it is visited.
std::vector<Name> namesIn(const frontend::ParsedUnit& unit, const Range& range);

/// The name under the cursor, or else the one that ends there.
std::optional<Name> nameAt(const frontend::ParsedUnit& unit, Position position);

/// Reports the names in `decl`, which may be in any file, in no set order and without their
/// `range`. Those from macros' bodies are among them.
void forEachName(const clang::Decl& decl, llvm::function_ref<void(const Name&)> report);

/// The declaration as the source has it: for an instantiation, or a member or local of one, its
/// pattern; for a template, the declaration inside it; otherwise `decl` itself.
const clang::NamedDecl& writtenDecl(const clang::NamedDecl& decl);

} // namespace cudals::features
