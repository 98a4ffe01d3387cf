#pragma once

#include "cudals/catalog/architecture.h"
#include "cudals/support/fields.h"

#include <optional>
#include <string>
#include <vector>

namespace cudals::project {

enum class Language { C, Cxx, Cuda };

/// The headers of one CUDA toolkit.
struct Toolkit {
  std::string root;
  /// The first holds `cuda_runtime.h`; the others hold `crt/`, CCCL and the like, where apart.
  std::vector<std::string> includeDirectories;
  int major = 0;
  int minor = 0;
  /// The third number of nvcc's version, such as 88 in 13.0.88; 0 where the layout does not tell.
  int build = 0;
  bool operator==(const Toolkit&) const = default;
  CUDALS_FIELDS(root, includeDirectories, major, minor, build)
};

/// A switch of nvcc. `Unknown` means that no build command says: code that needs it is accepted.
enum class Switch { Off, On, Unknown };

/// How to compile one file, reduced to what changes its meaning. Nothing in it names a program or
/// an output, whatever the build command said.
struct CompileOptions {
  Language language = Language::Cuda;
  /// As after `-std=`: "c++17", "gnu11". Empty for the compiler's default.
  std::string standard;
  /// Allow-listed arguments for Clang's driver, one word each, joined to their values and with
  /// absolute paths: `-I/a`, `-isystem/b`, `-DX=1`, `-UY`, `-include/c.h`, `-fopenmp`,
  /// `--gcc-install-dir=/d`. nvcc's own macros are not among them, nor, for CUDA, the toolkit's
  /// folders. An `-include` that is to be searched for has a bare name.
  std::vector<std::string> arguments;
  /// Nothing when there is none: a built-in header then stands in.
  std::optional<Toolkit> toolkit;

  /// Oldest first, without repeats, and never empty for CUDA.
  std::vector<catalog::Architecture> architectures;
  /// Whether the architectures are a guess, since no build command covers the file.
  bool architecturesGuessed = false;
  Switch extendedLambda = Switch::Unknown;
  Switch relaxedConstexpr = Switch::Unknown;
  Switch relocatableDeviceCode = Switch::Unknown;
  /// The build compiles CUDA with Clang, whose rules then apply where they are looser than nvcc's.
  bool builtWithClang = false;

  /// `-Werror cross-execution-space-call` or `-Werror all-warnings`.
  bool crossSpaceCallIsError = false;
  /// `-w`.
  bool warningsDisabled = false;
  /// Numbers given to `-diag-suppress`, in any of its spellings.
  std::vector<int> suppressedDiagnostics;

  /// The flags of nvcc that change the device code it generates, from an allow-list, one word
  /// each and in one spelling: `-O3`, `-G`, `-lineinfo`, `--use_fast_math`, `--maxrregcount=64`,
  /// `--ftz=true`, `--default-stream=per-thread`, `-Xptxas=-dlcm=cg`. They hold only letters,
  /// digits and `-_=`, so a shell leaves them alone. The architectures, the standard and the three
  /// switches are not among them.
  std::vector<std::string> codegenFlags;

  /// For a header: a source file that includes it, then each header on the way to it. It starts
  /// with a header where no source is known to, and is empty when nothing is known to include it. A
  /// source without a build command that another one includes counts as a header.
  std::vector<std::string> includers;

  /// The folders that `arguments` add to the search for headers, in the order of their flags.
  std::vector<std::string> includeFolders() const;

  bool operator==(const CompileOptions&) const = default;
  CUDALS_FIELDS(language, standard, arguments, toolkit, architectures, architecturesGuessed,
                extendedLambda, relaxedConstexpr, relocatableDeviceCode, builtWithClang,
                crossSpaceCallIsError, warningsDisabled, suppressedDiagnostics, codegenFlags,
                includers)
};

} // namespace cudals::project
