#pragma once

#include "race.h"

namespace cudals::checks::races {

/// The races of accesses whose index is read from memory. Two such indices need never be equal,
/// since keys may be sorted or unique; so the other access has to be at every place.
class LoadedIndices {
public:
  LoadedIndices(RaceLog& log, const eval::Evaluation& evaluation)
      : log_(log), evaluation_(evaluation) {}

  void beginBlock() { summaries_.clear(); }
  /// An access to shared memory at known places, by that many lanes.
  void cover(const eval::Access& access, const eval::Scalar& first, const Touch& touch, int lanes);
  /// An access by many threads, each at an index that it read from memory.
  void scatter(const eval::Access& access, const eval::Scalar& address, const Touch& touch,
               int lanes);
  /// A read of one unknown place by that many lanes.
  void readOnePlace(const eval::Access& access, const Touch& touch, int lanes);
  /// A write to global memory by several warps, of which `touch` is the last thread's.
  void overwriteRow(const eval::Access& access, const eval::Scalar& first, const Touch& touch);

private:
  struct Summary {
    /// The bytes that plain writes covered since `since`, and the last of these writes.
    std::int64_t covered = 0;
    std::uint32_t since = 0;
    Touch lastWrite;
    /// The last write or atomic at an index that was read from memory.
    Touch scattered;
    /// The last read of one unknown place: in shared memory by several warps, and in global memory
    /// at a loaded index into the row that starts at `row`.
    Touch picked;
    eval::Scalar row;
  };

  /// Whether the threads have written all of the object since the last barrier.
  bool isRefilled(eval::ObjectId id);
  /// An access by several warps then meets one of those writes, whatever its index is.
  void checkAfterRefill(const eval::Access& access, const eval::Scalar& address,
                        const Touch& touch);

  RaceLog& log_;
  const eval::Evaluation& evaluation_;
  std::map<eval::ObjectId, Summary> summaries_;
};

} // namespace cudals::checks::races
