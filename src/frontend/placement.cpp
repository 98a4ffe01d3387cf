#include "placement.h"

#include "cudals/project/file_kinds.h"
#include "cudals/text/decoding.h"
#include "file_system.h"

#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace cudals::frontend {

using namespace clang;

namespace {

/// Follows a macro's argument to where it is written, and its body to where the macro is used.
/// `endsToken` is cleared if the way leads through the half of a split `>>`.
SourceLocation fileLocationOfEnd(const SourceManager& sources, SourceLocation location,
                                 bool& endsToken) {
  while (location.isMacroID()) {
    if (sources.isMacroArgExpansion(location)) {
      location = sources.getImmediateSpellingLoc(location);
      continue;
    }
    const CharSourceRange use = sources.getImmediateExpansionRange(location);
    location = use.getEnd();
    endsToken = use.isTokenRange();
  }
  return location;
}

/// Whether the token at `location` is written where it takes effect: in no macro's body.
bool isWrittenInPlace(const SourceManager& sources, SourceLocation location) {
  while (location.isMacroID() && sources.isMacroArgExpansion(location))
    location = sources.getImmediateSpellingLoc(location);
  return location.isFileID();
}

} // namespace

Placement::Placement(const SourceManager& sources, const LangOptions& language,
                     const model::Source& source, const PreambleText& preamble)
    : sources_(sources), language_(language), preamble_(preamble), path_(source.path),
      root_(source.options.root), lines_(source.text) {
  if (const OptionalFileEntryRef file = sources.getFileManager().getOptionalFileRef(path_))
    entry_ = &file->getFileEntry();
}

bool Placement::isFile(FileID id) const {
  return id.isValid() && entry_ != nullptr && sources_.getFileEntryForID(id) == entry_;
}

bool Placement::isInFile(SourceLocation location) const {
  return location.isValid() && isFile(sources_.getFileID(sources_.getExpansionLoc(location)));
}

bool Placement::isInThirdParty(SourceLocation location) const {
  if (location.isInvalid() || isInFile(location))
    return false;
  if (sources_.isInSystemHeader(location))
    return true;
  const FileID id = sources_.getFileID(sources_.getExpansionLoc(location));
  const auto [known, isNew] = thirdParties_.try_emplace(id);
  if (const std::string path = isNew ? pathOf(id) : ""; !path.empty())
    known->second = project::isThirdParty(path, path_, root_);
  return known->second;
}

SourceLocation Placement::inPresentText(SourceLocation location) const {
  if (preamble_.isVerbatim() || !location.isFileID() || !sources_.isLoadedSourceLocation(location))
    return location;
  const auto [file, offset] = sources_.getDecomposedLoc(location);
  return isFile(file)
             ? sources_.getComposedLoc(sources_.getMainFileID(), preamble_.offsetInFile(offset))
             : location;
}

int Placement::lineOf(SourceLocation location) const {
  return lines_.positionOf(sources_.getFileOffset(inPresentText(location))).line;
}

unsigned Placement::tokenLength(SourceLocation location) const {
  const unsigned length = Lexer::MeasureTokenLength(location, sources_, language_);
  const char* text = sources_.getCharacterData(location);
  if (length != 2 || text[0] != text[1] || (text[0] != '<' && text[0] != '>'))
    return length;
  // The lexer alone does not know a launch's chevrons.
  const std::size_t third = 2 + std::strspn(text + 2, " \t");
  const char after =
      text[third] == text[0] ? text[third + 1 + std::strspn(text + third + 1, " \t")] : '\0';
  return after != '\0' && (text[0] == '<' || after == '(') ? third + 1 : length;
}

std::optional<Placement::Offsets> Placement::offsetsOf(CharSourceRange range) const {
  if (range.getBegin().isInvalid())
    return std::nullopt;
  if (range.getEnd().isInvalid())
    range = CharSourceRange::getTokenRange(range.getBegin());
  bool endsToken = range.isTokenRange();
  SourceLocation begin = sources_.getFileLoc(range.getBegin());
  SourceLocation end = fileLocationOfEnd(sources_, range.getEnd(), endsToken);
  if (range.getBegin().isMacroID() || range.getEnd().isMacroID()) {
    // Half in an argument and half outside it, only the whole use of the macro makes sense.
    const bool sameUse =
        sources_.getExpansionLoc(range.getBegin()) == sources_.getExpansionLoc(range.getEnd());
    if (const CharSourceRange exact = Lexer::makeFileCharRange(range, sources_, language_);
        exact.isValid() && range.getBegin() != range.getEnd()) {
      begin = exact.getBegin();
      end = exact.getEnd();
      endsToken = false;
    } else if (!sameUse || end < begin ||
               isWrittenInPlace(sources_, range.getBegin()) !=
                   isWrittenInPlace(sources_, range.getEnd())) {
      const CharSourceRange last = sources_.getExpansionRange(range.getEnd());
      begin = sources_.getExpansionLoc(range.getBegin());
      end = last.getEnd();
      if (range.getEnd().isMacroID())
        endsToken = last.isTokenRange();
    }
  }
  begin = inPresentText(begin);
  end = inPresentText(end);
  const auto [file, first] = sources_.getDecomposedLoc(begin);
  const auto [lastFile, last] = sources_.getDecomposedLoc(end);
  if ((file != lastFile && !(isFile(file) && isFile(lastFile))) || last < first)
    return Offsets{file, first, first + tokenLength(begin)};
  return Offsets{file, first, last + (endsToken ? tokenLength(end) : 0)};
}

std::optional<Range> Placement::rangeOf(CharSourceRange range) const {
  const std::optional<Offsets> offsets = offsetsOf(range);
  if (!offsets || !isFile(offsets->file))
    return std::nullopt;
  return Range{lines_.positionOf(offsets->begin), lines_.positionOf(offsets->end)};
}

std::optional<Range> Placement::spelledRangeOf(SourceLocation location) const {
  if (location.isInvalid() || !isWrittenInPlace(sources_, location))
    return std::nullopt;
  return rangeOf(CharSourceRange::getTokenRange(sources_.getFileLoc(location)));
}

std::string Placement::pathOf(FileID id) const {
  if (isFile(id))
    return path_;
  const OptionalFileEntryRef file = sources_.getFileEntryRefForID(id);
  if (!file || file->getName().starts_with(kBuiltinFolder))
    return {};
  return absolutePath(file->getName());
}

Position Placement::positionIn(FileID id, unsigned offset) const {
  if (isFile(id))
    return lines_.positionOf(offset);
  Position position{static_cast<int>(sources_.getLineNumber(id, offset)) - 1,
                    static_cast<int>(sources_.getColumnNumber(id, offset)) - 1};
  if (const StringRef bytes = sources_.getBufferData(id); position.line == 0)
    position.column =
        std::max(0, position.column -
                        static_cast<int>(bytes.size() - text::withoutByteOrderMark(bytes).size()));
  return position;
}

std::optional<Location> Placement::locationOf(CharSourceRange range) const {
  const std::optional<Offsets> offsets = offsetsOf(range);
  if (!offsets)
    return std::nullopt;
  std::string path = pathOf(offsets->file);
  if (path.empty())
    return std::nullopt;
  return Location{
      std::move(path),
      {positionIn(offsets->file, offsets->begin), positionIn(offsets->file, offsets->end)}};
}

} // namespace cudals::frontend
