// nvcc gives the host a stand-in for each extended lambda: a class template over the types of its
// captures, which it names by the address of the function around it. The rules follow from that.

#include "rules.h"
#include "unnameable_types.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

constexpr int kMostDimensions = 7;

class LambdaChecker {
public:
  LambdaChecker(const CXXMethodDecl& body, Report& report)
      : body_(body), closure_(*body.getParent()), report_(report),
        sources_(report.unit().sourceManager()) {}

  void check() {
    if (report_.options().extendedLambda == project::Switch::Off) {
      report_.error(closure_.getLocation(), "needs-flag",
                    "__device__ or __host__ on a lambda needs nvcc's flag --extended-lambda");
      return;
    }
    const SourceLocation parametersEnd = endOfParameters();
    for (const char* name : {"device", "host"})
      if (const AnnotateAttr* specifier = findSpecifier(body_, name);
          specifier != nullptr && parametersEnd.isValid() &&
          sources_.isBeforeInTranslationUnit(parametersEnd, specifier->getLocation()))
        report_.error(closure_.getLocation(), "invalid-lambda",
                      "a lambda's __device__ or __host__ goes before its parameters");
    if (!isExtendedLambda(closure_) || !report_.sides().host)
      return;
    rejectIf(isWrittenConstexpr(parametersEnd), "be constexpr");
    rejectIf(runsOnHost(body_) && closure_.isGenericLambda(), "be generic");
    checkSurroundings();
    checkCaptures();
    if (runsOnHost(body_) && !body_.isDependentContext())
      checkTypes(body_.getType(), "take or return", closure_.getLocation());
  }

private:
  void rejectIf(bool isFaulty, const std::string& what, SourceLocation place = {}) {
    if (isFaulty)
      report_.error(place.isValid() ? place : closure_.getLocation(), "invalid-lambda",
                    fmt::format("a {}__device__ lambda in host code cannot {}",
                                runsOnHost(body_) ? "__host__ " : "", what));
  }

  /// Invalid if it has no parentheses.
  SourceLocation endOfParameters() const {
    const FunctionTypeLoc type = body_.getFunctionTypeLoc();
    return type && type.getLParenLoc() != type.getRParenLoc() ? type.getRParenLoc()
                                                              : SourceLocation();
  }

  /// Since C++17, the AST calls every lambda `constexpr` that could be.
  bool isWrittenConstexpr(SourceLocation parametersEnd) const {
    for (SourceLocation at = parametersEnd; at.isValid() && at.isFileID();) {
      const std::optional<Token> next =
          Lexer::findNextToken(at, sources_, body_.getASTContext().getLangOpts());
      if (!next || next->isNot(tok::raw_identifier))
        break;
      if (llvm::is_contained({"constexpr", "consteval"}, next->getRawIdentifier()))
        return true;
      at = next->getLocation();
    }
    return false;
  }

  void checkSurroundings() {
    const FunctionDecl* around = closure_.isLocalClass();
    for (; around != nullptr && isLambdaCallOperator(around);
         around = cast<CXXMethodDecl>(around)->getParent()->isLocalClass()) {
      const CXXRecordDecl& outer = *cast<CXXMethodDecl>(around)->getParent();
      rejectIf(outer.isGenericLambda(), "be defined in a generic lambda");
      rejectIf(isExtendedLambda(outer), "be defined in a __host__ __device__ lambda");
    }
    rejectIf(around == nullptr, "be defined in a lambda that is outside any function");
    if (around == nullptr)
      return;
    parent_ = around;
    const auto rejectIn = [&](bool isFaulty, const std::string& place) {
      rejectIf(isFaulty, "be defined in " + place);
    };
    rejectIn(isa<CXXConstructorDecl, CXXDestructorDecl>(around), "a constructor or destructor");
    rejectIn(isHidden(*around), "a private or protected member function");
    rejectIn(around->getDeclaredReturnType()->getContainedAutoType() != nullptr,
             "a function whose return type is deduced");
    for (const auto* record = dyn_cast<CXXRecordDecl>(around->getDeclContext()); record != nullptr;
         record = dyn_cast<CXXRecordDecl>(record->getDeclContext())) {
      rejectIn(record->isLocalClass() != nullptr, "a member of a local class");
      rejectIn(!record->hasNameForLinkage(), "a member of a class without a name");
      rejectIn(isHidden(*record), "a member of a private or protected class");
    }
    if (const FunctionTemplateDecl* generic = around->getDescribedFunctionTemplate()) {
      const ArrayRef<NamedDecl*> parameters = generic->getTemplateParameters()->asArray();
      rejectIn(
          llvm::any_of(parameters, [](const NamedDecl* each) { return !each->getIdentifier(); }),
          "a template with a parameter that has no name");
      rejectIn(llvm::any_of(parameters.drop_back(),
                            [](const NamedDecl* each) { return each->isTemplateParameterPack(); }),
               "a template with a parameter pack that is not its last parameter");
    }
    if (const TemplateArgumentList* arguments = around->getTemplateSpecializationArgs())
      checkTypes(arguments->asArray(), "be defined in a template that is instantiated with",
                 closure_.getLocation());
  }

  /// A two-sided function may have been instantiated for the device alone.
  void checkTypes(ArrayRef<TemplateArgument> types, const char* what, SourceLocation place) {
    const std::optional<Unnameable> found =
        parent_ != nullptr && !runsOnDevice(*parent_) ? findUnnameable(types) : std::nullopt;
    if (found && found->reason != Unnameable::Reason::Unnamed)
      rejectIf(true, fmt::format("{} {}", what, found->describe()), place);
  }

  void checkTypes(QualType type, const char* what, SourceLocation place) {
    checkTypes({TemplateArgument(type)}, what, place);
  }

  void checkCaptures() {
    rejectIf(closure_.getLambdaCaptureDefault() == LCD_ByRef, "capture by reference; write [=]");
    const project::WarningFlags& warnings = report_.options().warnings;
    for (const LambdaCapture& capture : closure_.captures()) {
      rejectIf(capture.getCaptureKind() == LCK_This && capture.isImplicit() && !warnings.disabled &&
                   warnings.isErrorKind("ext-lambda-captures-this"),
               "capture 'this' implicitly under -Werror ext-lambda-captures-this");
      if (capture.capturesVariable())
        checkCapture(capture, *capture.getCapturedVar());
    }
    forEachEvaluated(body_, [&](const Stmt& node) {
      if (const auto* name = dyn_cast<DeclRefExpr>(&node))
        rejectIf(isa<ParmVarDecl>(name->getDecl()) && name->getDecl()->isParameterPack() &&
                     name->getDecl()->getDeclContext() != &body_,
                 "capture a parameter pack");
      if (const auto* branch = dyn_cast<IfStmt>(&node); branch != nullptr && branch->isConstexpr())
        checkFirstCaptures(*branch);
    });
  }

  void checkCapture(const LambdaCapture& capture, const ValueDecl& variable) {
    const SourceLocation place =
        capture.isImplicit() ? closure_.getLocation() : capture.getLocation();
    const QualType type = variable.getType().getNonReferenceType();
    int dimensions = 0;
    for (const ArrayType* array = type->getAsArrayTypeUnsafe(); array != nullptr;
         array = array->getElementType()->getAsArrayTypeUnsafe())
      ++dimensions;
    rejectIf(capture.getCaptureKind() == LCK_ByRef,
             fmt::format("capture '{}' by reference", variable.getNameAsString()), place);
    rejectIf(variable.isInitCapture() && runsOnHost(body_), "have a capture with an initializer",
             place);
    rejectIf(variable.isInitCapture() && isInitializerList(type), "capture a braced list", place);
    rejectIf(dimensions > kMostDimensions, "capture an array of more than 7 dimensions", place);
    checkTypes(type, "capture", capture.getLocation());
  }

  /// The stand-in is the same whichever branch is taken.
  void checkFirstCaptures(const IfStmt& branch) {
    for (const LambdaCapture& capture : closure_.captures())
      if (capture.capturesVariable() && capture.isImplicit() && capture.getLocation().isValid() &&
          branch.getThen()->getBeginLoc().isValid() && branch.getEndLoc().isValid() &&
          sources_.isPointWithin(capture.getLocation(), branch.getThen()->getBeginLoc(),
                                 branch.getEndLoc()))
        rejectIf(true,
                 fmt::format("first capture '{}' inside `if constexpr`; name it in the brackets",
                             capture.getCapturedVar()->getNameAsString()),
                 capture.getLocation());
  }

  const CXXMethodDecl& body_;
  const CXXRecordDecl& closure_;
  Report& report_;
  const SourceManager& sources_;
  /// The nearest function around it that is no lambda.
  const FunctionDecl* parent_ = nullptr;
};

} // namespace

void checkLambdas(const Definitions& definitions, Report& report) {
  if (!report.options().isBuiltWithNvcc())
    return;
  for (const FunctionDecl* function : definitions.functions)
    if (isLambdaCallOperator(function) && hasExplicitSpace(*function))
      LambdaChecker(*cast<CXXMethodDecl>(function), report).check();
}

} // namespace cudals::cuda::rules
