// The compiler drops a shared array that has no effect, and counts only the rest against the limit.
// So this counts the arrays that the kernel itself both stores to and loads from, outside branches
// that constants rule out. A run of nvcc finds the other cases.

#include "cudals/catalog/limits.h"
#include "rules.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

bool isConstant(const Expr& value, const ASTContext& context) {
  return !value.isValueDependent() && value.isEvaluatable(context);
}

/// Whether it has the form `for (…; i < 0; …)`, as a template's argument can make it.
bool makesNoRound(const ForStmt& loop, const ASTContext& context) {
  const auto* test = dyn_cast_or_null<BinaryOperator>(loop.getCond());
  return test != nullptr && test->getOpcode() == BO_LT && isConstant(*test->getRHS(), context) &&
         test->getRHS()->getType()->isIntegerType() &&
         test->getRHS()->EvaluateKnownConstInt(context).isNonPositive();
}

/// The shared array that `place` is a varying element of, if it plainly is. An array with only
/// constant indices is split into its elements.
const VarDecl* sharedArrayOf(const Expr* place, const ASTContext& context) {
  bool varies = false;
  while (true) {
    place = place->IgnoreParenImpCasts();
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(place);
        element != nullptr && element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType()) {
      varies |= !isConstant(*element->getIdx(), context);
      place = element->getBase();
    } else if (const auto* member = dyn_cast<MemberExpr>(place); member && !member->isArrow()) {
      place = member->getBase();
    } else {
      break;
    }
  }
  const auto* name = dyn_cast<DeclRefExpr>(place);
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return varies && variable != nullptr && !variable->hasExternalStorage() &&
                 memorySpaceOf(*variable) == MemorySpace::Shared
             ? variable
             : nullptr;
}

/// Nothing if some GPU of the build takes more than the usual 48 KiB, as those from `sm_90a` on do.
/// So does the ptxas of CUDA 12.4 for any, which is left to say so itself.
std::optional<std::int64_t> staticLimit(const project::CompileOptions& options) {
  const bool hasLargerLimit = llvm::all_of(options.allTargets(), [](const project::Target& target) {
    return target.gpu.features == catalog::Architecture::Features::Specific;
  });
  const bool isOlder = options.toolkit &&
                       std::pair(options.toolkit->major, options.toolkit->minor) < std::pair(12, 9);
  return hasLargerLimit || isOlder ? std::nullopt : std::optional(catalog::Limits{}.sharedPerBlock);
}

} // namespace

void checkSharedBytes(const FunctionDecl& kernel, Report& report) {
  struct Use {
    bool isLoaded = false;
    bool isStored = false;
  };
  const ASTContext& context = kernel.getASTContext();
  llvm::MapVector<const VarDecl*, Use> uses;
  llvm::SmallPtrSet<const Stmt*, 16> ruledOut;
  bool mayEndEarly = false;
  forEachEvaluated(kernel, [&](const Stmt& node) {
    bool truth = false;
    if (ruledOut.contains(&node)) {
      ruledOut.insert(node.child_begin(), node.child_end());
    } else if (const auto* branch = dyn_cast<IfStmt>(&node);
               branch != nullptr && branch->getCond() != nullptr &&
               !branch->getCond()->isValueDependent() &&
               branch->getCond()->EvaluateAsBooleanCondition(truth, context)) {
      ruledOut.insert(truth ? branch->getElse() : branch->getThen());
      forEachEvaluated(truth ? branch->getThen() : branch->getElse(), context,
                       [&](const Stmt& inner) { mayEndEarly |= isa<ReturnStmt>(inner); });
    } else if (const auto* loop = dyn_cast<ForStmt>(&node); loop && makesNoRound(*loop, context)) {
      ruledOut.insert(loop->getBody());
    } else if (const auto* choice = dyn_cast<SwitchStmt>(&node)) {
      ruledOut.insert(choice->getBody());
    } else if (const auto* load = dyn_cast<ImplicitCastExpr>(&node);
               load != nullptr && load->getCastKind() == CK_LValueToRValue && !mayEndEarly) {
      uses[sharedArrayOf(load->getSubExpr(), context)].isLoaded = true;
    } else if (const auto* store = dyn_cast<BinaryOperator>(&node);
               store != nullptr && store->isAssignmentOp()) {
      uses[sharedArrayOf(store->getLHS(), context)].isStored = true;
    }
  });

  std::int64_t total = 0;
  const VarDecl* largest = nullptr;
  for (const auto& [variable, use] : uses) {
    if (variable == nullptr || !use.isLoaded || !use.isStored)
      continue;
    total += bytesOf(*variable).value_or(0);
    if (largest == nullptr || bytesOf(*variable) > bytesOf(*largest))
      largest = variable;
  }
  const std::optional<std::int64_t> limit = staticLimit(report.options());
  if (!limit || total <= *limit)
    return;
  const bool isInKernel = report.unit().isInFile(largest->getLocation());
  if (model::Diagnostic* diagnostic = report.error(
          isInKernel ? largest->getLocation() : kernel.getLocation(), "exceeds-limit",
          fmt::format("'{}' has {} bytes of static shared memory, but the limit is {}; more takes "
                      "`extern __shared__` and cudaFuncSetAttribute",
                      kernel.getNameAsString(), total, *limit));
      diagnostic != nullptr && kernel.isTemplateInstantiation())
    report.note(*diagnostic, kernel.getPointOfInstantiation(), "it is instantiated here");
}

} // namespace cudals::cuda::rules
