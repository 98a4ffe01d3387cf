#include "places.h"
#include "writer.h"

#include "cudals/support/files.h"
#include "cudals/text/escaping.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Unicode.h>

#include <cstdlib>
#include <unistd.h>

namespace cudals::cli::check {
namespace {

/// `fill` for each column that `text` takes on a terminal. Tabs stay, since they have no width.
std::string under(std::string_view text, char fill) {
  const std::string shown = text::escapeTerminal(text);
  std::string line;
  for (llvm::StringRef rest = shown; !rest.empty();) {
    const llvm::StringRef part = rest.take_front(rest.find('\t'));
    line.append(std::max(llvm::sys::unicode::columnWidthUTF8(part), 0), fill);
    line += rest.substr(part.size(), 1);
    rest = rest.substr(part.size() + 1);
  }
  return line;
}

/// The form of compilers, which editors and CI systems already parse.
class TextWriter final : public Writer {
public:
  void add(const FileFindings& findings) override {
    constexpr std::array kColours = {"1;31", "1;35", "1;34", "1;34"};
    Places places(findings);
    for (const model::Diagnostic& diagnostic : findings.diagnostics) {
      const std::string code = diagnostic.code.empty() ? "" : " [" + diagnostic.code + "]";
      print({findings.path, diagnostic.range},
            styled(nameOf(diagnostic.severity),
                   kColours.at(static_cast<int>(diagnostic.severity) - 1)),
            diagnostic.message + code, places);
      for (const model::Fix& fix : diagnostic.fixes)
        fmt::print("      = {}: {}\n", fix.certain ? "with --fix" : "possible fix",
                   text::escapeTerminal(fix.title));
      for (const auto& [location, message] : diagnostic.notes)
        print(location, styled("note", "1;36"), message, places);
    }
    std::fflush(stdout);
  }

  void finish(const Summary& summary) override {
    if (!summary.listsKernels)
      return;
    for (const auto& [key, kernel] : summary.kernels)
      fmt::print("{}\n", text::escapeTerminal(fmt::format(
                             "{}:{}: {}: {}", pathFrom(folder_, kernel.place.path),
                             kernel.place.range.start.line + 1, kernel.kernel, verdictOf(kernel))));
  }

private:
  std::string styled(const std::string& text, const char* style) const {
    return usesColour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  void print(const Location& location, const std::string& kind, const std::string& message,
             Places& places) const {
    const Position start = location.range.start;
    const std::string place =
        fmt::format("{}:{}:{}", text::escapeTerminal(pathFrom(folder_, location.path)),
                    start.line + 1, start.column + 1);
    fmt::print("{}: {}: {}\n", styled(place, "1"), kind, text::escapeTerminal(message));
    if (const text::Buffer* buffer = places.quotableTextOf(location.path))
      printExcerpt(buffer->lines(), location.range);
  }

  void printExcerpt(const text::LineIndex& lines, const Range& range) const {
    constexpr std::size_t kLongestLine = 500;
    const std::string_view line = lines.line(range.start.line);
    if (line.empty() || line.size() > kLongestLine)
      return;
    const std::size_t start = std::min<std::size_t>(range.start.column, line.size());
    std::string marks = under(lines.slice(range).substr(0, line.size() - start), '~');
    marks.replace(0, 1, "^");
    fmt::print("{:5} | {}\n      | {}{}\n", range.start.line + 1, text::escapeTerminal(line),
               under(line.substr(0, start), ' '), styled(marks, "1;32"));
  }

  std::string folder_ = absolutePath(".");
  bool usesColour_ = ::isatty(STDOUT_FILENO) != 0 &&
                     llvm::StringRef(std::getenv("NO_COLOR")).empty() &&
                     llvm::StringRef(std::getenv("TERM")) != "dumb";
};

} // namespace

std::unique_ptr<Writer> makeTextWriter() {
  return std::make_unique<TextWriter>();
}

} // namespace cudals::cli::check
