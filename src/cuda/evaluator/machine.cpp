#include "machine.h"

#include "models.h"

#include <clang/AST/ASTContext.h>
#include <spdlog/spdlog.h>

namespace cudals::cuda::evaluator {

Machine::Machine(const frontend::ParsedUnit& unit) : program(unit), calls_(1) {}

void Machine::reset(const RunOptions& options) {
  options_ = options;
  summary_ = {};
  memory.clear();
  runtime = RuntimeState();
  startsAtMain_ = standInsRejected_ = halted_ = false;
  globalsUnknown_ = true;
  standInSources_.clear();
  testedForOne_.clear();
  steps_ = deviceSteps_ = 0;
  stepLimit_ = options.steps;
  path_ = {};
  setActive(Lanes::firstOf(1));
  branches_ = {0};
  deadEnds_.clear();
  calls_ = {Site{}};
  locals_.clear();
  temporaries_.clear();
  writes_.clear();
  allocations_.clear();
  statics_.clear();
  hostCopies_.clear();
  foreign_.clear();
  if (options.repeatLaunches)
    launchRecords_.clear();
}

Scalar Machine::standIn(std::uint64_t term, std::int64_t model) {
  const auto source = static_cast<std::uint16_t>(1U << (standInSources_.size() % 16));
  return {.bits = model,
          .term = term - model,
          .sources = standInSources_.try_emplace(term >> 2, source).first->second,
          .flags = Scalar::Assumed};
}

Scalar Machine::input(clang::QualType type, std::uint64_t term) {
  if (type->isReferenceType() || (type->isPointerType() && !type->isFunctionPointerType())) {
    ObjectId& id = foreign_[term >> 2];
    if (!id) {
      id = memory.create(Space::Foreign, Allocator::None, Scalar::lost());
      memory[id].preexisting = true;
      memory[id].state.written = Extent::everything();
    }
    return Scalar::pointer(id);
  }
  const NumberType number = NumberType::of(type);
  if (number.isInteger() && number.bytes >= 4 && !type->isEnumeralType())
    return standIn(term, options_.standInSize);
  return Scalar::unknown(term, 0);
}

Scalar Machine::handleOf(const clang::NamedDecl& decl) {
  ObjectId& id = statics_[decl.getCanonicalDecl()];
  if (!id) {
    id = memory.create(Space::Handle, Allocator::None, Scalar::lost());
    memory[id].decl = &decl;
  }
  return Scalar::pointer(id);
}

void Machine::bindInputs(Call& call) {
  for (const clang::ParmVarDecl* parameter : call.callee->parameters()) {
    const clang::QualType type = parameter->getType();
    const Scalar value =
        input(isAggregate(type) ? program.context().VoidPtrTy : type, memory.freshTerm());
    if (value.object)
      memory[value.object].decl = parameter;
    call.arguments.push_back(value);
  }
}

RunSummary Machine::runHost(const clang::FunctionDecl& function, const RunOptions& options) {
  reset(options);
  Call call{.callee = &function, .facts = program.factsOf(function)};
  bindInputs(call);
  const clang::QualType pointer = program.context().VoidPtrTy;
  if (llvm::isa<clang::CXXMethodDecl>(function))
    call.self = input(pointer, memory.freshTerm());
  if (isAggregate(function.getReturnType()))
    call.destination = input(pointer, memory.freshTerm());
  if (function.isMain()) {
    startsAtMain_ = true;
    globalsUnknown_ = false;
    if (!call.arguments.empty())
      call.arguments[0] = options.defaultArguments ? Scalar::integer(1) : fresh(0);
  }
  if (call.facts.definition)
    follow(call);
  entered.insert(function.getCanonicalDecl());
  summary_.allocates = !allocations_.empty();
  summary_.steps = steps_;
  return summary_;
}

RunSummary Machine::runKernel(const clang::FunctionDecl& kernel, const Dim3& block,
                              const RunOptions& options) {
  reset(options);
  Call call{.callee = &kernel};
  bindInputs(call);
  LaunchRequest request{.arguments = call.arguments};
  request.launch.kernel = &kernel;
  request.launch.shapeGuessed = true;
  request.launch.sharedBytes = fresh();
  for (int axis = 0; axis < 3; ++axis) {
    request.launch.block[axis] = Scalar::integer(block[axis]);
    request.launch.grid[axis] = fresh();
  }
  startLaunch(request);
  summary_.steps = steps_;
  return summary_;
}

bool Machine::spend(std::int64_t steps) {
  steps_ += steps + memory.takeWork();
  if (steps_ > stepLimit_) {
    (onDevice() ? summary_.kernelRuns.back().ranOutOfSteps : summary_.ranOutOfSteps) |= !halted_;
    halt(nullptr);
  }
  return isRunning();
}

void Machine::halt(const clang::Stmt* cause) {
  if (cause && !halted_)
    spdlog::debug("checks: cannot evaluate the {} at {}", cause->getStmtClassName(),
                  cause->getBeginLoc().printToString(program.unit().sourceManager()));
  halted_ = true;
  setActive({});
}

void Machine::terminate() {
  if (onDevice())
    notify(&Observer::threadsReturn);
  setActive({});
}

void Machine::setActive(const Lanes& lanes) {
  path_.active = halted_ ? Lanes() : lanes;
  firstActive_ = path_.active.first();
  activeCount_ = path_.active.count();
}

Value Machine::offset(const Value& address, std::int64_t bytes) {
  if (bytes == 0)
    return address;
  return map(address, [&](const Scalar& scalar) { return scalar.plus(bytes); });
}

bool Machine::isUndecided(const Scalar& truth) const {
  // A kernel follows the stand-in sizes, which keeps its threads in step. The host tries both ways.
  return truth.is(onDevice() ? Scalar::Unknown : Scalar::Unknown | Scalar::Assumed);
}

Split Machine::split(const Value& condition) {
  Split result;
  const auto sort = [&](const Scalar& truth, auto&& addTo) {
    if (isUndecided(truth)) {
      addTo(result.yes);
      addTo(result.no);
      result.forks = true;
      result.undecided = truth;
      result.isUniform = !onDevice() || (condition.isUniform() && !truth.is(Scalar::Varies));
      const bool isData = truth.is(Scalar::Varies) && !truth.is(Scalar::Murky | Scalar::Indexed);
      if (!result.isUniform)
        addTo(isData ? result.dataDependent : result.doubtful);
      return;
    }
    addTo(truth.bits ? result.yes : result.no);
    if (truth.is(Scalar::Assumed)) {
      assumedSources_ |= truth.sources;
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
  standInsDivide_ |= !condition.isUniform() && result.assumed.any() &&
                     condition[result.assumed.first()].sources != 0 && result.yes.any() &&
                     result.no.any();
  if (!result.forks)
    return result;
  ++forks_;
  ++doubts_;
  lastFork_ = result.undecided;
  if (onDevice() && lastFork_.is(Scalar::Signal))
    notify(&Observer::threadsPoll);
  if (onDevice() && result.isUniform && lastFork_.is(Scalar::FromBlockIdx | Scalar::Signal))
    branches_.front() = 1; // From here on, what this block does may be what no other block does.
  return result;
}

void Machine::enter(const Split& split, bool side) {
  setActive(side ? split.yes : split.no);
  if (!onDevice())
    return;
  path_.dataDependent |= split.dataDependent;
  path_.doubtful |= split.doubtful;
  path_.assumed |= split.assumed;
}

Exit Machine::openExit() const {
  return {.forks = forks_, .locals = locals_.size()};
}

namespace {

Blend blendOf(const Lanes& arriving, const Lanes& present, const Scalar& fork, bool isUniform) {
  return {.replaced = arriving - present,
          .joined = arriving & present,
          .salt = fork.term,
          .flags = (fork.flags & ~Scalar::Assumed) | (isUniform ? 0U : Scalar::Varies)};
}

} // namespace

void Machine::park(Exit& exit) {
  if (!isRunning())
    return;
  const bool isUniform = path_.certain() == path_.active;
  if (exit.state)
    memory.absorb(*exit.state, blendOf(path_.active, exit.path.active, lastFork_, isUniform));
  else if (exit.forks != forks_)
    exit.state = std::make_unique<Snapshot>(memory);
  exit.path.active |= path_.active;
  exit.path.dataDependent |= path_.dataDependent & path_.active;
  exit.path.doubtful |= path_.doubtful & path_.active;
  setActive({});
}

void Machine::resume(Exit& exit) {
  if (exit.path.active.none())
    return;
  if (exit.state && !halted_)
    memory.restore(std::move(exit.state), blendOf(exit.path.active, path_.active, lastFork_,
                                                  exit.path.certain() == exit.path.active));
  exit.state.reset();
  path_.dataDependent |= exit.path.dataDependent;
  path_.doubtful |= exit.path.doubtful;
  setActive(path_.active | exit.path.active);
  exit.path = {};
}

void Machine::rejoin(const Path& before) {
  path_.assumed = before.assumed | frame_->assumed;
  if (!onDevice())
    return;
  // A lane is as certain as it was before the construct, unless it may have jumped out of it.
  path_.dataDependent = before.dataDependent;
  path_.doubtful = before.doubtful;
  const auto keepDoubts = [&](const Exit& exit) {
    path_.dataDependent |= exit.path.dataDependent;
    path_.doubtful |= exit.path.doubtful;
  };
  keepDoubts(frame_->returned);
  for (const Exit* exit : llvm::concat<Exit* const>(frame_->breaks, frame_->continues))
    keepDoubts(*exit);
  for (const auto& [label, exit] : frame_->labels)
    keepDoubts(exit);
}

void Machine::choose(const Split& split, llvm::function_ref<void()> yes,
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
    const std::uint32_t start = ++now_;
    if (split.isUniform)
      branches_.push_back(start);
    side();
    if (split.isUniform) {
      branches_.pop_back();
      if (!isRunning() && onDevice())
        deadEnds_.emplace_back(start, now_);
    }
    ++now_;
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
  const Scalar& condition = split.undecided;
  if (condition.is(Scalar::Assumed) && yesGoesOn != noGoesOn)
    standInsRejected_ |= condition.is(Scalar::Unknown) || (condition.bits != 0) == noGoesOn;
}

bool Machine::sharesPathWith(std::uint32_t time, std::uint32_t branch) const {
  for (const auto& [start, end] : deadEnds_)
    if (start <= time && time <= end)
      return false;
  return branch <= 1 || branches_.back() <= time || llvm::is_contained(branches_, branch);
}

Evaluator::Evaluator(const frontend::ParsedUnit& unit)
    : machine_(std::make_unique<Machine>(unit)) {}

Evaluator::~Evaluator() = default;

const Evaluation& Evaluator::evaluation() const {
  return *machine_;
}

void Evaluator::setObservers(std::vector<Observer*> observers) {
  machine_->observers = std::move(observers);
}

RunSummary Evaluator::runHost(const clang::FunctionDecl& function, const RunOptions& options) {
  return machine_->runHost(function, options);
}

RunSummary Evaluator::runKernel(const clang::FunctionDecl& kernel, const Dim3& block,
                                const RunOptions& options) {
  return machine_->runKernel(kernel, block, options);
}

bool Evaluator::hasEntered(const clang::FunctionDecl& function) const {
  return machine_->entered.contains(function.getCanonicalDecl());
}

bool Evaluator::hasReached(const clang::Stmt& launch) const {
  return machine_->reachedLaunches.contains(&launch);
}

} // namespace cudals::cuda::evaluator
