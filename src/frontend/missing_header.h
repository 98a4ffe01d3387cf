#pragma once

#include "cudals/model/diagnostic.h"
#include "cudals/project/compile_options.h"

#include <llvm/ADT/StringRef.h>

namespace cudals::frontend {

/// How to get the header whose name begins `header`, as the end of a message.
std::string adviceOnMissingHeader(llvm::StringRef header, const project::CompileOptions& options);

/// What has to be installed or found for the header that `message` quotes: the same text for the
/// headers of one library.
std::string libraryOfMissingHeader(llvm::StringRef message);

/// Whether `diagnostic` is about an undeclared name that looks like one of the toolkit's.
bool isAboutUnknownToolkitName(const model::Diagnostic& diagnostic);

} // namespace cudals::frontend
