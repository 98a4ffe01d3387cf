#include "baseline.h"

#include "cudals/checks/registry.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/text/decoding.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace cudals::cli::check {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

constexpr int kVersion = 1;
constexpr std::size_t kLongestSource = 200;
constexpr int kMaxNesting = 64;

std::string withoutSpaces(StringRef text) {
  std::string dense = text.str();
  std::erase_if(dense, llvm::isSpace);
  return dense;
}

std::string sourceOf(StringRef line) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(line, words);
  return text::validUtf8(llvm::join(words, " ").substr(0, kLongestSource));
}

/// Without what differs between checkouts and between versions of a file: `folder`, and numbers.
std::string portableMessage(StringRef message, const std::string& folder) {
  std::string portable;
  while (!message.empty()) {
    const StringRef word = message.take_while(text::isWordCharacter);
    if (!word.empty()) {
      portable += llvm::isDigit(word.front()) ? "#" : word;
      message = message.drop_front(word.size());
    } else if (!message.consume_front(folder + "/")) {
      portable += message.front();
      message = message.drop_front();
    }
  }
  return portable;
}

std::string contextOf(const text::LineIndex& lines, int line) {
  std::string around;
  for (const int step : {-1, 1}) {
    std::string nearest;
    for (int at = line + step; nearest.empty() && at >= 0 && at < lines.lineCount(); at += step)
      nearest = withoutSpaces(lines.line(at).substr(0, 4 * kLongestSource));
    around += nearest + '\n';
  }
  return hashHex(around).substr(0, 8);
}

/// Throws at JSON that is nested too deeply, before it takes 80 bytes of memory for each bracket.
void checkNesting(const std::string& text) {
  using Event = Json::parse_event_t;
  const auto keepNothing = [](int depth, Event event, const Json& /*parsed*/) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= kMaxNesting)
      throw std::length_error(
          fmt::format("it is nested deeper than the limit of {} levels", kMaxNesting));
    return opens || event == Event::key;
  };
  std::ignore = Json::parse(text, keepNothing, true, /*ignore_comments=*/true);
}

} // namespace

/// A check's message names a witness, which an edit elsewhere may change. The compiler's names the
/// fault, and is all that tells apart the errors of one included header.
std::string Baseline::Entry::identity() const {
  return fmt::format("{}\n{}\n{}", code, withoutSpaces(source),
                     checks::findCheck(code) != nullptr ? "" : message);
}

Result<Baseline> Baseline::load(const std::string& path, bool mayBeNew) {
  Baseline baseline;
  baseline.path_ = path;
  baseline.folder_ = realPath(fs::path(absolutePath(path)).parent_path().native());
  if (!stampOf(baseline.folder_))
    return Error{fmt::format("the folder of the baseline '{}' does not exist", path)};
  if (!stampOf(path)) {
    if (mayBeNew)
      return baseline;
    return Error{
        fmt::format("the baseline '{}' does not exist; add --write-baseline to make it", path)};
  }
  const Result<std::string> text = text::readTextFile(path);
  if (!text)
    return text.error();
  if (mayBeNew && StringRef(*text).trim().empty())
    return baseline;
  const auto broken = [&](std::string_view cause) {
    return Error{fmt::format("'{}' is not a baseline of cudals: {}. Restore it, or delete it and "
                             "run with --write-baseline",
                             path, cause)};
  };

  Json root;
  try {
    checkNesting(*text);
    root = Json::parse(*text, nullptr, true, /*ignore_comments=*/true);
  } catch (const std::length_error& error) {
    return broken(error.what());
  } catch (const Json::parse_error& error) {
    const Position at = text::LineIndex(*text).positionOf(std::max<std::size_t>(error.byte, 1) - 1);
    return broken(fmt::format("invalid JSON on line {}", at.line + 1));
  } catch (const Json::exception&) {
    return broken("invalid JSON");
  }
  if (!root.is_object() || !root["version"].is_number_integer() || root["version"] < 1)
    return broken("it has no \"version\" from 1 up");
  if (root["version"] > kVersion)
    return Error{fmt::format("the baseline '{}' has version {}, and this cudals reads version {}; "
                             "use a newer cudals",
                             path, root["version"].dump(), kVersion)};
  if (!root["findings"].is_array())
    return broken("it has no list of \"findings\"");
  int number = 0;
  for (Json& finding : root["findings"]) {
    ++number;
    for (const char* key : {"file", "code", "source", "message", "context"})
      if (!finding.is_object() || !finding[key].is_string())
        return broken(fmt::format("finding {} has no text for \"{}\"", number, key));
    baseline.entries_[finding["file"]].push_back(
        {finding["code"], finding["source"], finding["message"], finding["context"]});
  }
  return baseline;
}

std::string Baseline::nameOf(const std::string& path) const {
  return text::validUtf8(fs::path(realPath(path)).lexically_relative(folder_).native());
}

std::vector<Baseline::Entry> Baseline::entriesOf(const FileFindings& findings) const {
  const text::LineIndex lines(findings.text);
  std::vector<Entry> entries;
  entries.reserve(findings.diagnostics.size());
  for (const model::Diagnostic& diagnostic : findings.diagnostics) {
    const int line = diagnostic.range.start.line;
    entries.push_back({diagnostic.code, sourceOf(lines.line(line)),
                       text::validUtf8(portableMessage(diagnostic.message, folder_)),
                       contextOf(lines, line)});
  }
  return entries;
}

int Baseline::removeKnown(FileFindings& findings) const {
  if (findings.diagnostics.empty() || !findings.isComplete)
    return 0;
  const auto file = entries_.find(nameOf(findings.path));
  if (file == entries_.end())
    return 0;
  std::map<std::string, std::multiset<std::string>> unused;
  for (const Entry& entry : file->second)
    unused[entry.identity()].insert(entry.context);

  const std::vector<Entry> found = entriesOf(findings);
  std::vector<bool> known(found.size());
  // Of a line and its new copy, the one that has kept its neighbours is the old one.
  for (const bool needsContext : {true, false}) {
    for (std::size_t index = 0; index < found.size(); ++index) {
      std::multiset<std::string>& contexts = unused[found[index].identity()];
      const auto entry = needsContext ? contexts.find(found[index].context) : contexts.begin();
      if (!known[index] && entry != contexts.end()) {
        known[index] = true;
        contexts.erase(entry);
      }
    }
  }
  std::vector<model::Diagnostic> fresh;
  for (std::size_t index = 0; index < found.size(); ++index)
    if (!known[index])
      fresh.push_back(std::move(findings.diagnostics[index]));
  findings.diagnostics = std::move(fresh);
  return static_cast<int>(found.size() - findings.diagnostics.size());
}

void Baseline::record(const FileFindings& findings) {
  if (!findings.isComplete)
    return;
  const std::string name = nameOf(findings.path);
  if (recorded_.insert(name).second)
    entries_.erase(name);
  llvm::append_range(entries_[name], entriesOf(findings));
}

Status Baseline::save() const {
  std::vector<std::string> lines;
  for (auto [file, entries] : entries_) {
    if (!recorded_.contains(file) && !stampOf(absolutePath(file, folder_)))
      continue;
    // One finding a line, in an order that moving code leaves alone, keeps differences short.
    llvm::sort(entries);
    for (const Entry& entry : entries)
      lines.push_back(fmt::format(
          R"(    {{"file": {}, "code": {}, "source": {}, "message": {}, "context": {}}})",
          dumpJson(file), dumpJson(entry.code), dumpJson(entry.source), dumpJson(entry.message),
          dumpJson(entry.context)));
  }
  return writeFileAtomically(
      path_, fmt::format("{{\n  \"version\": {},\n  \"findings\": [\n{}{}  ]\n}}\n", kVersion,
                         llvm::join(lines, ",\n"), lines.empty() ? "" : "\n"));
}

} // namespace cudals::cli::check
