#include "cudals/navigation/references.h"

#include "cudals/index/rename.h"
#include "cudals/index/search.h"
#include "cudals/index/text_search.h"
#include "includer_views.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::navigation {
namespace {

using model::Target;

/// For a word that may well mean nothing.
constexpr Seconds kPatienceForGuess(5);

void addOnce(std::vector<Location>& locations, const Location& location) {
  if (!llvm::is_contained(locations, location))
    locations.push_back(location);
}

/// The word that stands in every file that spells the symbol's name.
std::string wordOf(const model::Symbol& symbol) {
  return symbol.kind == model::SymbolKind::Operator ? "operator"
                                                    : std::string(index::spellingOf(symbol));
}

/// Whether the index has a definition that no other could be a better match than.
bool hasSureDefinition(const index::Snapshot& snapshot, const Target& target) {
  const std::string& home = target.declarations.front().path;
  return llvm::any_of(index::mentionsOf(snapshot, target), [&](const index::Hit& hit) {
    const Target known = hit.target();
    return known.definition && (known.declarations.front().path == home ||
                                llvm::sys::path::parent_path(known.definition->path) ==
                                    llvm::sys::path::parent_path(home));
  });
}

/// Where the index has symbols called `word`.
std::vector<Target> targetsNamed(Workspace& workspace, OpenFile& file, const std::string& word) {
  const std::string origin = realPath(file.source().path);
  workspace.cover(
      [=](const std::string& path, std::string_view text) {
        const bool fits = index::mayDefine(text, word, true) || index::mayDefine(text, word, false);
        return fits ? index::sharedFolders(path, origin) : 0;
      },
      kPatienceForGuess,
      [=](const index::Snapshot& snapshot) {
        return !index::symbolsNamed(snapshot, word, origin).empty();
      });
  std::vector<Target> targets;
  for (index::Item& item : index::symbolsNamed(workspace.snapshot(), word, origin))
    targets.push_back(std::move(item.target));
  return targets;
}

model::Targets targetsAt(Workspace& workspace, OpenFile& file, Position position,
                         bool inAllInstances = false) {
  model::Targets found = file.targetsAt({position}, inAllInstances);
  if (!found.targets.empty() || found.unresolvedWord.empty())
    return found;
  found.targets = targetsNamed(workspace, file, found.unresolvedWord);
  std::erase_if(found.targets, [&](const Target& target) {
    const model::SymbolKind kind = target.symbol.kind;
    return found.isMemberAccess
               ? kind != model::SymbolKind::Field && kind != model::SymbolKind::Method
               : kind == model::SymbolKind::Field;
  });
  return found;
}

/// Falls back on the first declaration.
std::vector<Location> definitionsOf(Workspace& workspace, const std::vector<Target>& targets) {
  coverDefinitions(workspace, targets);
  std::vector<Location> locations;
  for (const Target& target : targets) {
    if (target.definition) {
      addOnce(locations, *target.definition);
    } else if (!target.declarations.empty()) {
      const std::vector<Location> found = index::definitionsOf(workspace.snapshot(), target);
      for (const Location& location : found.empty() ? std::vector{target.declarations[0]} : found)
        addOnce(locations, location);
    }
  }
  return locations;
}

} // namespace

Places definition(Workspace& workspace, OpenFile& file, Position position) {
  const model::Targets found = targetsAt(workspace, file, position);
  if (!found.includedPath.empty())
    return std::vector<Location>{{found.includedPath}};
  const Location here{realPath(file.source().path), found.range};
  for (const Target& target : found.targets)
    if (target.definition == here)
      return std::vector{target.declarations.front()};
  return definitionsOf(workspace, found.targets);
}

Places declaration(Workspace& workspace, OpenFile& file, Position position) {
  const model::Targets found = targetsAt(workspace, file, position);
  std::vector<Location> locations;
  if (!found.includedPath.empty())
    locations.push_back({found.includedPath});
  for (const Target& target : found.targets)
    if (!target.declarations.empty())
      addOnce(locations, target.declarations.front());
  return locations;
}

Places typeDefinition(Workspace& workspace, OpenFile& file, Position position) {
  return definitionsOf(workspace, file.targetsAt({position, true}, false).targets);
}

Places implementation(Workspace& workspace, OpenFile& file, Position position) {
  const std::vector<Target> targets = targetsAt(workspace, file, position).targets;
  file.focus();
  std::vector<Location> locations;
  for (const Target& target : targets) {
    std::vector<index::Item> descendants;
    // The file of a derived class names only its direct base.
    for (std::vector<Target> known{target};
         target.symbol.isClass() || target.symbol.kind == model::SymbolKind::Method;) {
      coverUses(workspace, known);
      descendants = index::descendantsOf(workspace.snapshot(), target);
      if (!target.symbol.isClass() || descendants.size() <= known.size() - 1)
        break;
      known.resize(1);
      for (const index::Item& item : descendants)
        known.push_back(item.target);
    }
    for (const index::Item& item : descendants)
      addOnce(locations, item.location);
    if (descendants.empty() && target.symbol.isFunction())
      for (const Location& location : definitionsOf(workspace, {target}))
        addOnce(locations, location);
  }
  return locations;
}

Places references(Workspace& workspace, OpenFile& file, Position position, bool withDeclarations) {
  const std::vector<Target> targets = targetsAt(workspace, file, position, true).targets;
  if (targets.empty())
    return {};
  file.focus();
  coverUses(workspace, targets);
  index::Snapshot snapshot = workspace.snapshot();
  addViewsForReferences(workspace, targets.front(), snapshot);
  std::vector<Location> locations;
  for (const Target& target : targets) {
    std::vector<Location> merged;
    std::ranges::set_union(locations, index::referencesTo(snapshot, target, withDeclarations),
                           std::back_inserter(merged));
    locations = std::move(merged);
  }
  return locations;
}

void coverDefinitions(Workspace& workspace, const std::vector<Target>& targets) {
  std::vector<Target> wanted;
  for (const Target& target : targets)
    if (!target.definition && !target.declarations.empty() &&
        target.symbol.owner == model::Owner::Project)
      wanted.push_back(target);
  if (wanted.empty())
    return;
  workspace.cover(
      [=](const std::string& path, std::string_view text) {
        for (const Target& target : wanted)
          if (index::mayDefine(text, wordOf(target.symbol), target.symbol.isFunction()))
            return index::sharedFolders(path, target.declarations.front().path);
        return 0;
      },
      kPatience,
      [=](const index::Snapshot& snapshot) {
        return llvm::all_of(
            wanted, [&](const Target& target) { return hasSureDefinition(snapshot, target); });
      });
}

void coverUses(Workspace& workspace, const std::vector<Target>& targets) {
  struct Need {
    std::string word;
    std::string home;
    /// The text of `home`, if the symbol is private to that source file.
    std::optional<std::string> privateTo;
  };
  std::vector<Need> needs;
  for (const Target& target : targets) {
    const model::Symbol& symbol = target.symbol;
    if (symbol.reach == model::Reach::Local)
      continue;
    Need& need = needs.emplace_back(Need{wordOf(symbol)});
    if (target.declarations.empty() || symbol.owner != model::Owner::Project)
      continue;
    need.home = target.declarations.front().path;
    for (const Location& declaration : target.declarations)
      workspace.projectIndex().include(declaration.path);
    if (const auto open = workspace.openTexts().find(need.home);
        open != workspace.openTexts().end() && index::isSource(need.home) &&
        (symbol.reach == model::Reach::TranslationUnit || symbol.kind == model::SymbolKind::Macro))
      need.privateTo = *open->second;
  }
  const auto rank = [needs](const std::string& path, std::string_view text) {
    const auto names = [](llvm::StringRef includer, llvm::StringRef file) {
      return includer.contains(llvm::sys::path::filename(file));
    };
    for (const Need& need : needs)
      if (index::containsWord(text, need.word) &&
          (!need.privateTo || names(text, need.home) || names(*need.privateTo, path)))
        // A source brings its headers along.
        return (index::isSource(path) ? 1000 : 1) + index::sharedFolders(path, need.home);
    return 0;
  };
  if (!needs.empty() && !workspace.cover(rank, kPatience, {}))
    workspace.warn(
        fmt::format("Some files that mention '{}' are not indexed, or not yet, so this list may be "
                    "incomplete.",
                    needs.front().word));
}

} // namespace cudals::navigation
