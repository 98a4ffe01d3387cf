#include "host_roots.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/calls.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::checks {

using namespace clang;
namespace eval = cuda::evaluator;

bool InstanceLimit::admits(const FunctionDecl& function) {
  constexpr int kMaxInstances = 4;
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  return pattern == nullptr || ++counts_[pattern] <= kMaxInstances;
}

HostRoots::HostRoots(const Subjects& subjects, const frontend::ParsedUnit& unit,
                     const eval::Evaluator& evaluator)
    : evaluator_(evaluator) {
  InstanceLimit limit;
  for (const FunctionDecl* function :
       llvm::concat<const FunctionDecl* const>(subjects.functions, subjects.callers))
    if (!function->isDependentContext() && !isLambdaCallOperator(function) &&
        cuda::executionSpaceOf(*function) == cuda::ExecutionSpace::Host && limit.admits(*function))
      roots_.insert(function->getCanonicalDecl());
  findInterests(unit);
}

HostRoots::Interest HostRoots::interestOf(const FunctionDecl& function) {
  Interest interest;
  bool allocates = false;
  eval::walk(function.getBody(), [&](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    if (call != nullptr && cuda::asLaunch(*call))
      interest.launches.push_back(call);
    interest.returnsAfterAllocating |= allocates && isa<ReturnStmt>(part);
    if (const auto* construction = dyn_cast<CXXConstructExpr>(&part))
      interest.callees.push_back(construction->getConstructor()->getCanonicalDecl());
    if (const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr) {
      const cuda::KnownCall* known = cuda::findCall(eval::identifierOf(callee));
      interest.usesRuntime |= makesCallerWorthRunning(*callee);
      allocates |= known != nullptr && known->allocates();
      interest.callees.push_back(callee->getCanonicalDecl());
    }
    return true;
  });
  interest.usesRuntime |= !interest.launches.empty();
  return interest;
}

/// The roots' and those of the project's functions that they reach, in headers too.
void HostRoots::findInterests(const frontend::ParsedUnit& unit) {
  std::vector<const FunctionDecl*> waiting(roots_.begin(), roots_.end());
  std::vector<const FunctionDecl*> users;
  llvm::DenseMap<const FunctionDecl*, SmallVector<const FunctionDecl*, 2>> callers;
  while (!waiting.empty()) {
    const FunctionDecl* function = waiting.back();
    waiting.pop_back();
    const Interest& interest = interests_[function] = interestOf(*function);
    if (interest.usesRuntime)
      users.push_back(function);
    for (const FunctionDecl* callee : interest.callees) {
      callers[callee].push_back(function);
      if (called_.insert(callee).second && !roots_.contains(callee) && callee->hasBody() &&
          !cuda::isKernel(*callee) && !unit.isInThirdParty(callee->getLocation()))
        waiting.push_back(callee);
    }
  }
  for (std::size_t next = 0; next < users.size(); ++next)
    for (const FunctionDecl* caller : callers[users[next]])
      if (!std::exchange(interests_[caller].usesRuntime, true))
        users.push_back(caller);
}

bool HostRoots::missesLaunch(const FunctionDecl* function) {
  return llvm::any_of(interests_[function].launches,
                      [&](const Stmt* launch) { return !evaluator_.hasReached(*launch); });
}

bool HostRoots::leadsToMissedLaunch(const FunctionDecl& function) {
  llvm::SmallSetVector<const FunctionDecl*, 8> reached;
  reached.insert(function.getCanonicalDecl());
  for (std::size_t next = 0; next < reached.size(); ++next)
    if (const auto interest = interests_.find(reached[next]); interest != interests_.end()) {
      if (missesLaunch(reached[next]))
        return true;
      reached.insert_range(interest->second.callees);
    }
  return false;
}

void HostRoots::runEach(Run run) {
  for (const FunctionDecl* function : roots_) {
    if (!function->isMain())
      continue;
    const bool stopsEarly = !run(*function, true) && interests_[function].usesRuntime;
    if (!function->param_empty() &&
        (stopsEarly || llvm::any_of(roots_, std::bind_front(&HostRoots::missesLaunch, this))))
      run(*function, false);
  }
  for (const bool wantsCalled : {false, true})
    for (const FunctionDecl* function : roots_)
      if (interests_[function].usesRuntime && called_.contains(function) == wantsCalled &&
          !function->isMain() && (!evaluator_.hasEntered(*function) || missesLaunch(function)))
        run(*function, true);
}

Subjects::List HostRoots::calledWithEarlyReturns() {
  Subjects::List found;
  llvm::copy_if(roots_, std::back_inserter(found), [&](const FunctionDecl* function) {
    return interests_[function].returnsAfterAllocating && called_.contains(function);
  });
  return found;
}

} // namespace cudals::checks
