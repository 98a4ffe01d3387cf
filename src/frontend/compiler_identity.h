#pragma once

#include "cudals/project/compile_options.h"

namespace clang {
class Preprocessor;
}

namespace cudals::frontend {

/// Makes the macros that name the compiler tell the project's code what the build does: GCC under
/// nvcc, or Clang's own CUDA mode.
///
/// System headers go on seeing Clang as nvcc's host compiler, because that is what parses them:
/// told of GCC, the C and C++ libraries use what only GCC has. So the macros change at each border
/// between the two kinds of file.
void addCompilerIdentity(clang::Preprocessor& preprocessor, const project::CompileOptions& options);

} // namespace cudals::frontend
