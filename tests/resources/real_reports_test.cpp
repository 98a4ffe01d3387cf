// The reports in cases/ are Compute Sanitizer's own, unedited. docs/sanitizer.md says how they were
// made.

#include "cudals/resources/sanitizer.h"
#include "cudals/support/files.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::resources {
namespace {

std::string casePath(const std::string& name) {
  return testing::sourcePath("tests/resources/cases/" + name);
}

SanitizerFindings load(const std::string& report) {
  Result<SanitizerFindings> findings = loadSanitizerReport(casePath(report), {casePath("")});
  REQUIRE(findings);
  return std::move(*findings);
}

model::Diagnostic onlyFindingOf(const std::string& report) {
  const SanitizerFindings findings = load(report);
  REQUIRE(findings.diagnostics.size() == 1);
  REQUIRE(findings.diagnostics.begin()->second.size() == 1);
  return findings.diagnostics.begin()->second.front();
}

/// The line of faults.cu, from 0, whose comment names the fault.
int markedLineOf(const std::string& fault) {
  const std::string source = *readFile(casePath("faults.cu"));
  int number = 0;
  for (const llvm::StringRef line : llvm::split(source, '\n')) {
    if (llvm::is_contained(llvm::split(line.split("// <- ").second, ' '), fault))
      return number;
    ++number;
  }
  return -1;
}

TEST_CASE("real reports: each fault is one finding on its line, in text and in XML") {
  const auto [fault, tool, words] = GENERATE(table<std::string, std::string, std::string>({
      {"overrun", "memcheck", "Invalid __global__ read of size 4 bytes by thread (31,0,0)"},
      {"misaligned", "memcheck", "4 is misaligned"},
      {"null", "memcheck", "0x0 is out of bounds"},
      {"shared-overrun", "memcheck", "Invalid __shared__ write of size 4 bytes by thread"},
      {"heap", "memcheck", "double free"},
      {"assertion", "memcheck", "Warp assert by thread (0,0,0) in block (0,0,0). The program's"},
      {"trap", "memcheck", "Trace/breakpoint trap"},
      {"recursion", "memcheck", "Stack overflow"},
      {"long-copy", "memcheck", "call to cudaMemcpy"},
      {"block", "memcheck", "call to cudaLaunchKernel"},
      {"thrust", "memcheck", "by thread (32,0,0)"},
      {"leak", "memcheck", "Leaked 128 bytes"},
      {"race", "racecheck", "(256 hazards)"},
      {"hazard", "racecheck", "between write by thread (63,0,0)"},
      {"warp-race", "racecheck", "(128 hazards)"},
      {"async-race", "racecheck", "write at cuda_pipeline_helpers.h"},
      {"blank", "initcheck", "Uninitialized __global__ memory read"},
      {"blank-copy", "initcheck", "Host API"},
      {"unused", "initcheck", "Unused memory"},
      {"mask", "synccheck", "Barrier error detected. Invalid arguments, reached by thread"},
  }));
  const std::string report = fault + GENERATE(".log", ".xml");
  CAPTURE(report);
  const model::Diagnostic finding = onlyFindingOf(report);
  CHECK(finding.range.start.line == markedLineOf(fault));
  CHECK(finding.code == "sanitizer-" + tool);
  CHECK_CONTAINS(finding.message, words);
  CHECK(finding.severity == onlyFindingOf(fault + ".log").severity);
}

TEST_CASE("real reports: a build without lines gets advice") {
  for (const char* report : {"overrun.bare.log", "overrun.bare.xml"})
    CHECK_CONTAINS(onlyFindingOf(report).message, "build with -lineinfo");
}

TEST_CASE("real reports: only a run to its end passes") {
  CHECK(load("clean.log").gaps.empty());
  CHECK(load("clean.log").remarks.empty());
  for (const char* report : {"crash.log", "failure.log", "idle.log"})
    CHECK_FALSE(load(report).gaps.empty());
  // XML has no word of how the program ended.
  CHECK(*readFile(casePath("crash.xml")) == *readFile(casePath("clean.xml")));
  CHECK_CONTAINS(llvm::join(load("crash.xml").remarks, "\n"), "test the status");
}

} // namespace
} // namespace cudals::resources
