#include "inference.h"

#include "environment.h"
#include "include_walk.h"
#include "lists.h"
#include "paths.h"
#include "python_environment.h"
#include "scripts/header_templates.h"

#include <clang/Basic/LangStandard.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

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

/// 17 for "gnu++17", and for the compilers' default; 11 for anything older.
int yearOf(const std::string& standard) {
  const clang::LangStandard* known = clang::LangStandard::getLangStandardForName(standard);
  if (known == nullptr)
    return 17;
  return known->isCPlusPlus23()   ? 23
         : known->isCPlusPlus20() ? 20
         : known->isCPlusPlus17() ? 17
                                  : 11;
}

/// Looks for each header that the flags do not lead to: among those that the build would generate,
/// in the tree, in Python's packages, and in the folders of installed libraries.
class HeaderFinder {
public:
  HeaderFinder(const InferenceScope& scope, const BuildFlags& flags, Workspace& workspace)
      : walk(flags.arguments, scope.systemFolders, workspace.files()), scope_(scope),
        given_(flags.arguments), workspace_(workspace), files_(workspace.files()),
        roots_{scope.root} {
    if (const std::string wider = findProjectRoot(scope.files.back(), files_);
        wider != scope.root && isWithin(scope.root, wider))
      roots_.push_back(wider);
  }

  void find(const Include& include, const std::string& includer) {
    if (added.size() >= kMaxInferredFolders || findGenerated(include, includer))
      return;
    // A project may have an "error.h" of its own, though the system has one too.
    const bool isStandard = walk.isInSystem(include.name);
    if (!(isStandard && include.angled) && findInTree(include, includer, isStandard))
      return;
    if (isPythonHeader(include.name))
      findInPython(include);
    else if (!isStandard && !findTemplate(include, includer) && isWanted(include))
      findInstalled(include);
  }

  IncludeWalk walk;
  std::vector<std::string> added;
  PythonHeaders torch;
  std::vector<std::string> origins;

private:
  void add(const char* flag, const std::string& folder, const std::string& origin) {
    walk.addFolder(folder, StringRef(flag) == "-isystem");
    appendOnce(added, flag + folder);
    if (!origin.empty())
      appendOnce(origins, origin);
  }

  bool isWanted(const Include& include) const {
    return !include.conditional || llvm::any_of(given_, [&](StringRef argument) {
      return argument.split('=').first == "-D" + include.enabledBy;
    });
  }

  bool addGenerated(const std::string& name, const std::string& text) {
    const std::optional<std::string> folder = storeHeader(name, text, files_);
    if (folder)
      add("-I", *folder, fmt::format("a stand-in for {}, which the build generates", name));
    return folder.has_value();
  }

  bool findGenerated(const Include& include, const std::string& includer) {
    const GeneratedHeaders::value_type* best = nullptr;
    // The build's tree mirrors that of the sources.
    const auto distance = [&](StringRef path) {
      return distanceBetween(includer, path.substr(std::min(path.find(scope_.root), path.size())));
    };
    for (const auto& header : scope_.script.generated)
      if (header.first.ends_with("/" + include.name) &&
          (best == nullptr || distance(header.first) < distance(best->first)))
        best = &header;
    return best != nullptr && addGenerated(include.name, best->second);
  }

  bool findInTree(const Include& include, const std::string& includer, bool isStandard) {
    for (const std::string& root : roots_) {
      const std::optional<std::string> folder =
          findIncludeFolder(workspace_.tree(root), include.name, includer, files_);
      if (!folder)
        continue;
      // The project's own copy of a header of the C library or the toolkit is for another platform.
      const bool shadows = shadowsSystem(*folder, files_);
      if (isStandard ? shadows || include.conditional
                     : shadows && include.conditional && include.angled)
        return true;
      add(!shadows         ? "-I"
          : include.angled ? "-idirafter"
                           : "-iquote",
          *folder, "matching the includes against the tree");
      return true;
    }
    return false;
  }

  /// For a template that no script was seen to fill in.
  bool findTemplate(const Include& include, const std::string& includer) {
    const auto& templates = workspace_.tree(roots_.back()).templates;
    const auto found = templates.find(std::string(nameOf(include.name)));
    if (found == templates.end() || !isWanted(include))
      return false;
    const std::string& nearest = std::ranges::min(found->second, {}, [&](const std::string& path) {
      return distanceBetween(includer, path);
    });
    const auto nothing = [](StringRef) { return std::optional<std::string>(); };
    return addGenerated(
        include.name,
        fillTemplate(files_.read(nearest, nullptr, kMaxScriptBytes).value_or(""), nothing));
  }

  void findInPython(const Include& include) {
    if (!sites_)
      sites_ = findSitePackages(scope_.files.front(), scope_.root, files_);
    const PythonHeaders found = findPythonHeaders(include.name, *sites_, files_);
    for (const std::string& folder : found.folders)
      add("-isystem", folder, found.torchSite.empty() ? "" : "PyTorch in " + found.torchSite);
    if (torch.torchSite.empty())
      torch = found;
  }

  /// Some libraries keep their headers one level down, as in `/usr/include/eigen3`.
  void findInstalled(const Include& include) {
    std::vector<std::string> candidates;
    for (const std::string& prefix :
         {environmentValue("CONDA_PREFIX"), std::string("/usr/local"), std::string("/usr")}) {
      if (!prefix.starts_with('/'))
        continue;
      candidates.push_back(prefix + "/include");
      for (const std::string& folder : files_.subfolders(prefix + "/include"))
        // A bare name, such as `types.h`, is in many of them.
        candidates.push_back(StringRef(include.name).contains('/')
                                 ? folder
                                 : joinPath(folder, stemOf(include.name)));
    }
    for (const std::string& folder : candidates) {
      if (stampOf(joinPath(folder, include.name)) && !shadowsSystem(folder, files_)) {
        add("-isystem", folder, "a library that is installed");
        return;
      }
    }
  }

  const InferenceScope& scope_;
  const std::vector<std::string>& given_;
  Workspace& workspace_;
  FileCache& files_;
  /// The workspace, and then the whole project where that is wider.
  std::vector<std::string> roots_;
  std::optional<std::vector<std::string>> sites_;
};

/// What `torch.utils.cpp_extension` passes without being asked.
void addTorchFlags(const InferenceScope& scope, const PythonHeaders& torch, BuildFlags& flags,
                   Workspace& workspace) {
  std::vector<std::string> macros{"-DTORCH_EXTENSION_NAME=extension",
                                  "-DTORCH_API_INCLUDE_EXTENSION_H"};
  const bool isOtherBuilder =
      !flags.compiler.empty() || (scope.script.listsFile && !scope.script.path.ends_with(".py"));
  if (flags.language == Language::Cuda && !isOtherBuilder)
    macros.insert(macros.end(),
                  {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                   "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__"});
  if (flags.language == Language::Cuda && !isOtherBuilder && !scope.script.listsFile)
    llvm::append_range(macros, workspace.scripts().halfFlagsIn(scope.root, workspace.files()));
  std::erase_if(macros, [&](StringRef macro) {
    return llvm::any_of(flags.arguments,
                        [&](StringRef given) { return given.starts_with(macro.split('=').first); });
  });
  flags.arguments.insert(flags.arguments.begin(), macros.begin(), macros.end());
  flags.relaxedConstexpr = Switch::On;
  // A PyTorch that was built without CUDA has all of CUDA's headers but this generated one.
  if (llvm::none_of(torch.folders, [&](const std::string& folder) {
        return workspace.files().exists(folder + "/c10/cuda/impl/cuda_cmake_macros.h");
      }))
    flags.arguments.emplace_back("-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE");
}

} // namespace

void inferFromIncludes(const InferenceScope& scope, BuildFlags& flags, Origins& origins,
                       Workspace& workspace) {
  HeaderFinder finder(scope, flags, workspace);
  const IncludeWalk::Finder find = std::bind_front(&HeaderFinder::find, &finder);
  for (StringRef argument : flags.arguments)
    if (argument.consume_front("-include"))
      finder.walk.walkForced(argument.str(), scope.files.front(), find);
  for (const std::string& file : scope.files)
    finder.walk.walk(file, find);

  std::erase_if(flags.arguments, [&](StringRef argument) {
    return !llvm::is_contained(scope.chosen, argument) && argument.consume_front("-D") &&
           !(flags.language == Language::Cuda && isCudaSwitch(argument.split('=').first)) &&
           llvm::is_contained(finder.walk.unusableMacros, argument.split('=').first);
  });
  llvm::append_range(flags.arguments, finder.added);
  llvm::append_range(origins.flags, finder.origins);
  if (!finder.torch.torchSite.empty())
    addTorchFlags(scope, finder.torch, flags, workspace);

  if (flags.language == Language::C)
    return;
  if (const int year = finder.torch.torchStandard;
      year > yearOf(flags.standard) || (year > 0 && flags.standard.empty()))
    flags.standard = fmt::format("c++{}", year);
  // Those of CUDA 13 refuse anything older, so a script that says so was written for another.
  if (finder.walk.includesCccl && scope.toolkitMajor >= 13 && yearOf(flags.standard) < 17)
    flags.standard = "c++17";
  const bool needsCxx20 =
      finder.walk.includesCxx20 || llvm::any_of(scope.files, [&](const auto& file) {
        return workspace.files().traits(file).needsCxx20;
      });
  if (needsCxx20 && !origins.hasBuildCommand && yearOf(flags.standard) < 20) {
    flags.standard = "c++20";
    origins.flags.emplace_back("C++20, which the code uses");
  }
}

BuildFlags readScriptFlags(const ScriptFlags& script, Language language, FileCache& files) {
  if (script.words.empty())
    return {};
  BuildFlags flags =
      readFlags(script.words, language == Language::Cuda ? Dialect::Nvcc : Dialect::Clang,
                {parentOf(script.path), script.path}, files);
  for (std::string& argument : flags.arguments) {
    const auto made = argument.starts_with("-include") ? script.generated.find(argument.substr(8))
                                                       : script.generated.end();
    if (made != script.generated.end())
      if (const auto folder = storeHeader(std::string(nameOf(argument)), made->second, files))
        argument = "-include" + joinPath(*folder, nameOf(made->first));
  }
  std::erase_if(flags.arguments, [&](StringRef argument) {
    if (argument.consume_front("-include"))
      return argument.starts_with("/") && !files.exists(argument.str());
    return (argument.consume_front("-I") || argument.consume_front("-isystem")) &&
           !files.exists(argument.str());
  });
  flags.language = script.makesCuda || flags.language == Language::Cuda
                       ? std::optional(Language::Cuda)
                       : std::nullopt;
  if (flags.relocatableDeviceCode == Switch::Off)
    flags.relocatableDeviceCode = Switch::Unknown;
  flags.warnings.errorKinds.clear();
  flags.warnings.promoted.clear();
  flags.problems.clear();
  flags.ignored.clear();
  return flags;
}

} // namespace cudals::project
