#include "cudals/features/formatting.h"

#include "cudals/text/decoding.h"
#include "cudals/text/lexer.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <clang/Format/Format.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>

namespace clang::format {
/// The library exports the matcher of `.clang-format-ignore`, but installs no header for it.
bool matchFilePath(llvm::StringRef pattern, llvm::StringRef path);
} // namespace clang::format

namespace cudals::features {
namespace {

namespace format = clang::format;
namespace tooling = clang::tooling;

/// The disk with its files decoded, since LLVM's YAML takes only UTF-8, even in a comment.
class DecodingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  DecodingFileSystem() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine& path) override {
    const Result<std::string> text = text::readTextFile(path.str());
    if (!text) {
      failure = text.error();
      return std::make_error_code(std::errc::io_error);
    }
    decoded_.addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text::validUtf8(*text), path));
    return decoded_.openFileForRead(path);
  }

  std::optional<Error> failure;

private:
  llvm::vfs::InMemoryFileSystem decoded_;
};

/// Whether the nearest `.clang-format-ignore` excludes the file.
bool isIgnored(const std::string& path) {
  llvm::StringRef folder = path;
  std::string list;
  do {
    folder = llvm::sys::path::parent_path(folder);
    list = folder.rtrim('/').str() + "/.clang-format-ignore";
  } while (!folder.empty() && !stampOf(list));
  const Result<std::string> patterns = text::readTextFile(list);
  if (!patterns)
    return false;
  return llvm::any_of(llvm::split(*patterns, '\n'), [&](llvm::StringRef pattern) {
    pattern = pattern.trim();
    if (pattern.starts_with("#"))
      return false;
    const bool isNegated = pattern.consume_front("!");
    return !pattern.empty() &&
           format::matchFilePath(absolutePath(pattern.ltrim(), folder), path) != isNegated;
  });
}

Result<format::FormatStyle> styleFor(const std::string& path) {
  std::string firstProblem;
  // The handler has no parameter of ours, and a worker formats one file at a time.
  static thread_local std::string* problem = nullptr;
  problem = &firstProblem;
  auto note = [](const llvm::SMDiagnostic& diagnostic, void*) {
    if (problem->empty())
      *problem =
          fmt::format(" (line {}: {})", diagnostic.getLineNo(), diagnostic.getMessage().str());
  };
  DecodingFileSystem files;
  // Without the code to look at, a header is never mistaken for Objective-C.
  auto style = format::getStyle("file", path, "LLVM", "", &files, false, note);
  problem = nullptr;
  if (style)
    return std::move(*style);
  std::string reason = llvm::toString(style.takeError());
  if (files.failure)
    return Error{"cannot format: " + files.failure->message};
  if (!firstProblem.empty() && reason.ends_with(": Invalid argument"))
    reason.erase(reason.rfind(':'));
  return Error{"cannot format: " + llvm::StringRef(reason).trim().str() + firstProblem};
}

/// Drops the changes that would put white space inside a launch's `<<<` or `>>>`.
tooling::Replacements keepingLaunchesWhole(const tooling::Replacements& changes,
                                           std::string_view code) {
  std::vector<std::size_t> starts;
  for (const text::Token& token : text::lex(code))
    if (token.kind == text::TokenKind::LaunchOpen || token.kind == text::TokenKind::LaunchClose)
      starts.push_back(token.text.data() - code.data());
  tooling::Replacements kept;
  for (const tooling::Replacement& change : changes) {
    auto next = std::ranges::lower_bound(starts, change.getOffset());
    if (next == starts.begin() || change.getOffset() >= *std::prev(next) + 3)
      llvm::cantFail(kept.add(change));
  }
  return kept;
}

/// clang-format does not count a lone CR as the end of a line.
std::string withoutLoneCarriageReturns(std::string_view text) {
  std::string code(text);
  for (std::size_t i = 0; i < code.size(); ++i)
    if (code[i] == '\r' && code[i + 1] != '\n')
      code[i] = '\n';
  return code;
}

} // namespace

Result<std::vector<model::TextEdit>> formatCode(const std::string& path, std::string_view text,
                                                const std::optional<Range>& range) {
  if (isIgnored(path))
    return std::vector<model::TextEdit>();
  // Only a closed file can be so, and the editor may count its columns in any way.
  if (!llvm::json::isUTF8(text))
    return Error{"cannot format: the file is not in UTF-8; open it first"};
  const Result<format::FormatStyle> style = styleFor(path);
  if (!style)
    return style.error();

  const text::LineIndex lines(text);
  std::size_t begin = range ? lines.offsetOf(range->start) : 0;
  std::size_t end = range ? lines.offsetOf(range->end) : text.size();
  if (begin > end)
    std::swap(begin, end);
  // A selection of whole lines ends at the start of one that it does not mean.
  if (range && range->end.column == 0 && range->end.line > range->start.line)
    end = lines.offsetOf({range->end.line - 1, static_cast<int>(text.size())});
  const std::vector<tooling::Range> ranges{tooling::Range(begin, end - begin)};

  const std::string code = withoutLoneCarriageReturns(text);
  const tooling::Replacements sorting = format::sortIncludes(*style, code, ranges, path);
  llvm::Expected<std::string> sorted = tooling::applyAllReplacements(code, sorting);
  if (!sorted)
    return Error{"cannot format: " + llvm::toString(sorted.takeError())};
  const tooling::Replacements layout = format::reformat(
      *style, *sorted, tooling::calculateRangesAfterReplacements(sorting, ranges), path);

  const bool endsLinesWithCr = code != text && text.find('\n') == std::string_view::npos;
  std::vector<model::TextEdit> edits;
  for (const tooling::Replacement& change : sorting.merge(keepingLaunchesWhole(layout, *sorted))) {
    std::string newText = change.getReplacementText().str();
    if (endsLinesWithCr)
      std::ranges::replace(newText, '\n', '\r');
    std::size_t from = change.getOffset();
    std::size_t to = from + change.getLength();
    if (text.substr(from, to - from) == newText)
      continue;
    // No position names the middle of a CRLF.
    auto splitsLineEnd = [&](std::size_t at) { return at > 0 && text.substr(at - 1, 2) == "\r\n"; };
    if (splitsLineEnd(from)) {
      --from;
      newText.insert(0, "\r");
    }
    if (splitsLineEnd(to)) {
      ++to;
      newText += '\n';
    }
    edits.push_back({{lines.positionOf(from), lines.positionOf(to)}, std::move(newText)});
  }
  return edits;
}

} // namespace cudals::features
