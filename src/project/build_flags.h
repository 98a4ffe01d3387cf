#pragma once

#include "file_cache.h"

#include "cudals/project/database.h"

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

namespace cudals::project {

/// Whose flags they are. Either dialect falls back on the other for a flag that it does not have.
enum class Dialect { Nvcc, Clang };

/// What one command or list of flags says. Only allow-listed flags leave a trace in it.
struct BuildFlags {
  std::optional<Language> language;
  std::string standard;
  /// As `CompileOptions::arguments`, and `codegenFlags`.
  std::vector<std::string> arguments;
  std::vector<std::string> codegenFlags;
  /// Names that `Architecture::parse` takes, and "native", "all" and "all-major".
  std::vector<std::string> architectures;
  /// What `code=` makes of one of them, such as "sm_86" or "compute_80", where a flag says so.
  std::vector<std::pair<std::string, std::string>> codes;
  Switch extendedLambda = Switch::Unknown;
  Switch relaxedConstexpr = Switch::Unknown;
  Switch relocatableDeviceCode = Switch::Unknown;
  WarningFlags warnings;

  /// The command's compiler, `-ccbin` and `--cuda-path`: a name or an absolute path. They serve to
  /// find headers, and are never run.
  std::string compiler;
  std::string hostCompiler;
  std::string toolkitRoot;
  Dialect dialect = Dialect::Nvcc;
  CudaCompiler cudaCompiler = CudaCompiler::Nvcc;
  /// Whether an options file is gone, and with it some of the flags.
  bool isIncomplete = false;
  /// The working folder of the command.
  std::string directory;

  /// The flags that are neither nvcc's nor on the allow-list.
  std::vector<std::string> ignored;
  std::vector<Problem> problems;

  /// Applies flags that come later. Their architectures, if they name any, replace these.
  void append(const BuildFlags& later);
  /// Adds a word to `codegenFlags`, in place of an earlier value of the same flag.
  void addCodegenFlag(const std::string& flag);
};

/// Where flags are written.
struct FlagSource {
  /// What their relative paths start from.
  std::string directory;
  /// Where to report a mistake.
  std::string path;
  int line = 0;
  /// For the paths in options files.
  Relocation relocation;
};

/// Reads flags, with the options files that they name. Words that are no flags are passed over.
BuildFlags readFlags(llvm::ArrayRef<std::string> words, Dialect dialect, const FlagSource& source,
                     FileCache& files);

/// Reads the whole command that compiles `file`, from its launchers on.
BuildFlags readCommand(llvm::ArrayRef<std::string> words, const std::string& file,
                       FlagSource source, FileCache& files);

/// Reads `words[index]` as a flag of GCC or Clang, and returns how many words it takes; 0 if it is
/// not on the allow-list.
std::size_t readHostFlag(llvm::ArrayRef<std::string> words, std::size_t index,
                         const std::string& directory, BuildFlags& flags);

} // namespace cudals::project
