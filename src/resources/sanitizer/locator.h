#pragma once

#include "cudals/resources/path_matcher.h"
#include "cudals/resources/sanitizer_report.h"
#include "cudals/text/line_index.h"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cudals::resources::sanitizer {

/// Finds frames in the files of this machine.
class Locator {
public:
  /// `paths` are those of all the frames that will be asked about.
  Locator(const std::vector<std::string>& roots, const std::set<std::string>& paths)
      : matcher_(roots, paths) {}

  std::optional<Location> inWorkspace(const Frame& frame);
  /// Also in a file outside the workspace, such as a header of the toolkit.
  std::optional<Location> anywhere(const Frame& frame);
  bool isAmbiguous(const Frame& frame) const;
  /// Whether the frame's line, in the workspace, belongs to the head of a kernel's definition.
  bool isKernelsHead(const Frame& frame);

private:
  struct File {
    explicit File(std::string read) : text(std::move(read)), lines(text) {}
    std::string text;
    text::LineIndex lines;
  };

  /// Empty if it cannot be read.
  const File& file(const std::string& path);
  bool hasLine(const std::string& path, int line);
  std::optional<Location> search(const Frame& frame);
  /// The line without its indentation; the last one, if the file has shrunk since.
  Location lineOf(const std::string& path, int line);

  PathMatcher matcher_;
  std::map<Frame, std::optional<Location>> located_;
  std::map<std::string, std::unique_ptr<File>> files_;
};

} // namespace cudals::resources::sanitizer
