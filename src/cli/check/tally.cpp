#include "tally.h"

#include "cudals/text/decoding.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::cli::check {
namespace {

using model::Severity;
using text::counted;

std::unique_ptr<Writer> writerFor(const std::string& format) {
  if (format == "json")
    return makeJsonWriter();
  if (format == "sarif")
    return makeSarifWriter();
  return format == "github" ? makeGithubWriter() : makeTextWriter();
}

std::string textOrNothing(const std::string& path) {
  Result<std::string> text = text::readTextFile(path);
  return text ? std::move(*text) : "";
}

} // namespace

Tally::Tally(const Options& options, std::optional<Baseline> baseline)
    : options_(options), baseline_(std::move(baseline)), writer_(writerFor(options.format)) {}

void Tally::addFile(FileFindings findings) {
  if (findings.readError) {
    addFailure(*findings.readError);
    return;
  }
  if (findings.compileError)
    addFailure(*findings.compileError);
  ++summary_.files;
  summary_.cachedFiles += findings.isFromCache ? 1 : 0;
  lacksToolkit_ |= findings.lacksToolkit;
  for (const project::Problem& problem : findings.problems)
    problems_[problem.path].emplace(problem.line, problem.message);
  report(std::move(findings));
}

void Tally::addDiagnostics(const std::string& path, std::vector<model::Diagnostic> diagnostics) {
  report({.path = path, .text = textOrNothing(path), .diagnostics = std::move(diagnostics)});
}

void Tally::addFailure(const std::string& message) {
  remark(message);
  summary_.failures.push_back(message);
}

FileFindings Tally::withoutKnown(FileFindings findings) const {
  if (baseline_ && !options_.writeBaseline)
    baseline_->removeKnown(findings);
  return findings;
}

void Tally::report(FileFindings findings) {
  if (baseline_ && options_.writeBaseline)
    baseline_->record(findings);
  if (baseline_)
    summary_.baselined += baseline_->removeKnown(findings);
  for (const model::Diagnostic& diagnostic : findings.diagnostics)
    ++(diagnostic.severity == Severity::Error     ? summary_.errors
       : diagnostic.severity == Severity::Warning ? summary_.warnings
                                                  : summary_.hints);
  if (!findings.diagnostics.empty())
    writer_->add(findings);
}

void Tally::reportProblems() {
  for (const auto& [path, problems] : problems_) {
    FileFindings findings{.path = path, .text = textOrNothing(path)};
    const text::LineIndex lines(findings.text);
    for (const auto& [line, message] : problems)
      findings.diagnostics.push_back({.range = lines.trimmedRangeOf(line),
                                      .severity = Severity::Warning,
                                      .code = "configuration",
                                      .message = message});
    report(std::move(findings));
  }
}

std::string Tally::describe() const {
  std::vector<std::string> found;
  for (const auto& [count, noun] :
       {std::pair(summary_.errors, "error"), std::pair(summary_.warnings, "warning"),
        std::pair(summary_.hints, "hint")})
    if (count > 0)
      found.push_back(counted(count, noun));
  std::string text = found.empty() ? "no findings" : llvm::join(found, ", ");
  if (summary_.files > 0 || options_.sanitizerReports.empty())
    text += " in " + counted(summary_.files, "file");
  if (summary_.cachedFiles > 0)
    text += fmt::format(" ({} from the cache)", summary_.cachedFiles);
  if (options_.fix)
    text += fmt::format("; {} fixed", summary_.fixed);
  if (baseline_)
    text += fmt::format("; {} {} the baseline", summary_.baselined,
                        options_.writeBaseline ? "recorded in" : "hidden by");
  if (!summary_.failures.empty())
    text += "; " + counted(std::ssize(summary_.failures), "failure");
  return text;
}

ExitStatus Tally::finish() {
  reportProblems();
  if (baseline_ && options_.writeBaseline) {
    if (const Status saved = baseline_->save(); !saved) {
      addFailure(saved.error().message);
      summary_.baselined = 0;
    }
  }
  writer_->finish(summary_);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    addFailure("cannot write the report to standard output");
  if (lacksToolkit_)
    remark(
        "found no CUDA toolkit, so only kernels, launches, built-ins and the commonest calls are "
        "known; 'cudals doctor' tells how to get one");
  remark(describe());
  if (!summary_.failures.empty())
    return ExitStatus::CouldNotRun;
  const bool fails = summary_.errors > 0 || (options_.failOn == "warning" && summary_.warnings > 0);
  return fails ? ExitStatus::Findings : ExitStatus::Clean;
}

} // namespace cudals::cli::check
