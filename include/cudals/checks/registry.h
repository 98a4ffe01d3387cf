#pragma once

#include "cudals/model/check_id.h"
#include "cudals/model/diagnostic.h"

#include <span>
#include <string>
#include <string_view>

/// What there is to say of each check. It needs no AST, so the main process may use it.
namespace cudals::checks {

/// The parts of a check's page in `docs/checks/`, which is compiled into the binary.
struct CheckInfo {
  std::string_view id;
  /// A phrase of plain text, without a full stop.
  std::string_view title;
  model::Severity defaultSeverity = model::Severity::Warning;
  /// Markdown paragraphs.
  std::string_view explanation;
  /// Whole CUDA files. In the first, `// <- ID` marks the line of the finding.
  std::string_view faultyExample;
  std::string_view correctExample;
  /// All of the above as Markdown, which also reads well in a terminal.
  std::string_view page;
};

/// In order of id.
std::span<const CheckInfo> allChecks();

const CheckInfo& infoOf(model::CheckId id);

/// Null if `id` names no check.
const CheckInfo* findCheck(std::string_view id);

} // namespace cudals::checks
