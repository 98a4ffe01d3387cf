#include "cudals/cuda/attributes.h"
#include "cudals/cuda/calls.h"
#include "cudals/cuda/launch_syntax.h"
#include "cudals/features/labels/labeller.h"

namespace cudals::features::labels {
namespace {

using namespace clang;
using cuda::Operation;
using enum Tag;

/// In `text`, `%0` stands for the first argument as a place, without casts and `&`; `#0` for it as
/// a size in bytes; `@0` for it as a stream; and `$0` for its value or else its code.
struct Rule {
  Operation operation;
  const char* label;
  std::vector<Tag> tags;
  std::string_view text;
};

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all{
      {Operation::AllocateDevice,
       "allocation",
       {MemoryAllocation, GlobalMemory},
       "Allocates #1 of device memory for %0."},
      {Operation::AllocateManaged,
       "allocation",
       {MemoryAllocation, ManagedMemory},
       "Allocates #1 of managed memory for %0, which both the host and the device can use."},
      {Operation::AllocatePinned,
       "allocation",
       {MemoryAllocation, PinnedMemory},
       "Allocates #1 of page-locked host memory for %0, which the device can copy directly."},
      {Operation::AllocateFromPool,
       "allocation",
       {MemoryAllocation, GlobalMemory},
       "Allocates #1 for %0 from the pool %2."},
      {Operation::AllocatePitched,
       "allocation",
       {MemoryAllocation, GlobalMemory},
       "Allocates $3 rows of #2 of device memory for %0, each padded to the length stored in %1."},
      {Operation::AllocateVolume,
       "allocation",
       {MemoryAllocation, GlobalMemory},
       "Allocates a volume of device memory of the extent $1 for %0, with padded rows."},
      {Operation::AllocateArray,
       "allocation",
       {MemoryAllocation},
       "Allocates the CUDA array %0, which kernels reach through textures and surfaces."},
      {Operation::Free, "deallocation", {MemoryDeallocation}, "Frees the device memory at %0."},
      {Operation::FreePinned,
       "deallocation",
       {MemoryDeallocation, PinnedMemory},
       "Frees the page-locked host memory at %0."},
      {Operation::FreeArray, "deallocation", {MemoryDeallocation}, "Frees the CUDA array %0."},
      {Operation::Set, "memory fill", {MemoryInitialization}, "Fills #2 at %0 with the byte $1."},
      {Operation::Prefetch,
       "transfer",
       {MemoryTransfer, ManagedMemory, Asynchronous},
       "Starts to move #1 of the managed memory at %0 to $2, ahead of its use there."},
      {Operation::WaitForDevice,
       "synchronization",
       {Synchronization},
       "Blocks the host until the device has finished all its earlier work."},
      {Operation::WaitForStream,
       "synchronization",
       {Synchronization, Stream},
       "Blocks the host until all earlier work in @0 has finished."},
      {Operation::WaitForEvent,
       "synchronization",
       {Synchronization, Event},
       "Blocks the host until the work before the event %0 has finished."},
      {Operation::MakeStreamWait,
       "synchronization",
       {Synchronization, Stream, Event},
       "Makes later work in @0 wait for the event %1, without blocking the host."},
      {Operation::CreateStream,
       "stream operation",
       {Stream},
       "Creates the stream %0, a queue whose work runs in order and may overlap that of others."},
      {Operation::DestroyStream,
       "stream operation",
       {Stream},
       "Destroys @0, once its work has finished."},
      {Operation::CreateEvent,
       "event operation",
       {Event},
       "Creates the event %0, which can mark a point in a stream."},
      {Operation::RecordEvent,
       "event operation",
       {Event, Asynchronous},
       "Marks the present end of @1 with the event %0."},
      {Operation::MeasureTime,
       "event operation",
       {Event},
       "Stores in %0 the milliseconds between the events %1 and %2."},
      {Operation::DestroyEvent, "event operation", {Event}, "Destroys the event %0."},
      {Operation::TakeError,
       "error check",
       {ErrorHandling},
       "Fetches and clears the error of an earlier launch or runtime call."},
      {Operation::PeekAtError,
       "error check",
       {ErrorHandling},
       "Fetches the error of an earlier launch or runtime call, without clearing it."},
      {Operation::LaunchByDriver,
       "kernel launch",
       {KernelLaunch, Asynchronous},
       "Launches %0 on $1 × $2 × $3 blocks of $4 × $5 × $6 threads, in @8."},
  };
  return all;
}

std::string placeText(const Labeller& labeller, const Expr& argument) {
  const Expr* place = argument.IgnoreParenCasts();
  if (const auto* address = dyn_cast<UnaryOperator>(place);
      address != nullptr && address->getOpcode() == UO_AddrOf &&
      !isa<ArraySubscriptExpr>(address->getSubExpr()))
    place = address->getSubExpr();
  return labeller.code(*place);
}

std::string expand(Labeller& labeller, const CudaCall& call, std::string_view text) {
  std::string sentence;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char form = text[at];
    if (std::string_view("%#@$").find(form) == std::string_view::npos) {
      sentence += form;
      continue;
    }
    const Expr* argument = call.argument(text[++at] - '0');
    if (form == '@')
      sentence += cuda::isDefaultStream(argument, labeller.unit.context())
                      ? "the default stream"
                      : "the stream " + labeller.code(*argument);
    else if (argument == nullptr)
      sentence += "its argument";
    else if (const auto number = form == '$' ? labeller.values.integer(*argument) : std::nullopt)
      sentence += std::to_string(*number);
    else
      sentence += form == '#'   ? labeller.bytes(*argument)
                  : form == '%' ? placeText(labeller, *argument)
                                : labeller.code(*argument);
  }
  return sentence;
}

struct Direction {
  /// As in the driver's names.
  std::string_view infix;
  Tag tag;
  const char* from;
  const char* to;
};

/// In the order of `cudaMemcpyKind`.
constexpr auto kDirections =
    std::to_array<Direction>({{"HtoH", HostToHost, "host", "host"},
                              {"HtoD", HostToDevice, "host", "device"},
                              {"DtoH", DeviceToHost, "device", "host"},
                              {"DtoD", DeviceToDevice, "device", "device"}});

const Direction* directionOf(Labeller& labeller, const CudaCall& call) {
  const llvm::StringRef name = call.name;
  for (const Direction& direction : kDirections)
    if (name.contains(direction.infix) ||
        (direction.tag == DeviceToDevice && name.contains("Peer")))
      return &direction;
  for (const Expr* argument : call.call.arguments()) {
    const EnumDecl* type = argument->getType()->getAsEnumDecl();
    if (type == nullptr || type->getName() != "cudaMemcpyKind")
      continue;
    const std::optional<std::int64_t> kind = labeller.values.integer(*argument);
    return kind >= 0 && kind < std::ssize(kDirections) ? &kDirections.at(*kind) : nullptr;
  }
  // A call in a template has no default arguments yet.
  return name.contains("ToSymbol")     ? &kDirections[1]
         : name.contains("FromSymbol") ? &kDirections[2]
                                       : nullptr;
}

Meaning meaningOfTransfer(Labeller& labeller, const CudaCall& call) {
  const llvm::StringRef name = call.name;
  const Direction* direction = directionOf(labeller, call);
  const std::string from = direction != nullptr ? fmt::format(" on the {}", direction->from) : "";
  const std::string to = direction != nullptr ? fmt::format(" on the {}", direction->to) : "";
  const auto sentence = [&](std::string_view size, int source) {
    return fmt::format("Copies {} from %{}{} to %0{}", size, source, from, to);
  };
  std::string text = "Copies the region that %0 describes";
  if (name.starts_with("cudaMemcpy2DToArray"))
    text = sentence("$6 rows of #5", 3);
  else if (name.starts_with("cudaMemcpy2DFromArray"))
    text = sentence("$6 rows of #5", 2);
  else if (name == "cudaMemcpy2D" || name == "cudaMemcpy2DAsync")
    text = sentence("$5 rows of #4", 2);
  else if (name.starts_with("cudaMemcpyToArray"))
    text = sentence("#4", 3);
  else if (name.contains("MemcpyPeer"))
    text = sentence("#4", 2);
  else if (name.contains("Array") || name.contains("toA") || name.contains("Ato") ||
           name.contains("Batch"))
    text = "Copies data to %0" + to;
  else if (call.call.getNumArgs() >= 3)
    text = sentence("#2", 1);

  Meaning meaning{"transfer", {MemoryTransfer}, expand(labeller, call, text)};
  if (direction != nullptr)
    meaning.tags.push_back(direction->tag);
  if (const VarDecl* symbol = name.contains("ToSymbol") ? variableOf(call.argument(0)) : nullptr;
      symbol != nullptr && cuda::memorySpaceOf(*symbol) == cuda::MemorySpace::Constant)
    meaning.tags.push_back(ConstantMemory);
  if (name.ends_with("Async") && call.callee.getNumParams() > 0) {
    meaning.tags.push_back(Asynchronous);
    meaning.description += expand(
        labeller, call, fmt::format(", in the order of @{}", call.callee.getNumParams() - 1));
  }
  meaning.description += ".";
  return meaning;
}

Meaning meaningOfRule(Labeller& labeller, const CudaCall& call, const Rule& rule,
                      std::optional<unsigned> stream) {
  Meaning meaning{rule.label, rule.tags, expand(labeller, call, rule.text)};
  if (stream) {
    meaning.tags.push_back(Asynchronous);
    meaning.description.insert(
        meaning.description.size() - 1,
        expand(labeller, call, fmt::format(", in the order of @{}", *stream)));
  }
  return meaning;
}

std::string firstSentence(std::string_view prose) {
  std::string sentence(prose.substr(0, prose.find(". ")));
  if (!sentence.empty() && sentence.back() != '.')
    sentence += '.';
  return sentence;
}

/// Any other call is described by the catalog or the toolkit.
std::optional<Meaning> meaningFromDocumentation(const Labeller& labeller, const CudaCall& call,
                                                const catalog::Entry& entry) {
  using catalog::Api;
  // The calls inside a macro's body are its own business.
  if (entry.api == Api::Standard || entry.api == Api::Language ||
      !(labeller.unit.spelledRangeOf(call.call.getRParenLoc())))
    return std::nullopt;
  std::string summary = entry.explanation;
  if (entry.isFamily())
    if (const auto documented =
            model::toolkitDocumentation(labeller.unit.source(), call.qualifiedName);
        documented && !documented->documentation.summary.empty())
      summary = documented->documentation.summary;
  const std::string name = model::asCode(call.name);
  const std::string description = summary.empty()
                                      ? fmt::format("Calls {}.", name)
                                      : fmt::format("{}: {}", name, firstSentence(summary));
  if (entry.api == Api::Intrinsic)
    return Meaning{"intrinsic call", {Intrinsic}, description};
  if (entry.api == Api::Runtime || entry.api == Api::Driver)
    return Meaning{entry.api == Api::Runtime ? "runtime call" : "driver call", {}, description};
  return Meaning{"library call", {Library}, description};
}

} // namespace

std::optional<Meaning> meaningOfHostCall(Labeller& labeller, const CudaCall& call) {
  const catalog::Entry* entry = labeller.names.entryOf(call.callee);
  std::optional<Meaning> meaning;
  const cuda::KnownCall* known = cuda::findCall(call.qualifiedName);
  const auto rule = known != nullptr
                        ? std::ranges::find(rules(), known->operation, &Rule::operation)
                        : rules().end();
  if (rule != rules().end())
    meaning = meaningOfRule(labeller, call, *rule, known->stream);
  else if (call.name.starts_with("cudaMemcpy") || call.name.starts_with("cuMemcpy"))
    meaning = meaningOfTransfer(labeller, call);
  else if (entry != nullptr)
    meaning = meaningFromDocumentation(labeller, call, *entry);
  if (meaning && entry != nullptr && entry->api == catalog::Api::Runtime)
    meaning->tags.push_back(RuntimeApi);
  if (meaning && entry != nullptr && entry->api == catalog::Api::Driver)
    meaning->tags.push_back(DriverApi);
  return meaning;
}

} // namespace cudals::features::labels
