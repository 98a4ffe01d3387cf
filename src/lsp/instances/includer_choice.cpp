#include "includer_choice.h"

#include "cudals/index/text_search.h"
#include "cudals/text/decoding.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <map>

namespace cudals::lsp {
namespace {

using Chain = std::vector<std::string>;

/// A file that spells a name outweighs any number that only resemble it.
constexpr int kWeightOfName = 100;
constexpr std::size_t kShortestPart = 3;

/// Adds `split` and `kernel` for `split_kernel2` or `SplitKernel`.
void addParts(const std::string& identifier, llvm::StringSet<>& parts) {
  llvm::SmallVector<llvm::StringRef> pieces;
  const std::string snake = llvm::convertToSnakeFromCamelCase(identifier);
  llvm::SplitString(snake, pieces, "_0123456789");
  for (const llvm::StringRef piece : pieces)
    if (piece.size() >= kShortestPart)
      parts.insert(piece);
}

struct Words {
  llvm::StringSet<> identifiers, parts;
};

Words wordsOf(const std::string& path) {
  Words words;
  if (const Result<std::string> text = text::readTextFile(path))
    index::forEachIdentifier(text::lex(*text), [&](const text::Token& word) {
      if (words.identifiers.insert(word.text).second)
        addParts(std::string(word.text), words.parts);
    });
  return words;
}

} // namespace

std::optional<std::size_t> likeliestIncluder(const std::vector<Chain>& candidates,
                                             const std::vector<Chain>& parsed,
                                             const std::set<std::string>& wanted) {
  // The sources of a dispatch share their headers, and differ in the name of one launcher: that of
  // `attention_split_kernel` is more likely `run_split` than `run_hdim64`.
  llvm::StringSet<> telling;
  for (const std::string& name : wanted)
    addParts(name, telling);
  std::map<std::string, int> scores;
  for (const Chain& chain : parsed) {
    for (const std::string& path : chain)
      scores[path] = 0;
    if (!chain.empty())
      for (const Words words = wordsOf(chain.front());
           const llvm::StringRef part : words.parts.keys())
        telling.erase(part);
  }
  const auto scoreOf = [&](const std::string& path, bool isSource) {
    const auto [known, isNew] = scores.try_emplace(path);
    if (!isNew)
      return known->second;
    const Words words = wordsOf(path);
    for (const std::string& name : wanted)
      known->second += words.identifiers.contains(name) ? kWeightOfName : 0;
    for (const llvm::StringRef part : telling.keys())
      known->second += isSource && words.parts.contains(part) ? 1 : 0;
    return known->second;
  };

  std::optional<std::size_t> best;
  int bestScore = 0;
  for (const auto& [index, chain] : llvm::enumerate(candidates)) {
    int score = 0;
    for (const std::string& path : chain)
      score += scoreOf(path, &path == chain.data());
    if (score > bestScore) {
      best = index;
      bestScore = score;
    }
  }
  return best;
}

} // namespace cudals::lsp
