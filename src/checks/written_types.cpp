#include "written_types.h"

#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/text/lexer.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

namespace cudals::checks {

using namespace clang;

bool WrittenTypes::areFixed(const Stmt& statement, const FunctionDecl& function) {
  for (const DeclContext* scope = &function; scope != nullptr; scope = scope->getParent())
    if (const auto* around = dyn_cast<FunctionDecl>(scope);
        around != nullptr && (around->isTemplateInstantiation() || around->isDependentContext()))
      return false;
  const SourceLocation use = statement.getBeginLoc();
  bool fixed = !isa<ReturnStmt>(statement) || isFixed(function, use);
  cuda::evaluator::walk(&statement, [&](const Stmt& part) {
    // A macro for a constant index is the one kind that cannot bring a type along.
    if (const auto* value = dyn_cast<Expr>(&part); value && value->getExprLoc().isMacroID())
      fixed = fixed && value->getType()->isIntegralOrEnumerationType();
    if (const auto* name = dyn_cast<DeclRefExpr>(&part))
      fixed = fixed && isFixed(*name->getDecl(), use);
    else if (const auto* member = dyn_cast<MemberExpr>(&part))
      fixed = fixed && isFixed(*member->getMemberDecl(), use);
    else if (const auto* construction = dyn_cast<CXXConstructExpr>(&part))
      fixed = fixed && isFixed(*construction->getConstructor(), use);
    else if (const auto* list = dyn_cast<InitListExpr>(&part);
             list && list->getType()->isRecordType())
      fixed = fixed && llvm::all_of(list->getType()->getAsRecordDecl()->fields(),
                                    [&](const FieldDecl* field) { return isFixed(*field, use); });
    else if (const auto* conversion = dyn_cast<ExplicitCastExpr>(&part))
      fixed = fixed && isFixed(conversion->getTypeInfoAsWritten()->getTypeLoc(), use);
    else if (const auto* declarations = dyn_cast<DeclStmt>(&part))
      for (const Decl* decl : declarations->decls())
        fixed = fixed && isFixed(*decl, use);
    return fixed;
  });
  return fixed;
}

bool WrittenTypes::isFixed(const Decl& decl, SourceLocation use) {
  const auto* value = dyn_cast<ValueDecl>(&decl);
  if (sources_.isInSystemHeader(decl.getLocation()) ||
      (value != nullptr && value->getType()->isIntegralOrEnumerationType()))
    return true;
  const auto* declarator = dyn_cast<DeclaratorDecl>(&decl);
  if (declarator == nullptr || declarator->getTypeSourceInfo() == nullptr ||
      isConditional(decl.getLocation(), use))
    return false;
  if (const auto* function = dyn_cast<FunctionDecl>(&decl);
      function != nullptr && !llvm::all_of(function->parameters(), [&](const ParmVarDecl* each) {
        return isFixed(*each, use);
      }))
    return false;
  return isFixed(declarator->getTypeSourceInfo()->getTypeLoc(), use);
}

bool WrittenTypes::isFixed(TypeLoc type, SourceLocation use) {
  while (!type.getNextTypeLoc().isNull())
    type = type.getNextTypeLoc();
  if (type.getType()->isIntegralOrEnumerationType() || type.getType()->isVoidType())
    return true;
  if (type.getBeginLoc().isMacroID())
    return false;
  if (const auto alias = type.getAs<TypedefTypeLoc>())
    return sources_.isInSystemHeader(alias.getDecl()->getLocation());
  if (const auto tag = type.getAs<TagTypeLoc>())
    return sources_.isInSystemHeader(tag.getDecl()->getLocation()) ||
           !isConditional(tag.getDecl()->getLocation(), use);
  return static_cast<bool>(type.getAs<BuiltinTypeLoc>());
}

/// Whether some build may have `use` and not `declaration`, and so another one in its place.
bool WrittenTypes::isConditional(SourceLocation declaration, SourceLocation use) {
  use = sources_.getExpansionLoc(use);
  const auto lineOf = [&](SourceLocation location) {
    return static_cast<int>(sources_.getExpansionLineNumber(location)) - 1;
  };
  for (SourceLocation at = sources_.getExpansionLoc(declaration); at.isValid();
       at = sources_.getIncludeLoc(sources_.getFileID(at))) {
    const FileID file = sources_.getFileID(at);
    const bool isUsedHere = sources_.getFileID(use) == file;
    // A precompiled beginning has no lines to go by, so any branch among the directives counts.
    const bool isInPreamble =
        !isUsedHere &&
        sources_.getFileEntryForID(file) == sources_.getFileEntryForID(sources_.getFileID(use));
    for (const Branch& branch : branchesOf(file)) {
      const auto holds = [&](int line) { return branch.first <= line && line <= branch.last; };
      if ((isInPreamble ? branch.hasInclude : holds(lineOf(at))) &&
          !((isUsedHere || isInPreamble) && holds(lineOf(use))))
        return true;
    }
    if (isUsedHere || isInPreamble)
      break;
  }
  return false;
}

const std::vector<WrittenTypes::Branch>& WrittenTypes::branchesOf(FileID file) {
  const auto [known, isNew] = branches_.try_emplace(file);
  if (!isNew)
    return known->second;
  const std::vector<text::Token> tokens = text::lex(sources_.getBufferData(file));
  std::vector<Branch> open;
  bool isFirst = true;
  bool isGuarded = false;
  for (const auto& [index, token] : llvm::enumerate(tokens)) {
    if (token.kind != text::TokenKind::Directive)
      continue;
    const StringRef name = StringRef(token.text).ltrim("# \t");
    const int line = token.range.start.line;
    if (std::exchange(isFirst, false))
      isGuarded = name == "ifndef" && index + 3 < tokens.size() &&
                  tokens[index + 2].text.ends_with("define") &&
                  tokens[index + 3].is(tokens[index + 1].text);
    if (name == "include")
      for (Branch& branch : open)
        branch.hasInclude = true;
    if (!open.empty() && (name.starts_with("el") || name == "endif")) {
      open.back().last = line;
      if (open.size() > 1 || !std::exchange(isGuarded, false))
        known->second.push_back(open.back());
      open.pop_back();
    }
    if (name.starts_with("if") || name.starts_with("el"))
      open.push_back({.first = line});
  }
  return known->second;
}

} // namespace cudals::checks
