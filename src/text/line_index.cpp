#include "cudals/text/line_index.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace cudals::text {

LineIndex::LineIndex(std::string_view text) : text_(text), lineStarts_{0} {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool loneReturn = text[at] == '\r' && (at + 1 == text.size() || text[at + 1] != '\n');
    if (text[at] == '\n' || loneReturn)
      lineStarts_.push_back(at + 1);
  }
}

std::string_view LineIndex::line(int number) const {
  if (number < 0 || number >= lineCount())
    return {};
  const std::size_t end = number + 1 < lineCount() ? lineStarts_[number + 1] : text_.size();
  std::string_view line = text_.substr(lineStarts_[number], end - lineStarts_[number]);
  if (line.ends_with('\n'))
    line.remove_suffix(1);
  if (line.ends_with('\r'))
    line.remove_suffix(1);
  return line;
}

Position LineIndex::positionOf(std::size_t offset) const {
  offset = std::min(offset, text_.size());
  const auto start = std::ranges::upper_bound(lineStarts_, offset) - 1;
  return {static_cast<int>(start - lineStarts_.begin()), static_cast<int>(offset - *start)};
}

std::size_t LineIndex::offsetOf(Position position) const {
  if (position.line < 0)
    return 0;
  if (position.line >= lineCount())
    return text_.size();
  const std::size_t column = std::max(position.column, 0);
  return lineStarts_[position.line] + std::min(column, line(position.line).size());
}

std::string_view LineIndex::slice(const Range& range) const {
  const std::size_t start = offsetOf(range.start);
  return text_.substr(start, std::max(offsetOf(range.end), start) - start);
}

Range LineIndex::trimmedRangeOf(int number) const {
  const llvm::StringRef code = llvm::StringRef(line(number)).rtrim();
  const auto end = static_cast<int>(code.size());
  return {{number, end - static_cast<int>(code.ltrim().size())}, {number, end}};
}

} // namespace cudals::text
