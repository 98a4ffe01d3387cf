#pragma once

#include "baseline.h"
#include "run.h"
#include "writer.h"

namespace cudals::cli::check {

/// Takes in a run's findings: holds them against the baseline, prints them and counts them.
class Tally {
public:
  Tally(const Options& options, std::optional<Baseline> baseline);

  /// A file that was checked.
  void addFile(FileFindings findings);
  /// Findings from elsewhere, in the file as it is on disk.
  void addDiagnostics(const std::string& path, std::vector<model::Diagnostic> diagnostics);
  void addFailure(const std::string& message);
  void addFixed(int count) { summary_.fixed += count; }
  /// `findings` without those that the baseline hides.
  FileFindings withoutKnown(FileFindings findings) const;

  /// Adds the mistakes of configuration files, writes the baseline if asked, and ends the output.
  ExitStatus finish();

private:
  void report(FileFindings findings);
  void reportProblems();
  std::string describe() const;

  const Options& options_;
  std::optional<Baseline> baseline_;
  std::unique_ptr<Writer> writer_;
  Summary summary_;
  /// Lines and messages, by path.
  std::map<std::string, std::set<std::pair<int, std::string>>> problems_;
  bool lacksToolkit_ = false;
};

} // namespace cudals::cli::check
