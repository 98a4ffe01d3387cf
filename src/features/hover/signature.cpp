#include "cudals/cuda/attributes.h"
#include "cudals/cuda/source_text.h"
#include "cudals/features/hover/parts.h"
#include "cudals/frontend/type_text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTDiagnostic.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::features::hover {
namespace {

using namespace clang;

constexpr std::size_t kMaxLineWidth = 80;
constexpr int kMaxInitializerNodes = 60;
constexpr std::size_t kMaxValueBytes = 200;
/// An instance's declaration that is longer than this is shown as the template has it.
constexpr std::size_t kMaxInstanceBytes = 240;
constexpr std::size_t kMaxTypeBytes = 160;

bool isSmall(const Stmt* code, int& nodesLeft) {
  if (const auto* text = dyn_cast_if_present<StringLiteral>(code))
    return text->getByteLength() <= kMaxValueBytes;
  if (code == nullptr)
    return true;
  --nodesLeft;
  return nodesLeft > 0 && !isa<RecoveryExpr, LambdaExpr>(code) &&
         llvm::all_of(code->children(), [&](const Stmt* part) { return isSmall(part, nodesLeft); });
}

std::string specifiersOf(const NamedDecl& decl, const PrintingPolicy& policy) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const char* name : {"global", "host", "device", "shared", "constant", "managed",
                           "grid_constant", "launch_bounds", "cluster_dims", "maxnreg"}) {
    const AnnotateAttr* specifier = cuda::findSpecifier(decl, name);
    if (specifier == nullptr)
      continue;
    out << "__" << name << "__";
    llvm::ListSeparator comma;
    const bool hasArguments = specifier->args_size() + specifier->delayedArgs_size() > 0;
    out << (hasArguments ? "(" : "");
    for (const Expr* argument : specifier->args())
      argument->printPretty(out << comma, nullptr, policy);
    out << (hasArguments ? ") " : " ");
  }
  return text;
}

/// Puts each parameter of a long signature on a line of its own.
std::string wrapped(const std::string& line, const std::string& name) {
  const std::vector<text::Token> tokens = text::lex(line);
  const std::size_t start = line.find(name);
  if (line.size() <= kMaxLineWidth || start == std::string::npos)
    return line;
  std::string text;
  std::size_t copied = 0;
  int depth = 0;
  for (const text::Token& token : tokens) {
    const auto end = static_cast<std::size_t>(token.text.data() - line.data()) + token.text.size();
    if (end <= start + name.size())
      continue;
    const bool opensList = token.is("(") && depth == 0 && copied == 0 && line[end] != ')';
    if (opensList || (token.is(",") && depth == 1 && copied != 0)) {
      text += line.substr(copied, end - copied) + "\n    ";
      copied = line.find_first_not_of(' ', end);
    }
    if (token.is("(") || token.is("<") || token.is("{"))
      ++depth;
    else if (token.is(")") || token.is(">") || token.is("}") || token.is(">>"))
      depth -= static_cast<int>(token.text.size());
  }
  return text + line.substr(std::min(copied, line.size()));
}

/// Cooperative groups live in a namespace for their version, which no one writes.
std::string withoutVersions(std::string code) {
  constexpr std::string_view kVersion = "::__v1";
  for (std::size_t at = code.find(kVersion); at != std::string::npos; at = code.find(kVersion, at))
    code.erase(at, kVersion.size());
  return code;
}

std::string nameOfTag(QualType type) {
  const TagDecl* tag = type->getAsTagDecl();
  return tag != nullptr && !isa<ClassTemplateSpecializationDecl>(tag) ? tag->getNameAsString() : "";
}

std::string scopeComment(const NamedDecl& decl) {
  const auto* scope = dyn_cast<NamedDecl>(decl.getDeclContext());
  while (scope != nullptr &&
         (scope->getDeclName().isEmpty() || cast<DeclContext>(scope)->isInlineNamespace()))
    scope = dyn_cast<NamedDecl>(scope->getDeclContext());
  if (scope == nullptr || isa<FunctionDecl>(scope) || decl.isTemplateParameter())
    return {};
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "// In " << (isa<NamespaceDecl>(scope) ? "namespace " : "");
  scope->getNameForDiagnostic(out, policyOf(decl.getASTContext()), /*Qualified=*/true);
  const auto* record = dyn_cast<RecordDecl>(decl.getDeclContext());
  if (record != nullptr && decl.getAccess() != AS_none &&
      (decl.getAccess() != AS_public || record->isClass()))
    out << ", " << getAccessSpelling(decl.getAccess());
  return frontend::abbreviated(frontend::readable(text, decl.getASTContext()), kMaxInstanceBytes) +
         "\n";
}

/// `Tensor sA` or `auto lay`, where Clang would spell out the type that is deduced.
std::string declaratorAsWritten(const VarDecl& variable) {
  const ASTContext& context = variable.getASTContext();
  return cuda::onOneLine(Lexer::getSourceText(
      CharSourceRange::getTokenRange(variable.getInnerLocStart(), variable.getLocation()),
      context.getSourceManager(), context.getLangOpts()));
}

} // namespace

PrintingPolicy policyOf(const ASTContext& context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.TerseOutput = true;
  policy.PolishForDeclaration = true;
  policy.AnonymousTagLocations = false;
  policy.SuppressUnwrittenScope = true;
  policy.SuppressTemplateArgsInCXXConstructors = true;
  policy.ConstantsAsWritten = true;
  return policy;
}

std::string signatureOf(const NamedDecl& decl) {
  const ASTContext& context = decl.getASTContext();
  PrintingPolicy policy = policyOf(context);
  const auto* variable = dyn_cast<VarDecl>(&decl);
  const auto* field = dyn_cast<FieldDecl>(&decl);
  int nodesLeft = kMaxInitializerNodes;
  policy.SuppressInitializers = !isSmall(variable != nullptr ? variable->getInit()
                                         : field != nullptr  ? field->getInClassInitializer()
                                                             : nullptr,
                                         nodesLeft);
  // Printing from the AST would show what macros such as `INFINITY` expand to.
  std::string initializer;
  if (variable != nullptr && !isa<ParmVarDecl>(variable) && !policy.SuppressInitializers &&
      variable->getInit() != nullptr && variable->getInitStyle() == VarDecl::CInit &&
      !variable->isCXXForRangeDecl())
    initializer = cuda::onOneLine(
        Lexer::getSourceText(CharSourceRange::getTokenRange(variable->getInit()->getSourceRange()),
                             context.getSourceManager(), context.getLangOpts()));
  if (!initializer.empty() || (variable != nullptr && variable->isCXXForRangeDecl()))
    policy.SuppressInitializers = true;
  std::string head = scopeComment(decl);
  if (const TemplateDecl* generic = decl.getDescribedTemplate()) {
    llvm::raw_string_ostream out(head);
    generic->getTemplateParameters()->print(out, context, policy);
    head = llvm::StringRef(head).rtrim().str() + "\n";
  }

  std::string printed;
  llvm::raw_string_ostream out(printed);
  if (isa<NamespaceDecl>(decl))
    out << "namespace " << decl.getName();
  else if (isa<BindingDecl>(decl) && !cast<BindingDecl>(decl).getType().isNull())
    cast<BindingDecl>(decl).getType().print(out, policy, decl.getName());
  else
    decl.print(out, policy);
  if (printed.size() > kMaxInstanceBytes || StringRef(printed).contains("cute::C<") ||
      (variable != nullptr && cuteNotationOf(variable->getType(), context))) {
    if (&writtenDecl(decl) != &decl && !isa<VarDecl>(decl))
      return signatureOf(writtenDecl(decl));
    if (const std::string written = variable != nullptr && !variable->getType()->isArrayType()
                                        ? declaratorAsWritten(*variable)
                                        : "";
        !written.empty() && !StringRef(written).contains(','))
      printed = written;
    else if (!isa<TypedefNameDecl, FunctionDecl>(decl))
      printed = frontend::readable(printed, context);
  }
  if (!initializer.empty())
    out << " = " << initializer;
  llvm::StringRef line = llvm::StringRef(printed).rtrim();
  if (isa<TagDecl>(decl) && (line.consume_back("{}") || line.consume_back("{\n}")))
    line = line.rtrim();
  if (line.consume_front("template<> ") || line.consume_front("template <> "))
    head += &writtenDecl(decl) == &decl ? "template <>\n" : "";
  // What the toolkit's headers, or the reading of `__shared__`, add is no news.
  if (variable != nullptr && cuda::memorySpaceOf(*variable) == cuda::MemorySpace::Shared)
    line.consume_front("static ");
  if (isa<FunctionDecl>(decl) && context.getSourceManager().isInSystemHeader(decl.getLocation()) &&
      !decl.isCXXClassMember()) {
    line.consume_front("static ");
    line.consume_front("inline ");
  }
  const bool isExtern = line.consume_front("extern \"C\" ") || line.consume_front("extern ");
  const bool showsExtern = isExtern && variable != nullptr && !cuda::builtinOf(*variable);
  const std::string whole =
      (showsExtern ? "extern " : "") + specifiersOf(decl, policy) + line.str();
  return withoutVersions(head) + (isa<FunctionDecl>(decl)
                                      ? wrapped(withoutVersions(whole), decl.getNameAsString())
                                      : withoutVersions(whole));
}

std::string describeType(QualType type, const ASTContext& context) {
  const PrintingPolicy policy = policyOf(context);
  const std::string written = type.getAsString(policy);
  bool differs = false;
  // The context only interns the type that is made.
  const std::string meant = withoutVersions(
      desugarForDiagnostic(const_cast<ASTContext&>(context), type, differs).getAsString(policy));
  // `typedef struct dim3 dim3` makes no new name.
  const bool isNews = differs && meant != written && !meant.ends_with(" " + written) &&
                      type.getUnqualifiedType().getAsString(policy) != nameOfTag(type);
  const auto shown = [&](const std::string& code) {
    return model::asCode(frontend::abbreviated(frontend::readable(code, context), kMaxTypeBytes));
  };
  return shown(withoutVersions(written)) + (isNews ? " (" + shown(meant) + ")" : "");
}

std::string constantValueOf(const Expr& expression, const ASTContext& context) {
  const QualType type = expression.getType();
  Expr::EvalResult result;
  if (expression.isValueDependent() || expression.containsErrors() || type.isNull() ||
      type->isFunctionType() || type->isFunctionPointerType() || type->isVoidType() ||
      type->isArrayType() || type->isPlaceholderType() || type->isIncompleteType() ||
      !expression.EvaluateAsRValue(result, context) || result.HasSideEffects ||
      result.Val.isStruct() || result.Val.isUnion())
    return {};
  std::string text = result.Val.getAsString(context, type);
  if (result.Val.isFloat()) {
    llvm::SmallString<32> digits;
    result.Val.getFloat().toString(digits, /*FormatPrecision=*/0, /*FormatMaxPadding=*/8);
    const llvm::APFloat& real = result.Val.getFloat();
    text = &real.getSemantics() == &llvm::APFloat::IEEEsingle()
               ? fmt::format("{}", real.convertToFloat())
           : &real.getSemantics() == &llvm::APFloat::IEEEdouble()
               ? fmt::format("{}", real.convertToDouble())
               : digits.str().str();
  } else if (result.Val.isInt() && !type->isBooleanType()) {
    const llvm::APSInt& number = result.Val.getInt();
    if (const EnumDecl* enumeration = type->getAsEnumDecl())
      for (const EnumConstantDecl* enumerator : enumeration->enumerators())
        if (llvm::APSInt::isSameValue(enumerator->getInitVal(), number))
          return fmt::format("{} ({})", enumerator->getName().str(), llvm::toString(number, 10));
    if (number.uge(10))
      text += " (0x" + llvm::StringRef(llvm::toString(number, 16, false)).lower() + ")";
  }
  return text.size() <= kMaxValueBytes ? text : std::string();
}

} // namespace cudals::features::hover
