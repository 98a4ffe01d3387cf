#pragma once

namespace clang {
class Expr;
} // namespace clang

/// How the size of a grid or a block is written.
namespace cudals::checks {

/// `expression` without conversions, and the first extent of a `dim3` that is made in place.
const clang::Expr* firstExtent(const clang::Expr* expression);

/// The same, with variables followed to what they start as.
const clang::Expr* definitionOf(const clang::Expr* expression);

} // namespace cudals::checks
