#include "cudals/checks/run_checks.h"

#include "cudals/checks/registry.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/model/check_policy.h"
#include "exploration.h"
#include "unused_templates.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <ctime>

namespace cudals::checks {
namespace {

using namespace clang;
using model::Diagnostic;

constexpr int kMaxHintsPerCheck = 10;

class FunctionFinder : public DynamicRecursiveASTVisitor {
public:
  explicit FunctionFinder(const frontend::ParsedUnit& unit) : unit_(unit) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
    for (Decl* decl : unit.topLevelDecls())
      TraverseDecl(decl);
    for (FunctionTemplateDecl* kernel : unusedKernels_)
      if (const FunctionDecl* instance = instantiateByGuess(*kernel, unit))
        add(*instance);
  }

  bool VisitFunctionDecl(FunctionDecl* function) override {
    if (!function->doesThisDeclarationHaveABody() || !unit_.isInFile(function->getLocation()) ||
        eval::hasErrors(*function, unit_))
      return true;
    add(*function);
    if (FunctionTemplateDecl* generic = function->getDescribedFunctionTemplate();
        generic && generic->specializations().empty() && cuda::isKernel(*function))
      unusedKernels_.push_back(generic);
    return true;
  }

  /// Bodies are searched for lambdas alone, which is much quicker than a full traversal.
  bool TraverseStmt(Stmt*) override { return true; }

  std::vector<const FunctionDecl*> functions;

private:
  void add(const FunctionDecl& function) {
    functions.push_back(&function);
    eval::walk(function.getBody(), [&](const Stmt& part) {
      if (const auto* lambda = dyn_cast<LambdaExpr>(&part))
        functions.push_back(lambda->getCallOperator());
      return true;
    });
  }

  const frontend::ParsedUnit& unit_;
  std::vector<FunctionTemplateDecl*> unusedKernels_;
};

Results findIn(const frontend::ParsedUnit& unit, Functions functions, Functions callers = {}) {
  eval::Evaluator evaluator(unit);
  Reporter reporter(unit, evaluator.evaluation());
  std::vector<const FunctionDecl*> explored(functions.begin(), functions.end());
  llvm::copy_if(callers, std::back_inserter(explored),
                [&](const FunctionDecl* caller) { return !eval::hasErrors(*caller, unit); });
  Results results = explore(evaluator, reporter, explored);
  for (const auto check : kSyntaxChecks)
    check(reporter, functions);
  llvm::append_range(results.findings, reporter.take());
  return results;
}

/// Leaves each check's first hints, the last of which counts the rest.
void limitHints(std::vector<Diagnostic>& findings) {
  std::map<std::string, int> total;
  std::map<std::string, int> seen;
  for (const Diagnostic& finding : findings)
    ++total[finding.code];
  std::vector<Diagnostic> kept;
  for (Diagnostic& finding : findings) {
    const int number = finding.severity == model::Severity::Hint ? ++seen[finding.code] : 0;
    if (number == kMaxHintsPerCheck && total[finding.code] > number)
      finding.message += fmt::format(" ({} more in this file)", total[finding.code] - number);
    if (number <= kMaxHintsPerCheck)
      kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

} // namespace

Results runChecks(const frontend::ParsedUnit& device, const frontend::ParsedUnit& host,
                  Functions callers) {
  if (llvm::all_of(allChecks(), [&](const CheckInfo& check) {
        return model::isCheckOff(device.source().settings, check.id);
      }))
    return {};
  const std::clock_t start = std::clock();
  Results results = findIn(device, FunctionFinder(device).functions, callers);
  std::vector<Diagnostic>& findings = results.findings;
  if (&host != &device) {
    std::vector<const FunctionDecl*> hidden = FunctionFinder(host).functions;
    std::erase_if(hidden, [&](const FunctionDecl* function) {
      const std::optional<Range> name = host.rangeOf(function->getLocation());
      return !name || !device.isSkipped(name->start);
    });
    const Results more = hidden.empty() ? Results() : findIn(host, hidden);
    llvm::append_range(findings, more.findings);
    llvm::append_range(results.unchecked, more.unchecked);
  }
  llvm::sort(findings, [&](const Diagnostic& left, const Diagnostic& right) {
    return std::tuple_cat(identityOf(left), std::tie(left.range, left.message)) <
           std::tuple_cat(identityOf(right), std::tie(right.range, right.message));
  });
  findings.erase(llvm::unique(findings, isSameFinding), findings.end());
  model::applyCheckPolicy(findings, device.source().text, device.source().settings);
  limitHints(findings);
  spdlog::debug("checks: {} ms of processor time", (std::clock() - start) * 1000 / CLOCKS_PER_SEC);
  return results;
}

} // namespace cudals::checks
