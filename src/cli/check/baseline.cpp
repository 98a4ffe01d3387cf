#include "baseline.h"

#include "boundary.h"
#include "places.h"

#include "cudals/checks/registry.h"
#include "cudals/support/descriptor.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/text/decoding.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>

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

/// What is compared of a line. Bytes beyond ASCII are not, as they depend on how it was decoded.
std::string essenceOf(StringRef line) {
  std::string dense = withoutSpaces(line);
  std::erase_if(dense, [](char byte) { return !llvm::isASCII(byte); });
  return dense;
}

/// Empty for the analysis.
std::string producerOf(const std::string& code) {
  return code.starts_with("sanitizer-") ? code : "";
}

/// Such a finding stands for code that was not checked, so to hide it would hide any fault there.
bool standsForOthers(const model::Diagnostic& diagnostic) {
  return diagnostic.isMissingHeader() || diagnostic.code == model::kTooManyDiagnostics;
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
  return fmt::format("{}\n{}\n{}\n{}", code, essenceOf(source),
                     checks::findCheck(code) != nullptr ? "" : essenceOf(message),
                     essenceOf(origin.value_or("")));
}

Result<Baseline> Baseline::load(const std::string& path, bool mayBeNew) {
  Baseline baseline;
  baseline.path_ = path;
  baseline.folder_ = realPath(fs::path(absolutePath(path)).parent_path().native());
  if (!stampOf(baseline.folder_))
    return Error{fmt::format("the folder of the baseline '{}' does not exist", path)};
  if (leavesRepository(absolutePath(path)) && !isWithin(realPath(path), baseline.folder_))
    return Error{fmt::format("the baseline '{}' is a link that leads out of the repository", path)};
  if (!stampOf(path)) {
    if (mayBeNew)
      return baseline;
    return Error{
        fmt::format("the baseline '{}' does not exist; add --write-baseline to make it", path)};
  }
  Result<std::string> text = text::readTextFile(path);
  if (!text)
    return text.error();
  *text = text::settingsAsUtf8(std::move(*text));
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
        {finding["code"], finding["source"], finding["message"], finding["context"],
         finding["origin"].is_string() ? finding["origin"].get<std::optional<std::string>>()
                                       : std::nullopt});
  }
  return baseline;
}

std::string Baseline::nameOf(const std::string& path) const {
  return text::validUtf8(fs::path(realPath(path)).lexically_relative(folder_).native());
}

std::vector<Baseline::Entry> Baseline::entriesOf(const FileFindings& findings) const {
  const text::LineIndex lines(findings.text);
  Places places(findings);
  std::vector<Entry> entries;
  entries.reserve(findings.diagnostics.size());
  for (const model::Diagnostic& diagnostic : findings.diagnostics) {
    const int line = diagnostic.range.start.line;
    entries.push_back({diagnostic.code, sourceOf(lines.line(line)),
                       text::validUtf8(portableMessage(diagnostic.message, folder_)),
                       contextOf(lines, line)});
    if (const std::optional<Location>& origin = diagnostic.origin) {
      const text::Buffer* header = places.quotableTextOf(origin->path);
      entries.back().origin = header != nullptr
                                  ? sourceOf(header->lines().line(origin->range.start.line))
                                  : text::validUtf8(fs::path(origin->path).filename().native());
    }
  }
  return entries;
}

int Baseline::removeKnown(FileFindings& findings) const {
  if (findings.diagnostics.empty() || !findings.isComplete)
    return 0;
  const auto file = entries_.find(nameOf(findings.path));
  if (file == entries_.end())
    return 0;
  std::map<std::string, std::multimap<std::string, const Entry*>> unused;
  for (const Entry& entry : file->second)
    unused[entry.identity()].emplace(entry.context, &entry);

  std::vector<Entry> found = entriesOf(findings);
  std::vector<bool> known(found.size());
  const auto match = [&](const auto& choose) {
    for (std::size_t index = 0; index < found.size(); ++index) {
      if (known[index] || standsForOthers(findings.diagnostics[index]))
        continue;
      auto& byContext = unused[found[index].identity()];
      if (const auto entry = choose(found[index], byContext); entry != byContext.end()) {
        known[index] = true;
        byContext.erase(entry);
      }
    }
  };
  // Of a line and its new copy, the one that has kept its neighbours is the old one.
  match([](const Entry& finding, auto& byContext) { return byContext.find(finding.context); });
  match([](const Entry&, auto& byContext) { return byContext.begin(); });
  // Of an entry without an origin, only the message tells which of a header's faults it is.
  for (Entry& finding : found)
    finding.origin.reset();
  match([](const Entry& finding, auto& byContext) {
    return llvm::find_if(
        byContext, [&](const auto& entry) { return entry.second->message == finding.message; });
  });
  std::vector<model::Diagnostic> fresh;
  for (std::size_t index = 0; index < found.size(); ++index)
    if (!known[index])
      fresh.push_back(std::move(findings.diagnostics[index]));
  findings.diagnostics = std::move(fresh);
  return static_cast<int>(found.size() - findings.diagnostics.size());
}

void Baseline::replace(const std::string& name, const std::string& producer) {
  if (recorded_[name].insert(producer).second)
    std::erase_if(entries_[name],
                  [&](const Entry& entry) { return producerOf(entry.code) == producer; });
}

void Baseline::record(const FileFindings& findings) {
  if (!findings.isComplete ||
      llvm::any_of(findings.diagnostics, std::mem_fn(&model::Diagnostic::isMissingHeader)))
    return;
  const std::string name = nameOf(findings.path);
  replace(name, "");
  for (Entry& entry : entriesOf(findings))
    if (entry.code != model::kTooManyDiagnostics)
      entries_[name].push_back(std::move(entry));
}

void Baseline::recordFromSanitizer(const FileFindings& findings) {
  const std::string name = nameOf(findings.path);
  for (Entry& entry : entriesOf(findings)) {
    replace(name, producerOf(entry.code));
    entries_[name].push_back(std::move(entry));
  }
}

Status Baseline::save() const {
  // The file itself is replaced, so it is its folder that writers take turns on.
  const Descriptor folder(
      ::open(fs::path(realPath(path_)).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (::flock(folder.number(), LOCK_EX) != 0 && errno == EINTR) {
  }
  Result<Baseline> merged = load(path_, /*mayBeNew=*/true);
  if (!merged)
    return merged.error();
  for (const auto& [name, producers] : recorded_) {
    for (const std::string& producer : producers)
      merged->replace(name, producer);
    for (const Entry& entry : entries_.at(name))
      if (producers.contains(producerOf(entry.code)))
        merged->entries_[name].push_back(entry);
  }
  return writeFileAtomically(path_, merged->toText());
}

std::string Baseline::toText() const {
  std::vector<std::string> lines;
  for (auto [file, entries] : entries_) {
    if (!recorded_.contains(file) && !stampOf(absolutePath(file, folder_)))
      continue;
    // One finding a line, in an order that moving code leaves alone, keeps differences short.
    llvm::sort(entries);
    for (const Entry& entry : entries)
      lines.push_back(fmt::format(
          R"(    {{"file": {}, "code": {}, "source": {}, "message": {}, "context": {}{}}})",
          dumpJson(file), dumpJson(entry.code), dumpJson(entry.source), dumpJson(entry.message),
          dumpJson(entry.context),
          entry.origin ? R"(, "origin": )" + dumpJson(*entry.origin) : ""));
  }
  return fmt::format("{{\n  \"version\": {},\n  \"findings\": [\n{}{}  ]\n}}\n", kVersion,
                     llvm::join(lines, ",\n"), lines.empty() ? "" : "\n");
}

} // namespace cudals::cli::check
