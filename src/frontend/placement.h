#pragma once

#include "cudals/model/source.h"
#include "cudals/text/line_index.h"
#include "preamble_text.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string>

namespace clang {
class FileEntry;
class SourceManager;
} // namespace clang

namespace cudals::frontend {

/// Converts Clang's locations to places in files, of which one is the file being analysed. The
/// contracts are those of `ParsedUnit`'s members of the same names.
class Placement {
public:
  /// `source` must outlive this, and so must `preamble`, which the parse goes on from.
  Placement(const clang::SourceManager& sources, const clang::LangOptions& language,
            const model::Source& source, const PreambleText& preamble);

  const text::LineIndex& lines() const { return lines_; }
  const clang::SourceManager& sources() const { return sources_; }

  /// The file has two ids where its beginning is precompiled, and more if it is included again.
  bool isFile(clang::FileID id) const;
  bool isInFile(clang::SourceLocation location) const;
  bool isInThirdParty(clang::SourceLocation location) const;
  std::optional<Range> rangeOf(clang::CharSourceRange range) const;
  std::optional<Range> spelledRangeOf(clang::SourceLocation location) const;
  std::optional<Location> locationOf(clang::CharSourceRange range) const;
  /// The absolute path of a file; empty for the command line and the built-in headers.
  std::string pathOf(clang::FileID id) const;
  /// Where a location in the precompiled beginning of the file is now. Any other stays as it is.
  clang::SourceLocation inPresentText(clang::SourceLocation location) const;
  /// The line of a location in the file's own text.
  int lineOf(clang::SourceLocation location) const;

private:
  struct Offsets {
    clang::FileID file;
    unsigned begin = 0;
    unsigned end = 0;
  };
  std::optional<Offsets> offsetsOf(clang::CharSourceRange range) const;
  unsigned tokenLength(clang::SourceLocation location) const;
  Position positionIn(clang::FileID id, unsigned offset) const;

  const clang::SourceManager& sources_;
  clang::LangOptions language_;
  const PreambleText& preamble_;
  std::string path_;
  std::string root_;
  text::LineIndex lines_;
  const clang::FileEntry* entry_ = nullptr;
  mutable llvm::DenseMap<clang::FileID, bool> thirdParties_;
};

} // namespace cudals::frontend
