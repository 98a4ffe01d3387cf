#include "inference.h"
#include "lists.h"
#include "open_conditions.h"
#include "paths.h"

#include "cudals/project/words.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

/// A reader of what a CMake project states outright. It knows variables and the simplest
/// conditions; whatever depends on more than that is left out.
namespace cudals::project {
namespace {

using llvm::StringRef;
using Words = llvm::ArrayRef<std::string>;

constexpr std::uint64_t kMaxScriptBytes = std::uint64_t{1} << 20;
constexpr std::size_t kMaxValueBytes = std::size_t{64} << 10;
/// Bounds the text that variables expand to in all, which can double with each line.
constexpr std::size_t kMaxExpandedBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxScripts = 64;
/// Stands for the value of a variable that is not known, and spoils the word that it is in.
constexpr char kUnknown = '\1';

struct Call {
  std::string name;
  std::vector<std::string> arguments;
};

std::vector<Call> parseCalls(StringRef text) {
  std::vector<Call> calls;
  std::string word;
  int depth = 0;
  bool quoted = false;
  const auto endWord = [&] {
    if (depth > 0 && !word.empty())
      calls.back().arguments.push_back(std::exchange(word, {}));
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 1 < text.size()) {
      word += text[++i];
    } else if (c == '"' && !quoted && !word.empty()) {
      const StringRef inner = text.slice(i, text.find('"', i + 1) + 1); // As in -DNAME="a b".
      word += inner;
      i += std::max<std::size_t>(inner.size(), 1) - 1;
    } else if (c == '"') {
      if (std::exchange(quoted, !quoted) && depth > 0)
        calls.back().arguments.push_back(std::exchange(word, {}));
    } else if (quoted || (c != '#' && c != '(' && c != ')' && !llvm::isSpace(c))) {
      word += c;
    } else if (c == '#') {
      const bool block = text.substr(i).starts_with("#[[");
      i = std::min(block ? text.find("]]", i) : text.find_first_of("\r\n", i), text.size()) +
          (block ? 1 : 0);
      endWord();
    } else if (c == '(' && depth == 0) {
      calls.push_back({StringRef(std::exchange(word, {})).lower()});
      depth = 1;
    } else {
      endWord();
      depth += c == '(' ? 1 : c == ')' && depth > 0 ? -1 : 0;
    }
  }
  return calls;
}

class CMakeReader {
public:
  CMakeReader(const std::string& file, Language language, FileCache& files)
      : file_(file), files_(files), language_(language == Language::Cuda  ? "CUDA"
                                              : language == Language::Cxx ? "CXX"
                                                                          : "C"),
        variables_{{"UNIX", "ON"},   {"LINUX", "ON"}, {"WIN32", "OFF"},
                   {"APPLE", "OFF"}, {"MSVC", "OFF"}, {"CMAKE_SYSTEM_NAME", "Linux"}} {}

  void readFolder(const std::string& folder) {
    folder_ = folder;
    variables_.try_emplace("CMAKE_SOURCE_DIR", folder);
    variables_["CMAKE_CURRENT_SOURCE_DIR"] = folder;
    readScript(folder + "/CMakeLists.txt");
  }

  std::vector<std::string> words() {
    std::vector<std::string> words = splitShellWords(variables_["CMAKE_" + language_ + "_FLAGS"]);
    if (language_ == "CUDA")
      for (const StringRef flags : llvm::split(variables_["CUDA_NVCC_FLAGS"], ';'))
        llvm::append_range(words, splitShellWords(flags));
    std::string standard = variables_["CMAKE_" + language_ + "_STANDARD"];
    if (standard.empty() && language_ == "CUDA")
      standard = variables_["CMAKE_CXX_STANDARD"];
    std::string architectures = variables_["CMAKE_CUDA_ARCHITECTURES"];
    llvm::append_range(words, common_);

    const bool listed =
        llvm::any_of(targets_, [](const auto& pair) { return pair.second.hasFile; });
    for (const auto& [name, target] : targets_) {
      if (target.hasFile || (!listed && target.hasUnknownSources)) {
        llvm::append_range(words, target.own);
        standard = target.standard.empty() ? standard : target.standard;
        architectures = target.architectures.empty() ? architectures : target.architectures;
        // A feature asks for at least that standard, and compilers start at C++17.
        if (target.leastStandard > (standard.empty() ? "17" : standard))
          standard = target.leastStandard;
      }
      llvm::append_range(words, target.exported);
    }
    if (!standard.empty())
      words.push_back((language_ == "C" ? "-std=gnu" : "-std=c++") + standard);
    for (const StringRef name : llvm::split(architectures, ';'))
      if (language_ == "CUDA" && !name.empty())
        words.push_back("-gencode=arch=" + name.split('-').first.str());
    std::erase_if(words, [](StringRef word) { return word.contains(kUnknown); });
    return words;
  }

private:
  struct Target {
    bool hasFile = false;
    bool hasUnknownSources = false;
    std::vector<std::string> own;
    std::vector<std::string> exported;
    std::string standard;
    std::string leastStandard;
    std::string architectures;
  };

  void readScript(const std::string& path) {
    if (scripts_.size() == kMaxScripts || !scripts_.insert(path).second)
      return;
    OpenConditions conditions;
    for (const Call& call : parseCalls(files_.read(path, nullptr, kMaxScriptBytes).value_or(""))) {
      if (isListed(call.name, "if foreach while function macro")) {
        conditions.begin(
            [&] { return call.name == "if" ? branchOf(call.arguments) : Branch::Never; });
      } else if (call.name == "else" || call.name == "elseif") {
        conditions.nextBranch(
            [&] { return call.name == "else" ? Branch::Taken : branchOf(call.arguments); });
      } else if (call.name.starts_with("end")) {
        conditions.end();
      } else if (conditions.isLive()) {
        variables_["CMAKE_CURRENT_LIST_DIR"] = parentOf(path);
        if (const std::vector<std::string> arguments = expand(call.arguments); !arguments.empty())
          run(call.name, arguments[0], Words(arguments).drop_front());
      }
    }
  }

  Branch branchOf(Words condition) const {
    const bool negated = !condition.empty() && condition[0] == "NOT";
    condition = condition.drop_front(negated ? 1 : 0);
    const auto branch = [&](bool holds) {
      return holds != negated ? Branch::Taken : Branch::Later;
    };
    if (condition.size() == 2 && condition[0] == "DEFINED")
      return branch(variables_.contains(condition[1]));
    if (condition.empty())
      return Branch::Never;
    const StringRef name = condition[0];
    // Whoever opens a CUDA file builds with CUDA.
    if (condition.size() == 1 && language_ == "CUDA" &&
        (name.ends_with("_CUDA") ||
         isListed(name, "CUDA_FOUND CUDAToolkit_FOUND CMAKE_CUDA_COMPILER")))
      return branch(true);
    const auto found = variables_.find(name.str());
    if (found == variables_.end())
      return condition.size() == 1 &&
                     (name.ends_with("_STANDARD") || name.ends_with("_ARCHITECTURES"))
                 ? branch(false)
                 : Branch::Never;
    const StringRef value = found->second;
    if (value.contains(kUnknown))
      return Branch::Never;
    if (condition.size() == 1)
      return branch(!value.empty() && !isListed(value.upper(), "0 OFF NO FALSE N"));
    if (condition.size() == 3 && condition[1] == "STREQUAL")
      return branch(value == condition[2]);
    return Branch::Never;
  }

  std::vector<std::string> expand(Words arguments) {
    std::vector<std::string> words;
    for (std::string text : arguments) {
      if (text.size() > kMaxValueBytes)
        text = kUnknown;
      for (std::size_t at = text.rfind("${"); at != std::string::npos;
           at = at == 0 ? std::string::npos : text.rfind("${", at - 1)) {
        const std::string name = text.substr(at + 2, text.find('}', at) - at - 2);
        const auto found = variables_.find(name);
        const bool known = found != variables_.end() && expanded_ < kMaxExpandedBytes &&
                           text.size() + found->second.size() < kMaxValueBytes;
        text.replace(at, name.size() + 3,
                     known                     ? found->second
                     : name.ends_with("FLAGS") ? ""
                                               : std::string(1, kUnknown));
        expanded_ += text.size();
      }
      text = withoutGenerators(text);
      for (const StringRef word : llvm::split(text, ';'))
        if (!word.empty())
          words.push_back(word.str());
    }
    return words;
  }

  /// Unwraps the generator expressions that hold for the file; any other is unknown.
  std::string withoutGenerators(const std::string& argument) const {
    StringRef text = argument;
    if (text.ends_with(">") && (text.consume_front("$<BUILD_INTERFACE:") ||
                                text.consume_front("$<$<COMPILE_LANGUAGE:" + language_ + ">:")))
      text = text.drop_back();
    return text.contains("$<") || text.ends_with(">") ? std::string(1, kUnknown) : text.str();
  }

  void run(const std::string& command, const std::string& first, Words rest) {
    if (command == "set") {
      const Words values = rest.take_until([](StringRef word) { return word == "CACHE"; });
      if (values.size() == rest.size() || rest.back() == "FORCE" || !variables_.contains(first))
        variables_[first] =
            llvm::join(values, first.starts_with("CMAKE_") && first.ends_with("FLAGS") ? " " : ";");
    } else if (command == "option") {
      variables_.try_emplace(first, rest.size() > 1 ? rest.back() : "OFF");
    } else if ((command == "list" || command == "string") && first == "APPEND" && !rest.empty()) {
      for (const std::string& value : rest.drop_front())
        variables_[rest[0]] += (command == "list" ? ";" : "") + value;
    } else if (command == "project") {
      variables_["PROJECT_NAME"] = first;
      variables_["PROJECT_SOURCE_DIR"] = variables_[first + "_SOURCE_DIR"] = folder_;
    } else if (command == "include" && first.ends_with(".cmake")) {
      readScript(absolutePath(first, folder_));
    } else if (command.starts_with("target_") || command == "set_target_properties" ||
               command.ends_with("add_executable") || command.ends_with("add_library")) {
      runOnTarget(command, targets_[first], rest);
    } else {
      addFlag(command, first, common_);
      for (const std::string& value : rest)
        addFlag(command, value, common_);
    }
  }

  void runOnTarget(StringRef command, Target& target, Words values) {
    bool exported = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const StringRef value = values[i];
      if (isListed(value, "PUBLIC INTERFACE PRIVATE")) {
        exported = value != "PRIVATE";
      } else if (command == "set_target_properties") {
        const Words numbers = values.drop_front(i + 1).take_while(
            [](StringRef word) { return llvm::isDigit(word[0]); });
        if (value == language_ + "_STANDARD" && !numbers.empty())
          target.standard = numbers[0];
        if (value == "CUDA_ARCHITECTURES")
          target.architectures = llvm::join(numbers, ";");
      } else if (command == "target_compile_features") {
        if (language_ != "C" && isListed(value.drop_back(2), "cxx_std_ cuda_std_") &&
            !value.ends_with("98"))
          target.leastStandard = std::max(target.leastStandard, value.take_back(2).str());
      } else if (!command.starts_with("target_") || command == "target_sources") {
        target.hasFile |= absolutePath(value, folder_) == file_;
        target.hasUnknownSources |= value.contains(kUnknown);
      } else {
        addFlag(command, values[i], exported ? target.exported : target.own);
      }
    }
  }

  void addFlag(StringRef command, const std::string& value, std::vector<std::string>& flags) const {
    command.consume_front("target_");
    command.consume_front("add_");
    if (isListed(value, "SYSTEM BEFORE AFTER"))
      return;
    if (command == "include_directories")
      flags.push_back("-I" + absolutePath(value, folder_));
    else if (command == "compile_definitions")
      flags.push_back(value.starts_with("-D") ? value : "-D" + value);
    else if (value.starts_with("SHELL:") && command == "compile_options")
      llvm::append_range(flags, splitShellWords(value.substr(6)));
    else if (command == "definitions" || command == "compile_options")
      flags.push_back(value);
  }

  const std::string& file_;
  FileCache& files_;
  std::string language_;
  std::map<std::string, std::string> variables_;
  std::string folder_;
  std::set<std::string> scripts_;
  std::size_t expanded_ = 0;
  std::vector<std::string> common_;
  std::map<std::string, Target> targets_;
};

} // namespace

ScriptFlags readCMakeLists(const std::string& file, Language language, const std::string& root,
                           FileCache& files) {
  ScriptFlags flags;
  CMakeReader reader(file, language, files);
  const std::vector<std::string> folders = foldersUpFrom(parentOf(file));
  for (const std::string& folder : llvm::reverse(folders)) {
    if (isWithin(folder, root) && files.stamp(folder + "/CMakeLists.txt")) {
      flags.path = folder + "/CMakeLists.txt";
      reader.readFolder(folder);
    }
  }
  flags.words = reader.words();
  return flags;
}

} // namespace cudals::project
