#include "template_errors.h"

#include "cudals/cute/notation.h"
#include "cudals/frontend/type_text.h"
#include "cudals/text/strings.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/Sema.h>
#include <fmt/ranges.h>

namespace cudals::frontend {
namespace {

using namespace clang;

/// Together with Clang's own words, these keep a message under 1,500 bytes.
constexpr std::size_t kMaxCodeBytes = 160;
constexpr std::size_t kMaxInstanceBytes = 200;
constexpr std::size_t kMaxArgumentsBytes = 400;
constexpr std::size_t kMaxFaultBytes = 750;

std::vector<const StaticAssertDecl*> failedAssertionsIn(const DeclContext& scope) {
  std::vector<const StaticAssertDecl*> failed;
  for (const Decl* decl : scope.noload_decls())
    if (const auto* assertion = dyn_cast<StaticAssertDecl>(decl);
        assertion && assertion->isFailed())
      failed.push_back(assertion);
  return failed;
}

std::string codeOf(const Expr& expression, const ASTContext& context) {
  const StringRef written =
      Lexer::getSourceText(CharSourceRange::getTokenRange(expression.getSourceRange()),
                           context.getSourceManager(), context.getLangOpts());
  SmallVector<StringRef> words;
  llvm::SplitString(written, words);
  std::string code = llvm::join(words, " ");
  if (llvm::raw_string_ostream out(code); code.empty())
    expression.printPretty(out, nullptr, context.getPrintingPolicy());
  return abbreviated(readable(code, context), kMaxCodeBytes);
}

std::string typeOf(QualType type, const ASTContext& context) {
  const QualType plain = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
  return abbreviated(readable(plain.getAsString(context.getPrintingPolicy()), context),
                     kMaxCodeBytes);
}

/// `condition` for `decltype(condition)::value`, which is how a library asserts on values that
/// exist only as types.
const Expr* testedByType(const Expr& assertion) {
  const auto* value = dyn_cast<DeclRefExpr>(assertion.IgnoreUnlessSpelledInSource());
  if (value == nullptr || value->getQualifier().getKind() != NestedNameSpecifier::Kind::Type)
    return nullptr;
  const auto* type = dyn_cast<DecltypeType>(value->getQualifier().getAsType());
  return type != nullptr ? type->getUnderlyingExpr()->IgnoreUnlessSpelledInSource() : nullptr;
}

std::string layoutsPassedTo(const FunctionDecl& function) {
  const ASTContext& context = function.getASTContext();
  std::vector<std::string> parts;
  for (const ParmVarDecl* parameter : function.parameters()) {
    const std::string type =
        parameter->getType().getCanonicalType().getAsString(context.getPrintingPolicy());
    if (const std::optional<std::string> notation = cute::notationOf(type);
        notation && StringRef(type).contains("cute::") && !parameter->getName().empty())
      parts.push_back(fmt::format("{} is {}", parameter->getName().str(), *notation));
  }
  return parts.empty()
             ? ""
             : text::shortened(fmt::format("in this call of '{}', {}", function.getNameAsString(),
                                           fmt::join(parts, ", and ")),
                               kMaxArgumentsBytes);
}

} // namespace

TemplateError::TemplateError(const Diagnostic& error, const Sema& sema,
                             const Placement& placement) {
  const bool isInFile = placement.isInFile(error.getLocation());
  for (const Sema::CodeSynthesisContext& work : llvm::reverse(sema.CodeSynthesisContexts)) {
    const auto* entity = dyn_cast_if_present<NamedDecl>(work.Entity);
    const auto* function = dyn_cast_if_present<FunctionDecl>(entity);
    if (!request_ && placement.isInFile(work.PointOfInstantiation)) {
      request_ = placement.rangeOf(CharSourceRange::getTokenRange(work.PointOfInstantiation));
      if (function != nullptr && !isInFile)
        arguments_ = layoutsPassedTo(*function);
    }
    if (instance_.empty() && work.Kind == Sema::CodeSynthesisContext::TemplateInstantiation &&
        isa_and_present<FunctionDecl, CXXRecordDecl>(entity) && !entity->isTemplated() &&
        entity->getParentFunctionOrMethod() == nullptr && placement.isInFile(entity->getLocation()))
      instance_ = abbreviated(instanceName(*entity), kMaxInstanceBytes);
  }
  if (error.getID() == diag::err_static_assert_requirement_failed ||
      error.getID() == diag::err_static_assert_failed) {
    assertionScope_ = sema.CurContext;
    earlierFailures_ = failedAssertionsIn(*assertionScope_).size();
  }
}

std::string TemplateError::failedAssertion() const {
  const std::vector<const StaticAssertDecl*> failed = failedAssertionsIn(*assertionScope_);
  if (failed.size() <= earlierFailures_)
    return {};
  const StaticAssertDecl& assertion = *failed[earlierFailures_];
  const ASTContext& context = assertion.getASTContext();
  const Expr* condition = testedByType(*assertion.getAssertExpr());
  if (condition == nullptr)
    return {};
  std::string text = fmt::format("static assertion '{}' failed", codeOf(*condition, context));
  if (const auto* reason = dyn_cast_if_present<StringLiteral>(assertion.getMessage());
      reason != nullptr && reason->getCharByteWidth() == 1 && reason->getLength() > 0)
    text += ": " + text::shortened(reason->getString(), kMaxCodeBytes);
  std::vector<std::string> operands;
  if (const auto* call = dyn_cast<CallExpr>(condition))
    for (const Expr* operand : llvm::ArrayRef(call->getArgs(), call->getNumArgs()).take_front(2))
      if (const std::string code = codeOf(*operand, context),
          type = typeOf(operand->getType(), context);
          code != type + "{}")
        operands.push_back(fmt::format("{} is {}", code, type));
  return operands.empty() ? text : fmt::format("{}; {}", text, fmt::join(operands, ", and "));
}

std::string TemplateError::explain(std::string message) const {
  if (std::string assertion = assertionScope_ != nullptr ? failedAssertion() : "";
      !assertion.empty())
    message = std::move(assertion);
  message = abbreviated(std::move(message), kMaxFaultBytes);
  if (!arguments_.empty())
    message += "; " + arguments_;
  return instance_.empty() ? message : fmt::format("{} (in the instance '{}')", message, instance_);
}

} // namespace cudals::frontend
