#include "make_functions.h"

#include "lists.h"
#include "paths.h"

#include "cudals/text/strings.h"

namespace cudals::project {
namespace {

using llvm::StringRef;

llvm::SmallVector<StringRef> wordsOf(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return words;
}

/// What `%` stands for if `word` matches `pattern`.
std::optional<StringRef> stemIn(StringRef word, StringRef pattern) {
  const auto [prefix, suffix] = pattern.split('%');
  const bool matches = word.consume_front(prefix) && word.consume_back(suffix) &&
                       (word.empty() || pattern.contains('%'));
  return matches ? std::optional(word) : std::nullopt;
}

/// For the functions that work on each word of their last argument.
std::optional<std::string> applyToWord(StringRef name, StringRef first, StringRef second,
                                       StringRef word, const std::string& folder,
                                       FileCache& files) {
  if (name == "addprefix" || name == "addsuffix")
    return (name == "addprefix" ? first + word : word + first).str();
  if (name == "patsubst") {
    const std::optional<StringRef> stem = stemIn(word, first);
    const auto [prefix, suffix] = second.split('%');
    return !stem                  ? word.str()
           : second.contains('%') ? (prefix + *stem + suffix).str()
                                  : second.str();
  }
  if (name == "filter" || name == "filter-out") {
    const bool matches =
        llvm::any_of(wordsOf(first), [&](StringRef each) { return stemIn(word, each); });
    return matches == (name == "filter") || !isKnown(word) ? word.str() : "";
  }
  if (!isKnown(word) || name == "strip" || name == "sort")
    return word.str();
  if (name == "abspath" || name == "realpath")
    return absolutePath(word, folder);
  if (name == "dir")
    return word.contains('/') ? word.rsplit('/').first.str() + "/" : "./";
  if (name == "notdir")
    return std::string(nameOf(word));
  if (name == "basename")
    return word.rsplit('.').first.str();
  if (name != "wildcard")
    return std::nullopt;
  const std::string pattern = absolutePath(word, folder);
  if (!word.contains('*'))
    return files.exists(pattern) ? word.str() : "";
  return llvm::join(globFiles(pattern, parentOf(folder), files), " ");
}

} // namespace

std::vector<StringRef> splitMakeArguments(StringRef text) {
  std::vector<StringRef> arguments;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += StringRef("({").contains(text[at]) - StringRef(")}").contains(text[at]);
    if (depth == 0 && text[at] == ',')
      arguments.push_back(text.slice(std::exchange(start, at + 1), at));
  }
  arguments.push_back(text.substr(start));
  return arguments;
}

std::string applyMakeFunction(StringRef name, std::vector<std::string> arguments,
                              const std::string& folder, FileCache& files) {
  const std::string last = arguments.back();
  arguments.resize(3);
  const StringRef first = StringRef(arguments[0]).trim();
  if (name == "shell")
    return first == "pwd"                                        ? folder
           : first.starts_with("uname") && !first.contains("-m") ? "Linux"
                                                                 : std::string(1, kUnknown);
  // Each word of the last argument can be compared with, or grow by, all of the others.
  if ((first.size() + arguments[1].size()) * wordsOf(last).size() > kMaxValueBytes * 64)
    return {kUnknown};
  if (isListed(name, "if or findstring") && !isKnown(first))
    return {kUnknown};
  if (name == "if" || name == "or")
    return name == "or" ? (first.empty() ? arguments[1] : first.str())
                        : arguments[first.empty() ? 2 : 1];
  if (name == "findstring")
    return StringRef(last).contains(first) ? first.str()
           : isKnown(last)                 ? ""
                                           : std::string(1, kUnknown);
  if (name == "subst" && !arguments[0].empty() &&
      last.size() * arguments[1].size() < kMaxValueBytes * 64) {
    text::replaceAll(arguments[2], arguments[0], arguments[1]);
    return arguments[2];
  }
  const llvm::SmallVector<StringRef> words = wordsOf(last);
  if (name == "firstword" || name == "lastword")
    return words.empty() ? "" : (name == "firstword" ? words.front() : words.back()).str();
  std::string result;
  for (const StringRef word : words) {
    const std::optional<std::string> applied =
        applyToWord(name, first, StringRef(arguments[1]).trim(), word, folder, files);
    if (!applied || result.size() > kMaxValueBytes)
      return {kUnknown};
    result += result.empty() || applied->empty() ? *applied : " " + *applied;
  }
  return result;
}

} // namespace cudals::project
