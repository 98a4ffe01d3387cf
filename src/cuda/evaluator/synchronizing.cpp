#include "synchronizing.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// Code that calls more functions than this is taken to synchronize.
constexpr std::size_t kMaxBodies = 64;

/// Threads can also wait on an atomic, and any group can hold a barrier. A shuffle orders no
/// memory.
bool libraryMaySynchronize(const FunctionDecl& function, const FunctionFacts& facts) {
  return facts.origin == Origin::CooperativeGroups || facts.name.contains("atomic") ||
         facts.className.contains("atomic") ||
         (maySynchronize(function, facts) && !facts.name.starts_with("__shfl"));
}

} // namespace

bool maySynchronize(const FunctionDecl& function, const FunctionFacts& facts) {
  if (facts.origin == Origin::User)
    return true;
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function))
    return false;
  const auto mentions = [&](StringRef word) {
    return facts.name.contains_insensitive(word) || facts.className.contains_insensitive(word);
  };
  if (facts.name.ends_with("matrix_sync") || facts.name == "mma_sync")
    return false;
  return llvm::any_of(
      std::array{"block", "warp", "barrier", "pipeline", "sync", "wait", "semaphore", "latch"},
      mentions);
}

bool maySynchronize(Program& program, const Stmt& code) {
  llvm::SmallSetVector<const Stmt*, 8> bodies;
  bodies.insert(&code);
  const auto isSuspect = [&](const FunctionDecl* callee) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    if (!callee || (method && method->isVirtual()))
      return true;
    if (callee->isTrivial())
      return false;
    const FunctionFacts& facts = program.factsOf(*callee);
    if (facts.origin != Origin::User)
      return libraryMaySynchronize(*callee, facts);
    if (facts.definition)
      bodies.insert(facts.definition->getBody());
    return !facts.definition || bodies.size() > kMaxBodies;
  };
  bool found = false;
  for (std::size_t next = 0; next < bodies.size() && !found; ++next)
    walk(bodies[next], [&](const Stmt& part) {
      if (const auto* call = dyn_cast<CallExpr>(&part))
        found |= isSuspect(call->getDirectCallee());
      else if (const auto* construction = dyn_cast<CXXConstructExpr>(&part))
        found |= isSuspect(construction->getConstructor());
      found |= isa<AsmStmt>(part);
      return !found;
    });
  return found;
}

} // namespace cudals::cuda::evaluator
