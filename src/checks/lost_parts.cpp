#include "lost_parts.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

namespace cudals::checks {

/// A thread that gathers fewer parts, or a smaller share of all, picks some and does not reduce.
constexpr int kFewestParts = 4;
constexpr int kSmallestShare = 8;

eval::Site startOfFold(const Reporter& reporter, eval::Site site) {
  const clang::SourceManager& sources = reporter.unit().sourceManager();
  const clang::SourceLocation place = site.statement->getBeginLoc();
  eval::walk(reporter.bodyAround(site), [&](const clang::Stmt& part) {
    if (const auto* loop = clang::dyn_cast<clang::ForStmt>(&part);
        loop && loop->getInit() &&
        sources.isPointWithin(place, loop->getBeginLoc(), loop->getEndLoc()))
      site.statement = loop->getInit();
    return true;
  });
  return site;
}

void reportLostParts(Reporter& reporter, eval::Site fold, const eval::Lanes& parts,
                     const eval::Lanes& seen) {
  const int arrived = (parts & seen).count();
  const eval::Lanes lost = parts - seen;
  if (arrived < kFewestParts || arrived * kSmallestShare < parts.count() || lost.none())
    return;
  reporter.report(
      CheckId::ReductionCoverage, startOfFold(reporter, fold),
      fmt::format("{} of the {} parts never reach the result, the first being that of {}{}{}",
                  lost.count(), parts.count(), reporter.thread(lost.first()), reporter.inLaunch(),
                  llvm::isPowerOf2_64(reporter.evaluation().block()->threads)
                      ? ""
                      : "; halving needs a block whose size is a power of two"));
}

} // namespace cudals::checks
