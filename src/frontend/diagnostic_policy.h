#pragma once

#include "cudals/model/diagnostic.h"
#include "cudals/project/compile_options.h"

#include <clang/Basic/Diagnostic.h>

namespace clang {
class FunctionDecl;
}

/// Which of Clang's diagnostics nvcc would give, and how gravely.
namespace cudals::frontend {

/// The `-W` flags that go before those of the build.
std::vector<std::string> warningArguments(project::Language language);

/// Nothing for a diagnostic that is not shown. `function` is the one that it arose in, or null.
std::optional<model::Severity> severityOf(const clang::Diagnostic& diagnostic,
                                          clang::DiagnosticsEngine::Level level,
                                          const project::CompileOptions& options,
                                          const clang::FunctionDecl* function);

/// `-Wflag` for a warning, and Clang's own name for an error.
std::string codeOf(const clang::Diagnostic& diagnostic);

} // namespace cudals::frontend
