#pragma once

#include "cudals/catalog/architecture.h"
#include "cudals/support/files.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudals::resources {

/// What `ptxas -v` says of one kernel.
struct KernelFigures {
  /// As ptxas has it.
  std::string symbol;
  /// Demangled: `ns::sum<float>`, then `void ns::sum<float>(float*)`, then `sum`.
  std::string name;
  std::string signature;
  std::string baseName;
  /// Where it is defined, with the line from 0. The path is empty if nvcc did not tell.
  std::string path;
  int line = 0;

  int registers = 0;
  int barriers = 0;
  /// The largest block that its launch bounds allow.
  int mostThreads = 1024;
  std::int64_t staticSharedBytes = 0;
  /// Of each thread.
  std::int64_t stackBytes = 0;
  std::int64_t spillStoreBytes = 0;
  std::int64_t spillLoadBytes = 0;
  /// Of the functions that it calls without inlining them.
  std::int64_t calleeSpillStoreBytes = 0;
  /// With `-rdc`, a function that it calls and another file defines, whose spills are not counted.
  std::string externalCallee;

  bool spills() const { return spillStoreBytes + spillLoadBytes + calleeSpillStoreBytes > 0; }
  bool operator==(const KernelFigures&) const = default;
  CUDALS_FIELDS(symbol, name, signature, baseName, path, line, registers, barriers, mostThreads,
                staticSharedBytes, stackBytes, spillStoreBytes, spillLoadBytes,
                calleeSpillStoreBytes, externalCallee)
};

/// A file that a compilation read, or one that it would have read had it existed.
struct Input {
  std::string path;
  std::optional<FileStamp> stamp;
  /// It was reached from the file or its flags, rather than being the toolkit's or the system's.
  bool inProject = false;
  CUDALS_FIELDS(path, stamp, inProject)
};

/// One function's PTX or SASS, with its source lines as comments.
struct Routine {
  std::string symbol;
  std::string text;
  CUDALS_FIELDS(symbol, text)
};

/// What one run of nvcc gave.
struct Compilation {
  catalog::Architecture architecture;
  /// Such as "nvcc 13.0.88".
  std::string compiler;
  /// With `-rdc`, linking can add to the figures.
  bool relocatable = false;
  std::vector<KernelFigures> kernels;
  /// All but the unit itself.
  std::vector<Input> inputs;

  /// Only if the code was asked for.
  std::vector<Routine> ptx;
  std::vector<Routine> sass;
  /// Why there is no SASS.
  std::string sassProblem;
  CUDALS_FIELDS(architecture, compiler, relocatable, kernels, inputs, ptx, sass, sassProblem)
};

/// Whether `input` is still as the compilation found it.
inline bool isUnchanged(const Input& input) {
  return stampOf(input.path) == input.stamp;
}

/// The kernels in the output of `ptxas -v`, without their places. In `relocatable` code the output
/// does not tell which kernel calls which function; see `addCalleeSpills`.
std::vector<KernelFigures> readPtxasLog(std::string_view log, bool relocatable = false);

/// The bytes that each function in that output stores by spilling, by its symbol.
std::map<std::string, std::int64_t> readSpills(std::string_view log);

/// Sets `barriers` from the cubin, for a ptxas that does not print them.
void readBarriers(std::string_view cubin, std::vector<KernelFigures>& kernels);

/// A kernel's figures with only its names filled in. Clang's and nvcc's symbols for one kernel
/// differ where it is local to its file, but give the same signature.
KernelFigures namedKernel(std::string_view symbol);

} // namespace cudals::resources
