#include "error_macros.h"

#include "cudals/cuda/status_types.h"
#include "cudals/features/nodes.h"
#include "cudals/text/lexer.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/HeuristicResolver.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace cudals::features {
namespace {

using namespace clang;
using cuda::asStatus;

/// How many macros deep a check may be passed on.
constexpr int kMaxNesting = 3;

bool isDropped(const CallExpr& call, const Stmt* parent) {
  auto isCall = [&](const Stmt* body) {
    const auto* expression = dyn_cast_or_null<Expr>(body);
    return expression && expression->IgnoreImplicit() == &call;
  };
  if (const auto* branch = dyn_cast_or_null<IfStmt>(parent))
    return isCall(branch->getThen()) || isCall(branch->getElse());
  if (const auto* loop = dyn_cast_or_null<ForStmt>(parent))
    return isCall(loop->getBody());
  if (const auto* loop = dyn_cast_or_null<CXXForRangeStmt>(parent))
    return isCall(loop->getBody());
  if (const auto* loop = dyn_cast_or_null<WhileStmt>(parent))
    return isCall(loop->getBody());
  return isa_and_nonnull<CompoundStmt, SwitchCase, LabelStmt>(parent);
}

/// Tells which macros check one kind of status.
class MacroJudge {
public:
  MacroJudge(const frontend::ParsedUnit& unit, const EnumDecl& status)
      : unit_(unit), preprocessor_(unit.preprocessor()), status_(status) {
    countUses();
  }

  std::vector<std::string> macrosBefore(SourceLocation call) {
    // Looking a name up may load more macros, so the table is not walked meanwhile.
    std::vector<const IdentifierInfo*> names;
    for (const auto& macro : preprocessor_.macros())
      names.push_back(macro.first);

    std::vector<std::string> found;
    for (const IdentifierInfo* name : names) {
      const MacroInfo* macro = preprocessor_.getMacroInfo(name);
      if (!macro || macro->getNumParams() != 1 || name->getName().starts_with("_") ||
          unit_.isInToolkit(macro->getDefinitionLoc()))
        continue;
      if (unit_.sourceManager().isBeforeInTranslationUnit(call, macro->getDefinitionLoc()))
        continue;
      if (checks(*macro, uses_.contains(name->getName()) || isNamedForStatus(name->getName()), 0))
        found.push_back(name->getName().str());
    }
    std::ranges::sort(found, {}, [&](const std::string& name) {
      return std::tuple(-uses_.lookup(name), name.size(), name);
    });
    return found;
  }

private:
  DeclContext::lookup_result lookUp(const IdentifierInfo* name) const {
    return unit_.context().getTranslationUnitDecl()->lookup(name);
  }

  bool isStatus(QualType type) const { return declaresSameEntity(asStatus(type), &status_); }

  /// Counts each `NAME(function(` whose function returns the status.
  void countUses() {
    const std::vector<text::Token> tokens = text::lex(unit_.source().text);
    for (std::size_t i = 0; i + 3 < tokens.size(); ++i)
      if (tokens[i + 1].is("(") && tokens[i + 3].is("(") &&
          tokens[i + 2].kind == text::TokenKind::Identifier &&
          llvm::any_of(lookUp(preprocessor_.getIdentifierInfo(tokens[i + 2].text)),
                       [&](const NamedDecl* decl) {
                         return decl->getAsFunction() &&
                                isStatus(decl->getAsFunction()->getReturnType());
                       }))
        ++uses_[tokens[i].text];
  }

  /// `checkCudaErrors` is named for `cudaSuccess`, and `CUBLAS_TRY` for `CUBLAS_STATUS_SUCCESS`.
  bool isNamedForStatus(StringRef macro) const {
    const StringRef success = status_.enumerator_begin()->getName();
    const StringRef library = success.take_front(success.find_first_of("_S", 3));
    return macro.contains_insensitive(library) &&
           (macro.contains_insensitive("check") || macro.contains_insensitive("try") ||
            macro.contains_insensitive("call") || macro.contains_insensitive("assert"));
  }

  /// The enumeration that `token` names, or names a value of, if it is any status.
  const EnumDecl* statusNamedBy(const Token& token) const {
    if (token.is(tok::identifier))
      for (const NamedDecl* decl : lookUp(token.getIdentifierInfo())) {
        if (isa<EnumConstantDecl, EnumDecl>(decl))
          return asStatus(unit_.context().getCanonicalTagType(
              isa<EnumDecl>(decl) ? cast<EnumDecl>(decl) : cast<EnumDecl>(decl->getDeclContext())));
        if (const auto* alias = dyn_cast<TypedefNameDecl>(decl))
          return asStatus(alias->getUnderlyingType());
      }
    return nullptr;
  }

  /// Whether `macro` stores or compares its first argument as the status, or hands it to something
  /// that does. Code that would take any type counts only if it is `suggestive` in another way.
  bool checks(const MacroInfo& macro, bool suggestive, int nesting) const {
    const ArrayRef<Token> body = macro.tokens();
    for (std::size_t i = 0; i < body.size(); ++i) {
      if (!body[i].is(tok::identifier) || body[i].getIdentifierInfo() != macro.params().front())
        continue;
      const auto before = llvm::find_if(llvm::reverse(body.take_front(i)), [](const Token& token) {
        return token.isNot(tok::l_paren);
      });
      const ArrayRef<Token> after = body.drop_front(i + 1).drop_while(
          [](const Token& token) { return token.is(tok::r_paren); });
      const Token* previous = before == body.rend() ? nullptr : &*before;
      const bool isWhole =
          i + 1 == body.size() || body[i + 1].isOneOf(tok::r_paren, tok::semi, tok::comma,
                                                      tok::exclaimequal, tok::equalequal);
      const bool isTested =
          (previous && previous->isOneOf(tok::equal, tok::exclaimequal, tok::equalequal)) ||
          (!after.empty() && after.front().isOneOf(tok::exclaimequal, tok::equalequal));
      const bool isPassed =
          previous && previous->is(tok::identifier) && body[i - 1].is(tok::l_paren);
      if (!isWhole || (!isTested && !isPassed))
        continue;
      const EnumDecl* named = nullptr;
      for (const Token& token : body)
        named = named ? named : statusNamedBy(token);
      const bool likely = named ? declaresSameEntity(named, &status_) : suggestive;
      if (isTested ? likely
                   : receiverChecks(*previous->getIdentifierInfo(), macro, likely, nesting))
        return true;
    }
    return false;
  }

  bool receiverChecks(const IdentifierInfo& name, const MacroInfo& sender, bool suggestive,
                      int nesting) const {
    if (const MacroInfo* inner = preprocessor_.getMacroInfo(&name); inner && inner != &sender)
      return nesting < kMaxNesting && inner->getNumParams() > 0 &&
             checks(*inner, suggestive, nesting + 1);
    const DeclContext::lookup_result decls = lookUp(&name);
    // A function in a namespace is not found from here.
    return decls.empty() ? suggestive : llvm::any_of(decls, [&](const NamedDecl* decl) {
      const FunctionDecl* function = decl->getAsFunction();
      if (!function || function->param_empty() || unit_.isInToolkit(function->getLocation()))
        return false;
      const QualType first = function->getParamDecl(0)->getType().getNonReferenceType();
      return isStatus(first) ||
             (suggestive && (first->isDependentType() || first->isBuiltinType()));
    });
  }

  const frontend::ParsedUnit& unit_;
  Preprocessor& preprocessor_;
  const EnumDecl& status_;
  llvm::StringMap<int> uses_;
};

/// In a template, a call's type is that of any function that it may mean.
QualType resultTypeOf(const CallExpr& call, ASTContext& context) {
  if (call.isTypeDependent())
    for (const NamedDecl* decl : HeuristicResolver(context).resolveCalleeOfCallExpr(&call))
      if (const FunctionDecl* function = decl->getAsFunction())
        return function->getReturnType();
  return call.getType();
}

} // namespace

std::optional<UncheckedCall> uncheckedCallAt(const frontend::ParsedUnit& unit, Position position) {
  const std::vector<Node> nodes = nodesAt(unit, position);
  for (std::size_t i = 0; i + 1 < nodes.size(); ++i) {
    const auto* call = nodes[i].node.get<CallExpr>();
    if (!call || !call->getRParenLoc().isFileID() ||
        !isDropped(*call, nodes[i + 1].node.get<Stmt>()))
      continue;
    const EnumDecl* status = asStatus(resultTypeOf(*call, unit.context()));
    const auto function = llvm::find_if(llvm::reverse(nodes), [](const Node& around) {
      return around.node.get<FunctionDecl>() != nullptr;
    });
    if (status != nullptr)
      return UncheckedCall{nodes[i].range,
                           function != nodes.rend() ? function->range : nodes.back().range,
                           nodes[i + 1].node.get<CompoundStmt>() == nullptr,
                           MacroJudge(unit, *status).macrosBefore(call->getRParenLoc())};
  }
  return std::nullopt;
}

} // namespace cudals::features
