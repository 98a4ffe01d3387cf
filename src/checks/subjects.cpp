#include "subjects.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/scenarios.h"
#include "cudals/cuda/evaluator/syntax.h"

#include "cudals/cuda/calls.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::checks {
namespace {

using namespace clang;
namespace eval = cuda::evaluator;

class FunctionFinder : public DynamicRecursiveASTVisitor {
public:
  FunctionFinder(const frontend::ParsedUnit& unit, Subjects& subjects)
      : unit_(unit), subjects_(subjects) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool VisitFunctionDecl(FunctionDecl* function) override {
    visit(function);
    return true;
  }

  void visit(const FunctionDecl* function) {
    if (!function->isThisDeclarationADefinition() || !unit_.isInFile(function->getLocation()) ||
        !visited_.insert(function).second)
      return;
    if (cuda::isKernel(*function))
      subjects_.kernels.push_back(function);
    if (!function->doesThisDeclarationHaveABody() || eval::hasErrors(*function, unit_))
      return;
    add(*function);
    if (FunctionTemplateDecl* generic = function->getDescribedFunctionTemplate();
        generic && generic->specializations().empty() && cuda::isKernel(*function))
      unusedKernels.push_back(generic);
  }

  /// Bodies are searched for lambdas alone, which is much quicker than a full traversal.
  bool TraverseStmt(Stmt*) override { return true; }

  void add(const FunctionDecl& function) {
    subjects_.functions.push_back(&function);
    eval::walk(function.getBody(), [&](const Stmt& part) {
      if (const auto* lambda = dyn_cast<LambdaExpr>(&part))
        subjects_.functions.push_back(lambda->getCallOperator());
      return true;
    });
  }

  std::vector<FunctionTemplateDecl*> unusedKernels;

private:
  const frontend::ParsedUnit& unit_;
  Subjects& subjects_;
  llvm::DenseSet<const FunctionDecl*> visited_;
};

/// After an `extern template` in a header, Clang keeps that place and not the definition's.
bool isExplicitInFile(const FunctionDecl& instance, const frontend::ParsedUnit& unit) {
  return instance.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition &&
         (unit.isInFile(instance.getPointOfInstantiation()) ||
          unit.file() == unit.sourceManager().getMainFileID());
}

} // namespace

Subjects::Subjects(const frontend::ParsedUnit& unit, bool guessesInstances) {
  FunctionFinder finder(unit, *this);
  for (Decl* decl : unit.topLevelDecls())
    finder.TraverseDecl(decl);
  for (const FunctionDecl* instance : unit.instantiations()) {
    // The traversal finds instances only at their template's first declaration, which a header may
    // have.
    if (instance->isTemplateInstantiation() && !isLambdaCallOperator(instance))
      finder.visit(instance);
    const bool isKernel = cuda::isKernel(*instance);
    if ((!isKernel && !isExplicitInFile(*instance, unit)) || !instance->hasBody() ||
        unit.isInFile(instance->getLocation()) || unit.isInThirdParty(instance->getLocation()) ||
        !anchorOf(*instance, unit))
      continue;
    if (isKernel)
      kernels.push_back(instance);
    else if (!eval::hasErrors(*instance, unit))
      callers.push_back(instance);
  }
  // A test harness may be a header with the `main` that launches the file's kernels.
  for (const NamedDecl* decl :
       unit.context().getTranslationUnitDecl()->lookup(&unit.context().Idents.get("main")))
    if (const auto* main = dyn_cast<FunctionDecl>(decl);
        main && main->hasBody(main) && !unit.isInFile(main->getLocation()) &&
        !eval::hasErrors(*main, unit) && !kernels.empty())
      callers.push_back(main);
  if (!guessesInstances)
    return;
  for (FunctionTemplateDecl* kernel : finder.unusedKernels) {
    if (const FunctionDecl* instance = eval::instantiateByGuess(*kernel, unit)) {
      finder.add(*instance);
      kernels.push_back(instance);
      guessed.push_back(instance);
    }
  }
}

const FunctionDecl* Subjects::calledBy(const model::OutsideCall& call) const {
  const auto found = llvm::find_if(functions, [&](const FunctionDecl* each) {
    return !each->isDependentContext() && each->isExternallyVisible() &&
           (eval::signatureOf(*each) == call.function || eval::identifierOf(each) == call.function);
  });
  return found != functions.end() ? *found : nullptr;
}

bool makesCallerWorthRunning(const FunctionDecl& callee) {
  const StringRef name = eval::identifierOf(&callee);
  const cuda::KnownCall* known = cuda::findCall(name);
  if (known == nullptr)
    return name.ends_with("data_ptr");
  return known->touchesMemory() || (known->operation >= cuda::Operation::Launch &&
                                    known->operation <= cuda::Operation::LaunchWithArray);
}

std::optional<Range> anchorOf(const FunctionDecl& function, const frontend::ParsedUnit& unit) {
  const SourceManager& sources = unit.sourceManager();
  SourceLocation place = isExplicitInFile(function, unit) ? function.getPointOfInstantiation()
                                                          : function.getLocation();
  while (place.isValid() && !unit.isInFile(place))
    place = sources.getIncludeLoc(sources.getFileID(sources.getExpansionLoc(place)));
  return place.isValid() ? unit.rangeOf(place) : std::nullopt;
}

} // namespace cudals::checks
