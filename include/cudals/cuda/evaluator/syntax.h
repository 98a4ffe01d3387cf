#pragma once

#include "cudals/cuda/attributes.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace clang {
class ASTContext;
class AttributedStmt;
class Decl;
class Expr;
class FunctionDecl;
class NamedDecl;
class QualType;
class Stmt;
class ValueDecl;
class VarDecl;
} // namespace clang

namespace cudals::frontend {
class ParsedUnit;
} // namespace cudals::frontend

/// Small questions on the AST that the evaluator and the checks share.
namespace cudals::cuda::evaluator {

/// Empty for null, and for what no identifier names.
llvm::StringRef identifierOf(const clang::NamedDecl* decl);
/// The same in lower case and without underscores, so that all styles of a name are equal.
std::string plainNameOf(const clang::NamedDecl* decl);
/// `name` is as `plainNameOf` gives it.
bool hasWord(llvm::StringRef name, std::initializer_list<llvm::StringRef> words);

/// What names a function alike in every source.
std::string signatureOf(const clang::FunctionDecl& function);

/// Null unless `code` itself is the name of a variable.
const clang::VarDecl* variableNamedBy(const clang::Stmt& code);
/// The same for a variable or a member.
const clang::ValueDecl* holderNamedBy(const clang::Stmt& code);

/// Empty for what no namespace holds.
llvm::StringRef outermostNamespace(const clang::Decl& decl);

/// Visits `root` and what is below it, parents first and without recursion. `visit` says whether to
/// go into a statement's children.
void walk(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> visit);
/// Whether `root` or anything below it is wanted. They are asked in the order of `walk`.
bool hasPart(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> isWanted);

/// Whether the two are written alike, with the same meaning for each name.
bool isSameCode(const clang::Stmt& one, const clang::Stmt& other, const clang::ASTContext& context);

/// The count of the `#pragma unroll` among a loop's attributes, which may be null; 0 without a
/// count, or with one that a template leaves open.
std::optional<std::int64_t> unrollingOf(const clang::AttributedStmt* attributes,
                                        const clang::ASTContext& context);

/// Whether `pointer` is `data()` of a `std::vector` that has the standard allocator.
bool isDataOfHostVector(const clang::Expr* pointer);

/// Whether `function` does nothing with `variable` but read it.
bool isOnlyRead(const clang::VarDecl& variable, const clang::FunctionDecl& function);

/// The axis of the built-in `variable` that `expression` is, directly or as a local's first value.
std::optional<int> axisOf(const clang::Expr& expression, Builtin variable);

/// Whether it is `cudaStream_t`.
bool isStream(clang::QualType type);

/// Whether it is one of PyTorch's tensors, or a reference to one.
bool isTensor(clang::QualType type);
bool takesTensor(const clang::FunctionDecl& function);

/// Whether the compiler found an error in the function, whose AST may then lack statements.
bool hasErrors(const clang::FunctionDecl& function, const frontend::ParsedUnit& unit);

} // namespace cudals::cuda::evaluator
