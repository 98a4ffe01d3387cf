#include "cudals/features/inlay_hints.h"

#include "completion/call_shape.h"
#include "cudals/cuda/launch_syntax.h"
#include "cudals/features/hover/parts.h"
#include "cudals/support/sorting.h"
#include "cudals/text/strings.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/HeuristicResolver.h>

#include <algorithm>

namespace cudals::features {
namespace {

using namespace clang;
using model::InlayHint;

/// A longer type hides more code than it explains.
constexpr std::size_t kMaxTypeLength = 40;
/// A layout is what its reader is after, so it may be longer, and is cut rather than left out.
constexpr std::size_t kMaxLayoutLength = 90;

/// `name` without what naming styles differ in: case and underscores.
std::string essenceOf(StringRef name) {
  std::string essence = name.lower();
  std::erase(essence, '_');
  return essence;
}

/// The name that an argument such as `n`, `&n`, `s.n` or `(void**)&n` shows.
StringRef spelledName(const Expr& argument) {
  const Expr* inner = argument.IgnoreUnlessSpelledInSource()->IgnoreParenCasts();
  if (const auto* unary = dyn_cast<UnaryOperator>(inner);
      unary && (unary->getOpcode() == UO_AddrOf || unary->getOpcode() == UO_Deref))
    inner = unary->getSubExpr()->IgnoreParenCasts();
  DeclarationName name;
  if (const auto* reference = dyn_cast<DeclRefExpr>(inner))
    name = reference->getDecl()->getDeclName();
  else if (const auto* member = dyn_cast<MemberExpr>(inner))
    name = member->getMemberDecl()->getDeclName();
  else if (const auto* dependent = dyn_cast<CXXDependentScopeMemberExpr>(inner))
    name = dependent->getMember();
  const IdentifierInfo* identifier = name.getAsIdentifierInfo();
  return identifier ? identifier->getName() : "";
}

/// Whether the function's name already says what its only argument is.
bool explainsItsArgument(const FunctionDecl& function) {
  if (function.getNumParams() != 1 || !function.getIdentifier())
    return false;
  const std::string parameter = essenceOf(parameterName(function, 0));
  return parameter.size() <= 1 || essenceOf(function.getName()).ends_with(parameter);
}

class HintCollector : public ConstDynamicRecursiveASTVisitor {
public:
  HintCollector(const frontend::ParsedUnit& unit, const Range& range, std::vector<InlayHint>& hints,
                bool showsValues = false)
      : unit_(unit), range_(range), hints_(hints), showsValues_(showsValues),
        policy_(displayPolicy(unit.context())) {}

  bool TraverseDecl(const Decl* decl) override {
    if (decl && isa<FunctionDecl, TagDecl, NamespaceDecl>(decl))
      if (auto range = unit_.rangeOf(decl->getSourceRange());
          range && (range->end < range_.start || range_.end < range->start))
        return true;
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  bool VisitCallExpr(const CallExpr* call) override {
    if (cuda::isLaunchConfiguration(*call) || isa<UserDefinedLiteral>(call) ||
        !isShown(call->getRParenLoc()))
      return true;
    ArrayRef<const Expr*> arguments(call->getArgs(), call->getNumArgs());
    if (auto launch = cuda::asLaunch(*call); launch && launch->configuration.isValid()) {
      addParameter(launch->grid, "grid");
      addParameter(launch->block, "block");
      addParameter(launch->sharedBytes, "sharedBytes");
      addParameter(launch->stream, "stream");
    }
    const FunctionDecl* callee = calleeOf(*call);
    if (!callee)
      return true;
    if (const auto* operation = dyn_cast<CXXOperatorCallExpr>(call)) {
      if (operation->getOperator() != OO_Call)
        return true;
      if (!callee->hasCXXExplicitFunctionObjectParameter())
        arguments = arguments.drop_front();
    }
    addParameters(*callee, arguments);
    return true;
  }

  bool VisitCXXConstructExpr(const CXXConstructExpr* construction) override {
    if (isShown(construction->getParenOrBraceRange().getEnd()) &&
        !construction->isStdInitListInitialization() &&
        !construction->getConstructor()->isCopyOrMoveConstructor())
      addParameters(*construction->getConstructor(),
                    {construction->getArgs(), construction->getNumArgs()});
    return true;
  }

  bool VisitVarDecl(const VarDecl* variable) override {
    if (variable->isInvalidDecl() || isa<ParmVarDecl>(variable))
      return true;
    if (const auto* decomposition = dyn_cast<DecompositionDecl>(variable)) {
      for (const BindingDecl* binding : decomposition->bindings())
        if (!binding->getType().isNull())
          addType(binding->getLocation(), binding->getType().getCanonicalType(), ": ");
    } else if (hover::cuteNotationOf(variable->getType(), unit_.context())
                   ? variable->getType()->getContainedDeducedType() != nullptr
                   : variable->getType()->getContainedAutoType() &&
                         !initializerShowsType(*variable)) {
      addType(variable->getLocation(), variable->getType(), ": ");
    }
    if (showsValues_ && variable->getType().isConstQualified() && variable->getInit() != nullptr)
      addValue(*variable);
    return true;
  }

  bool VisitTypeAliasDecl(const TypeAliasDecl* alias) override {
    const QualType type = alias->getUnderlyingType();
    if (!alias->isInvalidDecl() && !type->isDependentType() &&
        (showsValues_
             ? cast<TypedefNameDecl>(writtenDecl(*alias)).getUnderlyingType()->isDependentType()
             : type->isDecltypeType() && hover::cuteNotationOf(type, unit_.context())))
      addType(alias->getEndLoc(), type.getCanonicalType(), "= ", InlayHint::Kind::Value);
    return true;
  }

  bool VisitFunctionDecl(const FunctionDecl* function) override {
    const auto* prototype = function->getType()->getAs<FunctionProtoType>();
    if (prototype && !prototype->hasTrailingReturn() && function->getFunctionTypeLoc() &&
        function->getReturnType()->getContainedAutoType() && !isa<CXXConversionDecl>(function))
      addType(function->getFunctionTypeLoc().getRParenLoc(), function->getReturnType(), "-> ");
    return true;
  }

private:
  /// A call that a macro's body makes is not shown, though its arguments may be.
  bool isShown(SourceLocation closingBracket) const {
    return closingBracket.isValid() && unit_.spelledRangeOf(closingBracket);
  }

  static bool initializerShowsType(const VarDecl& variable) {
    const Expr* value = variable.getInit();
    return value && isa<ExplicitCastExpr, CXXTemporaryObjectExpr, CXXUnresolvedConstructExpr,
                        CXXNewExpr, LambdaExpr>(value->IgnoreUnlessSpelledInSource());
  }

  /// In a template, the callee is known if all that can take these arguments name them alike.
  const FunctionDecl* calleeOf(const CallExpr& call) const {
    if (const FunctionDecl* direct = call.getDirectCallee())
      return direct;
    const FunctionDecl* chosen = nullptr;
    const unsigned count = call.getNumArgs();
    for (const NamedDecl* decl :
         HeuristicResolver(unit_.context()).resolveCalleeOfCallExpr(&call)) {
      const FunctionDecl* function = decl->getUnderlyingDecl()->getAsFunction();
      if (!function || count < function->getMinRequiredArguments() ||
          count > function->getNumParams())
        continue;
      for (unsigned i = 0; chosen && i < count; ++i)
        if (parameterName(*chosen, i) != parameterName(*function, i))
          return nullptr;
      chosen = function;
    }
    return chosen;
  }

  void addParameters(const FunctionDecl& callee, ArrayRef<const Expr*> arguments) {
    const FunctionDecl& written = *asWritten(&callee);
    if (explainsItsArgument(written) || written.hasCXXExplicitFunctionObjectParameter())
      return;
    for (unsigned i = 0; i < arguments.size() && i < written.getNumParams(); ++i) {
      if (written.getParamDecl(i)->isParameterPack() ||
          isa_and_nonnull<PackExpansionExpr>(arguments[i]))
        return;
      addParameter(arguments[i], parameterName(written, i));
    }
  }

  void addParameter(const Expr* argument, StringRef name) {
    if (!argument || name.empty() || argument->isDefaultArgument() ||
        essenceOf(spelledName(*argument)) == essenceOf(name))
      return;
    const auto first = unit_.rangeOf(unit_.sourceManager().getFileLoc(argument->getBeginLoc()));
    if (first && !followsComment(first->start, name))
      add({first->start, InlayHint::Kind::Parameter, name.str() + ":"});
  }

  /// Whether a comment such as `/*name=*/` stands before `position`.
  bool followsComment(Position position, StringRef name) const {
    StringRef before = StringRef(unit_.lines().line(position.line)).take_front(position.column);
    before = before.rtrim();
    return before.consume_back("*/") && before.rtrim(" =:").ends_with(name);
  }

  void addValue(const VarDecl& constant) {
    const Expr* written = constant.getInit()->IgnoreUnlessSpelledInSource();
    const std::optional<Range> name = unit_.spelledRangeOf(constant.getLocation());
    const std::optional<Range> whole =
        unit_.rangeOf({constant.getLocation(), constant.getEndLoc()});
    // A template parameter that is replaced by its value looks like a literal.
    if (!name || !whole || !constant.getType()->isScalarType() ||
        constant.getType()->isPointerType() ||
        (isa<IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr>(written) &&
         !isa<SubstNonTypeTemplateParmExpr>(constant.getInit()->IgnoreImpCasts())))
      return;
    const std::string value = hover::constantValueOf(*constant.getInit(), unit_.context());
    if (!value.empty())
      add({whole->end, InlayHint::Kind::Value, "= " + StringRef(value).split(" (0x").first.str()});
  }

  void addType(SourceLocation after, QualType type, StringRef punctuation,
               InlayHint::Kind kind = InlayHint::Kind::Type) {
    const std::optional<Range> token =
        kind == InlayHint::Kind::Type ? unit_.spelledRangeOf(after) : unit_.rangeOf(after);
    if (!token || type.isNull() || type->isUndeducedType() || type->containsErrors())
      return;
    if (const std::optional<std::string> notation = hover::cuteNotationOf(type, unit_.context()))
      return add(
          {token->end, kind, punctuation.str() + text::shortened(*notation, kMaxLayoutLength)});
    std::string text = type.getAsString(policy_);
    if (type->isDependentType()) {
      if (StringRef(text).contains("auto") || StringRef(text).contains("<dependent") ||
          StringRef(text).contains("type-parameter-"))
        return;
    } else if (const std::string plain = type.getCanonicalType().getAsString(policy_);
               plain.size() < text.size() &&
               (text.size() > kMaxTypeLength || StringRef(text).contains("_type") ||
                StringRef(text).contains("__") || StringRef(text).contains("decltype") ||
                StringRef(text).contains("typename "))) {
      // A library's inner alias, such as `value_type`, says less than what it stands for.
      text = plain;
    }
    if (text.size() <= kMaxTypeLength)
      add({token->end, kind, punctuation.str() + text});
  }

  void add(InlayHint hint) {
    if (range_.touches(hint.position))
      hints_.push_back(std::move(hint));
  }

  const frontend::ParsedUnit& unit_;
  Range range_;
  std::vector<InlayHint>& hints_;
  bool showsValues_;
  PrintingPolicy policy_;
};

} // namespace

std::vector<InlayHint> inlayHints(frontend::Document& document, const Range& range) {
  std::vector<InlayHint> hints;
  for (const frontend::ParsedUnit* unit : document.passes()) {
    HintCollector collector(*unit, range, hints);
    for (const Decl* decl : unit->topLevelDecls())
      collector.TraverseDecl(decl);
  }
  // Both passes see most of the file, and a macro may expand its argument twice. The first wins.
  auto place = [](const InlayHint& hint) { return std::pair(hint.position, hint.kind); };
  stableSortBy(hints, place);
  auto repeats = std::ranges::unique(hints, {}, place);
  hints.erase(repeats.begin(), repeats.end());
  return hints;
}

std::vector<InlayHint> inlayHintsInInstance(const frontend::ParsedUnit& unit, const Decl& decl) {
  std::vector<InlayHint> hints;
  HintCollector(unit, {{}, {INT_MAX, 0}}, hints, true).TraverseDecl(&decl);
  return hints;
}

} // namespace cudals::features
