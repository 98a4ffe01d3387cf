// The sizes for `RunSummary::blockSizes`.

#include "launch_sizes.h"

namespace cudals::cuda::evaluator {
namespace {

/// Whole vectors, but neither whole warps nor a power of two.
constexpr std::int64_t kMiddleSize = 200;
/// Past the first few of a family of kernels, of which each takes another round of a full block.
constexpr std::int64_t kLongSize = 4 * kUsualSize;
/// More than these do not all go into a block, and only share their bits in `Scalar::sources`.
constexpr std::size_t kMostInputs = 3;

} // namespace

std::uint16_t LaunchSizes::sourcesOfBlock(std::uint16_t untraced) const {
  std::uint16_t sources = 0;
  for (const Scalar& extent : launch_.block) {
    llvm::SmallVector<NodeId> leaves;
    if (const std::optional<NodeId> node = nodeOf(extent))
      graph_.addLeaves(*node, leaves);
    for (const NodeId leaf : leaves)
      if (graph_[leaf].hasUnknown)
        sources |= untraced;
      else if (graph_[leaf].kind == ExpressionGraph::Node::Kind::Opaque)
        sources |= graph_[leaf].scalar.sources;
  }
  return sources;
}

std::vector<llvm::SmallVector<InputValue, 4>>
LaunchSizes::findExactSizes(std::uint16_t sources) const {
  std::vector<llvm::SmallVector<InputValue, 4>> sets(launch_.kernel != nullptr ? 2 : 3);
  for (const Input& input : world_.inputs.all()) {
    if ((input.source & sources) == 0 || input.kind == Input::Kind::Unknown ||
        input.name == nullptr)
      continue;
    const std::optional<NodeId> node = nodeOf(input);
    InputValue value = input;
    value.isUnusual = true;
    value.value = node ? choice_.valueOf(*node).value_or(input.value) : input.value;
    sets[0].push_back(value);
    value.value = std::min(value.value, kMiddleSize);
    sets[1].push_back(value);
    if (launch_.kernel == nullptr) {
      value.value = !node || choice_.admits(*node, kLongSize) ? kLongSize : sets[0].back().value;
      sets[2].push_back(value);
    }
  }
  if (sets[0].empty() || sets[0].size() > kMostInputs)
    sets.clear();
  return sets;
}

} // namespace cudals::cuda::evaluator
