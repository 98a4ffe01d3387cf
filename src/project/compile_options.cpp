#include "cudals/project/compile_options.h"

#include <llvm/ADT/StringRef.h>

namespace cudals::project {

std::vector<std::string> CompileOptions::includeFolders() const {
  std::vector<std::string> folders;
  for (llvm::StringRef argument : arguments)
    if (argument.consume_front("-I") || argument.consume_front("-isystem") ||
        argument.consume_front("-iquote") || argument.consume_front("-idirafter"))
      folders.push_back(argument.str());
  return folders;
}

} // namespace cudals::project
