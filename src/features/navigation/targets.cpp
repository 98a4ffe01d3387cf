#include "cudals/features/navigation.h"

#include "cudals/features/nodes.h"
#include "cudals/index/text_search.h"
#include "cudals/text/lexer.h"
#include "explicit_instantiations.h"
#include "symbols.h"
#include "type_decls.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/Lex/Preprocessor.h>

namespace cudals::features {
namespace {

using namespace clang;

/// What the token at `position` means once macros are expanded and templates instantiated.
Decls expandedMeanings(const frontend::ParsedUnit& unit, Position position) {
  const SourceLocation token = unit.locationAt(position);
  Decls certain;
  Decls guessed;
  for (const Decl* decl : unit.topLevelDecls())
    forEachMeaning(*decl, [&](const Name& name) {
      if (!name.implicit && unit.sourceManager().getSpellingLoc(name.location) == token)
        llvm::append_range(name.dependent ? guessed : certain, name.decls);
    });
  return certain.empty() ? guessed : certain;
}

/// What `auto`, `this`, `override` or the brackets of a launch stand for.
Decls keywordMeanings(const frontend::ParsedUnit& unit, const text::Token& token) {
  Decls found;
  const bool isLaunch =
      token.kind == text::TokenKind::LaunchOpen || token.kind == text::TokenKind::LaunchClose;
  if (!isLaunch && !token.is("auto") && !token.is("this") && !token.is("override") &&
      !token.is("final"))
    return found;
  for (const Node& node : nodesAround(unit, token.range)) {
    const auto* decl = node.node.get<DeclaratorDecl>();
    const auto* expression = node.node.get<Expr>();
    if (isLaunch && isa_and_nonnull<CallExpr>(expression)) {
      for (const Name& name : namesIn(unit, node.range))
        if (name.role == NameRole::Launch && found.empty())
          llvm::append_range(found, name.decls);
      if (found.empty())
        continue;
    } else if (token.is("this") && expression != nullptr) {
      addTypeDecls(expression->getType(), unit.context(), found);
    } else if (token.is("auto") && decl != nullptr) {
      addTypeDecls(decl->getType(), unit.context(), found);
    } else if (!isLaunch && decl != nullptr) {
      found = parentsOf(*decl);
    } else {
      continue;
    }
    break;
  }
  return found;
}

/// What a word that this pass did not resolve most likely means: what it does nearby, or else at
/// file scope.
Decls likelyMeanings(const frontend::ParsedUnit& unit, const text::Token& word, bool isMember) {
  const Name* nearest = nullptr;
  const std::vector<Name> names = namesInFile(unit);
  for (const Name& name : names) {
    if (name.implicit || name.decl() == nullptr || unit.lines().slice(name.range) != word.text ||
        (isMember && !name.decl()->isCXXClassMember() && !isa<FieldDecl>(name.decl())))
      continue;
    // A local name counts only in its own function.
    if (const DeclContext* function = name.decl()->getParentFunctionOrMethod()) {
      const std::optional<Range> body = unit.rangeOf(cast<Decl>(function)->getSourceRange());
      if (!body || !body->contains(word.range))
        continue;
    }
    if (nearest == nullptr || name.range < word.range)
      nearest = &name;
  }
  Decls found;
  if (nearest != nullptr)
    llvm::append_range(found, nearest->decls);
  else if (!isMember)
    llvm::append_range(found, unit.context().getTranslationUnitDecl()->lookup(
                                  unit.preprocessor().getIdentifierInfo(word.text)));
  return found;
}

class TargetFinder {
public:
  TargetFinder(frontend::Document& document, const model::TargetsQuery& query)
      : document_(document), query_(query), tokens_(text::lex(document.source().text)),
        token_(text::tokenAt(tokens_, query.position)) {}

  model::Targets find() {
    if (token_ == nullptr)
      return {};
    answer_.range = token_->range;
    const std::vector<frontend::ParsedUnit*> passes = document_.passes();
    for (const frontend::ParsedUnit* unit : passes)
      if (!findDirective(*unit) && !unit->isSkipped(query_.position))
        findName(*unit);
    if (!resolved_ && token_->kind == text::TokenKind::Identifier)
      for (const frontend::ParsedUnit* unit : passes)
        guess(*unit);
    // One pass may test a macro that only the other defines.
    if (llvm::any_of(answer_.targets, [](const model::Target& each) { return each.definition; }))
      std::erase_if(answer_.targets, [](const model::Target& each) {
        return each.symbol.kind == model::SymbolKind::Macro && !each.definition;
      });
    return std::move(answer_);
  }

private:
  bool findDirective(const frontend::ParsedUnit& unit) {
    for (const frontend::Include& include : unit.directives().includes) {
      if (token_->inDirective && include.range.start.line == query_.position.line &&
          token_->kind != text::TokenKind::Identifier) {
        answer_.range = include.range;
        if (answer_.includedPath.empty())
          answer_.includedPath = include.resolvedPath;
        return resolved_ = true;
      }
    }
    for (const frontend::MacroOccurrence& macro : unit.directives().macros) {
      if (macro.range.start == token_->range.start) {
        addMacro(unit, macro.definition ? macro : macroNamed(unit, macro.name).value_or(macro));
        return resolved_ = true;
      }
    }
    return false;
  }

  void findName(const frontend::ParsedUnit& unit) {
    Decls decls = keywordMeanings(unit, *token_);
    if (!decls.empty()) {
      resolved_ = true;
      return addTargets(unit, decls);
    }
    const std::optional<Name> name = nameAt(unit, query_.position);
    if (name) {
      answer_.range = name->range;
      answer_.dependsOnInstance = query_.types ? name->dependsOnInstance() : name->dependent;
      llvm::append_range(decls, name->decls);
    }
    if (name ? name->dependent : token_->inDirective)
      decls = expandedMeanings(unit, answer_.range.start);
    if (decls.empty())
      forEachNameInInstantiations(unit, unit.file(), unit.lines(), tokens_, [&](const Name& each) {
        if (each.location == unit.locationAt(token_->range.start))
          llvm::append_range(decls, each.decls);
      });
    // A macro is the same wherever the body that names it is expanded.
    if (const auto macro =
            decls.empty() && token_->inDirective ? macroNamed(unit, token_->text) : std::nullopt) {
      resolved_ = true;
      return addMacro(unit, *macro);
    }
    resolved_ = resolved_ || !decls.empty();
    addTargets(unit, query_.types ? typesOf(decls, unit.context()) : decls);
  }

  void guess(const frontend::ParsedUnit& unit) {
    answer_.unresolvedWord = token_->text;
    if (const std::optional<frontend::MacroOccurrence> macro = macroNamed(unit, token_->text))
      return addMacro(unit, *macro);
    answer_.isMemberAccess =
        token_ != tokens_.data() && (token_[-1].is(".") || token_[-1].is("->"));
    const text::Token* declared =
        answer_.isMemberAccess ? nullptr : index::localDeclarationOf(tokens_, *token_);
    if (declared != nullptr && isInactive(declared->range.start)) {
      const Location place{realPath(document_.source().path), declared->range};
      if (!query_.types)
        add({{.name = answer_.unresolvedWord, .reach = model::Reach::Local}, {place}, place});
      return;
    }
    const Decls decls = likelyMeanings(unit, *token_, answer_.isMemberAccess);
    addTargets(unit, query_.types ? typesOf(decls, unit.context()) : decls);
  }

  bool isInactive(Position position) {
    return llvm::all_of(document_.passes(), [&](const frontend::ParsedUnit* unit) {
      return unit->isSkipped(position);
    });
  }

  void addMacro(const frontend::ParsedUnit& unit, const frontend::MacroOccurrence& macro) {
    if (!query_.types)
      add(Symbols(unit).targetOf(macro));
  }

  void addTargets(const frontend::ParsedUnit& unit, const Decls& decls) {
    Symbols symbols(unit);
    for (const NamedDecl* decl : decls)
      add(symbols.targetOf(*decl));
  }

  /// A symbol that each pass defines in another place is listed twice; but not one of the
  /// toolkit, whose host side is an empty stand-in.
  void add(model::Target target) {
    for (model::Target& known : answer_.targets) {
      if (known.symbol.id != target.symbol.id)
        continue;
      if (!target.definition || known.definition == target.definition ||
          (known.definition && target.symbol.owner != model::Owner::Project))
        return;
      if (!known.definition) {
        known = std::move(target);
        return;
      }
    }
    answer_.targets.push_back(std::move(target));
  }

  frontend::Document& document_;
  const model::TargetsQuery& query_;
  const std::vector<text::Token> tokens_;
  const text::Token* token_;
  model::Targets answer_;
  bool resolved_ = false;
};

} // namespace

model::Targets targetsAt(frontend::Document& document, const model::TargetsQuery& query) {
  return TargetFinder(document, query).find();
}

} // namespace cudals::features
