#include "cudals/features/navigation.h"

#include "cudals/index/rename.h"
#include "cudals/index/text_search.h"
#include "symbols.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::features {
namespace {

using namespace clang;

using Scopes = llvm::SmallSetVector<const DeclContext*, 4>;

/// Groups the namespaces of using-directives by the scope in which their names appear.
struct DirectiveCollector : ConstDynamicRecursiveASTVisitor {
  bool VisitUsingDirectiveDecl(const UsingDirectiveDecl* directive) override {
    if (const DeclContext* common = directive->getCommonAncestor())
      groups[common->getPrimaryContext()].insert(
          directive->getNominatedNamespace()->getPrimaryContext());
    return true;
  }

  llvm::MapVector<const DeclContext*, Scopes> groups;
};

/// The namespaces that an unqualified name searches together with `space`, so that a name in two
/// of them is ambiguous. An unnamed namespace has a using-directive of its own.
Scopes namespacesSearchedWith(const DeclContext& space, const frontend::ParsedUnit& unit) {
  DirectiveCollector collector;
  for (const Decl* decl : unit.topLevelDecls())
    collector.TraverseDecl(decl);
  for (const DeclContext* outer = &space; outer != nullptr; outer = outer->getParent())
    for (const UsingDirectiveDecl* directive : outer->getRedeclContext()->using_directives())
      collector.VisitUsingDirectiveDecl(directive);
  Scopes searched;
  for (auto& [common, group] : collector.groups) {
    for (std::size_t next = 0; next < group.size(); ++next)
      for (const UsingDirectiveDecl* directive : group[next]->using_directives())
        group.insert(directive->getNominatedNamespace()->getPrimaryContext());
    group.insert(common);
    if (group.contains(space.getPrimaryContext()))
      searched.insert_range(group);
  }
  return searched;
}

/// A declaration of `name` in the scope of `decl`, in a base of its class, or in a namespace that
/// is searched with its own.
const NamedDecl* rivalOf(const NamedDecl& decl, IdentifierInfo& name,
                         const frontend::ParsedUnit& unit) {
  // An `extern` in a function declares a member of the namespace, in a template too.
  const DeclContext* scope = decl.isLocalExternDecl()
                                 ? decl.getDeclContext()->getEnclosingNamespaceContext()
                                 : decl.getDeclContext();
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl))
    return rivalOf(*cast<CXXMethodDecl>(decl).getParent(), name, unit);
  if (scope->isFunctionOrMethod() || isa<ParmVarDecl>(decl) || decl.isTemplateParameter())
    return nullptr;
  // A class may not have a member of its own name.
  if (const auto* record = dyn_cast<CXXRecordDecl>(&decl); record && record->hasDefinition())
    if (const auto members = record->getDefinition()->lookup(&name); !members.empty())
      return members.front();
  Scopes scopes;
  scopes.insert(scope->getRedeclContext());
  if (scopes.front()->isFileContext())
    scopes.insert_range(namespacesSearchedWith(*scopes.front(), unit));
  for (std::size_t next = 0; next < scopes.size(); ++next) {
    for (const NamedDecl* found : scopes[next]->lookup(&name))
      if (!found->isImplicit() || !isa<FunctionDecl>(found))
        return found;
    if (const auto* record = dyn_cast<CXXRecordDecl>(scopes[next]))
      for (const NamedDecl* base : parentsOf(*record))
        scopes.insert(cast<TagDecl>(base));
  }
  return nullptr;
}

/// Null if `scope` is a class, or a namespace that the unit does not have.
const DeclContext* namespaceNamed(StringRef scope, const frontend::ParsedUnit& unit) {
  const DeclContext* space = unit.context().getTranslationUnitDecl();
  while (space != nullptr && !scope.empty()) {
    const auto [outer, rest] = scope.split("::");
    space = space->lookup(&unit.context().Idents.get(outer)).find_first<NamespaceDecl>();
    scope = rest;
  }
  return space;
}

/// A declaration of `name` in `space`, or in a namespace that is searched with it.
const NamedDecl* rivalIn(const DeclContext& space, IdentifierInfo& name,
                         const frontend::ParsedUnit& unit) {
  Scopes scopes;
  scopes.insert(&space);
  scopes.insert_range(namespacesSearchedWith(space, unit));
  for (const DeclContext* scope : scopes)
    for (const NamedDecl* found : scope->lookup(&name))
      if (!found->isImplicit())
        return found;
  return nullptr;
}

std::string describeClash(const model::Target& rival) {
  const model::Symbol& symbol = rival.symbol;
  const std::string what =
      fmt::format("{}'{}'", symbol.kind == model::SymbolKind::Macro ? "the macro " : "",
                  symbol.qualifiedName());
  if (symbol.owner == model::Owner::Toolkit)
    return fmt::format("the name clashes with {} of the CUDA toolkit", what);
  if (rival.declarations.empty())
    return "the name clashes with " + what;
  return fmt::format("the name clashes with {} ({})", what,
                     index::shortPlace(rival.declarations.front()));
}

/// A word in a library's header that the macro would replace, since that is read after it.
std::optional<Location> wordAfterMacro(frontend::Document& document, StringRef macro,
                                       const std::string& word) {
  const std::unique_ptr<frontend::ParsedUnit> unit = document.parseTransient(
      frontend::shownPass(document.source()), frontend::Depth::Quick, frontend::Preamble::Ignore);
  const SourceManager& sources = unit->sourceManager();
  const MacroInfo* info =
      unit->preprocessor().getMacroInfo(unit->preprocessor().getIdentifierInfo(macro));
  for (unsigned index = 0; info != nullptr && index < sources.local_sloc_entry_size(); ++index) {
    const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile() || !SrcMgr::isSystem(entry.getFile().getFileCharacteristic()) ||
        entry.getFile().getIncludeLoc().isInvalid() ||
        !sources.isBeforeInTranslationUnit(info->getDefinitionLoc(),
                                           entry.getFile().getIncludeLoc()))
      continue;
    const std::optional<StringRef> text = entry.getFile().getContentCache().getBufferDataIfLoaded();
    if (const std::optional<Range> range = index::findIdentifier(text.value_or(""), word))
      return Location{entry.getFile().getName().str(), *range};
  }
  return std::nullopt;
}

} // namespace

std::string findNameClash(frontend::Document& document, const model::NameClashQuery& query) {
  const model::Symbol& symbol = query.symbol;
  const bool isMacro = symbol.kind == model::SymbolKind::Macro;
  const bool mayBeInNamespace =
      !isMacro && symbol.reach != model::Reach::Local && symbol.kind != model::SymbolKind::Field;
  for (const frontend::ParsedUnit* unit : document.passes()) {
    Symbols symbols(*unit);
    if (const std::optional<frontend::MacroOccurrence> macro = macroNamed(*unit, query.newName))
      return describeClash(symbols.targetOf(*macro));
    IdentifierInfo& identifier = *unit->preprocessor().getIdentifierInfo(query.newName);
    if (const auto globals = unit->context().getTranslationUnitDecl()->lookup(&identifier);
        isMacro && !globals.empty())
      return describeClash(symbols.targetOf(*globals.front()));
    if (const DeclContext* space =
            mayBeInNamespace && !query.position ? namespaceNamed(symbol.scope, *unit) : nullptr)
      if (const NamedDecl* rival = rivalIn(*space, identifier, *unit))
        return describeClash(symbols.targetOf(*rival));
    if (const auto name = query.position ? nameAt(*unit, *query.position) : std::nullopt)
      for (const NamedDecl* decl : name->decls)
        if (const NamedDecl* rival = rivalOf(principalOf(*decl), identifier, *unit))
          return describeClash(symbols.targetOf(*rival));
  }
  if (const auto word =
          isMacro ? wordAfterMacro(document, symbol.name, query.newName) : std::nullopt)
    return fmt::format("the macro would also replace '{}' at {}", query.newName,
                       index::shortPlace(*word));
  return {};
}

} // namespace cudals::features
