#include "interpreter.h"

#include "cudals/support/assert.h"

namespace cudals::cuda::evaluator {

Interpreter::Interpreter(World& shared, const Side& side, std::int64_t stepLimit)
    : world(shared), program(shared.session.program), memory(shared.memory), stepLimit_(stepLimit),
      side_(side) {}

bool Interpreter::spend(std::int64_t steps) {
  steps_ += steps + memory.takeWork();
  if (steps_ > stepLimit_)
    halt(nullptr);
  return isRunning();
}

void Interpreter::halt(const clang::Stmt* cause) {
  if (!std::exchange(halted_, true))
    haltCause_ = cause;
  setActive({});
}

void Interpreter::terminate(const clang::Stmt*) {
  setActive({});
}

void Interpreter::setActive(const Lanes& lanes) {
  path_.active = halted_ ? Lanes() : lanes;
  firstActive_ = path_.active.first();
  activeCount_ = path_.active.count();
}

Value Interpreter::offset(const Value& address, std::int64_t bytes) {
  if (bytes == 0)
    return address;
  return map(address, [&](const Scalar& scalar) { return scalar.plus(bytes); });
}

bool Interpreter::isUndecided(const Scalar& truth) const {
  return truth.is(side_.followsStandIns ? Scalar::Unknown : Scalar::Unknown | Scalar::Assumed);
}

Split Interpreter::split(const Value& condition) {
  Split result;
  const auto sort = [&](const Scalar& truth, auto&& addTo) {
    if (isUndecided(truth)) {
      addTo(result.yes);
      addTo(result.no);
      result.forks = true;
      result.undecided = truth;
      result.isUniform = condition.isUniform() && !truth.is(side_.perThread);
      const bool isData =
          truth.is(Scalar::Varies) && !truth.is(Scalar::Imprecise | Scalar::Indexed);
      if (!result.isUniform)
        addTo(isData ? result.dataDependent : result.uncertain);
      return;
    }
    addTo(truth.bits ? result.yes : result.no);
    if (truth.is(Scalar::Assumed)) {
      result.sources |= truth.sources;
      // A test against the end of the whole problem is passed by some block of a real launch too.
      if (!truth.is(Scalar::FromBlockIdx))
        addTo(result.assumed);
    }
  };
  if (condition.isUniform()) {
    sort(truthOf(condition.uniform()), [&](Lanes& lanes) { lanes = path_.active; });
  } else {
    steps_ += activeCount_;
    path_.active.forEach(
        [&](int lane) { sort(truthOf(condition[lane]), [&](Lanes& lanes) { lanes.add(lane); }); });
  }
  if (result.forks) {
    ++forks_;
    lastFork_ = result.undecided;
    result.node = graph_ != nullptr ? graph_->nodeOf(condition.uniform()) : std::nullopt;
    result.earlierConditions = conditions_.size();
  }
  if (result.forks || result.sources != 0)
    branched(result, condition);
  return result;
}

void Interpreter::enter(const Split& split, bool side) {
  setActive(side ? split.yes : split.no);
  path_.dataDependent |= split.dataDependent;
  path_.uncertain |= split.uncertain;
  path_.assumed |= split.assumed;
  if (!split.node)
    return;
  CUDALS_ASSERT(split.earlierConditions <= conditions_.size());
  conditions_.truncate(split.earlierConditions);
  conditions_.push_back({*split.node, side});
}

Exit Interpreter::openExit() const {
  return {.forks = forks_, .locals = locals_.size()};
}

namespace {

Blend blendOf(const Lanes& arriving, const Lanes& present, const Scalar& fork, bool isUniform) {
  return {.replaced = arriving - present,
          .joined = arriving & present,
          .salt = fork.term,
          .flags = (fork.flags & ~Scalar::Assumed) | (isUniform ? 0U : Scalar::Varies)};
}

/// Conditions are added at the end, so two paths have in common what came before they parted.
void keepCommon(PathConditions& conditions, const PathConditions& other) {
  conditions.erase(std::ranges::mismatch(conditions, other).in1, conditions.end());
}

} // namespace

void Interpreter::park(Exit& exit) {
  if (!isRunning())
    return;
  const bool isUniform = path_.certain() == path_.active;
  if (exit.state)
    memory.absorb(*exit.state, blendOf(path_.active, exit.path.active, lastFork_, isUniform));
  else if (exit.forks != forks_)
    exit.state = std::make_unique<Snapshot>(memory);
  if (exit.path.active.none())
    exit.conditions = conditions_;
  keepCommon(exit.conditions, conditions_);
  exit.path.active |= path_.active;
  exit.path.dataDependent |= path_.dataDependent & path_.active;
  exit.path.uncertain |= path_.uncertain & path_.active;
  setActive({});
}

void Interpreter::resume(Exit& exit) {
  if (exit.path.active.none())
    return;
  if (exit.state && !halted_)
    memory.restore(std::move(exit.state), blendOf(exit.path.active, path_.active, lastFork_,
                                                  exit.path.certain() == exit.path.active));
  exit.state.reset();
  if (!isRunning())
    conditions_ = exit.conditions;
  keepCommon(conditions_, exit.conditions);
  path_.dataDependent |= exit.path.dataDependent;
  path_.uncertain |= exit.path.uncertain;
  setActive(path_.active | exit.path.active);
  exit.path = {};
}

void Interpreter::rejoin(const Path& before) {
  path_.assumed = before.assumed | frame_->assumed;
  if (side_.perThread == 0)
    return;
  // A lane is as certain as it was before the construct, unless it may have jumped out of it.
  path_.dataDependent = before.dataDependent;
  path_.uncertain = before.uncertain;
  const auto keepUncertainty = [&](const Exit& exit) {
    path_.dataDependent |= exit.path.dataDependent;
    path_.uncertain |= exit.path.uncertain;
  };
  keepUncertainty(frame_->returned);
  for (const Exit* exit : llvm::concat<Exit* const>(frame_->breaks, frame_->continues))
    keepUncertainty(*exit);
  for (const auto& [label, exit] : frame_->labels)
    keepUncertainty(exit);
}

void Interpreter::choose(const Split& split, llvm::function_ref<void()> yes,
                         llvm::function_ref<void()> no) {
  const Path before = path_;
  if (!split.forks) {
    enter(split, true);
    if (isRunning())
      yes();
    const Lanes afterYes = path_.active;
    enter(split, false);
    if (isRunning())
      no();
    setActive(path_.active | afterYes);
    rejoin(before);
    return;
  }
  const auto run = [&](llvm::function_ref<void()> side) {
    const std::uint32_t start = ++world.now;
    if (split.isUniform)
      branches_.push_back(start);
    side();
    if (split.isUniform) {
      branches_.pop_back();
      if (!isRunning() && side_.perThread != 0)
        deadEnds_.emplace_back(start, world.now);
    }
    ++world.now;
    lastFork_ = split.undecided;
    return isRunning();
  };
  Exit otherwise{.forks = forks_ - 1};
  Exit end{.forks = forks_ - 1};
  enter(split, false);
  park(otherwise);
  enter(split, true);
  const bool yesGoesOn = run(yes);
  park(end);
  resume(otherwise);
  const bool noGoesOn = run(no);
  resume(end);
  rejoin(before);
  if (yesGoesOn != noGoesOn)
    armEnded(split, yesGoesOn);
}

bool Interpreter::sharesPathWith(std::uint32_t time, std::uint32_t branch) const {
  for (const auto& [start, end] : deadEnds_)
    if (start <= time && time <= end)
      return false;
  return branch <= 1 || branches_.back() <= time || llvm::is_contained(branches_, branch);
}

} // namespace cudals::cuda::evaluator
