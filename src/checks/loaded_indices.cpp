#include "loaded_indices.h"

namespace cudals::checks::races {

using eval::AccessKind;
using eval::Scalar;

void LoadedIndices::cover(const eval::Access& access, const Scalar& first, const Touch& touch,
                          int lanes) {
  Summary& summary = summaries_[first.object];
  if (access.kind != AccessKind::Atomic && summary.scattered.operation != 0 &&
      !first.is(Scalar::Unknown) && log_.areConcurrent(log_.other(summary.scattered, touch), touch))
    log_.record({log_.other(summary.scattered, touch), touch, first, access.size});
  if (access.kind != AccessKind::Write || !touch.isCertain)
    return;
  if (log_.order.isBeforeBarrier(summary.since))
    summary.covered = 0;
  summary.since = evaluation_.now();
  summary.covered += access.size * (access.address.isUniform() ? 1 : lanes);
  summary.lastWrite = touch;
  if (const Touch reader = log_.other(summary.picked, touch);
      isRefilled(first.object) && log_.areConcurrent(reader, touch))
    log_.record({reader, touch, first, access.size});
}

bool LoadedIndices::isRefilled(eval::ObjectId id) {
  const eval::Object& object = evaluation_.object(id);
  return object.space == eval::Space::Shared && !object.size.is(Scalar::Unknown) &&
         object.size.bits > 0 && summaries_[id].covered >= object.size.bits;
}

void LoadedIndices::checkAfterRefill(const eval::Access& access, const Scalar& address,
                                     const Touch& touch) {
  const Touch write = summaries_[address.object].lastWrite;
  if (const Touch other = log_.other(touch, write);
      isRefilled(address.object) && log_.areConcurrent(write, other))
    log_.record({write, other, address, access.size});
}

void LoadedIndices::readOnePlace(const eval::Access& access, const Touch& touch, int lanes) {
  const Scalar& address = access.address.uniform();
  Summary& summary = summaries_[address.object];
  if (evaluation_.object(address.object).space != eval::Space::Shared) {
    // A row of the block's own is told by its start, which is not that of the buffer.
    if (!address.is(Scalar::Imprecise) && address.bits > 0 && touch.isCertain)
      std::tie(summary.picked, summary.row) = std::pair(touch, address);
    return;
  }
  if (!touch.isCertain || lanes < evaluation_.block()->threads || lanes <= eval::kLanesPerWarp)
    return;
  summary.picked = touch;
  checkAfterRefill(access, address, touch);
}

void LoadedIndices::overwriteRow(const eval::Access& access, const Scalar& first,
                                 const Touch& touch) {
  const Summary& summary = summaries_[first.object];
  const Scalar& last = access.address[touch.lane];
  if (first.is(Scalar::FromBlockIdx) && !first.is(Scalar::Unknown) && touch.isCertain &&
      first.bits == summary.row.bits && last.bits > first.bits &&
      log_.areConcurrent(summary.picked, touch))
    log_.record({summary.picked, touch, last, access.size});
}

void LoadedIndices::scatter(const eval::Access& access, const Scalar& address, const Touch& touch,
                            int lanes) {
  Summary& summary = summaries_[address.object];
  const eval::Object& object = evaluation_.object(address.object);
  const std::int64_t size = object.size.known().value_or(INT64_MAX);
  const bool isShared = object.space == eval::Space::Shared;
  checkAfterRefill(access, address, touch);
  if (isShared && access.kind != AccessKind::Read && lanes > eval::kLanesPerWarp)
    summary.scattered = touch;
  // With more threads than elements, two of them must pick the same one.
  std::int64_t threads = lanes;
  for (const Scalar& extent : evaluation_.launch()->grid)
    threads *= isShared ? 1 : std::min<std::int64_t>(extent.known().value_or(1), 1 << 16);
  if (access.kind == AccessKind::Write && access.isUpdate &&
      size / access.size <= threads / (isShared ? 1 : 2))
    log_.record({touch, touch, address, access.size});
}

} // namespace cudals::checks::races
