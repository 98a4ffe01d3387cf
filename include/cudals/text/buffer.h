#pragma once

#include "cudals/text/line_index.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cudals::text {

/// What an editor's columns count.
enum class PositionEncoding { Utf8, Utf16, Utf32 };

/// One version of a text, which converts between our byte columns and an editor's.
class Buffer {
public:
  /// A byte that is not UTF-8 is one column. A byte order mark is left out of `text()`, but counts
  /// in the editor's columns, since the editor that sent it sees it.
  explicit Buffer(std::string text);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  const std::string& text() const { return text_; }
  const LineIndex& lines() const { return lines_; }

  /// Both take logarithmic time. They move a position that is past its line or the text back to
  /// that end, and one inside a character to the character's start.
  Position encode(Position position, PositionEncoding encoding) const;
  Position decode(Position position, PositionEncoding encoding) const;

  /// The version with `range`, in bytes, replaced.
  std::shared_ptr<const Buffer> replaced(const Range& range, std::string_view newText) const;

private:
  /// A character of several bytes. Both arrays are indexed by `PositionEncoding`.
  struct WideCharacter {
    std::uint32_t start[3];
    std::uint32_t end[3];
  };

  std::size_t convertOffset(std::size_t offset, PositionEncoding from, PositionEncoding to) const;
  int markWidth(int line, PositionEncoding encoding) const;

  std::string mark_;
  std::string text_;
  LineIndex lines_;
  std::vector<WideCharacter> wide_;
};

/// A replacement, reduced to what it does to positions.
struct Change {
  Range replaced;
  /// Where the new text ends.
  Position newEnd;

  /// The smallest change that turns `before` into `after`.
  static Change between(const Buffer& before, const Buffer& after);

  /// Where the text of `range` is afterwards. Nothing if the change alters or extends it.
  std::optional<Range> move(const Range& range) const;
  /// A position inside what is replaced goes to the start of that.
  Position move(Position position) const;
  /// For a range that holds code, and so lasts through edits of it.
  Range stretch(const Range& range) const { return {move(range.start), move(range.end)}; }
};

} // namespace cudals::text
