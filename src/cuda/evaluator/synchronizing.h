#pragma once

#include "program.h"

/// Which device code may make threads wait for each other, judged without running it.
namespace cudals::cuda::evaluator {

/// For a function whose body is not looked at.
bool maySynchronize(const clang::FunctionDecl& function, const FunctionFacts& facts);
/// For `code` and the project's functions that it calls.
bool maySynchronize(Program& program, const clang::Stmt& code);

} // namespace cudals::cuda::evaluator
