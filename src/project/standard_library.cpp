#include "environment.h"
#include "lists.h"
#include "paths.h"
#include "toolkit_search.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

/// `x86_64-linux-gnu-g++-12` has both parts, and `g++` neither.
struct GccName {
  std::string triple;
  std::string version;
};

std::optional<GccName> parseGccName(StringRef name) {
  GccName parsed;
  if (const auto [rest, last] = name.rsplit('-'); !last.empty() && llvm::isDigit(last[0])) {
    parsed.version = last;
    name = rest;
  }
  if (const auto [rest, last] = name.rsplit('-'); !last.empty()) {
    parsed.triple = rest;
    name = last;
  }
  return isListed(name, "gcc g++ cc c++") ? std::optional(parsed) : std::nullopt;
}

/// A GCC that was installed only for C has its own folder, but none of the C++ headers.
bool hasCxxHeaders(const std::string& prefix, const std::string& triple, const std::string& folder,
                   FileCache& files) {
  const std::string version(nameOf(folder));
  return files.exists(prefix + "/include/c++/" + version) ||
         files.exists(prefix + "/" + triple + "/include/c++/" + version) ||
         files.exists(folder + "/include/c++") || files.exists(folder + "/include/g++-v" + version);
}

std::optional<StandardLibrary> libraryBeside(const std::string& program, const GccName& name,
                                             FileCache& files) {
  const std::string prefix = parentOf(parentOf(program));
  const llvm::Triple::ArchType processor = llvm::Triple(llvm::sys::getProcessTriple()).getArch();
  for (const char* library : {"lib/gcc", "lib64/gcc"}) {
    for (const std::string& target : files.subfolders(joinPath(prefix, library))) {
      const std::string triple(nameOf(target));
      if (llvm::Triple(triple).getArch() != processor || !StringRef(triple).contains("linux") ||
          (!name.triple.empty() && name.triple != triple))
        continue;
      for (const std::string& folder : files.subfolders(target)) {
        if (!name.version.empty() &&
            !(std::string(nameOf(folder)) + ".").starts_with(name.version + "."))
          continue;
        if (!files.exists(folder + "/crtbegin.o") || !hasCxxHeaders(prefix, triple, folder, files))
          continue;
        const std::string sysroot = joinPath(prefix, triple + "/sysroot");
        return StandardLibrary{folder, files.exists(sysroot + "/usr/include") ? sysroot : ""};
      }
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<StandardLibrary> standardLibraryOf(const std::string& compiler, FileCache& files) {
  std::optional<std::string> program = compiler.starts_with('/') ? compiler : findProgram(compiler);
  if (!program)
    return std::nullopt;
  if (llvm::sys::fs::is_directory(*program))
    program = joinPath(*program, "gcc");
  // A link tells more than its name does: `g++` leads to `x86_64-linux-gnu-g++-12`.
  for (const std::string& path : {realPath(*program), *program})
    if (const std::optional<GccName> name = parseGccName(nameOf(path)))
      if (auto library = libraryBeside(path, *name, files))
        return library;
  return std::nullopt;
}

} // namespace cudals::project
