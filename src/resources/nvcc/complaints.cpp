#include "cudals/resources/complaints.h"

#include "cudals/support/files.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

namespace cudals::resources {
namespace {

using llvm::StringRef;
using model::Severity;
using Tool = Complaint::Tool;

constexpr std::size_t kMaxComplaints = 500;
constexpr std::size_t kMaxTrail = 100;
constexpr std::size_t kMaxMessageBytes = 2000;

/// Reads the log line by line. The front end tells the way to a fault after it, and GCC before.
class LogReader {
public:
  std::vector<Complaint> read(StringRef log) && {
    for (const StringRef line : llvm::split(log, '\n'))
      if (complaints_.size() < kMaxComplaints)
        see(line.rtrim());
    std::vector<Complaint> distinct;
    for (Complaint& complaint : complaints_)
      if (llvm::none_of(distinct, [&](const Complaint& earlier) { return earlier == complaint; }))
        distinct.push_back(std::move(complaint));
    return distinct;
  }

private:
  using Groups = llvm::SmallVector<StringRef, 8>;

  static Spot spotOf(StringRef path, StringRef line, StringRef column = "") {
    Spot spot{path.str()};
    if (int number = 0; llvm::to_integer(line, number, 10))
      spot.line = std::max(number - 1, 0);
    if (int number = 0; llvm::to_integer(column, number, 10))
      spot.column = std::max(number - 1, 0);
    return spot;
  }

  void add(Tool tool, StringRef severity, StringRef message, std::vector<Spot> trail) {
    complaints_.push_back({tool, !severity.equals_insensitive("warning"),
                           text::shortened(message, kMaxMessageBytes), std::move(trail)});
    isOpen_ = tool == Tool::FrontEnd;
  }

  void see(StringRef whole) {
    static const llvm::Regex kFrontEnd(
        R"(^([^ ].*)\(([0-9]+)\): (catastrophic error|[Ee]rror|[Ww]arning)( #[-0-9D]+)?: (.*))");
    static const llvm::Regex kPtxas(
        R"(^ptxas ((.*), line ([0-9]+); )?(error|fatal|warning) *: (.*))");
    static const llvm::Regex kHost(
        R"(^([^ ][^:]*):([0-9]+):(([0-9]+):)? (fatal )?(error|warning): (.*))");
    static const llvm::Regex kHostTrail(
        R"(^(In file included from | +from )?([^ ][^:]*):([0-9]+)([:,]$|:[0-9]+:   required ))");
    // The patterns cost more than the length of a line, which templates make very long.
    const StringRef line = whole.take_front(kMaxMessageBytes);
    Groups groups;
    if (line.starts_with("ptxas ") && kPtxas.match(line, &groups)) {
      if (!groups[5].contains("aborted due to errors"))
        add(Tool::Ptxas, groups[4], groups[5],
            groups[1].empty() ? std::vector<Spot>() : std::vector{spotOf(groups[2], groups[3])});
    } else if (line.contains("): ") && kFrontEnd.match(line, &groups)) {
      add(Tool::FrontEnd, groups[3], groups[5], {spotOf(groups[1], groups[2])});
    } else if ((line.contains("error: ") || line.contains("warning: ")) &&
               kHost.match(line, &groups)) {
      hostTrail_.insert(hostTrail_.begin(), spotOf(groups[1], groups[2], groups[4]));
      add(Tool::HostCompiler, groups[6], groups[7], std::exchange(hostTrail_, {}));
    } else if (line.contains(':') && kHostTrail.match(line, &groups)) {
      if (hostTrail_.size() < kMaxTrail)
        hostTrail_.push_back(spotOf(groups[2], groups[3]));
    } else if (const auto [before, place] = whole.rsplit(" at line ");
               isOpen_ && before.contains(" of ") && complaints_.back().trail.size() < kMaxTrail) {
      // The file is left out where it is that of the fault.
      std::vector<Spot>& trail = complaints_.back().trail;
      const auto [number, path] = place.split(" of ");
      if (!number.empty())
        trail.push_back(spotOf(path.empty() ? trail.front().path : path, number));
    }
  }

  std::vector<Complaint> complaints_;
  std::vector<Spot> hostTrail_;
  bool isOpen_ = false;
};

/// The word at the spot, or else its line.
Range rangeAt(const Spot& spot, const text::LineIndex& lines) {
  const Range whole = lines.trimmedRangeOf(std::min(spot.line, lines.lineCount() - 1));
  const int column = spot.column.value_or(-1);
  if (column < whole.start.column || column >= whole.end.column)
    return whole;
  const int length = static_cast<int>(StringRef(lines.line(whole.start.line))
                                          .substr(column)
                                          .take_while(text::isWordCharacter)
                                          .size());
  return {{whole.start.line, column}, {whole.start.line, column + std::max(length, 1)}};
}

/// nvcc does not say which include leads to a header. The one that names it does, if any.
int lineOfInclude(const std::vector<Spot>& trail, const text::LineIndex& lines) {
  for (int line = 0; line < lines.lineCount(); ++line)
    if (const StringRef text = lines.line(line); text.contains("include"))
      for (const Spot& spot : trail)
        if (text.contains(llvm::sys::path::filename(spot.path)))
          return line;
  return 0;
}

/// Whether ptxas or the front end refuses something only for the architecture that it was given.
bool dependsOnArchitecture(StringRef message) {
  return message.contains("target") || message.contains("architecture") ||
         message.contains("compute_") || message.contains("sm_");
}

} // namespace

std::vector<Complaint> readComplaints(std::string_view log) {
  return LogReader().read(log);
}

std::vector<model::Diagnostic> diagnosticsOf(const std::vector<Complaint>& complaints,
                                             const model::Source& source) {
  const text::LineIndex lines(source.text);
  const std::string real = realPath(source.path);
  std::vector<model::Diagnostic> diagnostics;
  for (const Complaint& complaint : complaints) {
    const std::vector<Spot>& trail = complaint.trail;
    const auto own = llvm::find_if(trail, [&](const Spot& spot) {
      return spot.path == source.path || realPath(spot.path) == real;
    });
    const bool arisesHere = own == trail.begin() && !trail.empty();
    if ((!complaint.isError && !arisesHere) ||
        (own == trail.end() && !source.options.includers.empty()))
      continue;
    model::Diagnostic diagnostic{
        .range =
            rangeAt(own != trail.end() ? *own : Spot{.line = lineOfInclude(trail, lines)}, lines),
        .severity = complaint.isError ? Severity::Error : Severity::Warning,
        .code = complaint.tool == Tool::Ptxas ? "ptxas" : "nvcc",
        .message = complaint.message};
    if (!arisesHere && !trail.empty()) {
      const Position place{trail.front().line, trail.front().column.value_or(0)};
      diagnostic.notes.push_back({{trail.front().path, {place, place}}, "the error is here"});
      diagnostic.message = fmt::format(
          "in {}: {}", llvm::sys::path::filename(trail.front().path).str(), diagnostic.message);
    }
    if (source.options.architecturesGuessed && dependsOnArchitecture(complaint.message)) {
      diagnostic.severity = Severity::Information;
      diagnostic.message += "; the architecture is a guess, so name yours in .cudals.json";
    }
    addNews(diagnostics, {std::move(diagnostic)});
  }
  return diagnostics;
}

void addNews(std::vector<model::Diagnostic>& known, std::vector<model::Diagnostic> found) {
  for (model::Diagnostic& diagnostic : found)
    if (llvm::none_of(known, [&](const model::Diagnostic& earlier) {
          return earlier.range.start.line == diagnostic.range.start.line &&
                 earlier.severity == diagnostic.severity;
        }))
      known.push_back(std::move(diagnostic));
}

} // namespace cudals::resources
