#pragma once

#include "cudals/model/diagnostic.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// What Compute Sanitizer wrote, whichever version and format it was, with paths as it gave them.
namespace cudals::resources::sanitizer {

struct Frame {
  std::string function;
  /// Empty without line information.
  std::string path;
  /// From 1.
  int line = 0;
  auto operator<=>(const Frame&) const = default;
};

/// What one thread did.
struct Access {
  /// "read" or "write" in a race; otherwise empty.
  std::string direction;
  /// Such as "(1,0,0)"; empty if the record does not say.
  std::string thread;
  /// Innermost first.
  std::vector<Frame> stack;
};

struct HostStack {
  /// Such as "kernel launch time" and "allocation time".
  std::string savedAt;
  std::vector<Frame> frames;
};

struct Record {
  model::Severity severity = model::Severity::Error;
  /// Such as "Invalid __global__ write of size 4 bytes".
  std::string title;
  /// Such as "Address 0x10 is misaligned".
  std::string detail;
  std::string block;
  /// None for a fault on the host, and several for a race.
  std::vector<Access> accesses;
  std::vector<HostStack> hostStacks;
  /// The hazards that a race stands for; 0 for any other record.
  std::int64_t hazards = 0;
  /// How many records of the report this one stands for.
  std::int64_t count = 1;
  /// Where it starts in the report, from 0.
  int reportLine = 0;

  /// "memcheck", "racecheck", "initcheck" or "synccheck".
  std::string_view tool() const;
  /// The title and the kind of detail, without the addresses and offsets that vary in repeats.
  std::string kind() const;
};

class Report {
public:
  /// Folds the record into an earlier one of its kind with the same stacks, if there is one.
  void add(Record record);
  /// Adds a message of the tool that is no finding, once. One that is an error, or that says what
  /// was not tracked, is a gap.
  void remark(std::string message, bool isError = false);
  /// Adds a reason why the run may have had errors that are not among the records, once.
  void addGap(std::string reason);

  const std::vector<Record>& records() const { return records_; }
  const std::vector<std::string>& remarks() const { return remarks_; }
  const std::vector<std::string>& gaps() const { return gaps_; }

  /// Anything at all marks the text as a report.
  bool isRecognized = false;
  /// Each run in it has its summary, or it has its closing tag.
  bool isComplete = false;

private:
  std::vector<Record> records_;
  std::vector<std::string> remarks_;
  std::vector<std::string> gaps_;
  std::map<std::string, std::size_t> byIdentity_;
};

/// Whether a message of the tool says that some of the program ran unobserved, or did not run.
bool tellsOfGap(std::string_view message);

/// Both readers take any bytes, skip what is not theirs and keep what a cut-off report holds.
Report readTextReport(std::string_view text);
Report readXmlReport(std::string_view text);

} // namespace cudals::resources::sanitizer
