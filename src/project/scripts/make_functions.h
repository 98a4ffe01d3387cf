#pragma once

#include "script_flags.h"

namespace cudals::project {

/// The arguments of a function of Make, split at the commas outside any parentheses.
std::vector<llvm::StringRef> splitMakeArguments(llvm::StringRef text);

/// The result of the function `name` in a Makefile in `folder`; `kUnknown` if it takes more than
/// text and the names of files.
std::string applyMakeFunction(llvm::StringRef name, std::vector<std::string> arguments,
                              const std::string& folder, FileCache& files);

} // namespace cudals::project
