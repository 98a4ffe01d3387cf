#pragma once

#include "cudals/cuda/evaluator/events.h"

#include <llvm/ADT/MapVector.h>

namespace cudals::cuda::evaluator {

/// The flags and modes that the caller gives: inputs that select among a few ways to work.
///
/// A run takes both ways of a branch on one, and then knows only what the two have in common. That
/// hides an index, a size of shared memory or a fill that differs between them. So the first run
/// notes which values the code tells apart, and further runs take each as a known number.
class Modes {
public:
  /// Makes an input known that has an integer or enumeration type. `value` is what stands for it.
  void add(std::uint64_t identity, const Scalar& value);
  /// `name` reads a `bool`.
  void noteFlag(const Scalar& value, const clang::Expr& name);
  /// `name` is compared with `constant`, for equality.
  void noteTest(const Scalar& value, const clang::Expr& name, const Scalar& constant,
                bool isOnHost);
  /// The stand-ins with these bits shape a launch, so they are sizes.
  void exclude(std::uint16_t sources) { sizes_ |= sources; }

  /// A few sets of values, in which each mode has each of its first values at least once.
  std::vector<llvm::SmallVector<InputValue, 4>> choose() const;

private:
  struct Mode {
    InputValue input;
    llvm::SmallVector<std::int64_t, 2> values;
  };

  /// Null unless `value` is an input itself, and one that is ours to choose.
  Mode* find(const Scalar& value, const clang::Expr& name);

  /// By half the identity, since a `DenseMap` reserves the largest keys.
  llvm::MapVector<std::uint64_t, Mode> modes_;
  std::uint16_t sizes_ = 0;
};

} // namespace cudals::cuda::evaluator
