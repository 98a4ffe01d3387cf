#include "locator.h"

#include "cudals/resources/sanitizer.h"
#include "cudals/resources/sanitizer_report.h"
#include "cudals/text/decoding.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace cudals::resources {
namespace {

using llvm::StringRef;
using namespace sanitizer;

constexpr std::uint64_t kMaxReportBytes = std::uint64_t{1} << 30;
constexpr std::size_t kMostNotes = 32;
/// Some instructions of optimised code have no line even with -lineinfo.
constexpr const char* kLineInfoAdvice = "build with -lineinfo, or else -G, to get the source line";

/// A function's name for a message: no parameters, and no template arguments once they are long.
std::string shortName(const std::string& function) {
  constexpr std::size_t kLongest = 60;
  std::string name = llvm::demangle(function);
  if (name.size() <= kLongest)
    return name;
  std::string outline;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') {
      if (depth++ == 0)
        outline += c == '<' ? "<…>" : "(…)";
    } else if (depth > 0) {
      depth -= c == '>' || c == ')' ? 1 : 0;
    } else {
      outline += c;
    }
  }
  return outline.substr(0, 4 * kLongest);
}

void forEachFrame(const Record& record, llvm::function_ref<void(const Frame&)> visit) {
  for (const Access& access : record.accesses)
    llvm::for_each(access.stack, visit);
  for (const HostStack& stack : record.hostStacks)
    llvm::for_each(stack.frames, visit);
}

/// Such as "write by thread (1,0,0) in block (0,0,0)"; empty if nothing of that is known.
std::string describeAccess(const Record& record, const Access& access) {
  std::string text = access.direction;
  if (!access.thread.empty())
    text += fmt::format(" by thread {}{}", access.thread,
                        record.block.empty() ? "" : " in block " + record.block);
  return StringRef(text).ltrim().str();
}

/// " at a.cu:12", or nothing without line information.
std::string placeOf(const Frame& frame) {
  const StringRef path = frame.path;
  return path.empty() ? ""
                      : fmt::format(" at {}:{}", path.substr(path.find_last_of("/\\") + 1).str(),
                                    frame.line);
}

std::string messageOf(const Record& record) {
  constexpr std::size_t kMostAccesses = 4;
  std::string message = record.title;
  const bool isRace = record.accesses.size() > 1;
  const char* link = isRace ? " between " : record.tool() == "synccheck" ? ", reached " : " ";
  std::set<std::string> others;
  for (const Access& access : record.accesses) {
    std::string text = describeAccess(record, access);
    if (isRace && !access.stack.empty())
      text += placeOf(access.stack.front());
    if (&access == &record.accesses.front())
      message += text.empty() ? "" : link + text;
    else if (others.size() + 1 < kMostAccesses && others.insert(text).second)
      message += " and " + text;
  }
  if (!record.detail.empty())
    message += ". " + record.detail;
  return message;
}

/// "(error 700)" for a failed call of the runtime; empty for any other record.
StringRef errorOf(const Record& record) {
  const StringRef title = record.title;
  const StringRef rest = title.substr(title.find("(error "));
  return title.starts_with("Program hit") ? rest.take_front(rest.find(')') + 1) : "";
}

/// Knows the failed calls that only repeat what another record shows at its cause. After a fault in
/// a kernel every call fails, and `cudaGetLastError` returns the error of an earlier call.
class Causes {
public:
  void add(const Record& record) {
    kernelFaulted_ |= !record.accesses.empty();
    if (!asksForError(record))
      errors_.insert(errorOf(record));
  }

  bool explain(const Record& record) const {
    constexpr std::array kSticky{"(error 700)", "(error 710)", "(error 714)", "(error 715)",
                                 "(error 716)", "(error 717)", "(error 718)", "(error 719)"};
    const StringRef error = errorOf(record);
    return (kernelFaulted_ && llvm::is_contained(kSticky, error)) ||
           (asksForError(record) && errors_.contains(error));
  }

private:
  static bool asksForError(const Record& record) {
    return !errorOf(record).empty() && StringRef(record.title).ends_with("LastError");
  }

  std::set<StringRef> errors_;
  bool kernelFaulted_ = false;
};

/// Gathers a report's records by the place that they are shown at.
class Placer {
public:
  Placer(std::string reportPath, Locator& locator)
      : reportPath_(std::move(reportPath)), locator_(locator) {}

  void add(const Record& record) {
    const Frame* shown = shownFrame(record);
    const Location location =
        shown != nullptr
            ? *locator_.anywhere(*shown)
            : Location{reportPath_, {{record.reportLine, 0}, {record.reportLine + 1, 0}}};
    // Records that only their callers tell apart are repeats too.
    std::string identity = fmt::format("{}{}:{}", record.kind(), location.path,
                                       shown != nullptr ? location.range.start.line : -1);
    for (const Access& access : record.accesses)
      if (!access.stack.empty())
        identity +=
            access.direction + (access.stack.front().path.empty() ? access.stack.front().function
                                                                  : placeOf(access.stack.front()));
    const auto [found, isNew] = byIdentity_.try_emplace(std::move(identity), placed_.size());
    if (isNew)
      placed_.push_back({&record, location, shown});
    Placed& placed = placed_[found->second];
    placed.count += record.count;
    placed.hazards += record.hazards;
  }

  void finish(SanitizerFindings& findings) {
    for (const Placed& placed : placed_)
      findings.diagnostics[placed.location.path].push_back(diagnosticOf(placed));
    for (auto& [path, diagnostics] : findings.diagnostics)
      std::ranges::sort(diagnostics, [](const model::Diagnostic& a, const model::Diagnostic& b) {
        return std::tie(a.range, a.message) < std::tie(b.range, b.message);
      });
    if (lacksLines_)
      findings.remarks.emplace_back("the report has no source lines for some of its records; build "
                                    "the program with -lineinfo");
  }

private:
  struct Placed {
    const Record* record = nullptr;
    Location location;
    /// Null if the location is in the report.
    const Frame* shown = nullptr;
    std::int64_t count = 0;
    std::int64_t hazards = 0;
  };

  /// The innermost frame in the workspace, on the device or else on the host. Failing that, a
  /// frame of the kernel that is elsewhere on this machine.
  const Frame* shownFrame(const Record& record) {
    const Frame* shown = nullptr;
    forEachFrame(record, [&](const Frame& frame) {
      // A launch goes through a function of nvcc's making, which has the kernel's line.
      if (shown == nullptr && locator_.inWorkspace(frame) &&
          !(record.accesses.empty() && locator_.isKernelsHead(frame)))
        shown = &frame;
    });
    for (const Access& access : record.accesses)
      for (const Frame& frame : llvm::reverse(access.stack))
        if (shown == nullptr && locator_.anywhere(frame))
          shown = &frame;
    return shown;
  }

  /// Why the diagnostic is not on the line that faulted, if the report itself is the cause.
  std::string placementAdvice(const Placed& placed) {
    const Record& record = *placed.record;
    const std::vector<Frame> none;
    const std::vector<Frame>& stack =
        record.accesses.empty() ? none : record.accesses.front().stack;
    const auto hasPath = [](const Frame& frame) { return !frame.path.empty(); };
    // No flag gives a line to an assertion, whose stack ends in the driver's code.
    if (!stack.empty() && stack.back().function == "__assertfail")
      return ". The program's own output names the assertion";
    if (!stack.empty() && llvm::none_of(stack, hasPath)) {
      lacksLines_ = true;
      const std::string function = shortName(stack.front().function);
      return fmt::format("{}; {}", function.empty() ? "" : ". In " + function, kLineInfoAdvice);
    }
    if (placed.shown != nullptr)
      return "";
    const Frame* first = nullptr;
    forEachFrame(record, [&](const Frame& frame) {
      if (first == nullptr && hasPath(frame))
        first = &frame;
    });
    if (first != nullptr)
      return fmt::format(". At {}:{}, which matches {} in the workspace", first->path, first->line,
                         locator_.isAmbiguous(*first) ? "several files" : "no file");
    return record.accesses.empty() && !record.hostStacks.empty()
               ? ". Build with -g to get the line of the host's call"
               : "";
  }

  model::Diagnostic diagnosticOf(const Placed& placed) {
    const Record& record = *placed.record;
    std::string message = messageOf(record);
    if (placed.hazards > 0)
      message += fmt::format(" ({})", text::counted(placed.hazards, "hazard"));
    if (placed.count > 1)
      message += fmt::format(" (reported {} times)", placed.count);
    return {.range = placed.location.range,
            .severity = record.severity,
            .code = fmt::format("sanitizer-{}", record.tool()),
            .message = text::validUtf8(message + placementAdvice(placed)),
            .notes = notesOf(placed)};
  }

  std::vector<model::Note> notesOf(const Placed& placed) {
    std::vector<model::Note> notes;
    const auto note = [&](const Frame& frame, const std::string& role, StringRef link) {
      const std::optional<Location> location = locator_.anywhere(frame);
      std::string message = role;
      if (!frame.function.empty())
        message += link.str() + shortName(frame.function);
      if (!location)
        message += placeOf(frame);
      model::Note added{location.value_or(placed.location), text::validUtf8(message)};
      if (notes.size() < kMostNotes && !llvm::is_contained(notes, added))
        notes.push_back(std::move(added));
    };
    const Record& record = *placed.record;
    for (const Access& access : record.accesses) {
      std::string who = describeAccess(record, access);
      if (access.direction.empty())
        who = who.empty() ? "reached" : "reached " + who;
      else if (&access != &record.accesses.front())
        who = "conflicting " + who;
      for (const Frame& frame : access.stack) {
        if (&frame == &access.stack.front())
          note(frame, who, ", in ");
        else
          note(frame, "called", " from ");
      }
    }
    for (const HostStack& stack : record.hostStacks) {
      const std::string role =
          stack.savedAt.empty() ? "on the host" : "on the host at " + stack.savedAt;
      for (const Frame& frame : stack.frames)
        if (!frame.path.empty() && !isGeneratedStub(frame))
          note(frame, role, ", in ");
    }
    return notes;
  }

  static bool isGeneratedStub(const Frame& frame) {
    return StringRef(frame.path).ends_with(".stub.c") ||
           StringRef(frame.path).contains("/sysdeps/");
  }

  std::string reportPath_;
  Locator& locator_;
  std::vector<Placed> placed_;
  std::map<std::string, std::size_t> byIdentity_;
  bool lacksLines_ = false;
};

/// The program's output may be any bytes, NULs too.
Result<std::string> readReport(const std::string& path) {
  Result<std::string> bytes = readFile(path, kMaxReportBytes);
  if (!bytes)
    return bytes;
  Result<std::string> text = text::decode(std::move(*bytes));
  if (!text)
    return Error{fmt::format("cannot read {}: {}", path, text.error().message)};
  // PowerShell appends in UTF-16, and those records would pass unseen after a clean run's.
  for (const StringRef wide :
       {StringRef("=\0=\0=\0=\0=\0=\0=\0=\0=", 17), StringRef("<\0r\0e\0c\0o\0r\0d\0>", 15)})
    if (StringRef(*text).contains(wide))
      return Error{fmt::format("cannot read {}: it is, or goes on, in UTF-16 without a byte order "
                               "mark; save it as UTF-8",
                               path)};
  return text;
}

} // namespace

Result<SanitizerFindings> loadSanitizerReport(const std::string& reportPath,
                                              const std::vector<std::string>& roots) {
  const Result<std::string> text = readReport(reportPath);
  if (!text)
    return text.error();
  const bool isXml = text->find("<ComputeSanitizerOutput") != std::string::npos;
  const Report report = isXml ? readXmlReport(*text) : readTextReport(*text);
  if (!report.isRecognized && !StringRef(*text).trim().empty())
    return Error{fmt::format("{} is not a report of Compute Sanitizer: give the output of "
                             "--log-file, or of --xml with --save",
                             reportPath)};

  std::set<std::string> paths;
  for (const Record& record : report.records())
    forEachFrame(record, [&](const Frame& frame) { paths.insert(frame.path); });
  Locator locator(roots, paths);
  Placer placer(absolutePath(reportPath), locator);
  Causes causes;
  for (const Record& record : report.records())
    causes.add(record);
  for (const Record& record : report.records())
    if (!causes.explain(record))
      placer.add(record);

  SanitizerFindings findings{.isComplete = report.isComplete};
  placer.finish(findings);
  for (const std::string& remark : report.remarks())
    findings.remarks.push_back(text::validUtf8(remark));
  for (const std::string& gap : report.gaps())
    findings.gaps.push_back(text::validUtf8(gap));
  if (isXml && report.isComplete && report.records().empty())
    findings.remarks.emplace_back("in XML, the report of a program that crashed is like that of a "
                                  "clean run; test the status of compute-sanitizer too");
  if (!report.isComplete)
    findings.gaps.emplace_back(report.isRecognized ? "the report is cut off, or still being written"
                                                   : "the report is empty");
  return findings;
}

} // namespace cudals::resources
