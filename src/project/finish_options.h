#pragma once

#include "workspace.h"

/// The last step from flags to `CompileOptions`, which needs the toolkit and the host compiler.
namespace cudals::project {

struct Subject {
  std::string path;
  /// The files whose code tells which architecture they need, where no flag does.
  std::vector<std::string> code;
  /// Whether the flags' architectures are the file's own, and not those of a script or a neighbour.
  bool architecturesStated = false;
};

/// Sets all of `setup.options` but the standard, the includers and the arguments of `flags`; it
/// leaves in `arguments` those that choose the standard library.
void finishOptions(const Subject& subject, const BuildFlags& flags, Workspace& workspace,
                   FileSetup& setup);

/// Adds the arguments of `flags`, and the macros that their other flags imply.
void finishArguments(const BuildFlags& flags, FileSetup& setup);

/// `standard` if it is one of `language`, and else empty.
std::string standardFor(Language language, const std::string& standard);

/// The folders that the compiler searches by itself, under `options`.
std::vector<std::string> systemFolders(const CompileOptions& options, FileCache& files);

} // namespace cudals::project
