// The sizes that may break a limit of a launch.

#include "launch_sizes.h"

#include "cudals/catalog/limits.h"
#include "cudals/cuda/kernels.h"
#include "cudals/support/sorting.h"

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;
using Kind = ExpressionGraph::Node::Kind;
using Limit = SuspectInputs::Limit;

/// An input that breaks a limit only beyond this multiple of it, as the height of an image does
/// that tiles cover, has to be far larger than the limit suggests.
constexpr std::int64_t kNearLimit = 8;
/// Code that takes more than this along one axis has provided for all that a GPU holds.
constexpr std::int64_t kLargestSuspect = std::int64_t{1} << 30;

} // namespace

std::optional<SuspectInputs> LaunchSizes::describe(Limit limit, const InputChoice& choice,
                                                   ArrayRef<NodeId> causes) const {
  SuspectInputs suspect{.limit = limit, .launch = launch_.site.statement, .kernel = launch_.kernel};
  for (const NodeId leaf : start_.withRelated(SmallVector<NodeId>(causes))) {
    const Input* input = graph_[leaf].input;
    const bool isCause = llvm::is_contained(causes, leaf);
    if (input == nullptr && !isCause && start_.isOnlyFlag(leaf))
      continue;
    if (input == nullptr || input->kind == Input::Kind::Unknown ||
        (isCause && input->name == nullptr && choice.isChanged(leaf)))
      return std::nullopt;
    InputValue& value = suspect.inputs.emplace_back(*input);
    value.value = choice.valueOf(leaf).value_or(0);
    value.isUnusual = isCause && input->name != nullptr;
  }
  return suspect;
}

std::optional<SuspectInputs> LaunchSizes::findExcess(Limit limit, const Scalar& size,
                                                     std::int64_t most,
                                                     ArrayRef<Scalar> numbers) const {
  const std::optional<NodeId> node = nodeOf(size);
  if (!node || isForced(size))
    return std::nullopt;
  SmallVector<NodeId> causes = graph_.inputsOf(*node);
  InputChoice choice = start_;
  // An unknown does no harm on an arm that the sizes do not take.
  const auto isUnknown = [&](NodeId input) { return graph_[input].hasUnknown; };
  const auto unknowns = llvm::to_vector(llvm::make_filter_range(causes, isUnknown));
  llvm::erase_if(causes, isUnknown);
  for (const NodeId unknown : unknowns)
    choice.force(unknown, 1);
  if (causes.empty())
    return std::nullopt;
  // Sizes that are all huge show whether the code caps the extent, which needs no solver.
  const auto exceedsWith = [&](std::int64_t others) {
    for (const NodeId input : causes)
      choice.suggest(input, input == causes.front() ? INT32_MAX : others);
    return choice.valueOf(*node) > most;
  };
  if (!exceedsWith(kUsualSize) && !exceedsWith(InputChoice::kLargeSize))
    return std::nullopt;
  for (const NodeId input : causes)
    choice.suggest(input, graph_[*node].hasUnknown && input != causes.front() ? kUsualSize : 1);
  std::optional<SuspectInputs> suspect =
      choice.demand(compare(*node, BO_GT, most)) ? describe(limit, choice, causes) : std::nullopt;
  ExpressionGraph::Values otherUnknowns = choice.values();
  for (const NodeId unknown : unknowns)
    otherUnknowns[unknown] = kUsualSize;
  if (!suspect || graph_.evaluate(*node, otherUnknowns) != choice.valueOf(*node))
    return std::nullopt;
  // A launch whose block is too large by then never gets to ask for the memory.
  if (const std::optional<NodeId> threads = nodeOf(launch_.block[0]);
      limit == Limit::SharedBytes && threads && llvm::is_contained(causes, *threads) &&
      choice.valueOf(*threads) > kMaxLanes)
    return std::nullopt;
  const InputValue& largest = *std::ranges::max_element(
      suspect->inputs.begin(), suspect->inputs.begin() + causes.size(), {}, &InputValue::value);
  const bool isNear = largest.value <= kNearLimit * (most + 1);
  // The host admits these sizes by a test, or has an arm just for them.
  const bool isInRange =
      llvm::all_of(causes, [&](NodeId input) { return start_.hasLimit(input); }) ||
      isConstantFor(choice, *node);
  // Where the grid's x is fixed, its y or z is the long axis of the data.
  const bool isLikely = isNear || isInRange || (limit == Limit::Grid && launch_.grid[0].isKnown());
  // A plain number that is the block itself is the caller's way to configure the launch, unless the
  // kernel is told it too.
  const bool isData =
      llvm::any_of(numbers, [&](const Scalar& number) { return number.sameAs(size); });
  if (largest.value > kLargestSuspect || (isNamedLikeThreads(largest) && graph_[*node].isLeaf()) ||
      (!largest.isWide &&
       (!isLikely || (limit != Limit::Grid && graph_[*node].isLeaf() && !isData))))
    return std::nullopt;
  suspect->areMeant = (largest.isWide && isNear) || isInRange;
  return suspect;
}

std::optional<SuspectInputs> LaunchSizes::findEmptiness(const Scalar& extent) const {
  const std::optional<NodeId> node = nodeOf(extent);
  if (!node || graph_[*node].hasUnknown)
    return std::nullopt;
  // A launch for the rest of a size has nothing to do for the very sizes that are usual.
  if (graph_.find(*node, BO_Rem) && graph_.inputsOf(*node).size() == 1)
    if (InputChoice usual = start_; usual.meetConditions() && usual.valueOf(*node) == 0)
      if (std::optional<SuspectInputs> suspect =
              describe(Limit::EmptyGrid, usual, graph_.inputsOf(*node))) {
        suspect->areMeant = true;
        return suspect;
      }
  const std::optional<NodeId> quotient = graph_.find(*node, BO_Div);
  const bool isRoundedDown =
      quotient && (quotient == node || graph_[*node].kind == Kind::Choice) && roundsDown(*quotient);
  for (const NodeId leaf : graph_.inputsOf(*node)) {
    const Input::Kind kind = graph_[leaf].input->kind;
    if (kind == Input::Kind::Unknown || start_.isForced(leaf))
      continue;
    // Any size may be 1, which a grid that is rounded down takes for none.
    for (const std::int64_t size : {0, 1}) {
      InputChoice choice = start_;
      for (const NodeId related : start_.withRelated({leaf}))
        choice.allowZero(related);
      choice.suggest(leaf, size);
      if ((size == 0 ? kind == Input::Kind::Number : !isRoundedDown) ||
          choice.valueOf(*node) != 0 || !choice.demand(compare(leaf, BO_EQ, size)) ||
          choice.valueOf(*node) != 0)
        continue;
      std::optional<SuspectInputs> suspect = describe(Limit::EmptyGrid, choice, leaf);
      if (!suspect)
        continue;
      suspect->areMeant = kind == Input::Kind::Length;
      return suspect;
    }
  }
  return std::nullopt;
}

std::vector<SuspectInputs> LaunchSizes::findSuspects(ArrayRef<Scalar> numbers) const {
  // These limits are the same on every GPU.
  const catalog::Limits& limits = catalog::allLimits().front();
  std::vector<SuspectInputs> suspects;
  const auto add = [&](std::optional<SuspectInputs> suspect) {
    if (suspect)
      suspects.push_back(std::move(*suspect));
  };
  // An extent of the block has the room that the known ones leave.
  std::int64_t room = limits.threadsPerBlock;
  if (const std::int64_t bound =
          launch_.kernel ? launchBoundsOf(*launch_.kernel).maxThreadsPerBlock.value_or(0) : 0;
      bound > 0)
    room = std::min(room, bound);
  for (const Scalar& extent : launch_.block)
    room /= std::max<std::int64_t>(extent.known().value_or(1), 1);
  for (int axis = 0; axis < 3 && areAccepted_; ++axis) {
    if (axis > 0)
      add(findExcess(Limit::Grid, launch_.grid[axis], limits.gridExtent[axis]));
    add(findExcess(Limit::Block, launch_.block[axis], std::min(limits.blockExtent[axis], room),
                   numbers));
    add(findEmptiness(launch_.grid[axis]));
  }
  // Two extents that are each within their own limit may be too many together.
  if (const auto& [width, height, depth] = launch_.block;
      areAccepted_ && nodeOf(width) && nodeOf(height)) {
    const Scalar threads = product(width, height);
    graph_.record(BO_Mul, width, height, threads);
    if (std::optional<SuspectInputs> suspect = findExcess(Limit::Block, threads, room);
        suspect && suspect->areMeant)
      add(std::move(suspect));
  }
  // The opt-in may be under a condition that these sizes do not meet.
  if (areAccepted_ && !launch_.sharedBytes.isKnown() && launch_.kernel)
    add(findExcess(Limit::SharedBytes, launch_.sharedBytes,
                   limits.sharedPerBlock -
                       sharedMemoryOf(*launch_.kernel).staticBytes.value_or(0)));
  // A launch has one finding of a check, which should be the gravest.
  stableSortBy(suspects, [](const SuspectInputs& each) {
    return std::pair(!each.areMeant, each.limit == Limit::EmptyGrid);
  });
  return suspects;
}

} // namespace cudals::cuda::evaluator
