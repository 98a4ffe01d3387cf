#include "cudals/features/hover.h"

#include "cudals/features/hover/parts.h"
#include "cudals/features/labels.h"
#include "cudals/features/nodes.h"
#include "cudals/frontend/type_text.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/ranges.h>
#include <llvm/Support/Path.h>

namespace cudals::features {
namespace {

using namespace clang;
using hover::Context;
using model::asCode;
using model::Hover;
using model::Passage;

constexpr std::size_t kMaxLabels = 2;

/// The token under the cursor. Only its line is lexed; the parse knows what spans lines.
std::optional<text::Token> tokenUnder(const frontend::ParsedUnit& unit, Position position) {
  const std::vector<text::Token> tokens = text::lex(unit.lines().line(position.line));
  const text::Token* found = text::tokenAt(tokens, {0, position.column});
  if (found == nullptr)
    return std::nullopt;
  // Punctuation right under the cursor is meant, unless it only brackets or separates.
  if (const text::Token* next = found + 1;
      next != tokens.data() + tokens.size() && next->range.start.column == position.column &&
      next->text.find_first_of("()[]{};,.:") == std::string_view::npos)
    found = next;
  text::Token token = *found;
  token.range.start.line = token.range.end.line = position.line;
  return token;
}

std::optional<Hover> describeInclude(const frontend::ParsedUnit& unit, Position position) {
  for (const frontend::Include& include : unit.directives().includes)
    if (include.range.start.line == position.line && position <= include.range.end) {
      Hover hover{.range = include.range};
      hover.add(Passage::titled("Header", asCode(include.written)));
      hover.add(include.resolvedPath.empty() ? Passage::prose("It was not found.")
                                             : Passage::code(include.resolvedPath));
      return hover;
    }
  return std::nullopt;
}

/// The launch whose `<<<…>>>` holds `range`.
std::optional<cuda::LaunchSite> launchAround(const frontend::ParsedUnit& unit,
                                             const std::vector<Node>& nodes, const Range& range) {
  std::optional<cuda::LaunchSite> site;
  for (const Node& node : nodes) {
    if (const auto* function = node.node.get<FunctionDecl>();
        site && function != nullptr && !isLambdaCallOperator(function)) {
      site->caller = function;
      break;
    }
    const auto* call = node.node.get<CallExpr>();
    const auto syntax = call != nullptr && !site ? cuda::asLaunch(*call) : std::nullopt;
    if (!syntax || syntax->configuration.isInvalid() ||
        !unit.spelledRangeOf(syntax->configuration.getBegin()))
      continue;
    if (const auto written = unit.rangeOf(syntax->configuration);
        written && written->contains(range))
      site = {*syntax};
  }
  return site;
}

/// What `auto` or `decltype` became.
QualType deducedAt(const std::vector<Node>& nodes) {
  const auto* written = nodes.empty() ? nullptr : nodes.front().node.get<TypeLoc>();
  if (written != nullptr && written->getAs<DecltypeTypeLoc>())
    return written->getAs<DecltypeTypeLoc>().getTypePtr()->getUnderlyingType();
  for (const Node& node : nodes)
    if (const auto* decl = node.node.get<ValueDecl>()) {
      const auto* function = dyn_cast<FunctionDecl>(decl);
      const QualType type = function != nullptr ? function->getReturnType() : decl->getType();
      const DeducedType* deduced = type->getContainedDeducedType();
      return deduced != nullptr ? deduced->getDeducedType() : type;
    }
  return {};
}

Hover describeTyped(Context& context, const char* kind, std::string_view word, QualType type) {
  const ASTContext& ast = context.unit.context();
  Hover hover;
  hover.add(Passage::titled(kind, asCode(word)));
  if (type.isNull() || type->isUndeducedAutoType() || type == ast.DependentTy) {
    hover.add(Passage::prose("The type depends on the template's arguments."));
    hover.dependsOnInstance = true;
    return hover;
  }
  if (hover::addCuteType(type, ast, hover))
    return hover;
  hover.add(Passage::code(frontend::readable(type.getAsString(hover::policyOf(ast)), ast)));
  const QualType object = type->isPointerType() ? type->getPointeeType() : type;
  if (const TagDecl* tag = object->getAsTagDecl(); tag != nullptr && !context.names.isCudas(*tag))
    hover.add(Passage::of(catalog::parseComment(hover::commentOf(*tag))));
  std::vector<std::string> facts{"Type: " + hover::describeType(type, ast),
                                 hover::describeLayout(type, ast)};
  std::erase(facts, "");
  hover.add(Passage::list(facts));
  return hover;
}

std::optional<Hover> describeExpression(Context& context, const text::Token& token,
                                        const std::vector<Node>& nodes) {
  if (token.is("auto") || token.is("decltype"))
    return nodes.empty() ? std::nullopt
                         : std::optional(describeTyped(context, "Deduced type", token.text,
                                                       deducedAt(nodes)));
  const Expr* expression = nodes.empty() ? nullptr : nodes.front().node.get<Expr>();
  if (expression == nullptr || expression->getType().isNull())
    return std::nullopt;
  if (isa<CXXThisExpr>(expression))
    return describeTyped(context, "Pointer", "this", expression->getType());
  const ASTContext& ast = context.unit.context();
  std::vector<std::string> facts{"Type: " + hover::describeType(expression->getType(), ast)};
  const bool isText = isa<StringLiteral, PredefinedExpr>(expression);
  if (isText && !expression->isTypeDependent())
    facts.push_back(hover::describeLayout(expression->getType(), ast));
  if (const std::string value = hover::constantValueOf(*expression, ast); !value.empty())
    facts.push_back("Value: " + asCode(value));
  else if (const auto number = context.values.integer(*expression))
    facts.push_back(fmt::format("Value here: `{}`", *number));
  if (facts.size() == 1 || isa<IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr>(expression))
    return std::nullopt;
  Hover hover{.range = nodes.front().range};
  hover.add(Passage::titled(isText ? "String" : "Expression", ""));
  hover.add(Passage::list(facts));
  return hover;
}

/// Says which parameter an argument is for.
void addParameter(const std::vector<Node>& nodes, Hover& hover) {
  const Expr* argument = nodes.size() > 1 ? nodes[0].node.get<Expr>() : nullptr;
  const auto* call = argument != nullptr ? nodes[1].node.get<CallExpr>() : nullptr;
  if (call == nullptr || call->getDirectCallee() == nullptr || isa<CXXOperatorCallExpr>(call))
    return;
  for (const auto& [given, parameter] :
       llvm::zip(call->arguments(), call->getDirectCallee()->parameters()))
    if (given->IgnoreUnlessSpelledInSource() == argument && !parameter->getName().empty()) {
      std::string declaration;
      llvm::raw_string_ostream out(declaration);
      parameter->getType().print(out, hover::policyOf(parameter->getASTContext()),
                                 parameter->getName());
      hover.add(Passage::prose(fmt::format("Passed to {} as {}.",
                                           asCode(catalogName(*call->getDirectCallee())),
                                           asCode(declaration))));
    }
}

void addLabel(const model::Label& label, Hover& hover) {
  std::string heading = label.label + ":";
  heading.front() = llvm::toUpper(heading.front());
  std::vector<std::string_view> tags;
  tags.reserve(label.tags.size());
  for (const model::Tag tag : label.tags)
    tags.push_back(model::nameOf(tag));
  hover.add(
      Passage::titled(heading, fmt::format("{} ({})", label.description, fmt::join(tags, ", "))));
}

/// A declaration's own hover, or a launch's, says all that these do.
bool repeatsHover(const model::Label& label) {
  return label.label.ends_with(" declaration") || label.label.ends_with(" call") ||
         label.label == "kernel definition" || label.label == "device function" ||
         label.label == "kernel parameter" ||
         llvm::is_contained(label.tags, model::Tag::LaunchConfiguration);
}

void addLabels(Context& context, const Range& range, const std::optional<Name>& name,
               Hover& hover) {
  std::vector<model::Label> shown;
  // A variable that holds an index has the label of its value.
  const auto* variable = name ? dyn_cast_if_present<VarDecl>(name->decl()) : nullptr;
  const Expr* value = variable == nullptr ? nullptr
                      : name->declares()  ? variable->getInit()
                                          : context.values.onlyValueOf(*variable);
  if (value != nullptr)
    if (const auto place = context.unit.rangeOf(value->IgnoreParenCasts()->getSourceRange()))
      for (model::Label& label : labelsAround(context.unit, *place))
        if (label.range == place && label.tags.front() == model::Tag::ThreadIndexing)
          shown.push_back(std::move(label));
  const std::vector<model::Label> around = labelsAround(context.unit, range);
  for (const model::Label& label : llvm::reverse(around))
    if ((label.head.contains(range) || (!name && label.range.start == range.start)) &&
        !repeatsHover(label) && shown.size() < kMaxLabels)
      shown.push_back(label);
  if (hover.passages.empty() && !shown.empty())
    hover.range = shown.front().head.contains(range) ? shown.front().head : range;
  for (const model::Label& label : shown)
    addLabel(label, hover);
}

/// The name that the token is. For a bracket, only a constructor or an operator counts.
std::optional<Name> nameOf(const frontend::ParsedUnit& unit, const text::Token& token) {
  std::optional<Name> name = nameAt(unit, token.range.start);
  return name && name->range.start == token.range.start ? name : std::nullopt;
}

/// A global of the user's, or a library's type, named in code that the parse did not see.
const NamedDecl* globalNamed(Context& context, std::string_view name) {
  ASTContext& ast = context.unit.context();
  const DeclContextLookupResult found = ast.getTranslationUnitDecl()->lookup(&ast.Idents.get(name));
  if (found.empty() || !(context.names.isUsers(name) || isa<TypeDecl>(found.front())))
    return nullptr;
  return &writtenDecl(*found.front()->getUnderlyingDecl());
}

Hover describeMisspelling(Context& context, std::string_view name) {
  Hover hover;
  hover.add(Passage::titled("Unknown name", asCode(name)));
  const std::vector<const catalog::Entry*> nearest = context.names.catalog().nearest(name, 1);
  hover.add(Passage::prose("Nothing that this file includes declares it." +
                           (nearest.empty() ? ""
                                            : fmt::format(" The nearest name of CUDA is {}.",
                                                          asCode(nearest.front()->name)))));
  return hover;
}

std::optional<Hover> describeSpelling(Context& context, const text::Token& token) {
  if (token.kind != text::TokenKind::Identifier && token.kind != text::TokenKind::LaunchOpen &&
      !token.text.starts_with(">>"))
    return std::nullopt;
  // Only the whole text shows whether the line is part of a comment.
  const std::vector<text::Token> tokens = text::lex(context.unit.source().text);
  const text::Token* word = text::tokenAt(tokens, token.range.start);
  if (word != nullptr && word->kind == text::TokenKind::Identifier && word->range == token.range &&
      (word == tokens.data() ||
       !((word - 1)->is(".") || (word - 1)->is("->") || (word - 1)->is("::")))) {
    if (const auto macro = context.names.usersMacro(token.text, token.range))
      return hover::describeMacro(context, *macro);
    if (const NamedDecl* decl = globalNamed(context, token.text))
      return hover::describeDecl(context, *decl);
    // A library's macro, such as `assert`, whose arguments have not been typed yet.
    if (const catalog::Entry* entry = context.names.catalog().find(token.text);
        entry != nullptr && entry->api == catalog::Api::Standard &&
        context.unit.preprocessor().isMacroDefined(token.text))
      return hover::describeMacro(context, {token.range, std::string(token.text)});
    if (word != &tokens.back() && (word + 1)->is("(") &&
        !context.unit.isSkipped(token.range.start) && !word->inDirective &&
        context.names.isMisspelledRuntimeName(token.text))
      return describeMisspelling(context, token.text);
  }
  return model::lexicalHover(context.unit.source(), token.range.start);
}

} // namespace

std::optional<Hover> hoverAt(const frontend::ParsedUnit& unit, Position position,
                             const std::optional<Hover>& inInstance) {
  if (std::optional<Hover> include = describeInclude(unit, position))
    return include;
  const std::optional<text::Token> token = tokenUnder(unit, position);
  if (token && token->kind == text::TokenKind::Comment)
    return std::nullopt;
  const Range range = token ? token->range : Range{position, position};
  Context context(unit);
  const std::vector<Node> nodes = nodesAround(unit, range);
  const std::optional<cuda::LaunchSite> launch = launchAround(unit, nodes, range);

  const auto& macros = unit.directives().macros;
  const auto macro = std::ranges::find(macros, range, &frontend::MacroOccurrence::range);
  std::optional<Name> name = token && macro == macros.end() ? nameOf(unit, *token) : std::nullopt;
  std::optional<Hover> found;
  if (macro != macros.end())
    found = hover::describeMacro(context, *macro);
  else if (inInstance && inInstance->range == range)
    found = inInstance;
  else if (name && !(launch && name->implicit) &&
           !(name->decls.empty() && isa_and_present<UnresolvedLookupExpr>(name->expression)))
    found = hover::describeName(context, *name);
  // Clang puts the nearest declared name in the place of one that nothing declares.
  else if (token && !launch && context.names.catalog().find(token->text) == nullptr)
    found = describeExpression(context, *token, nodes);
  if (!found && token && (!launch || token->kind == text::TokenKind::Identifier))
    found = describeSpelling(context, *token);

  Hover hover = std::move(found).value_or(Hover{});
  if (hover.range == Range{})
    hover.range = range;
  hover.dependsOnInstance |= name && name->dependsOnInstance();
  if (launch) {
    Hover whole = hover::describeLaunch(context, *launch);
    if (hover.passages.empty())
      return whole;
    llvm::append_range(hover.passages, whole.passages);
    return hover;
  }
  if (macro == macros.end() && !nodes.empty() && nodes.front().range == range)
    addParameter(nodes, hover);
  addLabels(context, range, name, hover);
  return hover.passages.empty() ? std::nullopt : std::optional(std::move(hover));
}

} // namespace cudals::features
