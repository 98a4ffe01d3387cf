#include "cudals/text/buffer.h"

#include "cudals/text/decoding.h"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace cudals::text {
namespace {

/// Whether `offset` lies inside a character or a CRLF.
bool splitsUnit(std::string_view text, std::size_t offset) {
  return offset > 0 && offset < text.size() &&
         ((text[offset] & 0xC0) == 0x80 || (text[offset - 1] == '\r' && text[offset] == '\n'));
}

} // namespace

Buffer::Buffer(std::string text)
    : mark_(text, 0, text.size() - withoutByteOrderMark(text).size()),
      text_(std::move(text.erase(0, mark_.size()))), lines_(text_) {
  const auto* const bytes = reinterpret_cast<const llvm::UTF8*>(text_.data());
  const auto size = static_cast<std::uint32_t>(text_.size());
  WideCharacter last{};
  for (std::uint32_t at = 0; at < size; ++at) {
    const std::uint32_t length =
        bytes[at] < 0xC0 ? 0 : llvm::getUTF8SequenceSize(bytes + at, bytes + size);
    if (length == 0)
      continue;
    const std::uint32_t gap = at - last.end[0];
    const std::uint32_t utf16 = last.end[1] + gap, utf32 = last.end[2] + gap;
    last = {{at, utf16, utf32}, {at + length, utf16 + (length == 4 ? 2 : 1), utf32 + 1}};
    wide_.push_back(last);
    at += length - 1;
  }
}

std::size_t Buffer::convertOffset(std::size_t offset, PositionEncoding from,
                                  PositionEncoding to) const {
  const int source = static_cast<int>(from), target = static_cast<int>(to);
  const auto next = std::partition_point(
      wide_.begin(), wide_.end(), [&](const auto& wide) { return wide.start[source] <= offset; });
  if (next == wide_.begin())
    return offset;
  const WideCharacter& last = next[-1];
  return offset < last.end[source] ? last.start[target]
                                   : last.end[target] + (offset - last.end[source]);
}

int Buffer::markWidth(int line, PositionEncoding encoding) const {
  if (mark_.empty() || line != 0)
    return 0;
  return encoding == PositionEncoding::Utf8 ? static_cast<int>(mark_.size()) : 1;
}

Position Buffer::encode(Position position, PositionEncoding encoding) const {
  const std::size_t offset = lines_.offsetOf(position);
  const int line = std::clamp(position.line, 0, lines_.lineCount() - 1);
  const std::size_t column =
      convertOffset(offset, PositionEncoding::Utf8, encoding) -
      convertOffset(lines_.offsetOf({line, 0}), PositionEncoding::Utf8, encoding);
  return {line, static_cast<int>(column) + markWidth(line, encoding)};
}

Position Buffer::decode(Position position, PositionEncoding encoding) const {
  if (position.line < 0 || position.line >= lines_.lineCount())
    return lines_.positionOf(lines_.offsetOf(position));
  const std::size_t start = lines_.offsetOf({position.line, 0});
  const int mark = markWidth(position.line, encoding);
  const std::size_t units = std::max(position.column, mark) - mark;
  const std::size_t offset =
      convertOffset(convertOffset(start, PositionEncoding::Utf8, encoding) + units, encoding,
                    PositionEncoding::Utf8);
  return {position.line,
          static_cast<int>(std::min(offset - start, lines_.line(position.line).size()))};
}

std::shared_ptr<const Buffer> Buffer::replaced(const Range& range, std::string_view newText) const {
  const std::string_view old = text_;
  std::string text = mark_;
  text.reserve(text.size() + old.size() + newText.size());
  text.append(old.substr(0, lines_.offsetOf(range.start)))
      .append(newText)
      .append(old.substr(lines_.offsetOf(range.end)));
  return std::make_shared<const Buffer>(std::move(text));
}

Change Change::between(const Buffer& before, const Buffer& after) {
  const std::string &old = before.text(), &now = after.text();
  std::size_t prefix =
      std::mismatch(old.begin(), old.end(), now.begin(), now.end()).first - old.begin();
  while (splitsUnit(old, prefix) || splitsUnit(now, prefix))
    --prefix;
  const auto room = static_cast<std::ptrdiff_t>(std::min(old.size(), now.size()) - prefix);
  std::size_t suffix =
      std::mismatch(old.rbegin(), old.rbegin() + room, now.rbegin()).first - old.rbegin();
  while (splitsUnit(old, old.size() - suffix) || splitsUnit(now, now.size() - suffix))
    --suffix;
  // A whole line that is added or removed begins at its start, though its neighbour begins alike.
  const std::size_t column = before.lines().positionOf(prefix).column;
  if (static_cast<std::ptrdiff_t>(suffix) == room && column > 0) {
    const std::string& longer = old.size() > now.size() ? old : now;
    const std::size_t end = longer.size() - suffix;
    if (end > prefix && longer[end - column - 1] == '\n' &&
        longer.compare(end - column, column, longer, prefix - column, column) == 0) {
      prefix -= column;
      suffix += column;
    }
  }
  return {{before.lines().positionOf(prefix), before.lines().positionOf(old.size() - suffix)},
          after.lines().positionOf(now.size() - suffix)};
}

std::optional<Range> Change::move(const Range& range) const {
  if (range.end < replaced.start || (replaced.start == replaced.end && replaced.end == newEnd))
    return range;
  const bool wholeLinesBefore = replaced.end.column == 0 && newEnd.column == 0;
  if (range.start < replaced.end || (range.start == replaced.end && !wholeLinesBefore))
    return std::nullopt;
  auto moved = [&](Position position) {
    if (position.line == replaced.end.line)
      position.column += newEnd.column - replaced.end.column;
    position.line += newEnd.line - replaced.end.line;
    return position;
  };
  return Range{moved(range.start), moved(range.end)};
}

Position Change::move(Position position) const {
  if (position <= replaced.start || position < replaced.end)
    return std::min(position, replaced.start);
  return {position.line + newEnd.line - replaced.end.line,
          position.column +
              (position.line == replaced.end.line ? newEnd.column - replaced.end.column : 0)};
}

} // namespace cudals::text
