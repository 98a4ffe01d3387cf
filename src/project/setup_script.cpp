#include "inference.h"
#include "lists.h"

#include "cudals/project/words.h"

#include <llvm/ADT/StringExtras.h>

/// A reader of the flags that a `setup.py` spells out as strings. It is never run.
namespace cudals::project {
namespace {

using llvm::StringRef;

/// The string literals of one line of Python, but for those that are put together from parts.
std::vector<std::string> literalsOf(StringRef line) {
  std::vector<std::string> literals;
  for (std::size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
    if (line[i] != '"' && line[i] != '\'')
      continue;
    const std::size_t end = line.find(line[i], i + 1);
    if (end == StringRef::npos)
      break;
    const StringRef text = line.slice(i + 1, end);
    const StringRef after = line.substr(end + 1).ltrim();
    const bool partial = text.contains('{') || text.contains('\\') ||
                         (!after.empty() && StringRef("+%.").contains(after[0]));
    literals.push_back(partial ? "" : text.str());
    i = end;
  }
  return literals;
}

/// The macros of `("NAME", "1")` and `("NAME", None)`.
void addMacroPairs(StringRef line, std::vector<std::string>& words) {
  for (const StringRef opened : llvm::drop_begin(llvm::split(line, '('))) {
    const auto [first, second] = opened.split(')').first.split(',');
    const std::vector<std::string> name = literalsOf(first);
    const std::vector<std::string> value = literalsOf(second);
    const bool isCall = opened.data() - line.data() > 1 && llvm::isAlnum(opened.data()[-2]);
    if (isCall || name.size() != 1 || name[0].empty())
      continue;
    if (second.trim() == "None")
      words.push_back("-D" + name[0]);
    else if (!value.empty() ? !value[0].empty()
                            : !second.trim().empty() && llvm::all_of(second.trim(), llvm::isDigit))
      words.push_back("-D" + name[0] + "=" + (value.empty() ? second.trim().str() : value[0]));
  }
}

} // namespace

ScriptFlags readSetupScript(const std::string& path, Language language, FileCache& files) {
  ScriptFlags flags{path};
  const std::string text = files.read(path).value_or("");
  // The indentation of the outermost condition that is open.
  std::size_t condition = StringRef::npos;
  std::ptrdiff_t macroListDepth = 0;
  for (const StringRef whole : splitLines(text)) {
    const StringRef line = whole.ltrim();
    if (line.empty() || line.starts_with("#"))
      continue;
    const std::size_t indentation = whole.size() - line.size();
    if (indentation <= condition) {
      // A test for CUDA holds for whoever opens the file.
      const bool opens = isListed(line.take_while(llvm::isAlpha), "if elif else except") &&
                         !line.contains("__name__") &&
                         !(line.starts_with("if") && line.contains_insensitive("cuda") &&
                           !line.contains_insensitive("debug"));
      condition = opens ? indentation : StringRef::npos;
    }
    const bool certain = condition == StringRef::npos && !line.contains(" if ");
    if (line.contains("define_macros") || macroListDepth > 0) {
      if (certain)
        addMacroPairs(line, flags.words);
      macroListDepth = std::max<std::ptrdiff_t>(
          0, macroListDepth + std::ptrdiff_t(line.count('[')) - std::ptrdiff_t(line.count(']')));
    }
    for (const StringRef literal : literalsOf(line)) {
      // These only make more code valid, so they count wherever they stand.
      const bool widens = literal.starts_with("-U__CUDA_NO") || literal == "-std=c++20";
      const bool isFlag =
          isListed(literal.take_front(2), "-D -U -I") || literal.starts_with("-std=") ||
          (language == Language::Cuda &&
           (literal.starts_with("-arch=") || literal.starts_with("-gencode=") ||
            literal.contains("maxrregcount=") || literal.ends_with("use_fast_math") ||
            literal.ends_with("extended-lambda") || literal.ends_with("relaxed-constexpr")));
      if (widens || (certain && isFlag && literal.size() > 2))
        flags.words.push_back(literal.str());
      else if (certain && language == Language::Cuda && literal.starts_with("arch=compute_"))
        flags.words.push_back("-gencode=" + literal.str());
    }
  }
  return flags;
}

} // namespace cudals::project
