#include "build_scripts.h"
#include "lists.h"
#include "make_functions.h"
#include "open_conditions.h"
#include "paths.h"

#include "cudals/project/words.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <set>

/// A reader of the command that a Makefile would compile a file with. It knows variables,
/// conditions, rules and the functions on text. `$(shell …)` is never run.
namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::size_t kMaxScripts = 16;
constexpr int kMaxExpansionDepth = 16;
/// Bounds the text that variables expand to in all, which can double with each line.
constexpr std::size_t kMaxExpandedBytes = std::size_t{4} << 20;

std::vector<std::string> logicalLines(StringRef text) {
  std::vector<std::string> lines(1);
  for (StringRef line : splitLines(text)) {
    const bool continues = line.consume_back("\\");
    lines.back() += line;
    if (continues)
      lines.back() += ' ';
    else
      lines.emplace_back();
  }
  return lines;
}

/// The opposite of a switch's value that means "off"; empty for any other value.
std::string turnedOn(StringRef value) {
  return llvm::StringSwitch<const char*>(value)
      .Case("0", "1")
      .Case("no", "yes")
      .Case("false", "true")
      .Case("off", "on")
      .Case("OFF", "ON")
      .Default("");
}

class MakefileReader {
public:
  MakefileReader(std::string folder, FileCache& files) : folder_(std::move(folder)), files_(files) {
    variables_["CURDIR"] = variables_["PWD"] = folder_;
  }

  void read(const std::string& path) {
    if (scripts_.size() == kMaxScripts || !scripts_.insert(path).second)
      return;
    variables_["MAKEFILE_LIST"] += " " + path;
    OpenConditions conditions;
    std::string rule;
    for (const std::string& whole :
         logicalLines(files_.read(path, nullptr, kMaxScriptBytes).value_or(""))) {
      const StringRef line = StringRef(whole).split('#').first.trim();
      const StringRef keyword = line.take_while(llvm::isAlpha);
      const StringRef rest = line.drop_front(keyword.size()).ltrim();
      const bool live = conditions.isLive();
      if (isListed(keyword, "ifeq ifneq ifdef ifndef define")) {
        conditions.begin([&] { return branchOf(line); });
      } else if (keyword == "else" && !whole.starts_with('\t')) {
        conditions.nextBranch([&] { return rest.empty() ? Branch::Taken : branchOf(rest); });
      } else if (keyword == "endif" || keyword == "endef") {
        conditions.end();
      } else if (live && whole.starts_with('\t') && !rule.empty()) {
        recipes_.push_back({rule, line.str()});
      } else if (live && (line.starts_with("include ") || line.starts_with("-include "))) {
        for (const std::string& name : splitShellWords(expand(line.split(' ').second)))
          read(absolutePath(name, folder_));
      } else if (live && !line.empty()) {
        rule = readAssignment(line) ? "" : line;
        if (const auto [targets, rest] = line.split(':'); !rule.empty() && rest.contains('='))
          targetVariables_.push_back({targets.str(), rest.trim().str()});
      }
    }
  }

  /// The recipe of a rule that names the file, or else that of a pattern rule, or else any.
  ScriptFlags flagsFor(const std::string& file, Language language) {
    const auto isForFile = [&](StringRef name) {
      return stemOf(name) == stemOf(file) || (language == Language::Cuda && name == "%.o");
    };
    for (const auto& [targets, assignment] : targetVariables_)
      if (llvm::any_of(splitShellWords(expand(targets)), isForFile))
        readAssignment(assignment);
    const StringRef extension = StringRef(file).rsplit('.').second;
    const Recipe* best = nullptr;
    int bestRank = -1;
    for (const Recipe& recipe : recipes_) {
      if (!compiles(recipe.command, language))
        continue;
      const std::vector<std::string> names =
          splitShellWords(expand(recipe.rule + " " + recipe.command));
      const auto hasWord = [&](auto matches) { return llvm::any_of(names, matches); };
      const int rank =
          hasWord([&](StringRef name) { return nameOf(name) == nameOf(file); })             ? 2
          : hasWord([&](StringRef name) { return name.ends_with("%." + extension.str()); }) ? 1
                                                                                            : 0;
      if (rank > bestRank) {
        best = &recipe;
        bestRank = rank;
      }
    }
    const char* implicit = language == Language::Cuda
                               ? "$(NVCCFLAGS) $(NVCC_FLAGS) $(NVFLAGS) $(CUFLAGS) $(CUDA_FLAGS)"
                           : language == Language::Cxx ? "$(CPPFLAGS) $(CXXFLAGS)"
                                                       : "$(CPPFLAGS) $(CFLAGS)";
    return {.words =
                knownFlags(splitShellWords(expand(best != nullptr ? best->command : implicit))),
            .listsFile = bestRank == 2};
  }

private:
  struct Recipe {
    std::string rule;
    std::string command;
  };

  bool compiles(StringRef command, Language language) {
    command = command.ltrim("@-");
    command.consume_front("$(EXEC) ");
    const StringRef program = command.split(' ').first;
    const std::string spelled = StringRef(program.str() + " " + expand(program)).lower();
    const StringRef name = spelled;
    if (name.contains("nvcc") || name.contains("cudacxx") || name.contains("(cu)"))
      return language == Language::Cuda;
    if (name.contains("cxx") || name.contains("++"))
      return language == Language::Cxx;
    return language == Language::C && (name.contains("(cc)") || name.contains("gcc"));
  }

  bool readAssignment(StringRef line) {
    auto [name, value] = line.split('=');
    if (name.size() == line.size())
      return false;
    const char kind = name.empty() ? '=' : name.back();
    name = name.rtrim(":+?!").trim();
    if (name.contains(':'))
      return false;
    name.consume_front("export ");
    name.consume_front("override ");
    const auto [variable, isNew] = variables_.try_emplace(name.trim().str());
    if (const std::string on = turnedOn(value.trim()); isCudaSwitch(name.trim()) && !on.empty())
      variable->second = on;
    else if (kind == '+')
      variable->second += " " + value.trim().str();
    else if (kind == ':' || kind == '!')
      variable->second = kind == ':' ? expand(value.trim()) : std::string(1, kUnknown);
    else if (kind != '?' || isNew)
      variable->second = value.trim();
    return true;
  }

  Branch branchOf(StringRef line) {
    const StringRef keyword = line.take_while(llvm::isAlpha);
    const StringRef rest = line.drop_front(keyword.size()).trim();
    const bool definedness = keyword.ends_with("def");
    const std::string text = expand(definedness ? "$(" + rest.str() + ")" : rest.str());
    if (keyword == "define" || StringRef(text).contains(kUnknown))
      return Branch::Never;
    const auto [left, right] = StringRef(text).trim("()").split(',');
    const bool holds = definedness ? !text.empty() : left.trim() == right.trim();
    return holds != keyword.starts_with("ifn") ? Branch::Taken : Branch::Later;
  }

  std::string expand(StringRef text, int depth = 0) {
    expanded_ += text.size() + 1;
    if (depth > kMaxExpansionDepth || expanded_ > kMaxExpandedBytes)
      return {kUnknown};
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] != '$' || i + 1 == text.size()) {
        result += text[i];
        continue;
      }
      const std::size_t start = ++i;
      for (int open = 0; i < text.size(); ++i) {
        open += text[i] == '(' || text[i] == '{' ? 1 : text[i] == ')' || text[i] == '}' ? -1 : 0;
        if (open <= 0)
          break;
      }
      result +=
          start == i ? std::string(1, kUnknown) : reference(text.slice(start + 1, i), depth + 1);
    }
    return result;
  }

  /// What `$(inside)` stands for.
  std::string reference(StringRef inside, int depth) {
    const auto [function, rest] = inside.split(' ');
    if (!rest.empty() &&
        llvm::all_of(function, [](char c) { return llvm::isLower(c) || c == '-'; }))
      return callFunction(function, splitMakeArguments(rest), depth);
    const std::string text = expand(inside, depth);
    const auto [name, substitution] = StringRef(text).split(':');
    if (!isKnown(name))
      return {kUnknown};
    const auto found = variables_.find(name.str());
    std::string value = found != variables_.end() ? expand(std::string(found->second), depth)
                        : isCudaSwitch(name)      ? "1"
                                                  : "";
    if (substitution.empty())
      return value;
    const auto [from, to] = substitution.split('=');
    const std::string stem = from.contains('%') ? "" : "%";
    return charged(applyMakeFunction("patsubst", {stem + from.str(), stem + to.str(), value},
                                     folder_, files_));
  }

  std::string callFunction(StringRef name, llvm::ArrayRef<StringRef> written, int depth) {
    if (name == "foreach" && written.size() == 3) {
      std::string result;
      for (const std::string& word : splitShellWords(expand(written[1], depth))) {
        variables_[written[0].trim().str()] = word;
        result += expand(written[2], depth) + " ";
      }
      return result;
    }
    std::vector<std::string> arguments;
    for (const StringRef argument : written)
      arguments.push_back(expand(argument, depth));
    return charged(applyMakeFunction(name, std::move(arguments), folder_, files_));
  }

  std::string charged(std::string text) {
    expanded_ += text.size();
    return text;
  }

  std::string folder_;
  FileCache& files_;
  std::map<std::string, std::string> variables_;
  std::vector<Recipe> recipes_;
  /// Lines such as `a.o: FLAGS += -DA`, with the assignment as their command.
  std::vector<Recipe> targetVariables_;
  std::set<std::string> scripts_;
  std::size_t expanded_ = 0;
};

} // namespace

ScriptFlags readMakefile(const std::string& path, const std::string& file, Language language,
                         FileCache& files) {
  MakefileReader reader(parentOf(path), files);
  reader.read(path);
  ScriptFlags flags = reader.flagsFor(file, language);
  flags.path = path;
  return flags;
}

} // namespace cudals::project
