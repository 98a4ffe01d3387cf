#include "inference.h"
#include "lists.h"
#include "open_conditions.h"
#include "paths.h"

#include "cudals/project/words.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

/// A reader of the command that a Makefile would compile a file with. It knows variables,
/// conditions and rules, but no functions: `$(shell …)` is never run.
namespace cudals::project {
namespace {

using llvm::StringRef;

constexpr std::uint64_t kMaxScriptBytes = std::uint64_t{1} << 20;
constexpr std::size_t kMaxScripts = 16;
constexpr int kMaxExpansionDepth = 16;
/// Bounds the text that variables expand to in all, which can double with each line.
constexpr std::size_t kMaxExpandedBytes = std::size_t{4} << 20;
/// Stands for what a function yields, and spoils the word that it is in.
constexpr char kUnknown = '\1';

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

class MakefileReader {
public:
  MakefileReader(std::string folder, FileCache& files) : folder_(std::move(folder)), files_(files) {
    variables_["CURDIR"] = variables_["PWD"] = folder_;
  }

  void read(const std::string& path) {
    if (scripts_.size() == kMaxScripts || !scripts_.insert(path).second)
      return;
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
      }
    }
  }

  /// The recipe of a rule that names the file, or else that of a pattern rule, or else any.
  std::vector<std::string> flagsFor(const std::string& file, Language language) {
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
    std::vector<std::string> words =
        splitShellWords(expand(best != nullptr ? best->command : implicit));
    // The value of a flag keeps its place, or the flag would take the next one for it.
    for (std::string& word : words)
      if (StringRef(word).contains(kUnknown))
        word = "?";
    return words;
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
    if (name.contains("nvcc"))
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
    if (kind == '+')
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
      const std::string name = expand(text.slice(start + 1, i), depth + 1);
      if (name.empty() || name.find_first_of(" :\1") != std::string::npos)
        result += kUnknown;
      else if (const auto found = variables_.find(name); found != variables_.end())
        result += expand(found->second, depth + 1);
    }
    return result;
  }

  std::string folder_;
  FileCache& files_;
  std::map<std::string, std::string> variables_;
  std::vector<Recipe> recipes_;
  std::set<std::string> scripts_;
  std::size_t expanded_ = 0;
};

} // namespace

ScriptFlags readMakefile(const std::string& path, const std::string& file, Language language,
                         FileCache& files) {
  MakefileReader reader(parentOf(path), files);
  reader.read(path);
  return {path, reader.flagsFor(file, language)};
}

} // namespace cudals::project
