#pragma once

#include "reporter.h"

#include <llvm/ADT/DenseSet.h>

namespace cudals::checks {

/// The counts that the threads of one launch compare their indices with, and those indices.
class GuardedIndices {
public:
  /// Of the indices that are compared with one count.
  struct Starts {
    eval::Scalar count;
    /// That of the first thread.
    std::map<eval::Dim3, std::int64_t> byBlock;
    llvm::DenseSet<std::int64_t> ofFirstBlock;
    bool isOnlyOne = true;

    /// That of `byBlock` for the first block's neighbour along the axis.
    std::optional<std::int64_t> ofSecondBlock(int axis) const;
  };

  explicit GuardedIndices(const eval::Evaluation& evaluation) : evaluation_(&evaluation) {}

  void add(const eval::Comparison& comparison);

  /// The counts that the thread's index along each axis is compared with.
  std::array<llvm::SmallVector<eval::Scalar, 2>, 3> ofAxis;
  /// Those that all threads compare some index with.
  llvm::SmallVector<eval::Scalar, 2> ofAll;
  /// These two are by the count. The first has the largest index that was compared with it.
  std::map<std::int64_t, std::int64_t> furthest;
  std::map<std::int64_t, Starts> starts;

private:
  bool standsOut(int axis) const;
  void noteStart(const eval::Comparison& comparison, const eval::Scalar& count);

  const eval::Evaluation* evaluation_;
};

} // namespace cudals::checks
