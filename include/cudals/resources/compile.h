#pragma once

#include "cudals/model/source.h"
#include "cudals/resources/complaints.h"
#include "cudals/resources/figures.h"
#include "cudals/resources/staging.h"

#include <functional>

namespace cudals::resources {

struct CompileMode {
  /// Also keep the PTX and, with an nvdisasm, the SASS. This compiles with line information, which
  /// the figures of a build without it are not promised to survive.
  bool withCode = false;
  /// Run at a low priority, and with at most half of the machine's memory.
  bool inBackground = false;
  /// Asked often, on the calling thread.
  std::function<bool()> isCancelled;
};

/// Compiles the unit's device code, unless the cache holds the result for the same text, flags,
/// headers and nvcc. An error holds nvcc's first lines. If nvcc rejects the code and is what
/// builds it, `errors` gets the reasons.
Result<Compilation> compile(const Toolchain& toolchain, const Unit& unit,
                            const CompileMode& mode = {}, std::vector<Complaint>* errors = nullptr);

/// What nvcc says of the unit when it runs every pass of the build. An error means that it failed
/// for another reason than the code.
Result<std::vector<Complaint>> judge(const Toolchain& toolchain, const Unit& unit);

/// What to compile for the kernels of `source`. For a header that is the file that includes it,
/// since templates are instantiated there; it then reads the header from disk.
Unit unitFor(const model::Source& source, catalog::Architecture architecture);

/// The GPUs of `source`: the one that is shown, then the others from the newest down.
std::vector<catalog::Architecture> architecturesOf(const model::Source& source);

/// The project's trusted nvcc, or what the user misses and why. The project and the folder of
/// `path` count as workspace too.
Result<Toolchain> toolchainFor(project::Project& project, std::vector<std::string> roots,
                               const std::string& path);

} // namespace cudals::resources
