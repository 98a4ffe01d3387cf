#include "interpreter.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;

/// A third of a second, and ten times what CUTLASS's scripts take.
constexpr std::size_t kBudgetBytes = std::size_t{64} << 20;
/// What a command, or a look through one scope, costs beside its text.
constexpr std::size_t kCommandCost = 200;
constexpr int kMaxNesting = 100;
constexpr int kMaxRounds = 2000;
/// No such folder exists, so nothing is found in it but the headers that the run generates.
constexpr llvm::StringLiteral kBuildFolder = "/__build__";

/// Whether a variable of this name is set by a search or a download, if no script sets it.
bool isFoundOutside(StringRef name) {
  return name.contains("_VERSION") || name.ends_with("_DIR") || name.ends_with("_DIRS") ||
         name.ends_with("_ROOT") || name.ends_with("_HOME");
}

bool asksForCuda(const Command& command) {
  return isListed(command.name, "enable_language check_language find_package project") &&
         llvm::any_of(command.arguments, [](const Argument& argument) {
           return isListed(argument.text, "CUDA CUDAToolkit");
         });
}

} // namespace

const std::string& Words::operator[](std::size_t index) const {
  static const std::string kNone;
  return index < all.size() ? all[index] : kNone;
}

llvm::ArrayRef<std::string> Words::from(std::size_t index) const {
  return llvm::ArrayRef(all).drop_front(std::min(index, all.size()));
}

bool Words::has(StringRef keyword) const {
  return llvm::is_contained(all, keyword);
}

llvm::ArrayRef<std::string> Words::after(StringRef keyword, StringRef keywords) const {
  return from(llvm::find(all, keyword) - all.begin() + 1).take_until([&](StringRef word) {
    return isListed(word, keywords);
  });
}

std::vector<std::string> itemsOf(StringRef list) {
  std::vector<std::string> items;
  for (const StringRef item : llvm::split(list, ';'))
    if (!item.empty())
      items.push_back(item.str());
  return items;
}

Interpreter::Interpreter(Setting& setting, const Assumptions& assumptions, FileCache& fileCache)
    : files(fileCache), setting_(setting), assumptions_(assumptions), scopes_(1) {
  cache_ = {{"UNIX", "1"},
            {"LINUX", "1"},
            {"CMAKE_HOST_UNIX", "1"},
            {"CMAKE_SYSTEM_NAME", "Linux"},
            {"CMAKE_HOST_SYSTEM_NAME", "Linux"},
            {"CMAKE_SYSTEM_PROCESSOR", "x86_64"},
            {"CMAKE_SIZEOF_VOID_P", "8"},
            {"CMAKE_VERSION", "3.31.0"},
            {"CMAKE_C_COMPILER_ID", "GNU"},
            {"CMAKE_CXX_COMPILER_ID", "GNU"},
            {"CMAKE_COMPILER_IS_GNUCXX", "1"},
            {"CMAKE_CUDA_COMPILER", "nvcc"},
            {"CMAKE_CUDA_COMPILER_ID", "NVIDIA"},
            {"CMAKE_SOURCE_DIR", setting.top},
            {"CMAKE_BINARY_DIR", kBuildFolder.str()}};
  const auto [major, minor] = StringRef(setting.cudaVersion).split('.');
  for (const std::string name : {"CMAKE_CUDA_COMPILER", "CUDAToolkit", "CUDA"}) {
    cache_[name + "_VERSION"] = setting.cudaVersion;
    cache_[name + "_VERSION_MAJOR"] = major;
    cache_[name + "_VERSION_MINOR"] = minor;
  }
}

std::optional<std::string> Interpreter::find(StringRef name) const {
  if (const auto pinned = assumptions_.pins.find(name); pinned != assumptions_.pins.end())
    return pinned->second;
  const std::string key = name.str();
  for (const Scope& scope : llvm::reverse(scopes_)) {
    if (const auto found = scope.find(key); found != scope.end()) {
      if (found->second)
        return found->second;
      break;
    }
  }
  const auto cached = cache_.find(key);
  return cached != cache_.end() ? std::optional(cached->second) : std::nullopt;
}

void Interpreter::set(const std::string& name, std::optional<std::string> value, bool inParent) {
  if (value && (!spend(value->size()) || value->size() > kMaxValueBytes))
    value = std::string(1, kUnknown);
  if (inParent)
    scopes_.back().try_emplace(name, find(name));
  scopes_[scopes_.size() - (inParent && scopes_.size() > 1 ? 2 : 1)][name] = std::move(value);
}

void Interpreter::setInCache(const std::string& name, std::string value, bool isForced) {
  if (isForced || !cache_.contains(name))
    cache_[name] = std::move(value);
}

bool Interpreter::isPinnable(StringRef name) const {
  return callDepth_ == 0 || cache_.contains(name.str());
}

bool Interpreter::spend(std::size_t bytes) {
  spent_ += bytes;
  return spent_ < kBudgetBytes;
}

std::optional<llvm::Regex> Interpreter::regex(const std::string& pattern,
                                              std::size_t subjectBytes) {
  // Counted repeats and back references, which CMake lacks, can take exponential time.
  static const llvm::Regex kCostly(R"(\{ *[0-9,]|\\[0-9g])");
  if (!isKnown(pattern) || !spend(pattern.size() * (subjectBytes + kCommandCost)) ||
      pattern.size() > NAME_MAX * 4 || kCostly.match(pattern))
    return std::nullopt;
  llvm::Regex compiled(pattern);
  return compiled.isValid() ? std::optional(std::move(compiled)) : std::nullopt;
}

void Interpreter::setMatches(llvm::ArrayRef<StringRef> groups) {
  for (std::size_t index = 0; index < groups.size(); ++index)
    set("CMAKE_MATCH_" + std::to_string(index), groups[index].str());
}

std::string Interpreter::sourcePath(const std::string& path) const {
  return path.starts_with(kUnknown) || path.starts_with("$<") ? path : absolutePath(path, folder_);
}

std::string Interpreter::buildPath(const std::string& path) const {
  return absolutePath(path, kBuildFolder.str() + folder_);
}

std::string Interpreter::expand(StringRef text) {
  std::string result;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < text.size() && result.size() <= kMaxValueBytes; ++at) {
    const StringRef rest = text.substr(at);
    if (rest.size() > 1 && rest[0] == '\\') {
      const char escaped = text[++at];
      if (escaped != '\n')
        result += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped;
    } else if (rest.starts_with("${") || rest.starts_with("$CACHE{") || rest.starts_with("$ENV{")) {
      open.push_back(result.size());
      result += rest.starts_with("$E") ? "ENV " : "";
      at = text.find('{', at);
    } else if (rest[0] == '}' && !open.empty()) {
      const std::string name = result.substr(open.back());
      result.resize(open.back());
      open.pop_back();
      const std::optional<std::string> value = find(name);
      const bool isPartOfPath = !value && isFoundOutside(name) && text.size() > name.size() + 3;
      result += !isKnown(name) || isPartOfPath ? std::string(1, kUnknown) : value.value_or("");
      spend(scopes_.size() + (value ? value->size() : 0));
    } else {
      result += rest[0];
    }
  }
  return spend(text.size()) && result.size() <= kMaxValueBytes ? result : std::string(1, kUnknown);
}

Words Interpreter::expand(const Command& command, std::vector<bool>* quoted) {
  Words words;
  for (const Argument& argument : command.arguments) {
    if (argument.form == Argument::Form::Bare)
      llvm::append_range(words.all, itemsOf(expand(argument.text)));
    else
      words.all.push_back(argument.form == Argument::Form::Quoted ? expand(argument.text)
                                                                  : argument.text);
    if (quoted != nullptr)
      quoted->resize(words.all.size(), argument.form != Argument::Form::Bare);
  }
  spend(words.all.size() * sizeof(std::string));
  return words;
}

Interpreter::Flow Interpreter::runBlock(Block block) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  for (std::size_t index = 0; index < block.size() && nesting_ < kMaxNesting;) {
    if (!spend(kCommandCost))
      return Flow::Return;
    if (const Flow flow = runCommand(block.drop_front(index)); flow != Flow::Next)
      return flow;
    do
      index += std::max<std::size_t>(block[index].length, 1);
    while (index < block.size() && block[index].name.starts_with("else"));
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::runCommand(Block rest) {
  const Command& command = rest.front();
  const std::string& name = command.name;
  const Block body = rest.take_front(std::max<std::size_t>(command.length, 1)).drop_front();
  if (name == "if")
    return runIf(rest);
  if (name == "foreach" || name == "while")
    return runLoop(command, body);
  if (name == "return" || name == "break" || name == "continue")
    return name == "return" ? Flow::Return : name == "break" ? Flow::Break : Flow::Continue;
  if (name == "message" || name == "install" || name.starts_with("end"))
    return Flow::Next;

  const Words words = expand(command);
  model.enablesCuda |= asksForCuda(command);
  if (name == "function" || name == "macro") {
    functions_[StringRef(words[0]).lower()] = {words.from(1).vec(), body, name == "macro",
                                               valueOf("CMAKE_CURRENT_LIST_DIR")};
  } else if (name == "add_subdirectory") {
    enterFolder(sourcePath(words[0]));
  } else if (name == "include") {
    include(words[0]);
  } else if (name == "include_guard") {
    if (!guardedScripts_.insert(valueOf("CMAKE_CURRENT_LIST_FILE")).second)
      return Flow::Return;
  } else if (const auto function = functions_.find(name); function != functions_.end()) {
    return call(Function(function->second), words);
  } else if (const StringRef builtin = StringRef(name).ltrim('_');
             !runValueCommand(builtin, words, *this)) {
    runTargetCommand(builtin, words, *this);
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::runIf(Block rest) {
  std::vector<Block> clauses;
  do {
    clauses.push_back(rest.take_front(std::max<std::size_t>(rest.front().length, 1)));
    rest = rest.drop_front(clauses.back().size());
  } while (!rest.empty() && rest.front().name.starts_with("else"));

  const Block* taken = nullptr;
  const auto assumed = [&](const Block& clause) {
    const auto found = assumptions_.clauses.find(&clause.front());
    return found != assumptions_.clauses.end() ? std::optional(found->second) : std::nullopt;
  };
  for (const Block& clause : clauses)
    if (assumed(clause) == true)
      return runBlock(clause.drop_front());

  // What it takes to get past the clauses so far.
  std::optional<Pins> past = Pins{};
  bool isDecided = false;
  for (const Block& clause : clauses) {
    std::vector<bool> quoted;
    const Words condition = expand(clause.front(), &quoted);
    Verdict verdict =
        clause.front().name == "else" ? Verdict{true} : judge(condition, quoted, *this);
    if (assumed(clause) == false)
      verdict.truth = false;
    if (!isDecided && verdict.truth == true) {
      taken = &clause;
      // An early return skips the rest of its folder.
      if (callDepth_ == 0 && verdict.toFail && clause.back().name == "return")
        model.skipped.push_back({{*verdict.toFail, {{&clause.front(), false}}}, {folder_}});
    } else if (past && verdict.toHold) {
      verdict.toHold->insert(past->begin(), past->end());
      noteSkipped(clause, *verdict.toHold);
    }
    isDecided |= verdict.truth != false;
    if (past && verdict.toFail)
      past->merge(*verdict.toFail);
    else
      past.reset();
  }
  return taken != nullptr ? runBlock(taken->drop_front()) : Flow::Next;
}

void Interpreter::noteSkipped(Block clause, const Pins& pins) {
  // A function's clause cannot be forced, since it runs for many callers.
  if ((callDepth_ > 0 && pins.empty()) || !noted_.emplace(&clause.front(), folder_).second)
    return;
  Skipped skipped{.wayIn = {pins}};
  if (callDepth_ == 0)
    skipped.wayIn.clauses[&clause.front()] = true;
  for (const Command& command : clause.drop_front()) {
    skipped.enablesCuda |= asksForCuda(command);
    if (command.name == "message" || !spend(kCommandCost))
      continue;
    for (const std::string& word : expand(command).all) {
      if (command.name == "add_subdirectory" || sourceLanguage(word)) {
        const std::size_t wild = word.find('*');
        skipped.paths.push_back(wild == std::string::npos
                                    ? sourcePath(word)
                                    : parentOf(sourcePath(word.substr(0, wild) + "x")));
      }
    }
  }
  if (skipped.enablesCuda || !skipped.paths.empty())
    model.skipped.push_back(std::move(skipped));
}

std::vector<std::string> Interpreter::loopItems(const Words& words) const {
  std::vector<std::string> items;
  if (words[1] == "RANGE") {
    int first = 0;
    int last = 0;
    if (llvm::to_integer(words[words.all.size() > 3 ? 3 : 2], last) &&
        (words.all.size() <= 3 || llvm::to_integer(words[2], first)))
      for (std::int64_t value = first; value <= last && items.size() < kMaxRounds; ++value)
        items.push_back(std::to_string(value));
  } else if (words[1] == "IN") {
    for (const std::string& list : words.after("LISTS", "ITEMS"))
      if (items.size() < kMaxValueBytes)
        llvm::append_range(items, itemsOf(valueOf(list)));
    llvm::append_range(items, words.after("ITEMS"));
  } else {
    items = words.from(1).vec();
  }
  return items;
}

Interpreter::Flow Interpreter::runLoop(const Command& header, Block body) {
  const bool isWhile = header.name == "while";
  const Words words = expand(header);
  const std::vector<std::string> items = isWhile ? std::vector<std::string>() : loopItems(words);
  const std::optional<std::string> before = find(words[0]);
  for (std::size_t round = 0; round < (isWhile ? kMaxRounds : items.size()); ++round) {
    if (isWhile) {
      std::vector<bool> quoted;
      if (judge(expand(header, &quoted), quoted, *this).truth != true)
        break;
    } else {
      set(words[0], items[round]);
    }
    const Flow flow = spend(kCommandCost) ? runBlock(body) : Flow::Return;
    if (flow == Flow::Return)
      return flow;
    if (flow == Flow::Break)
      break;
  }
  if (!isWhile)
    set(words[0], before);
  return Flow::Next;
}

Interpreter::Flow Interpreter::call(const Function& function, const Words& words) {
  Scope bound{{"ARGC", std::to_string(words.all.size())},
              {"ARGV", llvm::join(words.all, ";")},
              {"ARGN", llvm::join(words.from(function.parameters.size()), ";")},
              {"CMAKE_CURRENT_FUNCTION_LIST_DIR", function.folder}};
  constexpr std::size_t kNumberedArguments = 10;
  for (std::size_t index = 0; index < kNumberedArguments; ++index)
    bound["ARGV" + std::to_string(index)] = words[index];
  for (std::size_t index = 0; index < function.parameters.size(); ++index)
    bound[function.parameters[index]] = words[index];
  spend(bound.size() * kCommandCost / 2);

  const llvm::SaveAndRestore deeper(callDepth_, callDepth_ + 1);
  if (!function.isMacro) {
    scopes_.push_back(std::move(bound));
    runBlock(function.body);
    scopes_.pop_back();
    return Flow::Next;
  }
  // A macro works in its caller's scope, and borrows the names of its parameters there.
  for (auto& [name, value] : bound)
    set(name, std::exchange(value, find(name)));
  const Flow flow = runBlock(function.body);
  for (auto& [name, value] : bound)
    set(name, std::move(value));
  return flow;
}

void Interpreter::runScript(const std::string& path) {
  if (!isWithin(path, setting_.root))
    return;
  const auto [script, isNew] = setting_.scripts.try_emplace(path);
  if (isNew) {
    const std::string text = files.read(path, nullptr, kMaxScriptBytes).value_or("");
    spend(text.size());
    script->second = parseScript(text);
  }
  const std::string outer = valueOf("CMAKE_CURRENT_LIST_FILE");
  const auto enter = [&](const std::string& file) {
    set("CMAKE_CURRENT_LIST_FILE", file);
    set("CMAKE_CURRENT_LIST_DIR", parentOf(file));
  };
  enter(path);
  runBlock(script->second);
  enter(outer);
}

void Interpreter::include(const std::string& name) {
  if (name.find_first_of("./") != std::string::npos && files.hasFile(sourcePath(name))) {
    runScript(sourcePath(name));
    return;
  }
  for (const std::string& modules : itemsOf(valueOf("CMAKE_MODULE_PATH"))) {
    if (const std::string path = sourcePath(modules + "/" + name + ".cmake");
        spend(kCommandCost) && isWithin(path, setting_.root) && files.hasFile(path)) {
      runScript(path);
      return;
    }
  }
}

void Interpreter::enterFolder(const std::string& folder) {
  if (!isWithin(folder, setting_.root) || model.folders.contains(folder) ||
      !files.hasFile(folder + "/CMakeLists.txt"))
    return;
  Properties inherited = folder_.empty() ? Properties() : folderProperties();
  for (const auto& [name, value] : inherited)
    spend(value.size());
  model.folders[folder] = std::move(inherited);
  const llvm::SaveAndRestore inside(folder_, folder);
  const llvm::SaveAndRestore outsideCalls(callDepth_, 0);
  scopes_.emplace_back();
  set("CMAKE_CURRENT_SOURCE_DIR", folder);
  set("CMAKE_CURRENT_BINARY_DIR", buildPath("."));
  runScript(folder + "/CMakeLists.txt");

  for (const char* name :
       {"CMAKE_CUDA_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_C_FLAGS", "CUDA_NVCC_FLAGS",
        "CMAKE_CUDA_STANDARD", "CMAKE_CXX_STANDARD", "CMAKE_C_STANDARD", "CMAKE_CUDA_ARCHITECTURES",
        "CMAKE_INCLUDE_CURRENT_DIR"})
    spend((folderProperties()[name] = valueOf(name)).size());
  for (const std::string& added : assumptions_.folders)
    if (isWithin(added, folder) &&
        llvm::none_of(foldersUpFrom(parentOf(added)), [&](const std::string& between) {
          return between != folder && isWithin(between, folder) &&
                 files.hasFile(between + "/CMakeLists.txt");
        }))
      enterFolder(added);
  scopes_.pop_back();
}

Model Interpreter::run() && {
  enterFolder(setting_.top);
  for (const auto& [name, target] : model.targets)
    if (const auto sources = target.properties.find("SOURCES"); sources != target.properties.end())
      for (const std::string& source : evaluateList(sources->second, "", model, &target))
        model.owners.try_emplace(absolutePath(source, target.folder), name);
  std::erase_if(written, [](const auto& file) { return !isHeaderName(file.first); });
  model.generated = std::move(written);
  return std::move(model);
}

Model configure(Setting& setting, const Assumptions& assumptions, FileCache& files) {
  return Interpreter(setting, assumptions, files).run();
}

} // namespace cudals::project::cmake
