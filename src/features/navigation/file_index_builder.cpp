#include "file_index_builder.h"

#include "cudals/index/rename.h"
#include "cudals/index/text_search.h"
#include "cudals/support/sorting.h"
#include "cudals/text/decoding.h"
#include "explicit_instantiations.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>

namespace cudals::features {
namespace {

using namespace clang;
using index::Form;
using index::Role;

Role roleOf(NameRole role) {
  switch (role) {
  case NameRole::Declaration:
    return Role::Declaration;
  case NameRole::Definition:
    return Role::Definition;
  case NameRole::Write:
    return Role::Write;
  case NameRole::Call:
    return Role::Call;
  case NameRole::Launch:
    return Role::Launch;
  case NameRole::Read:
    break;
  }
  return Role::Read;
}

/// Aliases, variables and concepts are no contexts, so their parameters lie beside them in the one
/// around them. Null for the parameter of any other template.
const Decl* templateBeside(const NamedDecl& parameter) {
  for (const Decl* decl : parameter.getDeclContext()->noload_decls()) {
    const auto* primary = dyn_cast<TemplateDecl>(decl);
    if (const TemplateParameterList* list = primary != nullptr ? primary->getTemplateParameters()
                                                               : decl->getDescribedTemplateParams();
        list != nullptr && !isa<CXXRecordDecl>(decl) && llvm::is_contained(*list, &parameter))
      return decl;
  }
  return nullptr;
}

/// The last token of the scope of a local name.
SourceLocation scopeEndOf(const NamedDecl& local, const SourceManager& sources) {
  const Decl* described = local.isTemplateParameter() ? templateBeside(local) : nullptr;
  const Decl& owner =
      described != nullptr ? *described : *cast<Decl>(local.getDeclContext()->getRedeclContext());
  SourceLocation end = owner.getEndLoc();
  if (isa<ParmVarDecl, LabelDecl>(local) || local.isTemplateParameter())
    return end;
  const SourceLocation place = sources.getExpansionLoc(local.getLocation());
  const auto holdsIt = [&](const Stmt* statement) {
    return statement != nullptr && statement->getEndLoc().isValid() &&
           !sources.isBeforeInTranslationUnit(
               sources.getExpansionRange(statement->getEndLoc()).getEnd(), place);
  };
  for (const Stmt* statement = owner.getBody();
       statement != nullptr && !isa<DeclStmt, Expr>(statement);) {
    if (isa<CompoundStmt, ForStmt, CXXForRangeStmt, IfStmt, WhileStmt, SwitchStmt, CXXCatchStmt>(
            statement))
      end = statement->getEndLoc();
    if (const auto* block = dyn_cast<CompoundStmt>(statement)) {
      const auto* next = llvm::partition_point(block->body(), std::not_fn(holdsIt));
      statement = next == block->body_end() ? nullptr : *next;
      continue;
    }
    const auto children = statement->children();
    const auto next = llvm::find_if(children, holdsIt);
    statement = next == children.end() ? nullptr : *next;
  }
  return end;
}

void shiftFirstLine(Range& range, int columns) {
  for (Position* position : {&range.start, &range.end})
    if (position->line == 0)
      position->column = std::max(position->column + columns, 0);
}

} // namespace

FileIndexBuilder::FileIndexBuilder(std::string path, std::string text)
    : markBytes_(text.size() - text::withoutByteOrderMark(text).size()),
      text_(std::move(text.replace(0, markBytes_, markBytes_, ' '))), lines_(text_),
      tokens_(text::lex(text_)), seenLines_(lines_.lineCount()) {
  placeOf({std::move(path)});
}

index::Place FileIndexBuilder::placeOf(const Location& location) {
  const auto [entry, isNew] = paths_.try_emplace(location.path, index_.paths.size());
  if (isNew)
    index_.paths.push_back(location.path);
  return {entry->second, location.range};
}

Position FileIndexBuilder::positionOf(const Parse& parse, SourceLocation location,
                                      bool afterToken) const {
  const SourceManager& sources = parse.unit.sourceManager();
  const unsigned length =
      afterToken ? Lexer::MeasureTokenLength(location, sources, parse.unit.context().getLangOpts())
                 : 0;
  return lines_.positionOf(sources.getFileOffset(location) + length);
}

std::int32_t FileIndexBuilder::mentionOf(const model::Target& target) {
  const auto [entry, isNew] = mentions_.try_emplace(target.symbol.id, index_.mentions.size());
  if (isNew)
    index_.mentions.push_back({.symbol = target.symbol});
  index::Mention& mention = index_.mentions[entry->second];
  if (!mention.firstDeclaration && !target.declarations.empty())
    mention.firstDeclaration = placeOf(target.declarations.front());
  if (!mention.definition && target.definition)
    mention.definition = placeOf(*target.definition);
  return entry->second;
}

std::int32_t FileIndexBuilder::mentionOf(Parse& parse, const NamedDecl& decl) {
  const auto known = mentions_.find(parse.symbols.idOf(decl));
  return known != mentions_.end() ? known->second
                                  : mentionOf(parse.symbols.targetOf(principalOf(decl)));
}

void FileIndexBuilder::explain(const Parse& parse, const Name& name) {
  if (!name.implicit)
    explained_.push_back(
        positionOf(parse, parse.unit.sourceManager().getFileLoc(name.location), false));
}

void FileIndexBuilder::add(Parse& parse, const Name& name) {
  explain(parse, name);
  const SourceManager& sources = parse.unit.sourceManager();
  const SourceLocation place = sources.getFileLoc(name.location);
  if (name.decls.empty() && place == sources.getSpellingLoc(name.location))
    index_.dependent.push_back({positionOf(parse, place, false), positionOf(parse, place, true)});

  for (const NamedDecl* decl : name.decls) {
    addOccurrence(parse, name, *decl, roleOf(name.role));
    // The name of a constructor or destructor is also that of its class.
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl) && !name.implicit)
      addOccurrence(parse, name, *cast<CXXMethodDecl>(decl)->getParent(), Role::Read);
  }
}

void FileIndexBuilder::addOccurrence(Parse& parse, const Name& name, const NamedDecl& decl,
                                     Role role) {
  const SourceManager& sources = parse.unit.sourceManager();
  const SourceLocation place = sources.getFileLoc(name.location);
  const SourceLocation spelling = sources.getSpellingLoc(name.location);
  // What a library's macro does inside the library is of no interest.
  if (spelling != place && sources.isInSystemHeader(spelling) &&
      sources.isInSystemHeader(sources.getSpellingLoc(decl.getLocation())))
    return;

  index::Occurrence occurrence{{positionOf(parse, place, false), positionOf(parse, place, true)},
                               role};
  if (name.container != nullptr && !name.container->getDeclName().isEmpty())
    occurrence.container = mentionOf(parse, *name.container);
  const std::int32_t number = mentionOf(parse, decl);
  if (occurrence.declares())
    addDeclaration(parse, name, number);

  index::Mention& mention = index_.mentions[number];
  llvm::SmallString<32> buffer;
  if (name.implicit ||
      Lexer::getSpelling(spelling, buffer, sources, parse.unit.context().getLangOpts()) !=
          llvm::StringRef(index::spellingOf(mention.symbol))) {
    occurrence.form = Form::Implicit;
  } else if (spelling != place) {
    const std::optional<Location> body = sources.isWrittenInScratchSpace(spelling)
                                             ? std::nullopt
                                             : parse.symbols.locateName(spelling);
    occurrence.form = body ? Form::InMacro : Form::Pasted;
    if (body)
      mention.macroSpellings.push_back(placeOf(*body));
  }
  mention.occurrences.push_back(occurrence);
}

void FileIndexBuilder::addDeclaration(Parse& parse, const Name& name, std::int32_t mention) {
  const NamedDecl& decl = *name.decl();
  const bool defines = name.role == NameRole::Definition;
  // The first pass may have seen only a declaration.
  if (defines && !index_.mentions[mention].definition)
    mentionOf(parse.symbols.targetOf(principalOf(decl)));
  for (const NamedDecl* parent : parentsOf(decl)) {
    const model::SymbolId id = index_.mentions[mentionOf(parse, *parent)].symbol.id;
    if (std::vector<model::SymbolId>& parents = index_.mentions[mention].symbol.parents;
        !llvm::is_contained(parents, id))
      parents.push_back(id);
  }

  index::Mention& entry = index_.mentions[mention];
  const auto isDefinition = [](const index::Occurrence& each) {
    return each.role == Role::Definition;
  };
  if (entry.extent && (!defines || llvm::any_of(entry.occurrences, isDefinition)))
    return;
  const SourceManager& sources = parse.unit.sourceManager();
  const SourceRange extent = entry.symbol.reach == model::Reach::Local
                                 ? SourceRange(decl.getLocation(), scopeEndOf(decl, sources))
                                 : extentOf(decl);
  const CharSourceRange expanded = sources.getExpansionRange(extent);
  const FileID file = sources.getFileID(sources.getFileLoc(name.location));
  if (expanded.isValid() && sources.getFileID(expanded.getBegin()) == file &&
      sources.getFileID(expanded.getEnd()) == file)
    entry.extent = {positionOf(parse, expanded.getBegin(), false),
                    positionOf(parse, expanded.getEnd(), expanded.isTokenRange())};
}

void FileIndexBuilder::addMacro(Parse& parse, const frontend::MacroOccurrence& macro) {
  // An include guard, for one, is tested before it is defined.
  const frontend::MacroOccurrence defined =
      macro.definition ? macro : macroNamed(parse.unit, macro.name).value_or(macro);
  const std::int32_t mention = mentionOf(parse.symbols.targetOf(defined));
  index_.mentions[mention].occurrences.push_back(
      {macro.range, macro.isDefinition ? Role::Definition : Role::Read});
  explained_.push_back(macro.range.start);
}

void FileIndexBuilder::addText(Parse& parse, FileID file, const frontend::Directives& directives) {
  std::vector<bool> seen(seenLines_.size(), true);
  for (const Range& skipped : directives.skipped)
    for (int line = skipped.start.line; line <= skipped.end.line && line < std::ssize(seen); ++line)
      seen[line] = false;
  for (std::size_t line = 0; line < seen.size(); ++line)
    seenLines_[line] = seenLines_[line] || seen[line];

  std::set<Position> recorded;
  for (const frontend::MacroOccurrence& macro : directives.macros) {
    addMacro(parse, macro);
    recorded.insert(macro.range.start);
  }
  // The macros in the bodies of others, which this translation unit may never expand.
  index::forEachIdentifier(tokens_, [&](const text::Token& word) {
    if (!word.inDirective || !seen[word.range.start.line] || recorded.contains(word.range.start))
      return;
    if (std::optional<frontend::MacroOccurrence> macro = macroNamed(parse.unit, word.text)) {
      macro->range = word.range;
      addMacro(parse, *macro);
    }
  });
  forEachNameInInstantiations(parse.unit, file, lines_, tokens_, [&](const Name& name) {
    if (seen[positionOf(parse, name.location, false).line])
      add(parse, name);
  });
}

bool FileIndexBuilder::hasUnseenCode() const {
  return llvm::is_contained(seenLines_, false);
}

void FileIndexBuilder::leaveOutMark() {
  const int columns = -static_cast<int>(markBytes_);
  for (index::Mention& mention : index_.mentions) {
    for (index::Occurrence& occurrence : mention.occurrences)
      shiftFirstLine(occurrence.range, columns);
    if (mention.extent)
      shiftFirstLine(*mention.extent, columns);
  }
  for (std::vector<Range>* ranges : {&index_.dependent, &index_.unresolved})
    for (Range& range : *ranges)
      shiftFirstLine(range, columns);
}

index::FileIndex FileIndexBuilder::finish() {
  for (int line = 0; line < lines_.lineCount(); ++line) {
    if (seenLines_[line])
      continue;
    if (line == 0 || seenLines_[line - 1])
      index_.inactive.push_back({{line, 0}});
    index_.inactive.back().end = {line, static_cast<int>(lines_.line(line).size())};
  }
  sortAndDeduplicate(index_.dependent);
  sortAndDeduplicate(explained_);
  index::forEachIdentifier(tokens_, [&](const text::Token& word) {
    if (!word.inDirective && seenLines_[word.range.start.line] &&
        !std::binary_search(explained_.begin(), explained_.end(), word.range.start))
      index_.unresolved.push_back(word.range);
  });

  std::vector<std::int32_t> newPlaces(mentions_.size());
  std::vector<index::Mention> sorted;
  sorted.reserve(mentions_.size());
  for (const auto& [id, place] : mentions_) {
    newPlaces[place] = static_cast<std::int32_t>(sorted.size());
    sorted.push_back(std::move(index_.mentions[place]));
  }
  for (index::Mention& mention : sorted) {
    for (index::Occurrence& occurrence : mention.occurrences)
      if (occurrence.container >= 0)
        occurrence.container = newPlaces[occurrence.container];
    sortAndDeduplicate(mention.occurrences);
    sortAndDeduplicate(mention.macroSpellings);
  }
  index_.mentions = std::move(sorted);
  if (markBytes_ != 0)
    leaveOutMark();
  return std::move(index_);
}

} // namespace cudals::features
