#pragma once

namespace clang {
class ASTContext;
class Stmt;
} // namespace clang

namespace cudals::checks {

/// Whether `access`, in the function's `body`, is a subscript whose index takes all its values
/// whatever the data and the sizes are: it is made of constants and of the counters of loops with
/// constant bounds, and nothing in those loops compares a counter or leaves early.
bool hasCountedIndex(const clang::Stmt& access, const clang::Stmt* body,
                     const clang::ASTContext& context);

} // namespace cudals::checks
