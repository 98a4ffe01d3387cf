#include "cudals/cuda/attributes.h"
#include "machine.h"
#include "models.h"

#include <clang/AST/ASTContext.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// How many launches with different sizes or arguments are evaluated for one `<<<…>>>`.
constexpr std::size_t kMaxLaunchesPerSite = 4;
/// A grid of up to this many blocks is evaluated whole, steps permitting.
constexpr std::int64_t kSmallGrid = 4;
constexpr std::int64_t kStandInGrid = 12;

bool isUsableExtent(const Scalar& extent, std::int64_t limit) {
  return extent.isKnown() && extent.bits >= 1 && extent.bits <= limit;
}

/// A hash of which parameters point into the same object.
std::uint64_t aliasingOf(ArrayRef<Launch::Pointer> pointers) {
  std::uint64_t hash = 0;
  llvm::SmallDenseMap<ObjectId, unsigned, 8> firstArguments;
  for (const Launch::Pointer& pointer : pointers)
    if (const auto [first, isNew] = firstArguments.try_emplace(pointer.object, pointer.argument);
        !isNew)
      hash = mix(mix(hash, first->second), pointer.argument);
  return hash;
}

} // namespace

Value Machine::builtin(int variable, int axis) {
  if (static_cast<Builtin>(variable) == Builtin::WarpSize)
    return Scalar::integer(kLanesPerWarp);
  if (!onDevice() || axis > 2)
    return {};
  switch (static_cast<Builtin>(variable)) {
  case Builtin::ThreadIdx:
    readsThreadIndex_ = true;
    return threadIndex_[axis];
  case Builtin::BlockIdx:
    readsBlockIndex_[axis] = true;
    return Scalar{.bits = block_->index[axis], .flags = Scalar::FromBlockIdx};
  case Builtin::BlockDim:
    return Scalar::integer(block_->shape[axis]);
  default:
    return grid_[axis];
  }
}

std::array<Scalar, 3> Machine::readDim3(const Scalar& address) {
  std::array<Scalar, 3> extents;
  for (int axis = 0; axis < 3; ++axis)
    extents[axis] = peek(address.plus(4 * axis), program.context().UnsignedIntTy).uniform();
  return extents;
}

void Machine::evaluateLaunch(const CallExpr& expression) {
  Call call{.expression = &expression, .written = {expression.getArgs(), expression.getNumArgs()}};
  const auto* configuration = dyn_cast_or_null<CallExpr>(*std::next(expression.child_begin()));
  if (!configuration || configuration->getNumArgs() != 4) {
    halt(&expression);
    return;
  }
  LaunchRequest request;
  request.launch.site = siteOf(&expression);
  request.launch.kernel = resolveCallee(expression, call);
  request.launch.grid = readDim3(evaluate(configuration->getArg(0))[firstActive()]);
  request.launch.block = readDim3(evaluate(configuration->getArg(1))[firstActive()]);
  request.launch.sharedBytes = evaluate(configuration->getArg(2))[firstActive()];
  request.stream = evaluate(configuration->getArg(3))[firstActive()];
  for (const Expr* argument : call.written)
    request.arguments.push_back(evaluate(argument));
  if (!onDevice()) {
    startLaunch(request);
    return;
  }
  // A launch from the device is checked for its sizes, and its kernel on its own.
  reachedLaunches.insert(&expression);
  if ((path_.certain() - path_.assumed).has(firstActive()))
    notify(&Observer::nestedLaunch, request.launch);
  for (const Value& argument : request.arguments)
    clobber(argument, true);
}

/// Fills `Launch::pointers`, and returns all the objects that the kernel may write.
SmallVector<ObjectId> Machine::findPointers(LaunchRequest& request) {
  SmallVector<ObjectId> writable;
  const FunctionDecl* kernel = request.launch.kernel;
  for (unsigned index = 0; index < request.arguments.size(); ++index) {
    const ObjectId id = request.arguments[index].uniform().object;
    if (!id || memory[id].space == Space::Handle)
      continue;
    const QualType type = kernel && index < kernel->getNumParams()
                              ? kernel->getParamDecl(index)->getType()
                              : program.context().VoidPtrTy;
    if (!isAggregate(type)) {
      request.launch.pointers.push_back({id, index, true});
      if (type->getPointeeType().isNull() || !type->getPointeeType().isConstQualified())
        writable.push_back(id);
    }
    SmallVector<ObjectId> inner = memory.pointees(id);
    for (std::size_t next = 0; next < inner.size() && next < 64; ++next) {
      if (memory[inner[next]].space == Space::Handle)
        continue;
      request.launch.pointers.push_back({inner[next], index, false});
      writable.push_back(inner[next]);
      llvm::append_range(inner, memory.pointees(inner[next]));
    }
  }
  // What a device variable points to is within reach of every kernel.
  for (const ObjectId holder : memory.pointerHolders())
    if (memory[holder].allocator == Allocator::Variable && memory[holder].space != Space::Host)
      llvm::append_range(writable, memory.pointees(holder));
  for (const auto& [decl, id] : statics_)
    if (memory[id].space == Space::Device || memory[id].space == Space::Managed)
      writable.push_back(id);
  llvm::sort(writable);
  return writable;
}

void Machine::startLaunch(LaunchRequest& request) {
  if (!isRunning())
    return;
  Launch& launch = request.launch;
  const FunctionDecl* kernel = launch.kernel;
  reachedLaunches.insert(launch.site.statement);
  launch.isDeferred = runtime.capturing;
  launch.historyKnown = startsAtMain_ && !runtime.sawUnknownCode;
  if (const auto optIn = runtime.sharedOptIns.find(kernel ? kernel->getCanonicalDecl() : nullptr);
      optIn != runtime.sharedOptIns.end())
    launch.sharedOptIn = optIn->second;
  if (runtime.unknownOptIn)
    launch.sharedOptIn = fresh();
  const SmallVector<ObjectId> writable = findPointers(request);
  for (const Launch::Pointer& pointer : launch.pointers)
    assumeReleasingPath(pointer.object);

  std::uint64_t fingerprint = launch.sharedBytes.bits;
  std::int64_t threads = 1;
  bool isValid = true;
  Dim3 knownShape{};
  for (int axis = 0; axis < 3; ++axis) {
    knownShape[axis] = isUsableExtent(launch.block[axis], kMaxLanes) ? launch.block[axis].bits : 0;
    threads *= knownShape[axis];
    isValid &= !launch.block[axis].isKnown() || knownShape[axis] > 0;
    isValid &= !launch.grid[axis].isKnown() || isUsableExtent(launch.grid[axis], INT32_MAX);
    fingerprint = mix(mix(fingerprint, knownShape[axis]), launch.grid[axis].bits);
  }
  isValid &= threads <= kMaxLanes;
  for (const Value& argument : request.arguments) {
    const Scalar& scalar = argument.uniform();
    const Object& target = memory[scalar.object];
    fingerprint = mix(fingerprint, scalar.is(Scalar::Float) ? 0 : scalar.bits);
    fingerprint = mix(fingerprint, target.size.bits * 16 + static_cast<int>(target.space) * 2 +
                                       target.state.written.empty());
  }
  fingerprint = mix(fingerprint, aliasingOf(launch.pointers));
  LaunchRecord& record = launchRecords_[{launch.site.statement, kernel}];
  // A loop's last launch is the one that meets the end of the data.
  const std::size_t allowed = kMaxLaunchesPerSite + (inLastIteration_ ? 1 : 0);
  launch.isRepeat = launch.site && (llvm::is_contained(record.fingerprints, fingerprint) ||
                                    record.fingerprints.size() >= allowed);
  const bool hasBody = kernel && program.factsOf(*kernel).definition;
  if (hasBody && threads == 0)
    summary_.unshapedLaunches.push_back({kernel, knownShape});

  launch_ = &launch;
  launchWrites_.clear();
  blockWrites_.clear();
  exhaustive_ = false;
  notify(&Observer::launchBegins, launch);
  const bool evaluates = hasBody && isValid && threads > 0 && !launch.isRepeat;
  if (evaluates) {
    const int repeats = launch.site ? record.fingerprints.size() : 0;
    record.fingerprints.push_back(fingerprint);
    runGrid(request, std::min(options_.stepsPerLaunch >> repeats, (stepLimit_ - steps_) / 2));
    for (const auto& [index, pointer] : llvm::enumerate(launch.pointers))
      if (!launchWrites_.lookup(pointer.object).empty())
        record.writtenPointers.insert(index);
  }
  notify(&Observer::launchEnds);
  launch_ = nullptr;
  finishLaunch(request, writable,
               !evaluates && llvm::is_contained(record.fingerprints, fingerprint) ? &record
                                                                                  : nullptr);
}

/// Applies what the kernel wrote to the host's view. Without an evaluation, `earlier` stands in.
void Machine::finishLaunch(const LaunchRequest& request, ArrayRef<ObjectId> writable,
                           const LaunchRecord* earlier) {
  if (earlier)
    for (const auto& [index, pointer] : llvm::enumerate(request.launch.pointers))
      if (earlier->writtenPointers.contains(index) && !memory[pointer.object].holdsPointers &&
          request.arguments[pointer.argument].uniform().bits == 0)
        launchWrites_[pointer.object] = Extent::everything();
  const bool knowsStream = request.stream.object || request.stream.isKnown();
  const ObjectId stream = request.stream.object;
  if (!knowsStream)
    runtime.streams.waitForAll();
  const std::uint32_t ticket = runtime.streams.enqueue(stream);
  for (const auto& [id, extent] : launchWrites_) {
    if (extent.empty() || memory[id].space == Space::Constant)
      continue;
    memory.forget(id, exhaustive_ || memory[id].holdsPointers || writesInOrder(id)
                          ? extent
                          : Extent::everything());
    writes_.push_back({id, Extent::everything()});
    if (knowsStream && memory[id].space != Space::Host)
      notePending(Scalar::pointer(id), {request.launch.site, extent, stream, ticket, true, true});
  }
  if (runtime.capturing)
    for (const Launch::Pointer& pointer : request.launch.pointers)
      if (pointer.isDirect)
        notePending(Scalar::pointer(pointer.object),
                    {.site = request.launch.site, .writes = false, .byKernel = true});
  if (exhaustive_)
    return;
  for (const ObjectId id : writable)
    if (!memory[id].holdsPointers && memory[id].space != Space::Foreign && !writesInOrder(id))
      clobber(id, false);
}

/// Whether each block writes the next part of the object, so that the first and the last block
/// bound what all of them write.
bool Machine::writesInOrder(ObjectId id) const {
  if (blockWrites_.size() < 3 || !grid_[0].isKnown() || grid_[1].known() != 1 ||
      grid_[2].known() != 1 || blockWrites_[1].first != grid_[0].bits - 1 || assumedSources_ != 0)
    return false;
  const Extent first = blockWrites_[0].second.lookup(id);
  return llvm::all_of(blockWrites_, [&](const auto& block) {
    const Extent part = block.second.lookup(id);
    return !part.empty() && part.begin >= 0 &&
           part.begin == first.begin + block.first * (first.end - first.begin);
  });
}

void Machine::runGrid(const LaunchRequest& request, std::int64_t steps) {
  const Launch& launch = request.launch;
  Block block;
  Dim3 extent{};
  assumedSources_ = 0;
  std::uint16_t gridSources = 0;
  bool knowsEnd = true;
  for (int axis = 0; axis < 3; ++axis) {
    block.shape[axis] = launch.block[axis].bits;
    grid_[axis] = launch.grid[axis];
    if (grid_[axis].is(Scalar::Unknown) || grid_[axis].bits < 1 || grid_[axis].bits > INT32_MAX) {
      grid_[axis] = standIn(memory.freshTerm(), kStandInGrid);
      knowsEnd = false;
    }
    extent[axis] = grid_[axis].bits;
    gridSources |= grid_[axis].sources;
  }
  block.threads = block.shape[0] * block.shape[1] * block.shape[2];
  const bool isKnownGrid = llvm::all_of(grid_, [](const Scalar& size) { return size.isKnown(); });
  const bool isSmall = isKnownGrid && extent[0] <= kSmallGrid && extent[1] <= kSmallGrid &&
                       extent[0] * extent[1] * extent[2] <= kSmallGrid;

  // The first block, the last for bounds, and the first's neighbours for races.
  SmallVector<Dim3, 8> chosen{Dim3{}};
  const auto choose = [&](const Dim3& index) {
    if (index[0] < extent[0] && index[1] < extent[1] && index[2] < extent[2] &&
        !llvm::is_contained(chosen, index))
      chosen.push_back(index);
  };
  if (knowsEnd)
    choose({extent[0] - 1, extent[1] - 1, extent[2] - 1});
  choose({1, 0, 0});
  choose({0, 1, 0});
  choose({0, 0, 1});
  choose({isSmall ? 2 : 0, 0, 0});
  choose({0, isSmall ? 2 : 0, 0});
  choose({0, 0, isSmall ? 2 : 0});
  // In a grid-stride loop, or a grid with blocks to spare, some other block meets the end.
  std::int64_t largest = 0;
  for (const Value& argument : request.arguments)
    largest = std::max(largest, argument.uniform().known().value_or(0));
  if (isKnownGrid && extent[1] == 1)
    choose({largest / block.threads % extent[0], 0, 0});

  const Path hostPath = path_;
  const std::vector<std::uint32_t> hostBranches = std::exchange(branches_, {0});
  const std::int64_t hostLimit = stepLimit_;
  const std::int64_t start = steps_;
  const std::size_t hostWrites = writes_.size();
  readsBlockIndex_ = {};
  wrapsBlockIndex_ = false;
  exhaustive_ = isSmall;
  loopAllowance_ = steps / 12;
  summary_.kernelRuns.push_back({launch.kernel});
  std::int64_t cost = 0;
  for (std::size_t next = 0; next < chosen.size(); ++next) {
    const Dim3 index = chosen[next];
    // Whether a grid has a second block along an axis shows in the kernel's use of that axis.
    const auto isPlausible = [&](int axis) {
      return index[axis] == 0 || grid_[axis].isKnown() ||
             (readsBlockIndex_[axis] && !testedForOne_.contains(launch.grid[axis].term >> 1));
    };
    const std::int64_t left = start + steps - steps_;
    const bool isWanted = isPlausible(0) && isPlausible(1) && isPlausible(2);
    if (!isWanted || cost > left) {
      summary_.kernelRuns.back().ranOutOfSteps |= isWanted;
      exhaustive_ = false;
      continue;
    }
    const std::int64_t before = steps_;
    stepLimit_ = steps_ + (block.number == 0 && chosen.size() > 1 ? left * 2 / 3 : left);
    block.index = index;
    blockWrites_.emplace_back().first = index[0];
    if (!runBlock(request, block)) {
      exhaustive_ = false;
      blockWrites_.back().second.clear();
    }
    cost = (steps_ - before) / 2;
    ++block.number;
    assumedSources_ |= gridSources;
    writes_.resize(hostWrites);
    // With an even number of periods, the middle block starts one, as the first block does.
    if (next == 0 && wrapsBlockIndex_ && grid_[0].isKnown())
      choose({extent[0] / 2, 0, 0});
  }
  deviceSteps_ += steps_ - start;
  stepLimit_ = hostLimit;
  branches_ = hostBranches;
  path_ = hostPath;
  setActive(hostPath.active);
}

bool Machine::runBlock(const LaunchRequest& request, const Block& block) {
  const FunctionDecl& kernel = *request.launch.kernel;
  Call call{.statement = request.launch.site.statement,
            .callee = &kernel,
            .facts = program.factsOf(kernel)};
  // Arguments are read as the host, then given to every thread.
  SmallVector<SmallVector<Cell, 1>, 6> parameters;
  path_ = {};
  setActive(Lanes::firstOf(1));
  const auto passed = [&](const Scalar& value, QualType type) {
    Scalar argument = value;
    if (value.is(Scalar::Unknown) && !value.object)
      argument =
          input(type, value.is(Scalar::Varies) ? memory.freshTerm() : value.term + value.bits);
    return argument;
  };
  for (const auto& [parameter, argument] : llvm::zip(kernel.parameters(), request.arguments)) {
    SmallVector<Cell, 1>& cells = parameters.emplace_back();
    SmallVector<Leaf> leaves;
    if (!isAggregate(parameter->getType()))
      cells.push_back({.value = passed(argument.uniform(), parameter->getType())});
    else if (!program.leavesOf(parameter->getType(), leaves, 128))
      cells = memory[argument.uniform().object].state.cells;
    else
      for (const Leaf& leaf : leaves)
        cells.push_back(
            {leaf.offset, program.sizeOf(leaf.type),
             passed(peek(offset(argument, leaf.offset), leaf.type).uniform(), leaf.type)});
  }

  block_ = &block;
  memory.setWidth(block.threads);
  setActive(Lanes::firstOf(block.threads));
  branches_ = {0};
  deadEnds_.clear();
  shared_.clear();
  threadIndex_[0] = generate([&](int lane) { return Scalar::integer(lane % block.shape[0]); });
  threadIndex_[1] =
      generate([&](int lane) { return Scalar::integer(lane / block.shape[0] % block.shape[1]); });
  threadIndex_[2] =
      generate([&](int lane) { return Scalar::integer(lane / (block.shape[0] * block.shape[1])); });
  readsThreadIndex_ = standInsDivide_ = false;
  dynamicShared_ = memory.create(Space::Shared, Allocator::Variable, request.launch.sharedBytes);
  memory[dynamicShared_].isDynamicShared = true;
  const std::size_t temporaries = temporaries_.size();
  for (const auto& [parameter, cells] : llvm::zip(kernel.parameters(), parameters)) {
    if (!isAggregate(parameter->getType())) {
      call.arguments.push_back(cells.front().value);
      continue;
    }
    const ObjectId copy = createLocal(parameter->getType(), parameter);
    memory[copy].state.cells = cells;
    temporaries_.push_back({copy});
    call.arguments.push_back(Scalar::pointer(copy));
  }

  notify(&Observer::blockBegins);
  follow(call);
  closeScope(temporaries_, temporaries);
  const bool finished = !std::exchange(halted_, false);
  setActive(Lanes::firstOf(block.threads));
  notify(&Observer::blockEnds, finished);
  block_ = nullptr;
  dynamicShared_ = 0;
  memory.setWidth(1);
  return finished;
}

} // namespace cudals::cuda::evaluator
