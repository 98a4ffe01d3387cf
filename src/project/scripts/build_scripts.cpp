#include "build_scripts.h"

#include "lists.h"
#include "paths.h"

#include "cudals/text/strings.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

/// How many Python files of one folder, and of one project, are looked into.
constexpr std::size_t kMaxPythonFiles = 400;
/// A script that compiles as it runs lies beside its sources, or a little above them.
constexpr std::size_t kLoaderReach = 3;

/// The Python files that match `pattern` and have `word` in them, with their texts.
std::vector<std::pair<std::string, std::string>> pythonFilesWith(StringRef word,
                                                                 const std::string& pattern,
                                                                 const std::string& root,
                                                                 FileCache& files) {
  std::vector<std::pair<std::string, std::string>> found;
  const std::vector<std::string> paths = globFiles(pattern, root, files);
  for (const std::string& path : llvm::ArrayRef(paths).take_front(kMaxPythonFiles))
    if (Result<std::string> text = readFile(path, kMaxScriptBytes);
        text && StringRef(*text).contains(word) && files.stamp(path))
      found.emplace_back(path, std::move(*text));
  return found;
}

/// The outermost folder up to `root` that has the script `name`.
std::string outermostWith(const char* name, const std::string& folder, const std::string& root,
                          FileCache& files) {
  std::string outermost = folder;
  for (const std::string& above : foldersUpFrom(folder))
    if (isWithin(above, root) && files.stamp(joinPath(above, name)))
      outermost = above;
  return outermost;
}

} // namespace

const ScriptTargets& BuildScripts::targetsOf(const std::string& path, const std::string& root,
                                             FileCache& files) {
  const auto [known, isNew] = targets_.try_emplace(path);
  if (isNew)
    known->second = (path.ends_with(".py") ? readPythonScript : readMesonScript)(path, root, files);
  return known->second;
}

ScriptFlags BuildScripts::flagsFor(const std::string& file, Language language,
                                   const std::string& root, const std::string& cudaVersion,
                                   FileCache& files) {
  ScriptFlags best;
  // Says whether the search is over.
  const auto consider = [&](ScriptFlags flags) {
    GeneratedHeaders generated = std::move(best.generated);
    generated.merge(flags.generated);
    if (flags.listsFile || (best.words.empty() && !flags.words.empty()))
      best = std::move(flags);
    best.generated = std::move(generated);
    return best.listsFile;
  };
  bool hasReadCMake = false;
  std::size_t height = 0;
  for (const std::string& folder : foldersUpFrom(parentOf(file))) {
    if (!isWithin(folder, root))
      break;
    if (files.stamp(folder + "/CMakeLists.txt") && !std::exchange(hasReadCMake, true)) {
      std::variant<ScriptFlags, std::string> found =
          outermostWith("CMakeLists.txt", folder, root, files);
      while (const auto* top = std::get_if<std::string>(&found))
        found = cmakeProjects_.try_emplace(*top, cmake::Setting{*top, root, cudaVersion}, files)
                    .first->second.flagsFor(file, language);
      if (consider(std::get<ScriptFlags>(std::move(found))))
        break;
    }
    std::vector<std::string> scripts;
    if (files.stamp(folder + "/meson.build"))
      scripts.push_back(outermostWith("meson.build", folder, root, files) + "/meson.build");
    if (files.stamp(folder + "/setup.py"))
      scripts.push_back(folder + "/setup.py");
    for (const char* name : {"/GNUmakefile", "/Makefile", "/makefile"})
      if (files.stamp(folder + name) &&
          consider(readMakefile(folder + name, file, language, files)))
        return best;
    for (const std::string& script : scripts)
      if (consider(targetsOf(script, root, files).flagsFor(file, language)))
        return best;

    if (height++ >= kLoaderReach)
      continue;
    const auto [loaders, isNew] = loaders_.try_emplace(folder);
    if (isNew)
      for (auto& [path, text] : pythonFilesWith("cpp_extension", folder + "/*.py", root, files))
        loaders->second.push_back(std::move(path));
    for (const std::string& loader : loaders->second)
      if (ScriptFlags flags = targetsOf(loader, root, files).flagsFor(file, language);
          flags.listsFile && consider(std::move(flags)))
        return best;
  }
  return best;
}

const std::vector<std::string>& BuildScripts::halfFlagsIn(const std::string& root,
                                                          FileCache& files) {
  constexpr llvm::StringLiteral kStart = "-U__CUDA_NO_";
  const auto [known, isNew] = halfFlags_.try_emplace(root);
  if (!isNew)
    return known->second;
  for (const char* pattern : {"/*.py", "/*/*.py", "/*/*/*.py"})
    for (const auto& [path, text] : pythonFilesWith(kStart, root + pattern, root, files))
      for (const StringRef after : llvm::drop_begin(llvm::split(text, kStart)))
        noteOnce(known->second, (kStart + after.take_while(text::isWordCharacter)).str());
  return known->second;
}

} // namespace cudals::project
