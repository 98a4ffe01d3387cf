#include "rename_survey.h"

#include "cudals/index/text_search.h"
#include "cudals/text/decoding.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::navigation {

void refuse(std::string reason) {
  throw Refusal{std::move(reason)};
}

void refuseFor(const Workspace& workspace, const std::string& path, std::string_view name,
               const Error& error) {
  refuse(fmt::format("{} mentions '{}' and could not be parsed: {}", workspace.shownPath(path),
                     name, error.message));
}

RenameSurvey::RenameSurvey(Workspace& workspace, const model::Symbol& symbol, std::string newName)
    : workspace_(workspace), symbol_(symbol), newName_(std::move(newName)),
      graph_(workspace.projectIndex().files()) {
  const std::string_view oldName = index::spellingOf(symbol);
  const auto add = [&](const std::string& path, const std::string& text) {
    graph_.add(path, text);
    if (index::containsWord(text, oldName))
      withOldName_.emplace(path, text);
    if (index::containsWord(text, newName_))
      withNewName_.emplace(path, text);
    if (std::vector<std::string> used = index::findUsedNamespaces(text); !used.empty())
      usedNamespaces_.emplace(path, std::move(used));
  };
  for (const auto& [path, text] : workspace.openTexts())
    add(path, *text);
  for (const std::string& path : workspace.projectIndex().files()) {
    const Result<std::string> bytes = readFile(path);
    if (!bytes || workspace.openTexts().contains(path))
      continue;
    if (const Result<std::string> text = text::decodeText(*bytes))
      add(path, *text);
    else if (index::containsWord(*bytes, oldName))
      refuseFor(workspace, path, oldName, text.error());
  }
  for (const std::string& path : workspace.projectIndex().foreignFiles()) {
    const Result<std::string> text = text::readTextFile(path);
    if (!text || workspace.openTexts().contains(path))
      continue;
    graph_.add(path, *text);
    // Their strings and comments are not C++'s, so any whole word counts.
    if (index::containsWord(*text, oldName))
      foreignUses_.push_back({path, index::findIdentifier(*text, oldName).value_or(Range())});
  }
}

std::set<std::string> RenameSurvey::includersOf(const std::vector<model::Target>& targets) const {
  std::set<std::string> paths;
  for (const model::Target& target : targets)
    for (const Location& declaration : target.declarations)
      paths.insert(declaration.path);
  return graph_.withIncluders(std::move(paths));
}

void RenameSurvey::check(index::RenamePlan& plan, const std::string& origin) const {
  const auto edited = llvm::make_first_range(plan.edits);
  const std::set<std::string> includers = graph_.withIncluders({edited.begin(), edited.end()});
  if (symbol_.reach != model::Reach::Local) {
    for (const Location& use : foreignUses_) {
      if (includers.contains(use.path))
        refuse(fmt::format("{} has the name too, in a language that cudals does not parse",
                           index::shortPlace(use)));
      if (symbol_.reach == model::Reach::Program && symbol_.kind != model::SymbolKind::Macro &&
          symbol_.kind != model::SymbolKind::Field)
        plan.doubtful.push_back(use);
    }
  }
  checkMacros(graph_.withIncluded(includers));
  checkLibraries(includers, origin);
}

/// A macro knows no scope: it clashes with whatever is read in one translation unit with it.
void RenameSurvey::checkMacros(const std::set<std::string>& neighbours) const {
  const bool isMacro = symbol_.kind == model::SymbolKind::Macro;
  for (const auto& [path, text] : withNewName_) {
    if (!neighbours.contains(path))
      continue;
    if (const std::optional<Range> range = index::findMacroDefinition(text, newName_))
      refuse(fmt::format("the name clashes with the macro '{}' ({})", newName_,
                         index::shortPlace({path, *range})));
    if (const auto range = isMacro ? index::findIdentifier(text, newName_) : std::nullopt)
      refuse(fmt::format("the macro would also replace '{}' at {}", newName_,
                         index::shortPlace({path, *range})));
  }
}

/// One file for each namespace that a using-directive opens, and each set of files with the new
/// name that it may see. A directive in a header's function shows only when that header is asked.
std::vector<std::string>
RenameSurvey::witnessesOfDirectives(const std::set<std::string>& includers) const {
  std::set<std::tuple<std::string, bool, std::vector<std::string>>> seen;
  std::vector<std::string> chosen;
  for (const std::string& path : includers) {
    const std::set<std::string> read = graph_.withIncluded({path});
    std::vector<std::string> rivals;
    llvm::copy_if(read, std::back_inserter(rivals),
                  [&](const std::string& file) { return withNewName_.contains(file); });
    const std::size_t before = seen.size();
    for (const std::string& file : read)
      if (const auto used = usedNamespaces_.find(file); used != usedNamespaces_.end())
        for (const std::string& name : used->second)
          seen.emplace(name, file == path, rivals);
    if (seen.size() > before)
      chosen.push_back(path);
  }
  return chosen;
}

/// Other translation units have other system headers, other using-directives, and other macros from
/// the build.
void RenameSurvey::checkLibraries(const std::set<std::string>& includers,
                                  const std::string& origin) const {
  std::vector<std::string> witnesses = graph_.witnesses(includers, origin);
  const auto definesName = [&](llvm::StringRef argument) {
    return argument.consume_front("-D") &&
           argument.take_front(argument.find_first_of("=(")) == newName_;
  };
  for (const std::string& path : includers)
    if (index::isSource(path) &&
        llvm::any_of(workspace_.projectIndex().sourceOf(path, "").options.arguments, definesName))
      witnesses.push_back(path);
  if (symbol_.reach != model::Reach::Local && symbol_.kind != model::SymbolKind::Macro &&
      symbol_.kind != model::SymbolKind::Field)
    for (const std::string& path : witnessesOfDirectives(includers))
      if (path != origin && !llvm::is_contained(witnesses, path))
        witnesses.push_back(path);
  for (const std::string& path : witnesses) {
    const Result<std::string> clash =
        workspace_.clashIn(path, model::NameClashQuery{symbol_, newName_});
    if (!clash)
      refuse(fmt::format("{} would get the new name, and could not be parsed: {}",
                         workspace_.shownPath(path), clash.error().message));
    if (!clash->empty())
      refuse(fmt::format("in {}, {}", workspace_.shownPath(path), *clash));
  }
}

} // namespace cudals::navigation
