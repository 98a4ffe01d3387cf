#include "findings.h"

#include "helpers/test_document.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::testing {

checks::Results resultsOf(model::Source source, bool mayBeBroken) {
  frontend::Document document(std::move(source));
  const auto unit = document.parseTransient(
      {.pass = frontend::shownPass(document.source()), .depth = frontend::Depth::Thorough});
  if (!mayBeBroken)
    requireNoErrors(*unit);
  return checks::runChecks(*unit, *unit);
}

void checkMarkedFindings(const std::string& code, const std::string& hint) {
  std::set<std::pair<int, std::string>> expected;
  std::set<std::string> watched{hint};
  int number = 0;
  const auto lines = llvm::to_vector(llvm::split(code, '\n'));
  for (const llvm::StringRef line : lines) {
    ++number;
    for (const llvm::StringRef marker : {"// expect: ", "// <- "})
      for (const llvm::StringRef id : llvm::split(line.split(marker).second, ' '))
        if (!id.empty())
          expected.emplace(number, *watched.insert(id.str()).first);
  }
  model::Source source = cudaSource(code);
  if (code.starts_with("// For sm_90 and C++20.")) {
    source.options.architectures = {{90}};
    source.options.standard = "c++20";
  }
  const checks::Results results = resultsOf(std::move(source));
  std::string wrong;
  for (const model::KernelCoverage& kernel : results.coverage) {
    const llvm::StringRef line = lines[kernel.place.range.start.line];
    const std::string_view wanted = line.contains("// partly")      ? "partly"
                                    : line.contains("// unchecked") ? "unchecked"
                                                                    : "checked";
    if (nameOf(kernel.state) != wanted)
      wrong += fmt::format("line {}: {} is {}: {}\n", kernel.place.range.start.line + 1,
                           kernel.kernel, nameOf(kernel.state), kernel.reason);
  }
  for (const model::Diagnostic& finding : results.findings)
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
