#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace cudals::project {

/// A Meson script as the Python that means the same. The two differ in little but punctuation.
std::string mesonAsPython(llvm::StringRef text);

} // namespace cudals::project
