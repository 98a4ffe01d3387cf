#pragma once

#include "workspace.h"

/// The flags that no command gives.
namespace cudals::project {

struct InferenceScope {
  /// The files whose includes must resolve: the source, and then the header that is asked about.
  std::vector<std::string> files;
  std::string root;
  std::vector<std::string> systemFolders;
  /// 0 without a toolkit.
  int toolkitMajor = 0;
  /// The arguments that the user or a command gave, which stay whatever comes of them.
  std::vector<std::string> chosen;
  const ScriptFlags& script;
};

/// Adds to `flags` the include folders and the standard that the files need beyond them, and says
/// in `origins` what it found where. It drops a macro that asks for a header that is nowhere.
void inferFromIncludes(const InferenceScope& scope, BuildFlags& flags, Origins& origins,
                       Workspace& workspace);

/// The flags of a script, with nothing that would make errors of guesses.
BuildFlags readScriptFlags(const ScriptFlags& script, Language language, FileCache& files);

} // namespace cudals::project
