#include "inference.h"

#include "lists.h"
#include "paths.h"
#include "python_environment.h"

#include <clang/Basic/LangStandard.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::size_t kMaxWalkedFiles = 5000;
constexpr std::size_t kMaxInferredFolders = 64;

/// Whether `folder` has a stand-in for a header that the compiler's own headers include, as a port
/// to another system or a mock does.
bool shadowsSystem(const std::string& folder, FileCache& files) {
  return llvm::any_of(files.list(folder), [](const FileCache::Entry& entry) {
    return isListed(entry.name,
                    "assert.h ctype.h endian.h errno.h features.h fenv.h float.h limits.h locale.h "
                    "math.h memory.h pthread.h sched.h signal.h stddef.h stdint.h stdio.h stdlib.h "
                    "string.h strings.h time.h unistd.h wchar.h cuda.h cuda_fp16.h cuda_runtime.h "
                    "cuda_runtime_api.h vector_types.h");
  });
}

bool isAtLeastCxx20(const std::string& standard) {
  const clang::LangStandard* known = clang::LangStandard::getLangStandardForName(standard);
  return known != nullptr && known->isCPlusPlus20();
}

/// What PyTorch's builder of extensions passes without being asked.
void addTorchFlags(BuildFlags& flags) {
  std::vector<std::string> macros{"-DTORCH_EXTENSION_NAME=extension",
                                  "-DTORCH_API_INCLUDE_EXTENSION_H"};
  if (flags.language == Language::Cuda) {
    macros.insert(macros.end(),
                  {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                   "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__"});
    flags.relaxedConstexpr = Switch::On;
  }
  std::erase_if(macros, [&](StringRef macro) {
    return llvm::any_of(flags.arguments,
                        [&](StringRef given) { return given.starts_with(macro.split('=').first); });
  });
  flags.arguments.insert(flags.arguments.begin(), macros.begin(), macros.end());
}

} // namespace

IncludeWalk::IncludeWalk(const std::vector<std::string>& arguments, std::vector<std::string> system,
                         FileCache& files)
    : files_(files), path_(arguments, files), system_(std::move(system)) {
  for (StringRef argument : arguments)
    if (argument.consume_front("-isystem"))
      libraries_.push_back(argument.str());
  llvm::append_range(libraries_, system_);
}

bool IncludeWalk::isInSystem(const std::string& name) {
  const auto [known, isNew] = inSystem_.try_emplace(name);
  if (isNew)
    known->second = llvm::any_of(
        system_, [&](const std::string& folder) { return files_.hasFile(joinPath(folder, name)); });
  return known->second;
}

void IncludeWalk::walk(const std::string& start, const Finder& finder) {
  struct Step {
    std::string file;
    bool conditional = false;
  };
  std::vector<Step> pending{{start}};
  for (std::size_t next = 0; next < pending.size() && seenConditionally_.size() < kMaxWalkedFiles;
       ++next) {
    const Step step = std::move(pending[next]);
    // A file first reached under an `#if` is looked at again if it is later reached without one.
    const auto [seen, isNew] = seenConditionally_.try_emplace(step.file, step.conditional);
    if (!isNew && (!seen->second || step.conditional))
      continue;
    seen->second = step.conditional;
    for (const Include& include : files_.includes(step.file)) {
      const bool conditional = step.conditional || include.conditional;
      std::optional<std::string> path = path_.resolve(include, step.file);
      includesCxx20 |= !path && !conditional &&
                       isListed(include.name, "barrier bit compare concepts coroutine format latch "
                                              "numbers ranges semaphore source_location span");
      // A project may have an "error.h" of its own, though the system has one too.
      if (!path && (!include.angled || !isInSystem(include.name)) && finder) {
        for (const std::string& folder : finder(include, step.file)) {
          path_.add(folder);
          if (isPythonHeader(include.name))
            libraries_.push_back(folder);
        }
        path = path_.resolve(include, step.file);
      }
      if (!path && !conditional && !isInSystem(include.name))
        noteOnce(missing, include.name);
      if (!path && !include.enabledBy.empty() && !isInSystem(include.name))
        noteOnce(unusableMacros, include.enabledBy);
      if (path && llvm::none_of(libraries_, [&](const std::string& library) {
            return isWithin(*path, library) && !isWithin(start, library);
          }))
        pending.push_back({std::move(*path), conditional});
    }
  }
}

void inferFromIncludes(const InferenceScope& scope, BuildFlags& flags, Origins& origins,
                       FileCache& files) {
  std::vector<std::string> inTree;
  std::vector<std::string> ofPython;
  std::optional<std::vector<std::string>> sites;
  const auto find = [&](const Include& include,
                        const std::string& includer) -> std::vector<std::string> {
    // The project's own copy of a header of the C library or the toolkit is for another platform.
    const bool standard = llvm::any_of(scope.systemFolders, [&](const std::string& folder) {
      return files.hasFile(joinPath(folder, include.name));
    });
    for (const auto& tree : scope.trees) {
      const std::optional<std::string> folder =
          findIncludeFolder(tree(), include.name, includer, files);
      if (!folder || inTree.size() == kMaxInferredFolders)
        continue;
      const bool shadows = shadowsSystem(*folder, files);
      if (standard ? shadows || include.conditional
                   : shadows && include.conditional && include.angled)
        return {};
      appendOnce(inTree, (!shadows ? "-I" : include.angled ? "-idirafter" : "-iquote") + *folder);
      return {*folder};
    }
    if (!isPythonHeader(include.name))
      return {};
    if (!sites)
      sites = findSitePackages(scope.files.front(), scope.root, files);
    std::vector<std::string> folders = findPythonHeaders(include.name, *sites, files);
    for (const std::string& folder : folders)
      appendOnce(ofPython, folder);
    return folders;
  };
  IncludeWalk walk(flags.arguments, scope.systemFolders, files);
  for (const std::string& file : scope.files)
    walk.walk(file, find);

  std::erase_if(flags.arguments, [&](StringRef argument) {
    return !llvm::is_contained(scope.chosen, argument) && argument.consume_front("-D") &&
           llvm::is_contained(walk.unusableMacros, argument.split('=').first);
  });
  llvm::append_range(flags.arguments, inTree);
  if (!inTree.empty())
    origins.flags.emplace_back("matching the includes against the tree");
  for (const std::string& folder : ofPython) {
    flags.arguments.push_back("-isystem" + folder);
    if (folder.ends_with("/torch/include")) {
      addTorchFlags(flags);
      origins.flags.push_back(fmt::format("PyTorch in {}", parentOf(parentOf(folder))));
    }
  }
  const bool needsCxx20 = walk.includesCxx20 || llvm::any_of(scope.files, [&](const auto& file) {
                            return files.traits(file).needsCxx20;
                          });
  if (needsCxx20 && flags.language != Language::C && !isAtLeastCxx20(flags.standard)) {
    flags.standard = "c++20";
    origins.flags.emplace_back("C++20, which the code uses");
  }
}

BuildFlags inferFromScripts(const std::string& file, Language language, const std::string& root,
                            Origins& origins, FileCache& files) {
  ScriptFlags script;
  for (const std::string& folder : foldersUpFrom(parentOf(file))) {
    if (!script.path.empty() || !isWithin(folder, root))
      break;
    if (files.stamp(folder + "/CMakeLists.txt"))
      script = readCMakeLists(file, language, root, files);
    for (const char* name : {"/GNUmakefile", "/Makefile", "/makefile"})
      if (script.words.empty() && files.stamp(folder + name))
        script = readMakefile(folder + name, file, language, files);
    if (script.words.empty() && files.stamp(folder + "/setup.py"))
      script = readSetupScript(folder + "/setup.py", language, files);
    if (script.words.empty())
      script.path.clear();
  }
  if (script.path.empty())
    return {};
  origins.flags.push_back(fmt::format("what {} states", script.path));
  BuildFlags flags =
      readFlags(script.words, language == Language::Cuda ? Dialect::Nvcc : Dialect::Clang,
                {parentOf(script.path), script.path}, files);
  std::erase_if(flags.arguments, [&](StringRef argument) {
    if (argument.consume_front("-include"))
      return argument.starts_with("/") && !files.exists(argument.str());
    return (argument.consume_front("-I") || argument.consume_front("-isystem")) &&
           !files.exists(argument.str());
  });
  flags.language.reset();
  flags.crossSpaceCallIsError = false;
  flags.problems.clear();
  flags.ignored.clear();
  return flags;
}

} // namespace cudals::project
