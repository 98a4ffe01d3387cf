#include "race.h"

#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

namespace cudals::checks::races {

using eval::AccessKind;

constexpr int kMaxFindingsPerObject = 3;

void RaceLog::beginLaunch() {
  operations_.assign(1, {});
  blocks_.clear();
  findings_.clear();
}

void RaceLog::beginBlock() {
  order.beginBlock();
  blocks_.push_back(evaluation_.block()->index);
  skipped_ = {};
  isRejected_ = false;
}

void RaceLog::endBlock(bool hasPolled) {
  if (isRejected_)
    races_.clear();
  // The flags that threads wait on are raced for on purpose.
  if (hasPolled)
    std::erase_if(races_, [&](const Race& race) {
      return operationOf(race.earlier).isVolatile || operationOf(race.later).isVolatile;
    });
  // A kernel that never asks which thread it is in is meant for one.
  if (evaluation_.block()->tellsThreadsApart || !evaluation_.launch()->shapeGuessed)
    for (const Race& race : races_)
      report(race);
  races_.clear();
}

void RaceLog::barrier() {
  order.barrier();
  skipped_ = {};
}

void RaceLog::skipBarriers(const eval::Period& period) {
  skipped_ = period;
  branchOfSkip_ = evaluation_.branch();
}

std::uint32_t RaceLog::add(const eval::Access& access) {
  operations_.push_back({.site = access.site,
                         .time = evaluation_.now(),
                         .branch = evaluation_.branch(),
                         .kind = access.kind,
                         .block = evaluation_.block()->number,
                         .isUpdate = access.isUpdate,
                         .isVolatile = access.isVolatile,
                         .isOfBlock = access.isOfBlock});
  return operations_.size() - 1;
}

bool RaceLog::areConcurrent(const Touch& earlier, const Touch& later) const {
  if (earlier.operation == 0)
    return false;
  const Operation& before = operationOf(earlier);
  const Operation& now = operationOf(later);
  if (before.block != now.block)
    return (before.isExposed && now.isExposed && earlier.isCertain && later.isCertain) ||
           (before.isCommonUpdate && now.isCommonUpdate &&
            before.site.statement == now.site.statement);
  // An access under a further condition may be one that comes only with the barrier.
  if (skipped_.contains(before.time) &&
      earlier.lane / eval::kLanesPerWarp != later.lane / eval::kLanesPerWarp)
    return earlier.isCertain && later.isCertain &&
           std::max(before.branch, now.branch) <= std::max(branchOfSkip_, 1U);
  if (order.isOrdered(earlier.lane, before.time, before.kind != AccessKind::Read, later.lane))
    return false;
  // Data may let just one thread through, unless what the threads do is count.
  if (!earlier.isCertain && !later.isCertain && !(before.isUpdate && now.isUpdate))
    return false;
  return evaluation_.sharesPathWith(before.time, before.branch);
}

Touch RaceLog::other(Touch many, const Touch& one) const {
  many.lane = one.lane < eval::kLanesPerWarp ? evaluation_.block()->threads - 1 : 0;
  return many;
}

void RaceLog::record(const Race& race) {
  const clang::Stmt* statement = operationOf(race.later).site.statement;
  if (llvm::any_of(races_, [&](const Race& known) {
        return operationOf(known.later).site.statement == statement;
      }))
    return;
  races_.push_back(race);
  // Between two rounds, one barrier mends them all.
  findings_[race.address.object] +=
      evaluation_.launch()->scenario == eval::Scenario::Usual ? 1 : kMaxFindingsPerObject;
}

bool RaceLog::hasEnoughOn(eval::ObjectId id) const {
  return findings_.lookup(id) >= kMaxFindingsPerObject;
}

void RaceLog::report(Race race) const {
  // Between blocks there is no earlier and later, so the source's order decides.
  if (const Operation &first = operationOf(race.earlier), &second = operationOf(race.later);
      first.block != second.block &&
      reporter_.unit().sourceManager().isBeforeInTranslationUnit(
          second.site.statement->getEndLoc(), first.site.statement->getBeginLoc()))
    std::swap(race.earlier, race.later);
  const Operation& earlier = operationOf(race.earlier);
  const Operation& later = operationOf(race.later);
  const eval::Object& object = reporter_.evaluation().object(race.address.object);
  const CheckId id =
      object.space == eval::Space::Shared ? CheckId::SharedRace : CheckId::GlobalRace;
  const std::string element = reporter_.element(later.site, race.address, race.size);
  if (race.earlier.operation == race.later.operation && race.earlier.lane == race.later.lane) {
    reporter_.report(id, later.site,
                     fmt::format("there are more threads than places for them, so two update {} at "
                                 "once; use an atomic{}",
                                 element, reporter_.inLaunch()));
    return;
  }
  const auto verb = [](const Operation& operation) {
    return operation.kind == AccessKind::Read    ? "reads"
           : operation.kind == AccessKind::Write ? "writes"
                                                 : "atomically updates";
  };
  const auto thread = [&](const Touch& touch) {
    return reporter_.thread(
        touch.lane, earlier.block != later.block ? &blocks_[operationOf(touch).block] : nullptr);
  };
  const std::string line = reporter_.lineOf(earlier.site);
  model::Diagnostic* finding = reporter_.report(
      id, later.site,
      fmt::format("{} {} {} while {} {} it{}{}", thread(race.later), verb(later), element,
                  thread(race.earlier), verb(earlier),
                  line == reporter_.lineOf(later.site) ? "" : " on " + line, reporter_.inLaunch()));
  if (finding && (earlier.isOfBlock || later.isOfBlock) && earlier.block != later.block)
    finding->message += "; a `_block` atomic is atomic only within its block";
  reporter_.note(finding, earlier.site,
                 fmt::format("{} {} it here", thread(race.earlier), verb(earlier)));
}

} // namespace cudals::checks::races
