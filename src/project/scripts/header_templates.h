#pragma once

#include "script_flags.h"

#include <llvm/ADT/STLFunctionalExtras.h>

/// The headers that a build makes from a template such as `config.h.in`.
namespace cudals::project {

/// The value of a variable, which may hold `kUnknown`; nothing if it is not set.
using VariableLookup = llvm::function_ref<std::optional<std::string>(llvm::StringRef)>;

/// Fills in `@NAME@`, `#cmakedefine` and `#mesondefine`, and `${NAME}` unless `onlyAtSigns`. What
/// is not known becomes 0 where a value must stand, and else nothing.
std::string fillTemplate(llvm::StringRef text, VariableLookup lookup, bool onlyAtSigns = false);

/// The name of the header that a template of this name stands for; empty for any other file.
std::string headerOfTemplate(llvm::StringRef name);

/// Whether CMake takes `value` for false.
bool isOffValue(llvm::StringRef value);

/// Writes a header into the cache, and returns the folder from which `name` finds it. Nothing if
/// the cache cannot be written, or `name` would lead out of that folder.
std::optional<std::string> storeHeader(const std::string& name, const std::string& text,
                                       FileCache& files);

} // namespace cudals::project
