// A launch as the host sees it: its summary, and what its effects change.

#include "host_run.h"
#include "scenarios/input_choice.h"

#include <clang/AST/ASTContext.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// How many launches with different sizes or arguments are evaluated for one `<<<…>>>`.
constexpr std::size_t kMaxLaunchesPerSite = 4;
/// Fewer do not take a block through a kernel that has used up the rest of its budget.
constexpr std::int64_t kFewestSteps = 40'000;
/// For the host's code on the way to one more launch, so that a long `main` reaches them all.
constexpr std::int64_t kHostStepsPerLaunch = 4000;
/// Of the objects behind one argument, and of the scalars in one.
constexpr std::size_t kMostReachable = 64;
constexpr std::size_t kMostLeaves = 128;

bool isUsableExtent(const Scalar& extent, std::int64_t limit) {
  return extent.isKnown() && extent.bits >= 1 && extent.bits <= limit;
}

/// 0 where an extent is not known, or is invalid.
Dim3 shapeOf(const Launch& launch) {
  Dim3 shape{};
  for (int axis = 0; axis < 3; ++axis)
    shape[axis] = isUsableExtent(launch.block[axis], kMaxLanes) ? launch.block[axis].bits : 0;
  return shape;
}

bool canRun(const Launch& launch) {
  const Dim3 shape = shapeOf(launch);
  const std::int64_t threads = shape[0] * shape[1] * shape[2];
  return threads >= 1 && threads <= kMaxLanes && llvm::all_of(launch.grid, [](const Scalar& size) {
           return !size.isKnown() || isUsableExtent(size, INT32_MAX);
         });
}

/// With `__block_size__`, the kernel fixes its block, and a launch counts its clusters.
void applyFixedSizes(Launch& launch) {
  const auto sizes = specifierArguments(*launch.kernel, "block_size");
  for (std::size_t axis = 0; axis < 3 && !sizes.empty(); ++axis) {
    const auto sizeAt = [&](std::size_t index) {
      const std::optional<std::int64_t> size = sizes.size() % 3 == 0 ? sizes[index] : std::nullopt;
      return size ? Scalar::integer(*size) : Scalar::lost();
    };
    launch.block[axis] = sizeAt(axis);
    if (sizes.size() > 3 && !launch.shapeGuessed)
      launch.grid[axis] = product(launch.grid[axis], sizeAt(3 + axis));
  }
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

bool Launch::isReadOnly(const Pointer& pointer) const {
  if (kernel == nullptr || !pointer.isDirect || pointer.argument >= kernel->getNumParams())
    return false;
  const QualType pointee = kernel->getParamDecl(pointer.argument)->getType()->getPointeeType();
  return !pointee.isNull() && pointee.isConstQualified();
}

/// Fills `Launch::pointers`, and returns all the objects that the kernel may write.
SmallVector<ObjectId> HostRun::findPointers(Launch& launch, ArrayRef<Value> arguments) {
  SmallVector<ObjectId> writable;
  const FunctionDecl* kernel = launch.kernel;
  for (unsigned index = 0; index < arguments.size(); ++index) {
    const ObjectId id = arguments[index].uniform().object;
    if (!id || memory[id].space == Space::Handle)
      continue;
    const QualType type = kernel && index < kernel->getNumParams()
                              ? kernel->getParamDecl(index)->getType()
                              : program.context().VoidPtrTy;
    if (!isAggregate(type)) {
      launch.pointers.push_back({id, index, true});
      if (!launch.isReadOnly(launch.pointers.back()))
        writable.push_back(id);
    }
    SmallVector<ObjectId> inner = memory.pointees(id);
    for (std::size_t next = 0; next < inner.size() && next < kMostReachable; ++next) {
      if (memory[inner[next]].space == Space::Handle)
        continue;
      launch.pointers.push_back({inner[next], index, false});
      writable.push_back(inner[next]);
      llvm::append_range(inner, memory.pointees(inner[next]));
    }
  }
  // What a device variable points to is within reach of every kernel.
  for (const ObjectId holder : memory.pointerHolders())
    if (memory[holder].allocator == Allocator::Variable && memory[holder].space != Space::Host)
      llvm::append_range(writable, memory.pointees(holder));
  for (const auto& [decl, id] : world.statics)
    if (memory[id].space == Space::Device || memory[id].space == Space::Managed)
      writable.push_back(id);
  llvm::sort(writable);
  return writable;
}

std::uint64_t HostRun::fingerprintOf(const Launch& launch, ArrayRef<Value> arguments) const {
  std::uint64_t fingerprint = launch.sharedBytes.bits;
  const Dim3 shape = shapeOf(launch);
  for (int axis = 0; axis < 3; ++axis)
    fingerprint = mix(mix(fingerprint, shape[axis]), launch.grid[axis].bits);
  for (const Value& argument : arguments) {
    const Scalar& scalar = argument.uniform();
    const Object& target = memory[scalar.object];
    fingerprint = mix(fingerprint, scalar.is(Scalar::Float) ? 0 : scalar.bits);
    fingerprint = mix(mix(fingerprint, target.size.bits), static_cast<int>(target.space));
    fingerprint = mix(fingerprint, target.state.written.empty());
  }
  return mix(fingerprint, aliasingOf(launch.pointers));
}

LaunchSummary HostRun::summarize(Launch launch, ArrayRef<Value> arguments) {
  const FunctionDecl* kernel = launch.kernel;
  launch.isDeferred = runtime.capturing;
  launch.historyKnown = knowsHistory();
  launch.standInsRejected = standInsRejected_;
  if (const auto optIn = runtime.sharedOptIns.find(kernel ? kernel->getCanonicalDecl() : nullptr);
      optIn != runtime.sharedOptIns.end() && !launch.sharedOptIn)
    launch.sharedOptIn = optIn->second;
  if (runtime.unknownOptIn)
    launch.sharedOptIn = fresh();

  LaunchSummary summary;
  const InputChoice choice(expressions_, conditions_);
  const auto chosen = [&](const Scalar& value, bool isArgument) {
    const std::optional<InputChoice::Chosen> found = choice.valueOf(value);
    if (!found || (value.is(Scalar::Unknown) && !found->isForced && !isArgument))
      return value;
    launch.standInsRejected |= value.is(Scalar::Assumed);
    if (found->isForced)
      return Scalar::integer(found->value);
    Scalar standIn = world.standIn(value.term + value.bits, found->value);
    standIn.sources = value.is(Scalar::Unknown) ? standIn.sources : value.sources;
    return standIn;
  };
  for (int axis = 0; axis < 3; ++axis) {
    summary.mayBeOne[axis] = testedForOne_.contains(launch.grid[axis].term >> 1);
    launch.grid[axis] = chosen(launch.grid[axis], false);
    launch.block[axis] = chosen(launch.block[axis], false);
  }
  launch.sharedBytes = chosen(launch.sharedBytes, false);

  const auto passed = [&](Scalar value, QualType type) {
    if (type->isIntegralOrEnumerationType())
      value = chosen(value, true);
    if (!value.is(Scalar::Unknown) || value.object)
      return value;
    return world.input(type,
                       value.is(Scalar::Varies) ? memory.freshTerm() : value.term + value.bits);
  };
  if (kernel != nullptr) {
    applyFixedSizes(launch);
    for (const auto& [parameter, argument] : llvm::zip(kernel->parameters(), arguments)) {
      SmallVector<Cell, 1>& cells = summary.parameters.emplace_back();
      SmallVector<Leaf> leaves;
      if (!isAggregate(parameter->getType()))
        cells.push_back({.value = passed(argument.uniform(), parameter->getType())});
      else if (!program.leavesOf(parameter->getType(), leaves, kMostLeaves))
        cells = memory[argument.uniform().object].state.cells;
      else
        for (const Leaf& leaf : leaves)
          cells.push_back(
              {leaf.offset, program.sizeOf(leaf.type),
               passed(peek(offset(argument, leaf.offset), leaf.type).uniform(), leaf.type)});
    }
  }
  summary.launch = std::move(launch);
  return summary;
}

/// Each launch may take half of what its kernel has left, and a repeated one less than the first.
KernelEffects HostRun::runWithinBudget(LaunchSummary& summary, std::size_t repeats) {
  const FunctionDecl* kernel = summary.launch.kernel;
  const FunctionDecl* written = kernel->getTemplateInstantiationPattern();
  std::int64_t& spent = history_.spentSteps[(written ? written : kernel)->getCanonicalDecl()];
  summary.steps =
      std::min(world.options.stepsPerLaunch >> repeats, (world.options.stepsPerKernel - spent) / 2);
  KernelEffects effects = summary.steps >= kFewestSteps
                              ? runGrid(world, summary)
                              : KernelEffects{.run = {kernel, Gap::OutOfSteps}};
  spent += effects.steps;
  summary_.steps += effects.steps;
  summary_.kernelRuns.push_back(effects.run);
  return effects;
}

void HostRun::launch(Launch asked, const Scalar& stream, ArrayRef<Value> arguments) {
  if (!isRunning())
    return;
  if (world.session.reachedLaunches.insert(asked.site.statement).second)
    stepLimit_ += kHostStepsPerLaunch;
  asked.stream = streamOf(stream);
  if (!stream.object && !stream.isKnown())
    runtime.streams.waitForAll();
  const std::uint32_t ticket = runtime.streams.enqueue(asked.stream.object);
  const SmallVector<ObjectId> writable = findPointers(asked, arguments);
  for (const Launch::Pointer& pointer : asked.pointers)
    assumeReleasingPath(pointer.object);
  LaunchSummary summary = summarize(std::move(asked), arguments);
  Launch& launch = summary.launch;

  LaunchHistory::Record& record = history_.records[{launch.site.statement, launch.kernel}];
  const std::uint64_t fingerprint = fingerprintOf(launch, arguments);
  const bool isSeen = llvm::is_contained(record.fingerprints, fingerprint);
  // A loop's last launch is the one that meets the end of the data.
  const std::size_t allowed = kMaxLaunchesPerSite + (inLastIteration_ ? 1 : 0);
  launch.isRepeat = launch.site && (isSeen || record.fingerprints.size() >= allowed);
  const bool hasBody = launch.kernel && program.factsOf(*launch.kernel).definition;
  if (hasBody && !canRun(launch)) {
    UnshapedLaunch& unshaped =
        summary_.unshapedLaunches.emplace_back(UnshapedLaunch{launch.kernel});
    if (const Dim3 shape = shapeOf(launch); llvm::is_contained(shape, 0))
      unshaped.block = shape;
    for (Site site = launch.site; site; site = world.calls[site.call])
      unshaped.trail.push_back(site.statement);
  }

  KernelEffects effects;
  world.launch = &launch;
  notify(&Observer::launchBegins, launch);
  if (hasBody && canRun(launch) && !launch.isRepeat) {
    effects = runWithinBudget(summary, launch.site ? record.fingerprints.size() : 0);
    record.fingerprints.push_back(fingerprint);
    for (const auto& [index, pointer] : llvm::enumerate(launch.pointers))
      if (!effects.writes.lookup(pointer.object).empty())
        record.writtenPointers.insert(index);
  } else if (isSeen) {
    for (const auto& [index, pointer] : llvm::enumerate(launch.pointers))
      if (record.writtenPointers.contains(index) && !memory[pointer.object].holdsPointers &&
          arguments[pointer.argument].uniform().bits == 0)
        effects.writes[pointer.object] = Extent::everything();
  }
  notify(&Observer::launchEnds);
  world.launch = nullptr;
  applyEffects(launch, ticket, effects, writable);
}

void HostRun::applyEffects(const Launch& launch, std::uint32_t ticket, const KernelEffects& effects,
                           ArrayRef<ObjectId> writable) {
  const Scalar& stream = launch.stream;
  const bool knowsStream = stream.object || stream.isKnown();
  for (const auto& [id, extent] : effects.writes) {
    if (extent.empty() || memory[id].space == Space::Constant)
      continue;
    const bool isBounded =
        effects.isExhaustive || memory[id].holdsPointers || effects.writtenInOrder.contains(id);
    memory.forget(id, isBounded ? extent : Extent::everything());
    noteWrite(id, Extent::everything());
    if (knowsStream && memory[id].space != Space::Host)
      notePending(Scalar::pointer(id), {launch.site, extent, stream.object, ticket, true, true});
  }
  if (runtime.capturing)
    for (const Launch::Pointer& pointer : launch.pointers)
      if (pointer.isDirect)
        notePending(Scalar::pointer(pointer.object),
                    {.site = launch.site, .writes = false, .byKernel = true});
  if (effects.isExhaustive)
    return;
  for (const ObjectId id : writable)
    if (!memory[id].holdsPointers &&
        (memory[id].space != Space::Foreign || memory[id].allocator != Allocator::None) &&
        !effects.writtenInOrder.contains(id))
      clobber(id, false);
}

} // namespace cudals::cuda::evaluator
