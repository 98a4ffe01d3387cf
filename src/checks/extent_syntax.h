#pragma once

namespace clang {
class Expr;
class UnaryExprOrTypeTraitExpr;
} // namespace clang

/// How the size of a grid, a block or a buffer is written.
namespace cudals::checks {

/// `expression` without conversions, and the first extent of a `dim3` that is made in place.
const clang::Expr* firstExtent(const clang::Expr* expression);

/// The same, with variables followed to what they start as.
const clang::Expr* definitionOf(const clang::Expr* expression);

/// The first `sizeof` among the factors of `count`.
const clang::UnaryExprOrTypeTraitExpr* sizeofFactor(const clang::Expr& count);
/// Whether `count` has a number or an operation that may turn one unit into another.
bool convertsUnits(const clang::Expr& count);

} // namespace cudals::checks
