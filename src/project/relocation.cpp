#include "relocation.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/words.h"
#include "cudals/support/files.h"

#include <llvm/ADT/StringExtras.h>

#include <map>

namespace cudals::project {
namespace {

using llvm::StringRef;

/// How many entries are looked for on disk, evenly spaced.
constexpr std::size_t kSampledEntries = 64;

/// Whether a path can start after `before`, the part of a word that precedes it.
bool mayPrecedePath(StringRef before) {
  return before.empty() || StringRef("=,\"@ ").contains(before.back()) ||
         isListed(before, "-I -isystem -iquote -idirafter -include");
}

/// GCC's spelling of a flag of MSVC; empty for one that has none.
std::string fromMsvc(StringRef word) {
  if (word.consume_front("/external:I") || word.consume_front("-external:I"))
    return "-isystem" + word.str();
  if (word.consume_front("/std:") || word.consume_front("-std:"))
    return "-std=" + (word == "c++latest" ? "c++23" : word.str());
  if (word.consume_front("/FI") || word.consume_front("-FI"))
    return "-include" + word.str();
  if (word.starts_with("/I") || word.starts_with("/D") || word.starts_with("/U"))
    return "-" + word.drop_front().str();
  return word.starts_with("/") ? "" : word.str();
}

/// The shortest start of `file` that can give way to one of `folders`, and that folder.
std::optional<std::pair<std::string, std::string>>
findMove(const std::string& file, const std::vector<std::string>& folders) {
  for (std::size_t slash = file.find('/', 1); slash != std::string::npos;
       slash = file.find('/', slash + 1))
    for (const std::string& folder : folders)
      if (stampOf(folder + file.substr(slash)))
        return std::pair(file.substr(0, slash), folder);
  return std::nullopt;
}

} // namespace

bool isWindowsPath(std::string_view path) {
  return path.size() > 2 && llvm::isAlpha(path[0]) && path[1] == ':' &&
         (path[2] == '/' || path[2] == '\\');
}

std::string Relocation::localize(std::string word) const {
  if (isFromWindows && !word.starts_with("-D")) {
    std::ranges::replace(word, '\\', '/');
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (isWindowsPath(StringRef(word).substr(at)) && mayPrecedePath({word.data(), at})) {
        word[at] = llvm::toUpper(word[at]);
        word.insert(at++, "/");
      }
    }
  }
  for (std::size_t at = 0; !to.empty() && (at = word.find(from, at)) != std::string::npos; ++at) {
    const std::size_t end = at + from.size();
    if (mayPrecedePath({word.data(), at}) &&
        (end == word.size() || StringRef("/,\" ").contains(word[end]))) {
      word.replace(at, from.size(), to);
      at += to.size() - 1;
    }
  }
  return word;
}

std::vector<std::string> Relocation::localize(std::vector<std::string> words) const {
  if (!isForeign())
    return words;
  std::vector<std::string> local;
  for (std::string& word : words) {
    if (isFromWindows) {
      word = fromMsvc(word);
      // The headers here are those of Linux.
      if (word.empty() || isListed(StringRef(word).split('=').first,
                                   "-DWIN32 -D_WIN32 -DWIN64 -D_WIN64 -D_WINDOWS -D_WINDLL"))
        continue;
      if (StringRef(word).ends_with_insensitive(".exe"))
        word.resize(word.size() - 4);
    }
    local.push_back(localize(std::move(word)));
  }
  return local;
}

std::vector<std::string> DatabaseEntry::words() const {
  return relocation.localize(!arguments.empty()         ? arguments
                             : relocation.isFromWindows ? splitWindowsWords(command)
                                                        : splitShellWords(command));
}

void relocate(std::vector<DatabaseEntry>& entries, const std::vector<std::string>& folders) {
  std::map<std::pair<std::string, std::string>, std::size_t> votes;
  std::size_t inPlace = 0;
  const std::size_t count = std::min(entries.size(), kSampledEntries);
  for (std::size_t sample = 0; sample < count; ++sample) {
    const std::string& file = entries[sample * entries.size() / count].file;
    if (stampOf(file))
      ++inPlace;
    else if (const auto move = findMove(file, folders))
      ++votes[*move];
  }
  const auto best = std::ranges::max_element(votes, {}, [](auto& vote) { return vote.second; });
  // A file that has moved within the project says nothing of the others.
  if (best == votes.end() || best->second <= inPlace ||
      isWithin(best->first.first, best->first.second))
    return;
  const Relocation move{.from = best->first.first, .to = best->first.second};
  for (DatabaseEntry& entry : entries) {
    entry.directory = move.localize(entry.directory);
    entry.file = move.localize(entry.file);
    entry.relocation.from = move.from;
    entry.relocation.to = move.to;
  }
}

} // namespace cudals::project
