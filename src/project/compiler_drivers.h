#pragma once

#include "build_flags.h"

/// The programs that compile CUDA, and how each spells what nvcc does.
namespace cudals::project {

/// A command as nvcc or Clang would be given it.
struct DriverCall {
  Dialect dialect = Dialect::Clang;
  CudaCompiler cudaCompiler = CudaCompiler::Nvcc;
  std::vector<std::string> words;
  /// Whether it compiles a C++ file as CUDA without `-x cu`.
  bool treatsCxxAsCuda = false;
};

/// Tells from the name or the path `compiler`, and from its flags, what compiles `file`.
DriverCall identifyDriver(const std::string& compiler, llvm::ArrayRef<std::string> words,
                          const std::string& file);

} // namespace cudals::project
