#pragma once

#include "cudals/frontend/parse.h"
#include "held_errors.h"

#include <memory>

namespace cudals::frontend {

struct Input {
  std::string path;
  /// For an unsaved text, its hash stands for the time.
  FileStamp stamp;
  bool isSystem = false;
  CUDALS_FIELDS(path, stamp, isSystem)
};

/// A precompiled header in the cache: a base, which holds what nvcc includes implicitly, or a
/// preamble, which adds the leading includes of one file. It keeps every function body, so that
/// quick and thorough parses share it.
struct Precompiled {
  std::string path;
  std::string checksum;
  bool isPreamble = false;
  /// False if the includes leave a declaration open, so that no parse can go on from them.
  bool isUsable = true;
  std::vector<Input> inputs;
  /// Files whose appearance would change what an include finds.
  std::vector<std::string> absentPaths;
  Directives directives;
  Traits traits;
  std::vector<model::Diagnostic> diagnostics;
  std::vector<HeldError> heldErrors;
  CUDALS_FIELDS(path, checksum, isPreamble, isUsable, inputs, absentPaths, directives, traits,
                diagnostics, heldErrors)
};

struct CompilationPlan;

/// Gives `plan` the most that it can go on from, standing for at most `limit` bytes of its main
/// file; built if its options ask for that. There may be nothing, also when the cache does not
/// work.
void addPrecompiled(CompilationPlan& plan, std::size_t limit);

/// How many precompiled headers this thread has built.
int precompiledCount();

} // namespace cudals::frontend
