#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "models.h"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringMap.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

using Side = Transfer::Side;

/// The numbers of `cudaMemcpyKind`.
enum CopyKind { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice };

constexpr std::int64_t kPitchAlignment = 512;

Scalar spanOfRows(const Scalar& pitch, const Scalar& width, const Scalar& rows) {
  return apply(BO_Add, product(pitch, rows.plus(-1)), width, kInt64);
}

/// One call of the runtime. It succeeds: the paths that handle errors are not followed.
class RuntimeCall {
public:
  RuntimeCall(Machine& machine, Call& call)
      : machine_(machine), call_(call), context_(machine.program.context()),
        streams_(machine.runtime.streams) {}

  bool run(StringRef name) {
    using Handler = void (RuntimeCall::*)();
    static const llvm::StringMap<Handler> handlers{
        {"Malloc", &RuntimeCall::allocate<Space::Device, Allocator::CudaDevice>},
        {"MallocAsync", &RuntimeCall::allocate<Space::Device, Allocator::CudaDevice>},
        {"MallocFromPoolAsync", &RuntimeCall::allocate<Space::Device, Allocator::CudaDevice>},
        {"MallocManaged", &RuntimeCall::allocate<Space::Managed, Allocator::CudaDevice>},
        {"MallocHost", &RuntimeCall::allocate<Space::Pinned, Allocator::CudaHost>},
        {"HostAlloc", &RuntimeCall::allocate<Space::Pinned, Allocator::CudaHost>},
        {"MallocPitch", &RuntimeCall::allocatePitched},
        {"Free", &RuntimeCall::release},
        {"FreeAsync", &RuntimeCall::release},
        {"FreeHost", &RuntimeCall::release},
        {"HostRegister", &RuntimeCall::pin},
        {"HostGetDevicePointer", &RuntimeCall::giveAddress},
        {"GetSymbolAddress", &RuntimeCall::giveAddress},
        {"Memcpy", &RuntimeCall::copy},
        {"MemcpyAsync", &RuntimeCall::copy},
        {"Memcpy2D", &RuntimeCall::copyRows},
        {"Memcpy2DAsync", &RuntimeCall::copyRows},
        {"MemcpyToSymbol", &RuntimeCall::copySymbol},
        {"MemcpyToSymbolAsync", &RuntimeCall::copySymbol},
        {"MemcpyFromSymbol", &RuntimeCall::copySymbol},
        {"MemcpyFromSymbolAsync", &RuntimeCall::copySymbol},
        {"Memset", &RuntimeCall::set},
        {"MemsetAsync", &RuntimeCall::set},
        {"Memset2D", &RuntimeCall::setRows},
        {"Memset2DAsync", &RuntimeCall::setRows},
        {"StreamCreate", &RuntimeCall::createHandle},
        {"StreamCreateWithFlags", &RuntimeCall::createHandle},
        {"StreamCreateWithPriority", &RuntimeCall::createHandle},
        {"EventCreate", &RuntimeCall::createHandle},
        {"EventCreateWithFlags", &RuntimeCall::createHandle},
        {"StreamSynchronize", &RuntimeCall::wait},
        {"StreamQuery", &RuntimeCall::wait},
        {"EventSynchronize", &RuntimeCall::wait},
        {"EventQuery", &RuntimeCall::wait},
        {"EventRecord", &RuntimeCall::order},
        {"EventRecordWithFlags", &RuntimeCall::order},
        {"StreamWaitEvent", &RuntimeCall::order},
        {"StreamBeginCapture", &RuntimeCall::capture},
        {"StreamBeginCaptureToGraph", &RuntimeCall::capture},
        {"StreamEndCapture", &RuntimeCall::capture},
        {"GraphInstantiate", &RuntimeCall::instantiateGraph},
        {"GraphInstantiateWithFlags", &RuntimeCall::instantiateGraph},
        {"GraphLaunch", &RuntimeCall::launchGraph},
        {"DeviceReset", &RuntimeCall::resetDevice},
        {"FuncSetAttribute", &RuntimeCall::setAttribute},
        {"LaunchKernel", &RuntimeCall::launch},
        {"LaunchCooperativeKernel", &RuntimeCall::launch},
        {"LaunchKernelEx", &RuntimeCall::launchWithConfiguration},
        {"EventElapsedTime", &RuntimeCall::writeFirst},
        {"GetDevice", &RuntimeCall::writeFirst},
        {"MemPrefetchAsync", &RuntimeCall::useFirst},
        {"MemAdvise", &RuntimeCall::useFirst},
    };
    name_ = name;
    if (const auto handler = handlers.find(name); handler != handlers.end()) {
      (this->*handler->second)();
      return true;
    }
    if (llvm::is_contained({"GetLastError", "PeekAtLastError", "SetDevice", "StreamDestroy",
                            "EventDestroy", "GraphDestroy", "FuncSetCacheConfig"},
                           name))
      return true;
    // It may give a graph's nodes other parameters.
    if (name.starts_with("Graph"))
      machine_.runtime.graphs.clear();
    return false;
  }

private:
  Site site() const { return machine_.siteOf(call_.expression); }
  bool isAsync() const { return name_.ends_with("Async"); }

  void give(std::size_t index, const Scalar& value) {
    machine_.store(call_.value(index), context_.VoidPtrTy, value, call_.source(index));
  }

  template <Space space, Allocator allocator>
  void allocate() {
    const ObjectId id = machine_.allocate(space, allocator, call_.scalar(1), call_.expression);
    machine_.memory[id].escaped = machine_.runtime.capturing;
    give(0, Scalar::pointer(id));
  }

  void allocatePitched() {
    const Scalar alignment = Scalar::integer(kPitchAlignment);
    const Scalar pitch = product(
        apply(BO_Div, call_.scalar(2).plus(kPitchAlignment - 1), alignment, kInt64), alignment);
    give(1, pitch);
    give(0, Scalar::pointer(machine_.allocate(Space::Device, Allocator::CudaDevice,
                                              product(pitch, call_.scalar(3)), call_.expression)));
  }

  void release() {
    if (!isAsync() && !call_.scalar(0).isNull())
      streams_.waitForAll();
    machine_.release({site(), call_.scalar(0),
                      name_ == "FreeHost" ? Allocator::CudaHost : Allocator::CudaDevice,
                      call_.facts.name});
  }

  void pin() {
    if (Object& object = machine_.memory[call_.scalar(0).object]; object.space == Space::Host)
      object.space = Space::Pinned;
  }

  /// The device variable that a symbol stands for, whether it comes by reference or by address.
  Scalar resolve(const Scalar& symbol) const {
    const Object& copy = machine_.memory[symbol.object];
    const auto* variable = dyn_cast_or_null<VarDecl>(copy.decl);
    if (copy.allocator != Allocator::Variable || !variable ||
        memorySpaceOf(*variable) == MemorySpace::None)
      return Scalar::lost();
    return machine_.staticAddress(*variable).plus(symbol.bits);
  }

  void giveAddress() {
    give(0, name_ == "GetSymbolAddress" ? resolve(call_.scalar(1)) : call_.scalar(1));
  }
  void writeFirst() { machine_.clobber(call_.value(0), false); }
  void useFirst() { machine_.notify(&Observer::handOver, site(), call_.scalar(0)); }

  Transfer between(std::size_t to, std::size_t from, std::size_t kind) const {
    Transfer transfer{.site = site(),
                      .destination = {call_.scalar(to), call_.source(to)},
                      .source = {call_.scalar(from), call_.source(from)},
                      .kindExpression = call_.source(kind)};
    const std::int64_t code = call_.scalar(kind).known().value_or(-1);
    if (code >= kHostToHost && code <= kDeviceToDevice) {
      transfer.source.side =
          code == kHostToHost || code == kHostToDevice ? Side::Host : Side::Device;
      transfer.destination.side =
          code == kHostToHost || code == kDeviceToHost ? Side::Host : Side::Device;
    }
    return transfer;
  }

  void copy() {
    Transfer transfer = between(0, 1, 3);
    transfer.destination.span = transfer.source.span = call_.scalar(2);
    transfer.countExpression = call_.source(2);
    enqueue(transfer, 4);
  }

  void copyRows() {
    Transfer transfer = between(0, 2, 6);
    transfer.destination.pitch = call_.scalar(1);
    transfer.source.pitch = call_.scalar(3);
    transfer.widthExpression = call_.source(4);
    transfer.rowWidth = call_.scalar(4);
    for (Transfer::End* end : {&transfer.destination, &transfer.source})
      end->span = spanOfRows(end->pitch, transfer.rowWidth, call_.scalar(5));
    enqueue(transfer, 7);
  }

  void setRows() {
    enqueue({.site = site(),
             .destination = {call_.scalar(0), call_.source(0), Side::Device,
                             spanOfRows(call_.scalar(1), call_.scalar(3), call_.scalar(4))}},
            5);
  }

  void copySymbol() {
    Transfer transfer = between(0, 1, 4);
    Transfer::End& symbol = name_.contains("ToSymbol") ? transfer.destination : transfer.source;
    symbol.pointer = advance(resolve(symbol.pointer), call_.scalar(3), 1);
    transfer.destination.span = transfer.source.span = call_.scalar(2);
    transfer.countExpression = call_.source(2);
    enqueue(transfer, 5);
  }

  void set() {
    enqueue({.site = site(),
             .destination = {call_.scalar(0), call_.source(0), Side::Device, call_.scalar(2)},
             .countExpression = call_.source(2)},
            3, call_.scalar(1));
  }

  void enqueue(Transfer transfer, std::size_t streamIndex, const Scalar& fill = Scalar::lost()) {
    const Scalar handle = isAsync() ? call_.scalar(streamIndex) : Scalar::integer(0);
    const bool knowsStream = handle.object || handle.isKnown();
    const ObjectId stream = handle.object;
    const std::uint32_t ticket = streams_.enqueue(stream);
    const Object& source = machine_.memory[transfer.source.pointer.object];
    const Object& destination = machine_.memory[transfer.destination.pointer.object];
    // A copy into pageable memory is over when its call returns, even if it is called asynchronous.
    const bool blocks =
        (!isAsync() && transfer.source.expression) || destination.space == Space::Host;
    if (!knowsStream || (blocks && stream && machine_.memory[stream].space != Space::Handle))
      streams_.waitForAll();
    else if (blocks && !machine_.runtime.capturing)
      streams_.wait(stream);
    const auto extentOf = [](const Transfer::End& end) {
      return end.pointer.isKnown() && end.span.isKnown()
                 ? Extent{end.pointer.bits, end.pointer.bits + end.span.bits}
             : end.pointer.isKnown() ? Extent{end.pointer.bits, end.pointer.bits + 1}
                                     : Extent{};
    };
    std::optional<PendingUse> unfinished;
    if (blocks && !destination.isDeviceOnly())
      for (const PendingUse& use : source.state.pending)
        if (use.writes && !streams_.isFinished(use) &&
            use.extent.overlaps(extentOf(transfer.source)))
          unfinished = use;
    transfer.unfinished = unfinished ? &*unfinished : nullptr;
    performTransfer(machine_, transfer, fill);
    if (blocks || !knowsStream || !isAsync())
      return;
    machine_.notePending(transfer.destination.pointer,
                         {site(), extentOf(transfer.destination), stream, ticket});
    if (source.space == Space::Pinned)
      machine_.notePending(transfer.source.pointer,
                           {site(), extentOf(transfer.source), stream, ticket, false});
  }

  void createHandle() {
    const ObjectId handle = machine_.memory.create(Space::Handle, Allocator::None, Scalar::lost());
    if (name_.starts_with("StreamCreateWith") && call_.scalar(1).known() == 1)
      streams_.createNonBlocking(handle);
    give(0, Scalar::pointer(handle));
  }

  bool isHandle(const Scalar& value) const {
    return value.isNull() || (value.object && machine_.memory[value.object].space == Space::Handle);
  }

  void wait() {
    if (isHandle(call_.scalar(0)))
      streams_.wait(call_.scalar(0).object);
    else
      streams_.waitForAll();
  }

  void order() {
    if (!isHandle(call_.scalar(0)))
      streams_.waitForAll();
    else if (!isHandle(call_.scalar(1)))
      streams_.followAll(call_.scalar(0).object);
    else if (name_ == "StreamWaitEvent")
      streams_.makeWait(call_.scalar(0).object, call_.scalar(1).object);
    else
      streams_.record(call_.scalar(0).object, call_.scalar(1).object);
  }

  void capture() {
    RuntimeState& runtime = machine_.runtime;
    runtime.capturing = name_ != "StreamEndCapture";
    if (!runtime.capturing)
      giveGraph(1, std::exchange(runtime.captured, {}));
  }

  void instantiateGraph() {
    const auto& graphs = machine_.runtime.graphs;
    const auto graph = graphs.find(call_.scalar(1).object);
    giveGraph(0, graph != graphs.end() ? graph->second : RuntimeState::GraphUses());
  }

  void giveGraph(std::size_t index, RuntimeState::GraphUses uses) {
    const ObjectId handle = machine_.memory.create(Space::Handle, Allocator::None, Scalar::lost());
    machine_.runtime.graphs[handle] = std::move(uses);
    give(index, Scalar::pointer(handle));
  }

  /// A graph may hold any work besides what was seen, and allocates its own memory again at the
  /// same addresses.
  void launchGraph() {
    streams_.waitForAll();
    Memory& memory = machine_.memory;
    for (ObjectId id = 1; id < memory.nextId(); ++id)
      if (memory[id].isReleased() && (memory[id].escaped || memory[id].space == Space::Foreign)) {
        memory.edit(id).life = ObjectState::Life::MaybeReleased;
        memory.edit(id).releasedAfterDoubts = 0;
      }
    const auto graph = machine_.runtime.graphs.find(call_.scalar(0).object);
    if (graph == machine_.runtime.graphs.end() || machine_.runtime.capturing ||
        !isHandle(call_.scalar(1)))
      return;
    const ObjectId stream = call_.scalar(1).object;
    const std::uint32_t ticket = streams_.enqueue(stream);
    for (auto [object, use] : graph->second) {
      machine_.notify(&Observer::handOver, site(), Scalar::pointer(object));
      use.stream = stream;
      use.ticket = ticket;
      machine_.notePending(Scalar::pointer(object), use);
    }
  }

  void resetDevice() {
    streams_.waitForAll();
    machine_.runtime.wasReset = true;
  }

  const FunctionDecl* kernelAt(std::size_t index) const {
    return kernelOf(machine_, call_.scalar(index));
  }

  void setAttribute() {
    constexpr std::int64_t kMaxDynamicSharedMemorySize = 8;
    if (call_.scalar(1).known().value_or(kMaxDynamicSharedMemorySize) !=
        kMaxDynamicSharedMemorySize)
      return;
    const FunctionDecl* kernel = kernelAt(0);
    if (!kernel) {
      machine_.runtime.unknownOptIn = true;
      return;
    }
    const auto [entry, isNew] =
        machine_.runtime.sharedOptIns.try_emplace(kernel->getCanonicalDecl(), call_.scalar(2));
    if (!isNew)
      entry->second = extremum(entry->second, call_.scalar(2), kInt64, true);
  }

  void launch() {
    LaunchRequest request{.launch = {.site = site(),
                                     .kernel = kernelAt(0),
                                     .grid = machine_.readDim3(call_.scalar(1)),
                                     .block = machine_.readDim3(call_.scalar(2)),
                                     .sharedBytes = call_.scalar(4)},
                          .stream = call_.scalar(5)};
    if (!request.launch.kernel) {
      machine_.clobber(call_.value(3), true);
    } else {
      for (const auto& [index, parameter] : llvm::enumerate(request.launch.kernel->parameters())) {
        const Value place = machine_.peek(call_.scalar(3).plus(8 * index), context_.VoidPtrTy);
        request.arguments.push_back(
            isAggregate(parameter->getType()) ? place : machine_.peek(place, parameter->getType()));
      }
    }
    machine_.startLaunch(request);
  }

  void launchWithConfiguration() {
    LaunchRequest request{.launch = {.site = site(), .kernel = kernelAt(1)}};
    forEachField(machine_, call_, [&](const FieldDecl& field, const Scalar& address) {
      const StringRef name = identifierOf(&field);
      if (name == "gridDim")
        request.launch.grid = machine_.readDim3(address);
      else if (name == "blockDim")
        request.launch.block = machine_.readDim3(address);
      else if (name == "dynamicSmemBytes")
        request.launch.sharedBytes = machine_.peek(address, field.getType()).uniform();
      else if (name == "stream")
        request.stream = machine_.peek(address, field.getType()).uniform();
    });
    // The arguments come by reference, and are converted to the kernel's parameters.
    const FunctionDecl* kernel = request.launch.kernel;
    for (std::size_t index = 2; index < call_.written.size(); ++index) {
      const QualType type = call_.written[index]->getType();
      const QualType wanted = kernel && index - 2 < kernel->getNumParams()
                                  ? kernel->getParamDecl(index - 2)->getType()
                                  : type;
      const Value& place = call_.arguments[index];
      if (isAggregate(type) || isAggregate(wanted))
        request.arguments.push_back(
            type->isArrayType() || context_.hasSameUnqualifiedType(type, wanted) ? place : Value());
      else
        request.arguments.push_back(convert(machine_.peek(place, type).uniform(),
                                            NumberType::of(type), NumberType::of(wanted)));
    }
    machine_.startLaunch(request);
  }

  Machine& machine_;
  Call& call_;
  ASTContext& context_;
  Streams& streams_;
  /// Without its prefix and its version.
  StringRef name_;
};

} // namespace

const FunctionDecl* kernelOf(const Machine& machine, const Scalar& pointer) {
  const Object& handle = machine.memory[pointer.object];
  return handle.space == Space::Handle ? dyn_cast_or_null<FunctionDecl>(handle.decl) : nullptr;
}

void forEachField(const Machine& machine, const Call& call,
                  llvm::function_ref<void(const FieldDecl&, const Scalar&)> visit) {
  const Expr* written = call.source(0);
  const RecordDecl* record = written && written->getType()->isPointerType()
                                 ? written->getType()->getPointeeType()->getAsRecordDecl()
                                 : nullptr;
  if (record)
    for (const FieldDecl* field : record->fields())
      visit(*field, call.scalar(0).plus(machine.program.offsetOf(*field)));
}

std::optional<Value> callRuntime(Machine& machine, Call& call) {
  StringRef name = call.facts.name;
  if (call.self || !name.consume_front("cuda"))
    return std::nullopt;
  name = name.split('_').first;
  if (name.starts_with("GetError"))
    return machine.unknownResult(call, machine.fresh());
  if (!RuntimeCall(machine, call).run(name) && !answerDeviceQuery(machine, call, name))
    return std::nullopt;
  if (name.ends_with("Query"))
    return machine.fresh(0);
  return Scalar::integer(0);
}

} // namespace cudals::cuda::evaluator
