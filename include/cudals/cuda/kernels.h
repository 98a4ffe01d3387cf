#pragma once

#include "cudals/cuda/known_values.h"
#include "cudals/cuda/launch_syntax.h"
#include "cudals/frontend/parsed_unit.h"
#include "cudals/model/kernels.h"

#include <string>
#include <vector>

namespace clang {
class VarDecl;
} // namespace clang

/// A file's kernels and launches as plain data.
namespace cudals::cuda {

model::FileKernels findKernels(const frontend::ParsedUnit& unit);

/// The kernels and launches that any of `passes` sees, each once.
model::FileKernels findKernels(llvm::ArrayRef<const frontend::ParsedUnit*> passes);

/// A launch in the file, with the function whose body holds it.
struct LaunchSite {
  LaunchSyntax syntax;
  /// The outermost function, never a lambda in one. Null in the initialiser of a global.
  const clang::FunctionDecl* caller = nullptr;
};

/// The file's launches, those in instantiations of its templates included.
std::vector<LaunchSite> findLaunches(const frontend::ParsedUnit& unit);

/// Those in the body of `function`, which may be in any file.
std::vector<LaunchSite> launchesIn(const clang::FunctionDecl& function);

/// The file's launches, without a template's own launches where it has instantiations.
std::vector<LaunchSite> findConcreteLaunches(const frontend::ParsedUnit& unit);

/// The kernel as the source has it: the pattern of an instantiation, or the only candidate of a
/// launch that depends on a template parameter. Its first declaration; null if there is none.
const clang::FunctionDecl* launchedKernel(const LaunchSyntax& launch);

/// All but its `kernelIndex`.
model::Launch describeLaunch(const frontend::ParsedUnit& unit, const LaunchSite& site,
                             KnownValues& values);

/// The name that the linker knows. Empty for a template.
std::string mangledName(const clang::FunctionDecl& kernel);

/// `ns::reduce<float, 256>`, or `ns::reduce` for the template itself.
std::string kernelName(const clang::FunctionDecl& kernel);

model::LaunchBounds launchBoundsOf(const clang::FunctionDecl& kernel);

struct SharedMemoryUse {
  /// Nothing if a size depends on a template parameter, or the body is not there.
  std::optional<std::int64_t> staticBytes;
  /// The static variables, in order of first use.
  std::vector<const clang::VarDecl*> variables;
  bool dynamic = false;
};

/// The `__shared__` variables that `function` and its callees use.
SharedMemoryUse sharedMemoryOf(const clang::FunctionDecl& function);

} // namespace cudals::cuda
