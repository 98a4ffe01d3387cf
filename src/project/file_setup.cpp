#include "environment.h"
#include "finish_options.h"
#include "inference.h"
#include "lists.h"
#include "paths.h"
#include "workspace.h"

#include "cudals/catalog/catalog.h"
#include "cudals/project/file_kinds.h"
#include "cudals/project/words.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::project {
namespace {

using Reach = IncluderIndex::Reach;

/// How many of the files that may include a header are followed to see whether they do.
constexpr std::size_t kMaxIncludersTried = 24;

struct Covering {
  const Database* database = nullptr;
  const DatabaseEntry* entry = nullptr;
  explicit operator bool() const { return entry != nullptr; }
};

class SetupResolver {
public:
  SetupResolver(const std::string& path, Workspace& workspace)
      : path_(path), workspace_(workspace), files_(workspace.files()),
        root_(workspace.rootOf(path)), clangd_(workspace.clangdFlagsOf(path)),
        databases_(workspace.databasesOf(path, clangd_)) {}

  FileSetup resolve() && {
    Origins& origins = setup_.origins;
    origins.root = root_;
    Covering command = commandOf(path_);
    std::vector<std::string>& includers = setup_.options.includers;
    if (!command)
      includers = findIncluders();
    const std::string unit = includers.empty() ? path_ : includers.front();
    if (!includers.empty())
      command = commandOf(unit);
    origins.hasBuildCommand = bool(command);

    const BuildFlags overrides = readOverrides();
    BuildFlags flags = command ? readEntry(command) : readWithoutCommand(unit);
    if (command)
      origins.flags.push_back(
          fmt::format("{}:{}", command.database->path, command.entry->line + 1));
    if (!clangd_.path.empty()) {
      clangd_.applyTo(flags, command ? flags.directory : parentOf(clangd_.path), files_);
      origins.flags.push_back(clangd_.path);
    }
    if (!flags.architectures.empty() && origins.architectures.empty())
      origins.architectures = command ? "the build command" : origins.flags.back();
    flags.language = overrides.language ? overrides.language : chooseLanguage(flags, unit);
    if (!overrides.architectures.empty()) {
      architecturesStated_ = true;
      origins.architectures = overriddenArchitectures_;
    }
    flags.append(overrides);
    llvm::append_range(origins.flags, overrideOrigins_);

    std::vector<std::string> subjects{unit};
    appendOnce(subjects, path_);
    finishOptions({path_, subjects, architecturesStated_}, flags, workspace_, setup_);
    if (!command)
      infer(subjects, flags, overrides);
    setup_.options.standard = standardFor(*flags.language, flags.standard);
    finishArguments(flags, setup_);
    collectProblems(flags);
    return std::move(setup_);
  }

private:
  bool hasCommands() const {
    return llvm::any_of(databases_, [](const Database* one) { return !one->entries.empty(); });
  }

  Covering commandOf(const std::string& file) const {
    for (const Database* database : databases_)
      if (const DatabaseEntry* entry = database->find(file))
        return {database, entry};
    return {};
  }

  BuildFlags readEntry(const Covering& command) const {
    const DatabaseEntry& entry = *command.entry;
    return readCommand(entry.words(), entry.file,
                       {entry.directory, command.database->path, entry.line}, files_);
  }

  /// `.cudals.json`, and then the flags of the command line.
  BuildFlags readOverrides() {
    BuildFlags flags;
    const auto add = [&](const BuildFlags& more, const std::string& origin) {
      flags.append(more);
      overrideOrigins_.push_back(origin);
      if (!more.architectures.empty())
        overriddenArchitectures_ = origin;
    };
    for (const std::string& folder : workspace_.configuringFolders(path_)) {
      if (const std::string path = joinPath(folder, ".cudals.json"); files_.stamp(path)) {
        const Configuration& configuration = workspace_.configuration(path);
        setup_.settings = configuration.settings;
        setup_.origins.configuration = path;
        add(configuration.flags, path);
        break;
      }
    }
    if (const auto& words = workspace_.options().extraFlags; !words.empty())
      add(readFlags(words, Dialect::Nvcc, {absolutePath("."), path_}, files_),
          "the flags after --");
    return flags;
  }

  Language languageOfText(const std::string& file) const {
    const std::optional<Language> byName = sourceLanguage(file);
    if (byName == Language::Cuda || isCudaHeaderName(file))
      return Language::Cuda;
    const SourceTraits& traits = files_.traits(file);
    if (byName ? traits.hasKernels : traits.hasCudaWords)
      return Language::Cuda;
    // An unnamed buffer was sent to a CUDA server for a reason.
    return byName.value_or(isHeaderName(file) || files_.hasFile(file) ? Language::Cxx
                                                                      : Language::Cuda);
  }

  Language chooseLanguage(const BuildFlags& flags, const std::string& unit) {
    std::string& origin = setup_.origins.language;
    if (isCudaHeaderName(path_) || (path_.ends_with(".cu") && !flags.language)) {
      origin = "its name";
      return Language::Cuda;
    }
    const Language language = flags.language ? *flags.language : languageOfText(unit);
    if (unit != path_)
      origin = fmt::format("its includer, {}", unit);
    else if (setup_.origins.hasBuildCommand)
      origin = "the build command";
    else
      origin = flags.language                      ? "the flags"
               : language == sourceLanguage(path_) ? "its name"
                                                   : "its text";
    // Where only a header is known to include it, the file's own text says as much.
    return !sourceLanguage(unit) && languageOfText(path_) == Language::Cuda ? Language::Cuda
                                                                            : language;
  }

  /// `compile_flags.txt`, or else the command of the nearest source, or else the build scripts.
  BuildFlags readWithoutCommand(const std::string& unit) {
    Origins& origins = setup_.origins;
    architecturesStated_ = false;
    for (const std::string& folder : workspace_.configuringFolders(unit)) {
      if (const std::string path = joinPath(folder, "compile_flags.txt"); files_.stamp(path)) {
        origins.flags.push_back(path);
        BuildFlags flags = readCompileFlagsFile(path, files_);
        architecturesStated_ = !flags.architectures.empty();
        // One file of flags for a mixed project cannot mean that its CUDA is plain C++.
        if (languageOfText(unit) == Language::Cuda)
          flags.language.reset();
        return flags;
      }
    }
    Language language = languageOfText(unit);
    if (language != Language::Cuda && languageOfText(path_) == Language::Cuda)
      language = Language::Cuda;
    for (const Database* database : databases_) {
      const DatabaseEntry* entry = database->nearest(unit, language);
      if (entry == nullptr && language == Language::Cxx)
        entry = database->nearest(unit, Language::Cuda);
      if (entry == nullptr)
        continue;
      origins.flags.push_back(fmt::format("the command of {}, in {}", entry->file, database->path));
      BuildFlags flags = readEntry({database, entry});
      for (Switch* option :
           {&flags.extendedLambda, &flags.relaxedConstexpr, &flags.relocatableDeviceCode})
        *option = *option == Switch::Off ? Switch::Unknown : *option;
      flags.crossSpaceCallIsError = false;
      flags.language.reset();
      return flags;
    }
    flagsAreGuessed_ = clangd_.add.empty();
    BuildFlags flags = inferFromScripts(unit, language, root_, origins, files_);
    if (language == Language::Cuda) {
      const auto fromEnvironment = [&](const char* name) {
        return readFlags(splitShellWords(environmentValue(name)), Dialect::Nvcc, {root_, path_},
                         files_);
      };
      BuildFlags all = fromEnvironment("NVCC_PREPEND_FLAGS");
      all.append(flags);
      all.append(fromEnvironment("NVCC_APPEND_FLAGS"));
      if (all.architectures != flags.architectures)
        origins.architectures = "the environment";
      return all;
    }
    return flags;
  }

  void infer(const std::vector<std::string>& subjects, BuildFlags& flags,
             const BuildFlags& overrides) {
    InferenceScope scope{.files = subjects,
                         .root = root_,
                         .systemFolders = systemFolders(setup_.options, files_),
                         .chosen = flagsAreGuessed_ ? overrides.arguments : flags.arguments};
    scope.trees.emplace_back([&]() -> const SourceTree& { return workspace_.tree(root_); });
    if (std::string wider = findProjectRoot(path_, files_);
        wider != root_ && isWithin(root_, wider))
      scope.trees.emplace_back(
          [&, wider]() -> const SourceTree& { return workspace_.tree(wider); });
    inferFromIncludes(scope, flags, setup_.origins, files_);
    if (!overrides.standard.empty())
      flags.standard = overrides.standard;
    if (flags.relaxedConstexpr == Switch::On)
      setup_.options.relaxedConstexpr = Switch::On;
  }

  /// The files beside the file are tried first, which mostly spares reading the whole tree.
  std::vector<std::string> findIncluders() {
    const bool isSource = sourceLanguage(path_).has_value();
    if (isSource && files_.traits(path_).hasMain)
      return {};
    std::vector<std::string> near;
    for (const std::string& folder : {parentOf(path_), parentOf(parentOf(path_))})
      if (folder == parentOf(path_) || (isSource && isWithin(folder, root_)))
        for (const FileCache::Entry& entry : files_.list(folder))
          if (!entry.isFolder && (sourceLanguage(entry.name) || isHeaderName(entry.name)))
            near.push_back(joinPath(folder, entry.name));
    std::vector<std::string> chain = bestChain(IncluderIndex(std::move(near), files_));
    if (!chain.empty() && chain.front().ends_with(".cu") &&
        (!hasCommands() || commandOf(chain.front())))
      return chain;
    if (isSource && chain.empty() && !hasCommands())
      return {};
    return bestChain(workspace_.includersIn(root_, databases_));
  }

  std::vector<std::string> bestChain(const IncluderIndex& index) {
    const std::vector<Reach> reach = index.reaching(path_);
    struct Candidate {
      /// Lower is better: CUDA, then built, then close.
      std::tuple<int, int, bool, std::pair<int, int>> rank;
      const Reach* file;
    };
    std::vector<Candidate> candidates;
    candidates.reserve(reach.size());
    for (const Reach& file : reach) {
      const bool isSource = sourceLanguage(file.path).has_value();
      if (!isSource && file.steps > 1 && !isCudaHeaderName(file.path))
        continue;
      const Covering command = isSource ? commandOf(file.path) : Covering{};
      const bool cuda = file.path.ends_with(".cu") || isCudaHeaderName(file.path) ||
                        (command && compilesAsCuda(*command.entry));
      const int kind = cuda ? (command ? 0 : isSource ? 1 : 2) : (command ? 3 : isSource ? 4 : 5);
      candidates.push_back({{kind, file.steps, stemOf(file.path) != stemOf(path_),
                             distanceBetween(path_, file.path)},
                            &file});
    }
    std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
      return std::tie(left.rank, left.file) < std::tie(right.rank, right.file);
    });
    candidates.resize(std::min(candidates.size(), kMaxIncludersTried));
    for (const Candidate& candidate : candidates)
      if (auto chain = chainFrom(candidate.file->path, reach); !chain.empty())
        return chain;
    return {};
  }

  static bool compilesAsCuda(const DatabaseEntry& entry) {
    const auto says = [](llvm::StringRef text) {
      return text.contains("-x cu") || text.contains("-x=cu") || text.contains("-xcuda") ||
             text.contains("nvcc_wrapper") || text == "cu" || text == "cuda";
    };
    return says(entry.command) || llvm::any_of(entry.arguments, says);
  }

  std::vector<std::string> chainFrom(const std::string& start, const std::vector<Reach>& reach) {
    const Covering command = commandOf(start);
    IncludePath includePath(command ? readEntry(command).arguments : std::vector<std::string>(),
                            files_);
    const auto resolve = [&](const Include& include, const std::string& includer) {
      std::optional<std::string> path = includePath.resolve(include, includer);
      // `<math.h>` is the system's, whatever the tree has of that name.
      if (path || command || (include.angled && files_.hasFile("/usr/include/" + include.name)))
        return path;
      const auto folder = findIncludeFolder(workspace_.tree(root_), include.name, includer, files_);
      return folder ? std::optional(joinPath(*folder, include.name)) : std::nullopt;
    };
    return findIncludeChain(start, path_, reach, resolve, files_);
  }

  void collectProblems(const BuildFlags& flags) {
    const auto add = [&](const std::vector<Problem>& problems) {
      for (const Problem& problem : problems)
        noteOnce(setup_.problems, problem);
    };
    if (const std::string chosen = workspace_.chosenDatabase();
        !chosen.empty() && databases_.empty())
      add({{chosen, 0, "there is no such compilation database"}});
    for (const Database* database : databases_)
      add(database->problems);
    add(clangd_.problems);
    add(flags.problems);
    if (!setup_.settings.catalogs.empty()) {
      const auto names = catalog::Catalog::withPacks(setup_.settings.catalogs);
      for (const catalog::PackProblem& problem : names->problems())
        add({{problem.path, problem.line, problem.message}});
    }
    for (const std::string& flag : flags.ignored)
      noteOnce(setup_.origins.ignoredFlags, flag);
    if (!setup_.origins.hasBuildCommand && hasCommands() && sourceLanguage(path_))
      setup_.origins.advice.push_back(fmt::format(
          "{} has no command for this file. Add the file to the build and configure it again.",
          databases_.front()->path));
    else if (!setup_.origins.hasBuildCommand && !hasCommands())
      setup_.origins.advice.push_back(fmt::format(
          "{}, so the flags are inferred. For exact ones, configure with `cmake -B build "
          "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or build with `bear -- make`.",
          databases_.empty() ? "There is no compile_commands.json"
                             : databases_.front()->path + " gives no command"));
  }

  const std::string& path_;
  Workspace& workspace_;
  FileCache& files_;
  std::string root_;
  ClangdFlags clangd_;
  std::vector<const Database*> databases_;
  FileSetup setup_;
  bool architecturesStated_ = true;
  bool flagsAreGuessed_ = false;
  std::vector<std::string> overrideOrigins_;
  std::string overriddenArchitectures_;
};

} // namespace

FileSetup resolveSetup(const std::string& path, Workspace& workspace) {
  return SetupResolver(path, workspace).resolve();
}

} // namespace cudals::project
