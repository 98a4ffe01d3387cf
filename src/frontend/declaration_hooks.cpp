#include "declaration_hooks.h"

#include "constant_folding.h"

#include <clang/AST/ASTContext.h>
#include <clang/Sema/Sema.h>

namespace cudals::frontend {

using namespace clang;

namespace {

bool namesFloatConstant(const Stmt& code) {
  SmallVector<const Stmt*, 16> pending{&code};
  while (!pending.empty()) {
    const Stmt* node = pending.pop_back_val();
    if (const auto* name = dyn_cast_or_null<DeclRefExpr>(node))
      if (name->getType()->isRealFloatingType() && name->getType().isConstQualified())
        return true;
    if (node != nullptr)
      llvm::append_range(pending, node->children());
  }
  return false;
}

} // namespace

void DeclarationHooks::see(const Token& token, tok::TokenKind previous) {
  // The parser is one token ahead, so by now it has acted on what ended there.
  if (previous == tok::semi || previous == tok::l_brace)
    endStatement();
  if (token.is(tok::identifier)) {
    lastName_ = token.getIdentifierInfo();
  } else if (token.is(tok::kw_const)) {
    sawConst_ = true;
  } else if (token.is(tok::equal) && sawConst_ && previous == tok::identifier) {
    constants_.push_back(lastName_);
  } else if (token.isOneOf(tok::l_paren, tok::r_paren)) {
    parentheses_ += token.is(tok::l_paren) ? 1 : -1;
  } else if (token.is(tok::kw_auto) && parentheses_ > 0 && !sema_.getLangOpts().CPlusPlus20 &&
             llvm::is_contained({tok::l_paren, tok::comma, tok::kw_const}, previous) &&
             lastName_ != nullptr && !sema_.CurContext->isFunctionOrMethod() &&
             !sema_.getSourceManager().isInSystemHeader(token.getLocation())) {
    borrowsCxx20_ = true;
    const_cast<LangOptions&>(sema_.getLangOpts()).CPlusPlus20 = true;
  }
}

void DeclarationHooks::endStatement() {
  if (std::exchange(borrowsCxx20_, false))
    const_cast<LangOptions&>(sema_.getLangOpts()).CPlusPlus20 = false;
  for (const IdentifierInfo* name : constants_) {
    const auto found = sema_.IdResolver.begin(name);
    auto* variable = found != sema_.IdResolver.end() ? dyn_cast<VarDecl>(*found) : nullptr;
    if (variable != nullptr && !variable->isFromASTFile() && !variable->isConstexpr() &&
        !isa<ParmVarDecl>(variable) && variable->getType().isConstQualified() &&
        variable->getType()->isIntegerType() && variable->getInit() != nullptr &&
        namesFloatConstant(*variable->getInit()))
      foldInitializer(*variable);
  }
  constants_.clear();
  sawConst_ = false;
  parentheses_ = 0;
}

} // namespace cudals::frontend
