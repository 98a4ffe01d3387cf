#include "cmake_project.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/words.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;

/// How many conditions deep a file may lie, and how many runs are kept.
constexpr int kMaxAttempts = 6;
constexpr std::size_t kMaxModels = 64;
constexpr std::size_t kMaxFlags = 20000;

StringRef propertyOf(const Properties& properties, StringRef name) {
  const auto found = properties.find(name);
  return found != properties.end() ? StringRef(found->second) : "";
}

bool isProjectFolder(const std::string& folder, FileCache& files) {
  const std::string text =
      files.read(folder + "/CMakeLists.txt", nullptr, kMaxScriptBytes).value_or("");
  return llvm::any_of(parseScript(text),
                      [](const Command& each) { return each.name == "project"; });
}

/// Adds `more`, and says whether any of it is new.
bool extend(Assumptions& assumptions, Assumptions more) {
  const std::size_t before = assumptions.pins.size() + assumptions.clauses.size();
  assumptions.pins.merge(more.pins);
  assumptions.clauses.merge(more.clauses);
  return assumptions.pins.size() + assumptions.clauses.size() > before;
}

/// Puts together the command line of one source, as a generator does.
class FlagCollector {
public:
  FlagCollector(const Model& model, const std::string& file, StringRef language)
      : model_(model), file_(file), language_(language.str()) {}

  std::vector<std::string> collect() && {
    const auto owner = model_.owners.find(file_);
    const bool isListed = owner != model_.owners.end();
    target_ = isListed ? &model_.targets.find(owner->second)->second : nearestTarget();
    addFolder(isListed ? target_->folder : nearestFolder());
    if (target_ != nullptr) {
      // A neighbour's own macros may mean something else here, unless the file may be among its
      // sources.
      if (isListed || !sourceLanguage(file_) ||
          !isKnown(propertyOf(target_->properties, "SOURCES")))
        addOwn(*target_);
      use(propertyOf(target_->properties, "LINK_LIBRARIES"));
    }
    if (!isListed)
      for (const auto& [name, target] : model_.targets)
        if (exportsTo(target))
          used_.insert(&target);
    // The list grows meanwhile.
    for (std::size_t next = 0; next < used_.size();) {
      const auto& properties = used_[next++]->properties;
      add(properties, "INTERFACE_");
      use(propertyOf(properties, "INTERFACE_LINK_LIBRARIES"));
    }
    if (const auto source = model_.sources.find(file_); source != model_.sources.end())
      add(source->second, "");
    addStandardAndArchitectures();
    return std::move(words_);
  }

private:
  std::vector<std::string> items(StringRef list) const {
    return words_.size() < kMaxFlags ? evaluateList(list, language_, model_, target_)
                                     : std::vector<std::string>();
  }

  std::string nearestFolder() const {
    for (const std::string& folder : foldersUpFrom(parentOf(file_)))
      if (model_.folders.contains(folder))
        return folder;
    return {};
  }

  const Target* nearestTarget() const {
    const std::string folder = nearestFolder();
    const std::pair<const std::string, std::string>* best = nullptr;
    const auto rank = [&](const std::string& path) {
      return std::pair(path.ends_with(".cu") != (language_ == "CUDA"),
                       distanceBetween(file_, path));
    };
    for (const auto& owned : model_.owners)
      if (sourceLanguage(owned.first) && isWithin(owned.first, folder) &&
          (best == nullptr || rank(owned.first) < rank(best->first)))
        best = &owned;
    if (best != nullptr)
      return &model_.targets.find(best->second)->second;
    for (const auto& [name, target] : model_.targets)
      if (target.folder == folder && !isKnown(propertyOf(target.properties, "SOURCES")))
        return &target;
    return nullptr;
  }

  /// Whether a file that no target lists is likely to use `target`: one that a script above it
  /// makes, or whose headers it is among.
  bool exportsTo(const Target& target) const {
    return (!target.folder.empty() && isWithin(file_, target.folder)) ||
           llvm::any_of(items(propertyOf(target.properties, "INTERFACE_INCLUDE_DIRECTORIES")),
                        [&](const std::string& folder) {
                          return !sourceLanguage(file_) && isWithin(file_, folder);
                        });
  }

  void addFolder(const std::string& path) {
    const auto folder = model_.folders.find(path);
    if (folder == model_.folders.end())
      return;
    const Properties& properties = folder->second;
    words_ = splitShellWords(spaced(propertyOf(properties, "CMAKE_" + language_ + "_FLAGS")));
    if (language_ == "CUDA") {
      llvm::append_range(words_,
                         splitShellWords(spaced(propertyOf(properties, "CUDA_NVCC_FLAGS"))));
      architectures_ = propertyOf(properties, "CMAKE_CUDA_ARCHITECTURES");
      standard_ = propertyOf(properties, "CMAKE_CXX_STANDARD");
    }
    replace(standard_, propertyOf(properties, "CMAKE_" + language_ + "_STANDARD"));
    if (propertyOf(properties, "CMAKE_INCLUDE_CURRENT_DIR") == "ON")
      words_.push_back("-I" + path);
    add(properties, "");
    use(propertyOf(properties, "LINK_LIBRARIES"));
  }

  void addOwn(const Target& target) {
    add(target.properties, "");
    if (language_ == "CUDA" && standard_.empty())
      standard_ = propertyOf(target.properties, "CXX_STANDARD");
    replace(standard_, propertyOf(target.properties, language_ + "_STANDARD"));
    replace(architectures_, propertyOf(target.properties, "CUDA_ARCHITECTURES"));
  }

  void add(const Properties& properties, const std::string& prefix) {
    for (const std::string& macro : items(propertyOf(properties, prefix + "COMPILE_DEFINITIONS")))
      words_.push_back(macro.starts_with("-D") ? macro : "-D" + macro);
    for (const std::string& folder : items(propertyOf(properties, prefix + "INCLUDE_DIRECTORIES")))
      words_.push_back("-I" + folder);
    for (const std::string& option : items(propertyOf(properties, prefix + "COMPILE_OPTIONS"))) {
      if (StringRef rest = option; rest.consume_front("SHELL:"))
        llvm::append_range(words_, splitShellWords(rest));
      else
        words_.push_back(option);
    }
    for (const std::string& flags : items(propertyOf(properties, prefix + "COMPILE_FLAGS")))
      llvm::append_range(words_, splitShellWords(flags));
    for (const std::string& header : items(propertyOf(properties, prefix + "PRECOMPILE_HEADERS")))
      if (language_ != "CUDA")
        words_.insert(words_.end(), {"-include", StringRef(header).trim("<>\"").str()});
    for (const StringRef feature : items(propertyOf(properties, prefix + "COMPILE_FEATURES")))
      if (language_ != "C" && feature.size() > 2 && !feature.ends_with("98") &&
          isListed(feature.drop_back(2), "cxx_std_ cuda_std_"))
        leastStandard_ = std::max(leastStandard_, feature.take_back(2).str());
  }

  void use(StringRef libraries) {
    for (const std::string& name : items(libraries)) {
      if (const auto found = model_.targets.find(name); found != model_.targets.end())
        used_.insert(&found->second);
      if (name == "OpenMP::OpenMP_" + language_)
        words_.emplace_back("-fopenmp");
    }
  }

  void addStandardAndArchitectures() {
    // A feature asks for at least that standard, and compilers start at C++17.
    if (leastStandard_ > (standard_.empty() ? "17" : standard_))
      standard_ = leastStandard_;
    if (!standard_.empty())
      words_.push_back((language_ == "C" ? "-std=gnu" : "-std=c++") + standard_);
    for (const StringRef name : itemsOf(architectures_))
      if (language_ == "CUDA")
        words_.push_back("-gencode=arch=" + name.split('-').first.str());
  }

  static std::string spaced(StringRef list) { return llvm::join(llvm::split(list, ';'), " "); }

  static void replace(std::string& value, StringRef newer) {
    if (!newer.empty() && isKnown(newer))
      value = newer;
  }

  const Model& model_;
  const std::string& file_;
  std::string language_;
  const Target* target_ = nullptr;
  llvm::SetVector<const Target*> used_;
  std::vector<std::string> words_;
  std::string standard_;
  std::string leastStandard_;
  std::string architectures_;
};

} // namespace

std::vector<std::string> Project::unreachedFolders(const Model& model,
                                                   const std::string& file) const {
  std::vector<std::string> folders = foldersUpFrom(parentOf(file));
  std::erase_if(folders, [&](const std::string& folder) {
    return !isWithin(folder, setting_.top) || model.folders.contains(folder) ||
           !files_.hasFile(folder + "/CMakeLists.txt");
  });
  return folders;
}

const Model& Project::modelFor(const Assumptions& assumptions) {
  const auto found = models_.find(assumptions);
  return found != models_.end()
             ? found->second
             : models_.emplace(assumptions, configure(setting_, assumptions, files_)).first->second;
}

const Model& Project::modelBuilding(const std::string& file) {
  if (models_.size() > kMaxModels)
    models_.clear();
  Assumptions assumptions;
  const Model* model = &modelFor(assumptions);
  const auto follow = [&](auto leadsThere) {
    for (const Skipped& skipped : model->skipped) {
      if (leadsThere(skipped) && extend(assumptions, skipped.wayIn)) {
        model = &modelFor(assumptions);
        return true;
      }
    }
    return false;
  };
  for (int attempt = 0; attempt < kMaxAttempts && !model->enablesCuda; ++attempt)
    if (!follow([](const Skipped& skipped) { return skipped.enablesCuda; }))
      break;

  for (int attempt = 0; attempt < kMaxAttempts && !model->owners.contains(file); ++attempt) {
    const auto names = [&](auto matches) {
      return follow([&](const Skipped& skipped) { return llvm::any_of(skipped.paths, matches); });
    };
    if (names([&](const std::string& path) { return path == file; }) ||
        names([&](const std::string& path) { return isWithin(file, path); }))
      continue;
    const std::size_t before = assumptions.folders.size();
    for (const std::string& folder : unreachedFolders(*model, file))
      if (!isProjectFolder(folder, files_))
        assumptions.folders.insert(folder);
    if (assumptions.folders.size() == before)
      break;
    model = &modelFor(assumptions);
  }
  return *model;
}

std::variant<ScriptFlags, std::string> Project::flagsFor(const std::string& file,
                                                         Language language) {
  const Model& model = modelBuilding(file);
  const std::vector<std::string> unreached = unreachedFolders(model, file);
  for (const std::string& folder : llvm::reverse(unreached))
    if (!model.owners.contains(file) && folder != setting_.top && isProjectFolder(folder, files_))
      return folder;
  ScriptFlags flags{.path = setting_.top + "/CMakeLists.txt",
                    .listsFile = model.owners.contains(file),
                    .generated = model.generated};
  if (const auto source = model.sources.find(file); source != model.sources.end())
    flags.makesCuda = propertyOf(source->second, "LANGUAGE") == "CUDA";
  const char* name = language == Language::Cuda || flags.makesCuda ? "CUDA"
                     : language == Language::Cxx                   ? "CXX"
                                                                   : "C";
  flags.words = knownFlags(FlagCollector(model, file, name).collect());
  return flags;
}

} // namespace cudals::project::cmake
