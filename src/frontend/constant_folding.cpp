#include "constant_folding.h"

#include "instantiation_watcher.h"
#include "leniencies.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticAST.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::frontend {
namespace {

using namespace clang;

/// Looks for `object.member` where a constant must stand, with a reference or `this` as the object.
class MemberFinder : public ConstDynamicRecursiveASTVisitor {
public:
  /// The object is null for `this`.
  struct Access {
    const ValueDecl* object = nullptr;
    DeclarationName member;
  };
  std::vector<Access> accesses;

  bool TraverseVarDecl(const VarDecl* variable) override {
    const llvm::SaveAndRestore inside(inConstant_, inConstant_ || variable->isConstexpr());
    return ConstDynamicRecursiveASTVisitor::TraverseVarDecl(variable);
  }
  bool VisitStaticAssertDecl(const StaticAssertDecl* assertion) override {
    return traverseConstant(assertion->getAssertExpr());
  }
  bool VisitIfStmt(const IfStmt* branch) override {
    return !branch->isConstexpr() || traverseConstant(branch->getCond());
  }
  bool VisitDependentSizedArrayTypeLoc(DependentSizedArrayTypeLoc array) override {
    return traverseConstant(array.getSizeExpr());
  }
  bool TraverseTemplateArgumentLoc(const TemplateArgumentLoc& argument) override {
    const llvm::SaveAndRestore inside(inConstant_, argument.getArgument().getKind() ==
                                                       TemplateArgument::Expression);
    return ConstDynamicRecursiveASTVisitor::TraverseTemplateArgumentLoc(argument);
  }
  bool TraverseDecltypeTypeLoc(DecltypeTypeLoc, bool) override { return true; }

  bool VisitMemberExpr(const MemberExpr* member) override {
    return see(member->getBase(), member->getMemberNameInfo().getName());
  }
  bool VisitCXXDependentScopeMemberExpr(const CXXDependentScopeMemberExpr* member) override {
    return member->isImplicitAccess() || see(member->getBase(), member->getMember());
  }

private:
  bool traverseConstant(const Expr* expression) {
    const llvm::SaveAndRestore inside(inConstant_, true);
    return TraverseStmt(expression);
  }

  bool see(const Expr* object, DeclarationName member) {
    object = object->IgnoreParenImpCasts();
    const auto* name = dyn_cast<DeclRefExpr>(object);
    if (inConstant_ && (isa<CXXThisExpr>(object) ||
                        (name != nullptr && name->getDecl()->getType()->isReferenceType())))
      accesses.push_back({name != nullptr ? name->getDecl() : nullptr, member});
    return true;
  }

  bool inConstant_ = false;
};

/// Whether the access is to a member of each object, in the instance `function`. Those stay errors.
bool isSurelyOfObject(const MemberFinder::Access& access, const FunctionDecl& function) {
  const auto* record = dyn_cast<CXXRecordDecl>(function.getDeclContext());
  if (access.object != nullptr) {
    const auto* parameter = llvm::find_if(function.parameters(), [&](const ParmVarDecl* each) {
      return each->getLocation() == access.object->getLocation();
    });
    record = parameter != function.param_end()
                 ? (*parameter)->getType().getNonReferenceType()->getAsCXXRecordDecl()
                 : nullptr;
  }
  return record != nullptr && record->hasDefinition() &&
         llvm::any_of(record->getDefinition()->lookup(access.member),
                      [](const NamedDecl* member) { return member->isCXXInstanceMember(); });
}

/// C++23 allows it, so that standard holds while such a template is instantiated. It also changes
/// what `return` makes of a reference, so functions that return one are left alone.
class StandardLoan : public InstantiationWatcher {
public:
  explicit StandardLoan(Sema& sema) : language_(const_cast<LangOptions&>(sema.getLangOpts())) {}

  void atTemplateBegin(const Sema& sema, const Work& work) override {
    if (const auto* function = instantiated<FunctionDecl>(work)) {
      lent_.push_back(language_.CPlusPlus23);
      language_.CPlusPlus23 = needsLoan(*function, sema.getSourceManager());
    }
  }

  void atTemplateEnd(const Sema&, const Work& work) override {
    if (instantiated<FunctionDecl>(work) != nullptr && !lent_.empty())
      language_.CPlusPlus23 = lent_.pop_back_val();
  }

private:
  bool needsLoan(const FunctionDecl& function, const SourceManager& sources) {
    const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    if (pattern == nullptr)
      return false;
    const auto [known, isNew] = accesses_.try_emplace(pattern);
    if (isNew && !sources.isInSystemHeader(pattern->getLocation())) {
      const QualType result = pattern->getDeclaredReturnType();
      const AutoType* deduced = result->getContainedAutoType();
      MemberFinder finder;
      if (!result->isReferenceType() && (deduced == nullptr || !deduced->isDecltypeAuto()))
        finder.TraverseStmt(pattern->getBody());
      known->second = std::move(finder.accesses);
    }
    return llvm::any_of(known->second, [&](const MemberFinder::Access& access) {
      return !isSurelyOfObject(access, function);
    });
  }

  LangOptions& language_;
  SmallVector<bool> lent_;
  llvm::DenseMap<const FunctionDecl*, std::vector<MemberFinder::Access>> accesses_;
};

} // namespace

bool foldInitializer(VarDecl& variable) {
  Expr* initializer = variable.getInit();
  if (initializer == nullptr || initializer->isInstantiationDependent() ||
      initializer->containsErrors() || variable.isInvalidDecl() || !initializer->isPRValue())
    return false;
  if (variable.hasConstantInitialization())
    return true;
  ASTContext& context = variable.getASTContext();
  // For MSVC's sake, Clang can leave the object of a static member unevaluated.
  auto& language = const_cast<LangOptions&>(context.getLangOpts());
  const bool wasCompatible = language.MSVCCompat;
  language.MSVCCompat = true;
  Expr::EvalResult result;
  const bool isFolded = initializer->EvaluateAsRValue(result, context) && !result.HasSideEffects;
  language.MSVCCompat = wasCompatible;
  if (!isFolded || result.Val.isLValue())
    return false;
  variable.setInit(ConstantExpr::Create(context, initializer, result.Val));
  SmallVector<PartialDiagnosticAt> reasons;
  return variable.checkForConstantInitialization(reasons);
}

bool isOverlookedInConstant(const Diagnostic& note, bool isDeviceCode) {
  const NamedDecl* subject = declarationIn(note);
  const auto* variable = dyn_cast_or_null<VarDecl>(subject);
  switch (note.getID()) {
  case diag::note_constexpr_unscoped_enum_out_of_range:
    return true;
  case diag::note_constexpr_invalid_function:
    return subject != nullptr
               ? subject->getIdentifier() != nullptr &&
                     llvm::is_contained({"strlen", "abs", "ceil"}, subject->getName())
               : note.getNumArgs() > 2 && note.getArgKind(2) == DiagnosticsEngine::ak_std_string &&
                     StringRef(note.getArgStdStr(2)).contains("strlen");
  // The fault of a `constexpr` variable is shown at that variable, if it is one.
  case diag::note_constexpr_var_init_non_constant:
    return variable != nullptr && variable->isConstexpr();
  case diag::note_constexpr_ltor_non_constexpr:
    return isDeviceCode && variable != nullptr && variable->getType().isConstQualified() &&
           variable->getType()->isRealFloatingType() && variable->getInit() != nullptr &&
           !variable->getInit()->isValueDependent() &&
           variable->getInit()->isEvaluatable(variable->getASTContext());
  case diag::note_constexpr_lshift_of_negative:
  case diag::note_constexpr_lshift_discards:
  case diag::note_constexpr_overflow:
  case diag::note_constexpr_float_arithmetic:
    return isDeviceCode;
  default:
    return false;
  }
}

void allowStaticMembersOfReferences(Sema& sema) {
  if (!sema.getLangOpts().CPlusPlus23)
    sema.TemplateInstCallbacks.push_back(std::make_unique<StandardLoan>(sema));
}

} // namespace cudals::frontend
