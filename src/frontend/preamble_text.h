#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cudals::frontend {

/// What is precompiled of a file: the lines of directives up to the last include before its first
/// declaration. The `#define`s after that stay out, being edited often.
class PreambleText {
public:
  /// An empty one.
  PreambleText() = default;
  /// Takes whole lines within `limit` bytes. With `dropsComments`, the lines between directives are
  /// left out, so that editing them leaves `text()` the same.
  PreambleText(const std::string& file, std::size_t limit, bool dropsComments);

  const std::string& text() const { return text_; }
  /// How many bytes of the file it stands for.
  std::size_t length() const { return length_; }
  /// Whether places in `text()` are those in the file.
  bool isVerbatim() const { return length_ == text_.size(); }
  std::size_t offsetInFile(std::size_t offset) const;

private:
  /// Where a directive starts.
  struct Start {
    std::size_t inText = 0;
    std::size_t inFile = 0;
  };

  std::string text_;
  std::size_t length_ = 0;
  std::vector<Start> starts_;
};

} // namespace cudals::frontend
