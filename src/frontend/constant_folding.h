#pragma once

#include <clang/Basic/Diagnostic.h>

namespace clang {
class Sema;
class VarDecl;
} // namespace clang

/// nvcc's front end takes more for a constant than C++17 does: a `const float`, a static member
/// that is named through a reference, `strlen` of a literal, and arithmetic that overflows.
namespace cudals::frontend {

/// Makes `variable` a constant, if its initializer has a value by those looser rules. Says whether
/// it is one now.
bool foldInitializer(clang::VarDecl& variable);

/// Whether `note`, which says why something is no constant, gives a reason that nvcc overlooks.
bool isOverlookedInConstant(const clang::Diagnostic& note, bool isDeviceCode);

/// Lets a function template name a static member through a reference where a constant must stand.
void allowStaticMembersOfReferences(clang::Sema& sema);

} // namespace cudals::frontend
