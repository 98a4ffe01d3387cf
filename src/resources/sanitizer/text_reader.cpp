#include "cudals/resources/sanitizer_report.h"

#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <optional>

namespace cudals::resources::sanitizer {
namespace {

using llvm::StringRef;

constexpr StringRef kUsualPrefix = "=========";

bool startsWithAny(StringRef text, std::initializer_list<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) { return text.starts_with(word); });
}

/// What `--prefix` chose, as the report's banner shows.
StringRef prefixOf(StringRef text) {
  const std::size_t banner = text.find(" COMPUTE-SANITIZER");
  if (banner == StringRef::npos || text.contains("========= COMPUTE-SANITIZER"))
    return kUsualPrefix;
  const StringRef before = text.take_front(banner);
  const StringRef word = before.substr(before.find_last_of(" \t\r\n") + 1);
  return word.empty() ? kUsualPrefix : word;
}

std::string withoutColours(StringRef line) {
  std::string plain;
  while (!line.empty()) {
    const auto [before, after] = line.split("\x1b[");
    plain += before;
    line = after.drop_until(llvm::isAlpha).substr(1);
  }
  return plain;
}

/// What follows the prefix, wherever a log or the program's own output has pushed it. Nothing for a
/// line of the program, even one that draws a rule or a banner.
std::optional<StringRef> contentOf(StringRef line, StringRef prefix) {
  const std::size_t at = line.find(prefix);
  if (at == StringRef::npos)
    return std::nullopt;
  const StringRef content = line.substr(at + prefix.size()).rtrim();
  if ((!content.empty() && !llvm::isSpace(content.front())) || content.ends_with("==="))
    return std::nullopt;
  return content;
}

/// "(1,0,0)" after `word` in `text`; older versions put spaces in it.
std::string coordinatesAfter(StringRef text, StringRef word) {
  const StringRef rest = text.split(word).second.ltrim();
  if (!rest.starts_with("(") || !rest.contains(')'))
    return "";
  std::string coordinates = rest.take_front(rest.find(')') + 1).str();
  std::erase(coordinates, ' ');
  return coordinates;
}

/// A function's name without the offset that follows it.
std::string functionName(StringRef text) {
  for (const StringRef mark : {"+0x", ":0x"})
    if (const auto [name, offset] = text.rsplit(mark);
        !offset.empty() && llvm::all_of(offset, llvm::isHexDigit))
      return name.str();
  return text.str();
}

/// Reads `function+0x10 in path:12`, and the older `0x10 in path:12:function`. Either may lack its
/// place, and may be followed by `[0x10] in module`.
Frame parseFrame(StringRef text) {
  text = text.split("[0x").first.trim();
  if (text.starts_with("0x"))
    text = text.split(" in ").second;
  int line = 0;
  if (const auto [front, digits] = text.rsplit(':'); llvm::to_integer(digits, line, 10)) {
    std::size_t in = front.find(" in ", front.find("+0x"));
    in = in == StringRef::npos ? front.find(" in ") : in;
    if (in == StringRef::npos)
      return {"", front.str(), line};
    return {functionName(front.take_front(in)), front.substr(in + 4).str(), line};
  }
  for (std::size_t colon = text.find(':'); colon != StringRef::npos;
       colon = text.find(':', colon + 1)) {
    const StringRef rest = text.substr(colon + 1);
    const StringRef digits = rest.take_while(llvm::isDigit);
    if (!rest.substr(digits.size()).starts_with(":") || !llvm::to_integer(digits, line, 10))
      continue;
    // cuda-memcheck repeats the function: `f(int) (f(int) : 0x30)`.
    StringRef function = rest.substr(digits.size() + 1);
    if (function.contains(" : 0x"))
      function = function.split(" (").first;
    return {function.str(), text.take_front(colon).str(), line};
  }
  return {functionName(text)};
}

/// The number before `noun` in a summary, as in "1,024 errors"; else 0.
std::int64_t countOf(StringRef summary, StringRef noun) {
  const StringRef before = summary.take_front(summary.find(noun)).rtrim();
  std::string digits = before.substr(before.find_last_not_of("0123456789,") + 1).str();
  std::erase(digits, ',');
  std::uint32_t count = 0;
  return summary.contains(noun) && llvm::to_integer(digits, count, 10) ? count : 0;
}

/// Turns the prefixed lines into records. One ends at an empty line, or at the next heading.
class Reader {
public:
  void read(StringRef content, int line) {
    const StringRef text = content.ltrim();
    // Only the host's stacks may follow an empty line within a record.
    if (std::exchange(followsEmptyLine_, text.empty()) && !text.starts_with("Saved host"))
      finishRecord();
    if (text.empty())
      return;
    if (!content.starts_with("   ") && !content.contains('\t') && !continuesRecord(text))
      startRecord(text, line);
    else if (record_)
      continueRecord(text);
  }

  Report finish() {
    finishRecord();
    report_.isComplete = summaries_ > 0 && unfinishedRuns_ == 0 && !hasRecordsAfterSummary_;
    std::int64_t read = 0;
    std::int64_t errors = 0;
    for (const Record& record : report_.records()) {
      read += record.count;
      errors += record.severity == model::Severity::Error ? record.count : 0;
    }
    if (counted_ > read || countedRaces_ > errors)
      report_.addGap(fmt::format("its summary counts {}, and only {} could be read",
                                 text::counted(std::max(counted_, countedRaces_), "error"),
                                 counted_ > read ? read : errors));
    return std::move(report_);
  }

private:
  /// For logs that have lost their indentation.
  static bool continuesRecord(StringRef text) {
    return startsWithAny(text, {"at ", "by thread", "and ", "in ", "Address ", "Access ",
                                "Saved host", "Host Frame", "Device Frame", "Read Thread",
                                "Write Thread", "Current Value"});
  }

  static bool isFinding(StringRef title) {
    return startsWithAny(title, {"Invalid __", "Uninitialized ", "Leaked ", "Unused ",
                                 "Program hit ", "Race reported", "Malloc/Free", "Stack overflow",
                                 "Host API memory access error", "Potential invalid",
                                 "Tensor Memory", "Instruction tcgen05", "Use-before-alloc",
                                 "Use-after-free", "Fatal UVM", "Detected HMM violation",
                                 "Detected CTA tensor memory leak", "Deadlock", "CUDA API "}) ||
           title.contains(" hazard detected") || title.contains(" error detected. ");
  }

  static bool isToolsHeading(StringRef text) {
    const std::string lower = text.take_front(8).lower();
    return isFinding(text) || text.contains(" SUMMARY:") || text.contains(" called by threads") ||
           tellsOfGap(text) ||
           startsWithAny(lower, {"error:", "warn", "info:", "internal", "compute-", "cuda-mem"});
  }

  void startRecord(StringRef text, int line) {
    // The tool ends a finding with an empty line, so this is a banner of the program inside one.
    if (record_ && isFinding(record_->title) && !isToolsHeading(text))
      return;
    finishRecord();
    if (text.starts_with("COMPUTE-SANITIZER") || text.starts_with("CUDA-MEMCHECK")) {
      report_.isRecognized = true;
      ++unfinishedRuns_;
      return;
    }
    if (startsWithAny(text, {"ERROR SUMMARY:", "RACECHECK SUMMARY:", "LEAK SUMMARY:"})) {
      readSummary(text);
      return;
    }
    Record& record = record_.emplace(Record{.reportLine = line});
    hasLevel_ = true;
    if (text.consume_front_insensitive("warning:") || text.consume_front_insensitive("warn:"))
      record.severity = model::Severity::Warning;
    else if (text.consume_front_insensitive("info:"))
      record.severity = model::Severity::Information;
    else
      hasLevel_ =
          text.consume_front_insensitive("error:") || text.starts_with("Internal Sanitizer");
    readTitle(text.trim());
  }

  void readSummary(StringRef text) {
    report_.isRecognized = true;
    if (text.contains("not printed")) {
      report_.remark(text.split(':').second.trim().str());
    } else if (!text.starts_with("LEAK")) {
      (text.starts_with("ERROR") ? counted_ : countedRaces_) += countOf(text, " error");
      ++summaries_;
      unfinishedRuns_ = std::max(unfinishedRuns_ - 1, 0);
      hasRecordsAfterSummary_ = false;
    }
  }

  void readTitle(StringRef text) {
    Record& record = *record_;
    if (text.consume_front("Race reported between ")) {
      record.title = "Race reported";
      addRacingAccess(text);
      return;
    }
    record.block = coordinatesAfter(text, " in block ");
    if (text.starts_with("Deadlock")) {
      record.accesses.push_back(
          {.thread = coordinatesAfter(text, "starting at "),
           .stack = {parseFrame(text.split("mask: ").second.split(" at ").second)}});
      text = text.split(" called by").first;
    }
    if (!record.block.empty())
      text = text.split(" in block (").first;
    record.title = text.rtrim(" .:").str();
    if (text.starts_with("Unused ") || text.starts_with("CUDA API Warning"))
      record.severity = model::Severity::Warning;
  }

  /// Reads `Write access at FRAME [4 hazards]` and `Read Thread (0,0,0) at FRAME`.
  void addRacingAccess(StringRef text) {
    if (text.ends_with(" hazards]") || text.ends_with(" hazard]")) {
      const auto [front, count] = text.rsplit(" [");
      std::string digits = count.split(' ').first.str();
      std::erase(digits, ',');
      if (std::uint32_t hazards = 0; llvm::to_integer(digits, hazards, 10))
        record_->hazards += hazards;
      text = front;
    }
    record_->accesses.push_back({text.split(' ').first.lower(),
                                 coordinatesAfter(text.split(" at ").first, " Thread "),
                                 {parseFrame(text.split(" at ").second)}});
  }

  Access& lastAccess() {
    return record_->accesses.empty() ? record_->accesses.emplace_back() : record_->accesses.back();
  }

  void continueRecord(StringRef text) {
    Record& record = *record_;
    if (text.consume_front("at ") || text.consume_front("Device Frame:")) {
      lastAccess().stack.push_back(parseFrame(text));
    } else if (text.starts_with("by thread")) {
      lastAccess().thread = coordinatesAfter(text, "by thread");
      record.block = coordinatesAfter(text, " in block");
    } else if (startsWithAny(text, {"Read Thread", "Write Thread"})) {
      addRacingAccess(text);
    } else if (text.starts_with("and ") && text.contains(" access at ")) {
      addRacingAccess(text.drop_front(4));
    } else if (text.starts_with("Saved host backtrace")) {
      record.hostStacks.push_back({text.rsplit(" at ").second.str()});
    } else if (text.consume_front("Host Frame:")) {
      if (record.hostStacks.empty())
        record.hostStacks.emplace_back();
      record.hostStacks.back().frames.push_back(parseFrame(text));
    } else if (!text.starts_with("in ") && record.detail.size() < kLongestDetail) {
      if (!record.detail.empty())
        record.detail += text.starts_with("and ") ? " " : "; ";
      record.detail += text.rtrim('.');
    }
  }

  void finishRecord() {
    if (!record_)
      return;
    Record record = std::move(*record_);
    record_.reset();
    // `--print-level info` traces every barrier that a kernel passes.
    if (StringRef(record.title).contains(" called by threads"))
      return;
    // A kind that is not known here is a finding too, if it has the stacks of one.
    if (isFinding(record.title) || !record.accesses.empty() ||
        (!hasLevel_ && !record.hostStacks.empty() && !tellsOfGap(record.title))) {
      hasRecordsAfterSummary_ = true;
      report_.add(std::move(record));
    } else if (hasLevel_ || tellsOfGap(record.title)) {
      report_.remark(std::move(record.title), record.severity == model::Severity::Error);
    }
  }

  static constexpr std::size_t kLongestDetail = 400;

  Report report_;
  std::optional<Record> record_;
  /// The heading starts with "Error:" or the like, so that it is the tool's.
  bool hasLevel_ = false;
  bool followsEmptyLine_ = false;
  /// A log may hold several runs, each with a banner and a summary.
  int unfinishedRuns_ = 0;
  int summaries_ = 0;
  bool hasRecordsAfterSummary_ = false;
  /// What the summaries count. Racecheck's alone tells errors from warnings.
  std::int64_t counted_ = 0;
  std::int64_t countedRaces_ = 0;
};

/// A report that stops inside a line number would point at the wrong line.
StringRef withoutBrokenPlace(StringRef text) {
  const StringRef stem = text.rtrim("0123456789");
  if (stem.size() == text.size() || !stem.ends_with(":"))
    return text;
  return text.take_front(text.find_last_of("\r\n") + 1);
}

} // namespace

Report readTextReport(std::string_view text) {
  StringRef rest = withoutBrokenPlace(text);
  const StringRef prefix = prefixOf(rest);
  const char lineEnd = rest.contains('\n') ? '\n' : '\r';
  Reader reader;
  for (int number = 0; !rest.empty(); ++number) {
    StringRef line;
    std::tie(line, rest) = rest.split(lineEnd);
    std::string plain;
    if (line.contains('\x1b'))
      line = plain = withoutColours(line);
    if (const std::optional<StringRef> content = contentOf(line, prefix))
      reader.read(*content, number);
  }
  return reader.finish();
}

} // namespace cudals::resources::sanitizer
