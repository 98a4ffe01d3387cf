#include "places.h"
#include "writer.h"

#include "cudals/text/escaping.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::cli::check {
namespace {

using llvm::StringRef;

/// The runner decodes `%25`, `%0D` and `%0A`, and in a property also `%3A` and `%2C`.
std::string escaped(StringRef text, StringRef special) {
  std::string encoded;
  for (const char byte : text)
    encoded += special.contains(byte) ? "%" + llvm::toHex(StringRef(&byte, 1)) : std::string{byte};
  return text::escapeTerminal(encoded);
}

std::string escapedMessage(StringRef text) {
  return escaped(text, "%\r\n");
}

std::string escapedProperty(StringRef text) {
  return escaped(text, "%\r\n:,");
}

const char* commandFor(model::Severity severity) {
  return severity <= model::Severity::Warning ? nameOf(severity) : "notice";
}

/// Workflow commands, which GitHub Actions shows as annotations on a pull request.
class GithubWriter final : public Writer {
public:
  void add(const FileFindings& findings) override {
    Places places(findings);
    for (const model::Diagnostic& diagnostic : findings.diagnostics) {
      const auto [start, end] = places.inUtf16(findings.path, diagnostic.range);
      // An annotation of several lines may have no columns.
      const std::string columns =
          start.line == end.line
              ? fmt::format(",col={},endColumn={}", start.column + 1, end.column + 1)
              : "";
      std::string message = diagnostic.message;
      for (const auto& [location, note] : diagnostic.notes)
        message += fmt::format("\n{}:{}: note: {}", pathFrom(folder_, location.path),
                               location.range.start.line + 1, note);
      fmt::print(
          "::{} file={},line={},endLine={}{},title={}::{}\n", commandFor(diagnostic.severity),
          escapedProperty(pathFrom(folder_, findings.path)), start.line + 1, end.line + 1, columns,
          escapedProperty(StringRef("cudals " + diagnostic.code).rtrim()), escapedMessage(message));
    }
    std::fflush(stdout);
  }

  void finish(const Summary& summary) override {
    for (const std::string& failure : summary.failures)
      fmt::print("::error title=cudals::{}\n", escapedMessage(failure));
    for (const auto& [place, message] : gapsOf(summary))
      fmt::print("::notice title=cudals::{}\n",
                 escapedMessage(fmt::format("{}:{}: {}", pathFrom(folder_, place.path),
                                            place.range.start.line + 1, message)));
  }

private:
  std::string folder_ = checkoutFolder();
};

} // namespace

std::unique_ptr<Writer> makeGithubWriter() {
  return std::make_unique<GithubWriter>();
}

} // namespace cudals::cli::check
