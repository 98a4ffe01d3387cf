#pragma once

#include "findings.h"

#include <span>

namespace cudals::cli::check {

struct FixedText {
  std::string text;
  int fixCount = 0;
};

/// `text` with the first certain fix of each diagnostic, and the line ends of `text` in what they
/// add. A fix that touches an earlier one is left out whole.
FixedText applyCertainFixes(const std::string& text,
                            std::span<const model::Diagnostic> diagnostics);

/// Writes the certain fixes to the file, in one step, and counts them. No other byte changes. It is
/// an error, and nothing is written, if the file no longer has the text that was checked.
Result<int> fixFile(const FileFindings& findings);

} // namespace cudals::cli::check
