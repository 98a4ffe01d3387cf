#include "fixes.h"

#include "boundary.h"

#include "cudals/text/decoding.h"
#include "cudals/text/line_index.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace cudals::cli::check {
namespace {

/// How the line at `offset` ends; for a last line without an end, how the first one does.
std::string_view lineEndAt(std::string_view text, std::size_t offset) {
  std::size_t at = text.find_first_of("\r\n", offset);
  if (at == std::string_view::npos)
    at = text.find_first_of("\r\n");
  if (at == std::string_view::npos)
    return "\n";
  return text.substr(at, text.substr(at).starts_with("\r\n") ? 2 : 1);
}

std::string withLineEnds(llvm::StringRef added, std::string_view lineEnd) {
  std::vector<llvm::StringRef> lines;
  for (const llvm::StringRef line : llvm::split(added, '\n'))
    lines.push_back(line.rtrim('\r'));
  return llvm::join(lines, lineEnd);
}

/// Edits that do not overlap, by their start.
class EditSet {
public:
  explicit EditSet(const std::string& text) : text_(text), lines_(text) {}

  /// Takes all of the fix's edits or none, and says whether that changes anything.
  bool add(const model::Fix& fix) {
    std::map<std::size_t, Edit> own;
    for (const model::TextEdit& written : fix.edits) {
      const std::size_t start = lines_.offsetOf(written.range.start);
      const Edit edit{lines_.offsetOf(written.range.end),
                      withLineEnds(written.newText, lineEndAt(text_, start))};
      // Two findings may share a cure.
      if (const auto same = edits_.find(start); same != edits_.end() && same->second == edit)
        continue;
      if (edit.end < start || touches(edits_, start, edit.end))
        return false;
      // Insertions at one place follow each other, as in the protocol.
      if (const auto before = own.find(start); before != own.end() && before->second.end == start)
        before->second = {edit.end, before->second.newText + edit.newText};
      else if (!own.emplace(start, edit).second)
        return false;
    }
    std::size_t reached = 0;
    bool changes = false;
    for (const auto& [start, edit] : own) {
      if (start < std::exchange(reached, edit.end))
        return false;
      changes |= text_.compare(start, edit.end - start, edit.newText) != 0;
    }
    if (changes)
      edits_.merge(own);
    return changes;
  }

  std::string applied() const {
    std::string result;
    std::size_t copied = 0;
    for (const auto& [start, edit] : edits_) {
      result.append(text_, copied, start - copied).append(edit.newText);
      copied = edit.end;
    }
    return result.append(text_, copied);
  }

private:
  struct Edit {
    std::size_t end = 0;
    std::string newText;
    bool operator==(const Edit&) const = default;
  };

  static bool touches(const std::map<std::size_t, Edit>& edits, std::size_t start,
                      std::size_t end) {
    const auto after = edits.upper_bound(end);
    return after != edits.begin() && std::prev(after)->second.end >= start;
  }

  const std::string& text_;
  text::LineIndex lines_;
  std::map<std::size_t, Edit> edits_;
};

} // namespace

FixedText applyCertainFixes(const std::string& text,
                            std::span<const model::Diagnostic> diagnostics) {
  EditSet edits(text);
  int count = 0;
  for (const model::Diagnostic& diagnostic : diagnostics)
    if (const auto fix = std::ranges::find_if(diagnostic.fixes, &model::Fix::certain);
        fix != diagnostic.fixes.end() && edits.add(*fix))
      ++count;
  return {edits.applied(), count};
}

Result<int> fixFile(const FileFindings& findings) {
  const FixedText fixed = applyCertainFixes(findings.text, findings.diagnostics);
  if (fixed.fixCount == 0)
    return 0;
  const auto refusal = [&](std::string_view cause) {
    return Error{fmt::format("cannot fix '{}': {}", findings.path, cause)};
  };
  const Result<std::string> bytes = readFile(findings.path);
  if (!bytes)
    return bytes.error();
  const std::string_view now = text::withoutByteOrderMark(*bytes);
  if (text::isWide(now))
    return refusal("it is in UTF-16; save it as UTF-8");
  if (now != findings.text)
    return refusal("it changed while it was being checked");
  if (leavesRepository(findings.path))
    return refusal("a link leads from it out of the repository");
  const std::string mark = bytes->substr(0, bytes->size() - now.size());
  if (const Status written = writeFileAtomically(findings.path, mark + fixed.text); !written)
    return written.error();
  return fixed.fixCount;
}

} // namespace cudals::cli::check
