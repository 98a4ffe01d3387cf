#include "guarded_indices.h"

namespace cudals::checks {

using eval::Scalar;

std::optional<std::int64_t> GuardedIndices::Starts::ofSecondBlock(int axis) const {
  eval::Dim3 index{};
  index[axis] = 1;
  const auto start = byBlock.find(index);
  return start != byBlock.end() ? std::optional(start->second) : std::nullopt;
}

/// Whether the block's index along the axis can be told from those along the others.
bool GuardedIndices::standsOut(int axis) const {
  const eval::Dim3& index = evaluation_->block()->index;
  return llvm::all_of(std::array{0, 1, 2}, [&](int other) {
    return other == axis || index[other] != index[axis] ||
           evaluation_->launch()->grid[other].bits == 1;
  });
}

/// Notes the index of the first thread, in the first block and in its neighbours.
void GuardedIndices::noteStart(const eval::Comparison& comparison, const Scalar& count) {
  const eval::Block& block = *evaluation_->block();
  if (const Scalar& first = comparison.less[0];
      evaluation_->path().active.has(0) && first.isKnown() && first.is(Scalar::FromBlockIdx)) {
    Starts& own = starts[count.bits];
    own.count = count;
    const auto [start, isNew] = own.byBlock.try_emplace(block.index, first.bits);
    own.isOnlyOne &= start->second == first.bits;
    if (block.number == 0)
      evaluation_->path().active.forEach(
          [&](int lane) { own.ofFirstBlock.insert(comparison.less[lane].bits); });
  }
}

void GuardedIndices::add(const eval::Comparison& comparison) {
  const Scalar& count = comparison.greater.uniform();
  if (count.is(Scalar::Unknown) || count.object ||
      (comparison.less.isUniform() && !comparison.less.uniform().is(Scalar::FromBlockIdx)) ||
      count.bits <= *std::ranges::min_element(evaluation_->block()->shape))
    return;
  const eval::Lanes& lanes = evaluation_->path().active;
  const eval::Block& block = *evaluation_->block();
  std::int64_t& largest = furthest[count.bits];
  std::array<bool, 3> isThreadIndex{true, true, true};
  lanes.forEach([&](int lane) {
    const Scalar& index = comparison.less[lane];
    largest = std::max(largest, index.is(Scalar::Unknown) ? INT64_MAX : index.bits);
    for (int axis = 0, rest = lane; axis < 3; rest /= static_cast<int>(block.shape[axis++]))
      isThreadIndex[axis] &=
          index.known() == block.index[axis] * block.shape[axis] + rest % block.shape[axis];
  });
  noteStart(comparison, count);
  if (lanes.count() == block.threads && !comparison.less.isUniform() &&
      !llvm::is_contained(ofAll, count))
    ofAll.push_back(count);
  for (int axis = 0; axis < 3; ++axis)
    if (isThreadIndex[axis] && standsOut(axis) &&
        comparison.less[lanes.first()].is(Scalar::FromBlockIdx) &&
        !llvm::is_contained(ofAxis[axis], count))
      ofAxis[axis].push_back(count);
}

} // namespace cudals::checks
