#include "cudals/cuda/attributes.h"
#include "cudals/cuda/calls.h"
#include "cudals/features/labels/labeller.h"

namespace cudals::features::labels {
namespace {

using namespace clang;

using cuda::Operation;

/// In `text`, `{0}` to `{3}` stand for the call's arguments.
template <class Key>
struct Wording {
  Key name;
  const char* text;
};
using Rule = Wording<std::string_view>;

constexpr auto kBarriers = std::to_array<Wording<Operation>>({
    {Operation::Barrier, "Waits until every thread of the block has arrived here, after which each "
                         "sees what the others wrote."},
    {Operation::BarrierCount,
     "Waits for every thread of the block, and counts those for which {0} holds."},
    {Operation::BarrierAnd,
     "Waits for every thread of the block, and tells whether {0} holds for all."},
    {Operation::BarrierOr,
     "Waits for every thread of the block, and tells whether {0} holds for any."},
});

constexpr auto kFences = std::to_array<Wording<Operation>>({
    {Operation::FenceInBlock, "its block"},
    {Operation::FenceInDevice, "the whole device"},
    {Operation::FenceInSystem, "the host and every device"},
});

/// `{0}` is the place.
constexpr auto kAtomics = std::to_array<Rule>({
    {"atomicAdd", "Adds {1} to {0}"},
    {"atomicSub", "Subtracts {1} from {0}"},
    {"atomicExch", "Stores {1} in {0}"},
    {"atomicMin", "Lowers {0} to {1}, if that is less,"},
    {"atomicMax", "Raises {0} to {1}, if that is greater,"},
    {"atomicInc", "Increments {0}, wrapping to 0 after {1},"},
    {"atomicDec", "Decrements {0}, wrapping to {1} after 0,"},
    {"atomicCAS", "Stores {2} in {0}, if that holds {1},"},
    {"atomicAnd", "Keeps in {0} only the bits of {1}"},
    {"atomicOr", "Sets in {0} the bits of {1}"},
    {"atomicXor", "Flips in {0} the bits of {1}"},
});

/// Named as members of a group are. The functions add `__` and `_sync`, and take a mask first.
constexpr auto kWarpOperations = std::to_array<Rule>({
    {"shfl", "Gives each lane the {0} of lane {1}"},
    {"shfl_up", "Gives each lane the {0} of the lane {1} below it"},
    {"shfl_down", "Gives each lane the {0} of the lane {1} above it"},
    {"shfl_xor", "Swaps {0} between the lanes whose numbers differ in the bits {1}"},
    {"ballot", "Gives a mask of the lanes for which {0} holds"},
    {"all", "Tells whether {0} holds for all lanes"},
    {"any", "Tells whether {0} holds for any lane"},
    {"match_any", "Gives each lane a mask of the lanes that have the same {0}"},
    {"match_all", "Tells whether all lanes have the same {0}"},
});

template <class Key, std::size_t Count>
const Wording<Key>* findRule(const std::array<Wording<Key>, Count>& rules,
                             std::type_identity_t<Key> name) {
  const auto found = std::ranges::find(rules, name, &Wording<Key>::name);
  return found == rules.end() ? nullptr : &*found;
}

Operation operationOf(const CudaCall& call) {
  const cuda::KnownCall* known = cuda::findCall(call.qualifiedName);
  return known != nullptr ? known->operation : Operation::Harmless;
}

std::string argumentText(const Labeller& labeller, const CudaCall& call, unsigned index) {
  return call.argument(index) != nullptr ? labeller.code(*call.argument(index)) : "its argument";
}

std::optional<Meaning> meaningOfAtomic(Labeller& labeller, const CudaCall& call) {
  llvm::StringRef name = call.name;
  const bool inBlock = name.consume_back("_block");
  name.consume_back("_system");
  const Rule* rule = findRule(kAtomics, name);
  if (rule == nullptr || call.argument(0) == nullptr)
    return std::nullopt;
  const auto* address = dyn_cast<UnaryOperator>(call.argument(0)->IgnoreParenCasts());
  const std::string place = address != nullptr && address->getOpcode() == UO_AddrOf
                                ? labeller.code(*address->getSubExpr())
                                : "the value at " + argumentText(labeller, call, 0);
  Meaning meaning{"atomic",
                  {Tag::AtomicOperation},
                  fmt::format(fmt::runtime(rule->text), place, argumentText(labeller, call, 1),
                              argumentText(labeller, call, 2)) +
                      fmt::format(" in one atomic step, which no other thread{} can come between.",
                                  inBlock ? " of the block" : "")};
  const Stmt* array =
      findIn(call.argument(0), [](const Stmt& part) { return isa<DeclRefExpr>(part); });
  if (const VarDecl* variable = variableOf(cast_if_present<Expr>(array));
      variable != nullptr && cuda::memorySpaceOf(*variable) == cuda::MemorySpace::Shared)
    meaning.tags.push_back(Tag::SharedMemory);
  return meaning;
}

std::string lanesOf(Labeller& labeller, const Expr* mask) {
  const std::optional<std::int64_t> bits = mask != nullptr ? labeller.values.integer(*mask) : -1;
  return bits && static_cast<std::uint32_t>(*bits) == ~0U
             ? "the whole warp"
             : "the lanes in the mask " + labeller.code(*mask);
}

std::optional<Meaning> meaningOfWarpOperation(Labeller& labeller, const CudaCall& call) {
  if (operationOf(call) == Operation::SyncWarp)
    return Meaning{
        "barrier",
        {Tag::Synchronization, Tag::WarpOperation},
        fmt::format("Waits for {} to arrive here.", lanesOf(labeller, call.argument(0)))};
  if (operationOf(call) == Operation::ActiveMask)
    return Meaning{"warp operation",
                   {Tag::WarpOperation},
                   "Gives a mask of the lanes that happen to run this together."};
  llvm::StringRef name = call.name;
  const bool masked = name.consume_front("__") && name.consume_back("_sync");
  if (masked && name.consume_front("reduce_"))
    return Meaning{"reduction",
                   {Tag::Reduction, Tag::WarpOperation},
                   fmt::format("Combines {} by `{}` across {}, and gives each lane the result.",
                               argumentText(labeller, call, 1), name.str(),
                               lanesOf(labeller, call.argument(0)))};
  const Rule* rule = findRule(kWarpOperations, name);
  const bool ofGroup =
      call.object() != nullptr && call.qualifiedName.starts_with("cooperative_groups::");
  if (rule == nullptr || !(masked || ofGroup))
    return std::nullopt;
  const unsigned first = masked ? 1 : 0;
  return Meaning{
      "warp operation",
      {Tag::WarpOperation},
      fmt::format(fmt::runtime(rule->text), argumentText(labeller, call, first),
                  argumentText(labeller, call, first + 1)) +
          fmt::format(", across {}.", masked ? lanesOf(labeller, call.argument(0))
                                             : "the group " + labeller.code(*call.object()))};
}

std::optional<Meaning> meaningOfCollective(Labeller& labeller, const CudaCall& call) {
  const llvm::StringRef name = call.qualifiedName;
  const Expr* group = call.object() != nullptr ? call.object() : call.argument(0);
  if (name.starts_with("cooperative_groups::") && group != nullptr) {
    const CXXRecordDecl* type = group->IgnoreParenImpCasts()->getType()->getAsCXXRecordDecl();
    const llvm::StringRef kind = type != nullptr ? type->getName() : "";
    const std::string members = fmt::format("{} {}",
                                            kind == "thread_block" ? "the block"
                                            : kind == "grid_group" ? "the whole grid"
                                                                   : "the group",
                                            labeller.code(*group));
    if (call.name == "sync")
      return Meaning{"barrier",
                     {Tag::Synchronization},
                     fmt::format("Waits until every thread of {} has arrived here.", members)};
    if (call.name == "reduce")
      return Meaning{"reduction",
                     {Tag::Reduction, Tag::WarpOperation},
                     fmt::format("Combines {} across {}, and gives each thread the result.",
                                 argumentText(labeller, call, 1), members)};
  }
  const bool inWarp = name.starts_with("cub::WarpReduce::");
  if (inWarp || name.starts_with("cub::BlockReduce::"))
    return Meaning{"reduction",
                   {Tag::Reduction, Tag::Library},
                   fmt::format("Combines {} across the {}, whose first thread gets the result.",
                               argumentText(labeller, call, 0), inWarp ? "warp" : "block")};
  if (name.starts_with("cub::DeviceReduce::") || name == "thrust::reduce" ||
      name == "thrust::transform_reduce")
    return Meaning{
        "reduction",
        {Tag::Reduction, Tag::Library},
        fmt::format("Combines a whole range into one value with {}.", model::asCode(name))};
  if (name.starts_with("cuda::") && name.contains("atomic") && call.object() != nullptr)
    return Meaning{"atomic",
                   {Tag::AtomicOperation},
                   fmt::format("Applies {} to {} in one atomic step.", model::asCode(call.name),
                               labeller.code(*call.object()))};
  if (name.starts_with("cuda::") && call.name == "arrive_and_wait" && call.object() != nullptr)
    return Meaning{"barrier",
                   {Tag::Synchronization},
                   fmt::format("Waits until all the threads that {} expects have arrived.",
                               labeller.code(*call.object()))};
  return std::nullopt;
}

} // namespace

std::optional<Meaning> meaningOfDeviceCall(Labeller& labeller, const CudaCall& call) {
  if (const auto* barrier = findRule(kBarriers, operationOf(call)))
    return Meaning{"barrier",
                   {Tag::Synchronization},
                   fmt::format(fmt::runtime(barrier->text), argumentText(labeller, call, 0))};
  if (const auto* fence = findRule(kFences, operationOf(call)))
    return Meaning{"memory fence",
                   {Tag::Synchronization},
                   fmt::format("Makes {} see this thread's earlier writes before its later ones, "
                               "without waiting for any thread.",
                               fence->text)};
  for (const auto recognize : {meaningOfAtomic, meaningOfWarpOperation, meaningOfCollective})
    if (std::optional<Meaning> meaning = recognize(labeller, call))
      return meaning;
  return std::nullopt;
}

} // namespace cudals::features::labels
