#pragma once

#include "workspace.h"

namespace cudals::project {

/// `CompileOptions::includers` for a file that has no command of its own.
std::vector<std::string> findIncluders(const std::string& path, const Commands& commands,
                                       Workspace& workspace);

/// `Project::includersOf`.
std::vector<std::vector<std::string>>
findAllIncluders(const std::string& path, const Commands& commands, Workspace& workspace);

/// If an `-include` among `arguments` leads to `header`, which would then be read twice, removes it
/// and those after it, and makes `includers` the way from there.
void takeOutOfForcedIncludes(const std::string& header, std::vector<std::string>& arguments,
                             std::vector<std::string>& includers, FileCache& files);

} // namespace cudals::project
