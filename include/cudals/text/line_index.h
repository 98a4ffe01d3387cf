#pragma once

#include "cudals/text/position.h"

#include <cstddef>
#include <string_view>
#include <vector>

namespace cudals::text {

/// Converts between byte offsets and positions. The text must outlive the index.
class LineIndex {
public:
  explicit LineIndex(std::string_view text);

  int lineCount() const { return static_cast<int>(lineStarts_.size()); }
  /// The line without its ending; empty past the last line.
  std::string_view line(int number) const;
  /// An offset past the text gives the end of the text.
  Position positionOf(std::size_t offset) const;
  /// A column past its line gives the end of the line; a line past the text, the end of the text.
  std::size_t offsetOf(Position position) const;
  std::string_view slice(const Range& range) const;

  /// The line without the white space at its ends.
  Range trimmedRangeOf(int number) const;

private:
  std::string_view text_;
  std::vector<std::size_t> lineStarts_;
};

} // namespace cudals::text
