#pragma once

#include "cudals/model/coverage.h"
#include "cudals/model/diagnostic.h"
#include "cudals/model/kernels.h"
#include "cudals/support/files.h"

#include <string>
#include <string_view>
#include <vector>

/// A query is a struct with a `kName`, an `Answer` type and its parameters as fields. A worker
/// answers it about one `Source`; see worker/worker.h for the protocol.
namespace cudals::model {

/// A file that a parse read, as it was then.
struct Dependency {
  std::string path;
  FileStamp stamp;
  bool operator==(const Dependency&) const = default;
  CUDALS_FIELDS(path, stamp)
};

struct Analysis {
  /// In order of position.
  std::vector<Diagnostic> diagnostics;
  /// What the preprocessor skips on both sides: on the host, and for the shown architecture.
  std::vector<Range> inactiveRegions;
  /// The files that were read, but for the source itself. A quick analysis leaves out system
  /// headers.
  std::vector<Dependency> dependencies;
  /// Where an include or `__has_include` looked in vain, so that a new file or folder there could
  /// change the result. A quick analysis has none.
  std::vector<std::string> absentPaths;
  /// The kernels that the file defines, instantiates or launches. A quick analysis has none.
  std::vector<KernelCoverage> coverage;
  /// What else the checks did not look at, or not to its end, and why.
  std::vector<Note> unchecked;
  /// Whether an include was not found, so that a new file could change the result.
  bool missesInclude = false;
  /// Whether only the edited function was parsed, and the rest taken from the version before; or,
  /// for a file's first analysis, whether its templates are still to be instantiated.
  bool isPartial = false;
  /// Empty unless asked for.
  FileKernels kernels;
  CUDALS_FIELDS(diagnostics, inactiveRegions, dependencies, absentPaths, coverage, unchecked,
                missesInclude, isPartial, kernels)
};

/// The compiler's errors that one fast parse shows. Unless partial, it leaves the AST ready for
/// other queries.
struct QuickAnalysisQuery {
  static constexpr std::string_view kName = "quickAnalysis";
  using Answer = Analysis;
  bool mayBePartial = false;
  CUDALS_FIELDS(mayBePartial)
};

/// Every pass and every check. It may take many times as long, and keeps no AST.
struct CompleteAnalysisQuery {
  static constexpr std::string_view kName = "completeAnalysis";
  using Answer = Analysis;
  /// Whether the file will be edited and analysed again, which makes precompiling its includes pay.
  bool expectEdits = false;
  bool withKernels = false;
  CUDALS_FIELDS(expectEdits, withKernels)
};

/// Precompiles the file's includes on disk, so that any worker's next quick parse is fast. Until
/// that has run, quick parses read the includes' text.
struct PrecompileQuery {
  static constexpr std::string_view kName = "precompile";
  /// Whether anything had to be built.
  using Answer = bool;
  CUDALS_FIELDS()
};

} // namespace cudals::model
