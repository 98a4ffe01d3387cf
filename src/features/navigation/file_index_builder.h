#pragma once

#include "cudals/index/file_index.h"
#include "cudals/text/lexer.h"
#include "symbols.h"

#include <map>
#include <set>

namespace cudals::features {

/// Collects one file's index from one parse after another. It keeps nothing of their ASTs.
class FileIndexBuilder {
public:
  /// One parse, while its names are being added.
  struct Parse {
    const frontend::ParsedUnit& unit;
    Symbols symbols{unit};
  };

  FileIndexBuilder(std::string path, std::string text);
  FileIndexBuilder(const FileIndexBuilder&) = delete;
  FileIndexBuilder& operator=(const FileIndexBuilder&) = delete;

  const text::LineIndex& lines() const { return lines_; }

  /// `name` stands in the file, or comes from a macro that is used there.
  void add(Parse& parse, const Name& name);
  /// Notes that the token of `name` has a meaning, without recording it.
  void explain(const Parse& parse, const Name& name);
  /// Adds the names that the AST lacks, once each time that the preprocessor reads the file.
  void addText(Parse& parse, clang::FileID file, const frontend::Directives& directives);

  bool hasUnseenCode() const;
  index::FileIndex finish();

private:
  std::int32_t mentionOf(Parse& parse, const clang::NamedDecl& decl);
  std::int32_t mentionOf(const model::Target& target);
  void addOccurrence(Parse& parse, const Name& name, const clang::NamedDecl& decl,
                     index::Role role);
  void addDeclaration(Parse& parse, const Name& name, std::int32_t mention);
  void addMacro(Parse& parse, const frontend::MacroOccurrence& macro);
  void leaveOutMark();
  index::Place placeOf(const Location& location);
  Position positionOf(const Parse& parse, clang::SourceLocation location, bool afterToken) const;

  /// Clang's offsets count a byte order mark, so `text_` has blanks for it until the end.
  const std::size_t markBytes_;
  const std::string text_;
  const text::LineIndex lines_;
  const std::vector<text::Token> tokens_;
  index::FileIndex index_;
  std::map<std::string, std::uint32_t> paths_;
  std::map<model::SymbolId, std::int32_t> mentions_;
  std::vector<Position> explained_;
  std::vector<bool> seenLines_;
};

} // namespace cudals::features
