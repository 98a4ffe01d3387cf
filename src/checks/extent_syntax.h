#pragma once

namespace clang {
class Expr;
class NamedDecl;
class Stmt;
} // namespace clang

/// How the size of a grid or a block is written.
namespace cudals::checks {

/// `expression` without conversions, and the first extent of a `dim3` that is made in place.
const clang::Expr* firstExtent(const clang::Expr* expression);

/// The same, with variables followed to what they start as.
const clang::Expr* definitionOf(const clang::Expr* expression);

/// Whether a variable or a member may well be the room that is made for another size.
bool isNamedLikeRoom(const clang::NamedDecl* size);
/// Whether it counts elements, rather than the steps between them or the last index.
bool isNamedLikeCount(const clang::Expr& size);
/// Whether a pointer or an array in the access is named like a table of where rows start.
bool isNamedLikeOffsets(const clang::Stmt* access);
/// The same for a gradient, a histogram or a sum.
bool isNamedLikeSum(const clang::Stmt* access);

} // namespace cudals::checks
