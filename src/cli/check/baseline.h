#pragma once

#include "findings.h"

#include <compare>
#include <map>
#include <set>

namespace cudals::cli::check {

/// The findings that a project has accepted for now. They are known by the text of their line,
/// not by its number. The format is that of `docs/schemas/baseline.schema.json`.
class Baseline {
public:
  /// A broken or newer file is an error. So is a missing or empty one, unless `mayBeNew`.
  static Result<Baseline> load(const std::string& path, bool mayBeNew);

  /// Removes the findings that the baseline has, each entry at most once, and counts them.
  int removeKnown(FileFindings& findings) const;
  /// Makes these the file's entries from the analysis, in place of those that were loaded.
  void record(const FileFindings& findings);
  /// Likewise for the entries from the sanitizer's tools that made these findings.
  void recordFromSanitizer(const FileFindings& findings);
  /// Writes what was recorded in one step, over the file as it is by then: another shard may have
  /// written it meanwhile. Other entries stay while their files exist.
  Status save() const;

private:
  struct Entry {
    std::string code;
    /// The finding's line, with single spaces.
    std::string source;
    /// With `#` for each number, since it may be that of a line.
    std::string message;
    /// A hash of the lines around, which tells apart findings on equal lines.
    std::string context;
    /// Like `source`, the line of a header in which it arises. An older file lacks it.
    std::optional<std::string> origin;
    auto operator<=>(const Entry&) const = default;
    /// What a finding must share with the entry to be the same one.
    std::string identity() const;
  };

  void replace(const std::string& name, const std::string& producer);
  std::string toText() const;
  std::string nameOf(const std::string& path) const;
  std::vector<Entry> entriesOf(const FileFindings& findings) const;

  std::string path_;
  std::string folder_;
  /// By path from `folder_`.
  std::map<std::string, std::vector<Entry>> entries_;
  /// For each file, what has given it entries anew: the analysis, or tools of the sanitizer.
  std::map<std::string, std::set<std::string>> recorded_;
};

} // namespace cudals::cli::check
