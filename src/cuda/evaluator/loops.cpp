#include "machine.h"
#include "models.h"

#include <clang/AST/ASTContext.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// The steps that a host loop may take. One that fills an array with known values gets more, since
/// kernels may use them as indices, and so does one that goes through several kernels.
constexpr std::int64_t kHostLoopSteps = 25'000;
constexpr std::int64_t kFillingLoopSteps = 300'000;
/// How much of a long array of integers is filled in, for the first block to read.
constexpr std::int64_t kFilledElements = 256;
/// Loops that halve or double their counter end within this many iterations.
constexpr int kShortLoop = 12;

} // namespace

struct Machine::LoopRun {
  const Stmt& statement;
  const Stmt* declaration = nullptr;
  const Expr* condition = nullptr;
  const Stmt* variable = nullptr;
  const Stmt* body = nullptr;
  const Expr* increment = nullptr;
  const LoopFacts* facts = nullptr;

  int iterations = 0;
  int undecidedIterations = 0;
  /// Whether the trips have been counted, and so are known to be affordable.
  bool counted = false;
  /// The iteration at which to skip ahead, and the number of the last.
  std::int64_t skipsAt = 0;
  std::int64_t lastIteration = 0;
  std::int64_t firstStep = 0;
  ObjectId firstObject = 0;
  std::uint32_t barriers = 0;
  /// How many pairs of a launch and a kernel were known before the second iteration.
  std::size_t knownLaunches = 0;
  /// Where the loop's writes, and those of its last iteration, begin in `writes_`.
  std::size_t firstWrite = 0;
  std::size_t lastWrites = 0;
  /// The inductions before the second iteration, and what an iteration adds to them.
  SmallVector<Value, 2> earlier;
  SmallVector<Value, 2> strides;

  bool isInLastIteration() const {
    return counted && iterations == (skipsAt > 0 ? skipsAt : lastIteration);
  }
};

void Machine::executeLoop(const Stmt& statement) {
  LoopRun loop{.statement = statement};
  if (const auto* counted = dyn_cast<ForStmt>(&statement)) {
    execute(counted->getInit());
    loop.declaration = counted->getConditionVariableDeclStmt();
    loop.condition = counted->getCond();
    loop.body = counted->getBody();
    loop.increment = counted->getInc();
  } else if (const auto* tested = dyn_cast<WhileStmt>(&statement)) {
    loop.declaration = tested->getConditionVariableDeclStmt();
    loop.condition = tested->getCond();
    loop.body = tested->getBody();
  } else if (const auto* range = dyn_cast<CXXForRangeStmt>(&statement)) {
    execute(range->getInit());
    execute(range->getRangeStmt());
    execute(range->getBeginStmt());
    execute(range->getEndStmt());
    loop.condition = range->getCond();
    loop.variable = range->getLoopVarStmt();
    loop.body = range->getBody();
    loop.increment = range->getInc();
  } else {
    loop.condition = cast<DoStmt>(statement).getCond();
    loop.body = cast<DoStmt>(statement).getBody();
  }
  executeLoop(loop);
}

void Machine::executeLoop(LoopRun& loop) {
  const Path before = path_;
  Exit end = openExit();
  loop.firstStep = steps_ - deviceSteps_;
  loop.firstObject = memory.nextId();
  loop.firstWrite = writes_.size();
  loop.barriers = barriers_;
  frame_->breaks.push_back(&end);
  for (; isRunning(); ++loop.iterations) {
    const std::size_t locals = locals_.size();
    execute(loop.declaration);
    if (loop.condition && (loop.iterations > 0 || !isa<DoStmt>(loop.statement))) {
      const std::size_t temporaries = temporaries_.size();
      const Value condition = evaluate(loop.condition);
      closeScope(temporaries_, temporaries);
      const Split sides = split(condition);
      enter(sides, false);
      park(end);
      enter(sides, true);
      if (sides.forks && ++loop.undecidedIterations > 1)
        path_.assumed |= path_.active;
    }
    if (isRunning() && loop.iterations > 0 && !shortenLoop(loop)) {
      forgetLoopEffects(loop, false);
      break;
    }
    loop.lastWrites = writes_.size();
    if (isRunning()) {
      const Path atStart = path_;
      const llvm::SaveAndRestore last(inLastIteration_, loop.isInLastIteration());
      Exit next = openExit();
      frame_->continues.push_back(&next);
      execute(loop.variable);
      execute(loop.body);
      frame_->continues.pop_back();
      resume(next);
      rejoin(atStart);
      execute(loop.increment);
    }
    closeScope(locals_, locals);
  }
  frame_->breaks.pop_back();
  resume(end);
  rejoin(before);
}

/// Skips to the last iteration where running them all would cost too much. False if the loop must
/// be given up instead.
bool Machine::shortenLoop(LoopRun& loop) {
  if (!loop.facts)
    loop.facts = &program.factsOfLoop(loop.statement, loop.condition, loop.increment, loop.body);
  if (loop.undecidedIterations > 2)
    return false;
  if (loop.iterations == 1) {
    loop.knownLaunches = launchRecords_.size();
    const Quiet quiet(*this);
    for (const Expr* induction : loop.facts->inductions)
      loop.earlier.push_back(peek(evaluate(induction), induction->getType()));
    return true;
  }
  const auto fillsArray = [&](const Write& write) {
    return write.isKnown && write.extent.begin > 0 && write.object < loop.firstObject &&
           memory[write.object].size.bits >= 64;
  };
  const bool fills =
      !onDevice() && llvm::any_of(llvm::drop_begin(writes_, loop.lastWrites), fillsArray);
  const bool changesKernel = launchRecords_.size() > loop.knownLaunches;
  const std::int64_t left = stepLimit_ - steps_;
  const std::int64_t allowance = onDevice()      ? std::min(loopAllowance_, left / 3)
                                 : changesKernel ? std::max(kHostLoopSteps, left / 3)
                                 : fills         ? std::min(kFillingLoopSteps, left / 12)
                                                 : kHostLoopSteps;
  const std::int64_t spent = steps_ - deviceSteps_ - loop.firstStep;
  if (loop.iterations == 2) {
    if (const std::optional<std::int64_t> trips = remainingTrips(loop)) {
      loop.counted = true;
      const std::int64_t affordable = 2 * allowance / std::max<std::int64_t>(spent, 1);
      loop.lastIteration = *trips + 1;
      if (*trips > 2 && *trips > affordable)
        loop.skipsAt = fills && affordable > 2 * kFilledElements ? kFilledElements : 2;
    }
  }
  if (loop.iterations == loop.skipsAt) {
    forgetLoopEffects(loop, true);
    stepInductions(loop, loop.lastIteration - loop.iterations);
    loop.firstStep = steps_ - deviceSteps_;
    return true;
  }
  const bool mayEndSoon =
      loop.counted || (loop.iterations < kShortLoop && loop.facts->inductions.empty());
  return spent <= (mayEndSoon ? 4 : 1) * allowance;
}

/// The iterations that every active thread still runs, the coming one included.
std::optional<std::int64_t> Machine::remainingTrips(LoopRun& loop) {
  const auto* test = cast_or_null<BinaryOperator>(loop.facts->countingTest);
  if (!test || loop.undecidedIterations > 0 || test->getLHS()->getType()->isFloatingType())
    return std::nullopt;
  const Quiet quiet(*this);
  const auto subtract = [](const Scalar& left, const Scalar& right) {
    return apply(BO_Sub, left, right, kInt64);
  };
  for (const auto& [induction, earlier] : llvm::zip(loop.facts->inductions, loop.earlier))
    loop.strides.push_back(zip(peek(evaluate(induction), induction->getType()), earlier, subtract));
  const bool descends = test->getOpcode() == BO_GT || test->getOpcode() == BO_GE;
  std::array<Value, 3> gaps;
  for (std::size_t trip = 0; trip < gaps.size(); ++trip) {
    if (trip > 0)
      stepInductions(loop, 1);
    const Value left = evaluate(test->getLHS());
    const Value right = evaluate(test->getRHS());
    gaps[trip] = descends ? zip(left, right, subtract) : zip(right, left, subtract);
  }
  stepInductions(loop, -2);

  const bool includesBound = test->getOpcode() == BO_LE || test->getOpcode() == BO_GE;
  std::int64_t fewest = INT64_MAX;
  path_.active.forEach([&](int lane) {
    const Scalar& gap = gaps[0][lane];
    const std::int64_t closing = subtract(gap, gaps[1][lane]).bits;
    if (gap.is(Scalar::Unknown) || gaps[2][lane].is(Scalar::Unknown) || gap.object ||
        gap.bits < 0 || gap.bits > Extent::kFar || closing <= 0 ||
        closing != subtract(gaps[1][lane], gaps[2][lane]).bits)
      fewest = 0;
    else
      fewest = std::min(fewest, (gap.bits - (includesBound ? 0 : 1)) / closing + 1);
  });
  return fewest > 0 && isRunning() ? std::optional(fewest) : std::nullopt;
}

void Machine::stepInductions(LoopRun& loop, std::int64_t trips) {
  const Quiet quiet(*this);
  for (const auto& [induction, stride] : llvm::zip(loop.facts->inductions, loop.strides)) {
    const Value address = evaluate(induction);
    poke(address, program.sizeOf(induction->getType()),
         zip(peek(address, induction->getType()), stride,
             [&](const Scalar& value, const Scalar& step) { return advance(value, step, trips); }));
  }
}

void Machine::forgetLoopEffects(LoopRun& loop, bool keepInductions) {
  exhaustive_ = false;
  llvm::SmallDenseSet<ObjectId, 4> kept;
  // For each object: all that the loop wrote, and what its last iteration did.
  llvm::SmallMapVector<ObjectId, std::pair<Extent, Extent>, 8> changed;
  for (std::size_t index = loop.firstWrite; index < writes_.size(); ++index) {
    auto& [all, last] = changed[writes_[index].object];
    all.cover(writes_[index].extent);
    if (index >= loop.lastWrites)
      last.cover(writes_[index].extent);
  }
  steps_ += writes_.size() - loop.firstWrite;
  SmallVector<std::pair<ObjectId, Extent>> blurred;
  for (const auto& [id, extents] : changed) {
    const auto& [all, last] = extents;
    // A loop that turns to another allocation in each iteration may write or release any of them.
    if (!onDevice() && last.empty() && id < loop.firstObject &&
        llvm::is_contained(allocations_, id))
      for (const ObjectId allocation : allocations_)
        memory[allocation].escaped = true;
    const bool staysPut = all.begin == last.begin && all.end == last.end && isOwn(memory[id]);
    const bool marches = !onDevice() && loop.iterations == kFilledElements && all.end == last.end &&
                         all.end - all.begin == (last.end - last.begin) * kFilledElements;
    blurred.emplace_back(id, staysPut  ? all
                             : marches ? Extent{all.end, Extent::kFar}
                                       : Extent::everything());
  }
  {
    const Quiet quiet(*this);
    if (keepInductions)
      for (const Expr* induction : loop.facts->inductions)
        kept.insert(evaluate(induction)[firstActive()].object);
    for (const Mutation& mutation : loop.facts->conditionalMutations) {
      const QualType type = mutation.place->getType();
      const Value place = evaluate(mutation.place);
      const Scalar address = place[firstActive()];
      if (!mutation.place->isGLValue())
        blurred.emplace_back(address.object, Extent::everything());
      else if (!mutation.isIndirect)
        blurred.emplace_back(address.object,
                             address.isKnown() && program.sizeOf(type) > 0
                                 ? Extent{address.bits, address.bits + program.sizeOf(type)}
                                 : Extent::everything());
      else if (memory[address.object].expired)
        continue;
      else if (type->isPointerType())
        blurred.emplace_back(peek(place, type)[firstActive()].object, Extent::everything());
      else
        for (const ObjectId pointee : memory.pointees(address.object))
          blurred.emplace_back(pointee, Extent::everything());
    }
  }
  for (const auto& [id, extent] : blurred)
    if (id && !memory[id].expired && !kept.contains(id))
      blur(id, extent);

  if (onDevice() && (barriers_ != loop.barriers || loop.facts->mayHideBarrier))
    synchronize({.site = siteOf(&loop.statement), .isExact = false});
  if (onDevice() && loop.facts->returns) {
    notify(&Observer::threadsReturn);
    frame_->assumed |= path_.active;
  }
  if (!onDevice() && loop.facts->hasConditionalCall)
    runtime.streams.waitForAll();
}

void Machine::blur(ObjectId id, const Extent& extent) {
  if (!isOwn(memory[id])) {
    clobber(id, false);
    return;
  }
  // A variable that accumulates data stays data, and a pointer stays in its object.
  const Cell* cell = Memory::find(memory[id].state, extent.begin, extent.end - extent.begin);
  if (onDevice() && cell && !cell->isFill) {
    const Scalar old = cell->value[firstActive()];
    Scalar unknown =
        fresh(old.flags | Scalar::Varies | (old.is(Scalar::Varies) ? 0 : Scalar::Murky));
    unknown.object = old.object;
    pokeOwn(Scalar::pointer(id, extent.begin), {.size = cell->size, .value = unknown},
            path_.active);
    return;
  }
  memory.forget(id, extent);
  memory[id].blurred = true;
  writes_.push_back({id, extent});
}

} // namespace cudals::cuda::evaluator
