#pragma once

#include "cudals/model/diagnostic.h"
#include "cudals/support/result.h"

#include <map>
#include <string>
#include <vector>

namespace cudals::resources {

struct SanitizerFindings {
  /// By absolute path, in order of position. A record that has no place in any source file sits on
  /// its own line of the report. Codes are `sanitizer-memcheck` and the like.
  std::map<std::string, std::vector<model::Diagnostic>> diagnostics;
  /// Sentences about the report as a whole, such as that it lacks line information.
  std::vector<std::string> remarks;
  /// Why the program may have errors that are not among the diagnostics: it crashed, the tool did
  /// not attach, or the report is cut off or counts more than could be read.
  std::vector<std::string> gaps;
  /// The tool has written its summary, so nothing more will come.
  bool isComplete = false;
};

/// Reads a text or XML report of Compute Sanitizer, and places its records in the files under
/// `roots`. It is an error if the file cannot be read, or is no such report; an empty file is a
/// report that has not begun.
Result<SanitizerFindings> loadSanitizerReport(const std::string& reportPath,
                                              const std::vector<std::string>& roots);

} // namespace cudals::resources
