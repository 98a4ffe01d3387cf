#include "cudals/project/words.h"

#include "cudals/text/line_index.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <utility>

namespace cudals::project {
namespace {

std::vector<std::string> splitWords(std::string_view text, bool singleQuotes) {
  std::vector<std::string> words;
  std::string word;
  bool inWord = false;
  char quote = '\0';
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end; ++at) {
    const char c = *at;
    if (c == '\\' && quote != '\'' && at + 1 < end) {
      const char next = *++at;
      if (next == '\n' || next == '\r')
        continue;
      if (quote == '"' && next != '"' && next != '\\' && next != '$' && next != '`')
        word += '\\';
      word += next;
    } else if (quote != '\0' && c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || (c == '\'' && singleQuotes))) {
      quote = c;
    } else if (quote == '\0' && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      if (std::exchange(inWord, false))
        words.push_back(std::exchange(word, {}));
      continue;
    } else {
      word += c;
    }
    inWord = true;
  }
  if (inWord)
    words.push_back(std::move(word));
  return words;
}

} // namespace

std::vector<std::string> splitShellWords(std::string_view text) {
  return splitWords(text, true);
}

std::vector<std::string> splitWindowsWords(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<llvm::StringRef> words;
  llvm::cl::TokenizeWindowsCommandLineNoCopy(text, saver, words);
  return {words.begin(), words.end()};
}

std::vector<std::string> splitOptionsFile(std::string_view text) {
  return splitWords(text, false);
}

std::vector<std::string> splitNvccList(std::string_view value) {
  std::vector<std::string> items(1);
  bool quoted = false;
  bool bracketed = false;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const char c = value[i];
    if (c == '\\' && i + 1 < value.size() && (value[i + 1] == ',' || value[i + 1] == '"')) {
      items.back() += value[++i];
    } else if (c == ',' && !quoted && !bracketed) {
      items.emplace_back();
    } else {
      quoted ^= c == '"';
      bracketed = c == '[' || (bracketed && c != ']');
      items.back() += c;
    }
  }
  std::erase(items, "");
  return items;
}

std::vector<std::string_view> splitLines(std::string_view text) {
  const text::LineIndex index(text);
  std::vector<std::string_view> lines;
  lines.reserve(index.lineCount());
  for (int line = 0; line < index.lineCount(); ++line)
    lines.push_back(index.line(line));
  return lines;
}

} // namespace cudals::project
