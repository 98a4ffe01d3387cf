#include "findings.h"

#include "cudals/checks/run_checks.h"
#include "helpers/test_document.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::testing {

std::vector<model::Diagnostic> findingsIn(model::Source source, bool mayBeBroken) {
  frontend::Document document(std::move(source));
  const auto unit = document.parseTransient(
      {.pass = frontend::shownPass(document.source()), .depth = frontend::Depth::Thorough});
  if (!mayBeBroken)
    requireNoErrors(*unit);
  return checks::runChecks(*unit, *unit).findings;
}

void checkMarkedFindings(const std::string& code, const std::string& hint) {
  std::set<std::pair<int, std::string>> expected;
  std::set<std::string> watched{hint};
  int number = 0;
  for (const llvm::StringRef line : llvm::split(code, '\n')) {
    ++number;
    for (const llvm::StringRef marker : {"// expect: ", "// <- "})
      for (const llvm::StringRef id : llvm::split(line.split(marker).second, ' '))
        if (!id.empty())
          expected.emplace(number, *watched.insert(id.str()).first);
  }
  std::string wrong;
  for (const model::Diagnostic& finding : findingsIn(cudaSource(code)))
    if (!expected.erase({finding.range.start.line + 1, finding.code}) &&
        (finding.severity != model::Severity::Hint || watched.contains(finding.code)))
      wrong += fmt::format("line {}: unexpected {}: {}\n", finding.range.start.line + 1,
                           finding.code, finding.message);
  for (const auto& [line, id] : expected)
    wrong += fmt::format("line {}: missing {}\n", line, id);
  INFO(wrong);
  CHECK(wrong.empty());
}

} // namespace cudals::testing
