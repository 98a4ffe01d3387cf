#pragma once

#include "cudals/cuda/evaluator/events.h"
#include "domain/expression_graph.h"
#include "domain/memory.h"
#include "program.h"

#include <llvm/ADT/DenseSet.h>

#include <map>

namespace clang {
class AttributedStmt;
} // namespace clang

/// The interpreter's state for the constructs that are open.
namespace cudals::cuda::evaluator {

/// Threads that wait at a later statement while the others go on.
struct Exit {
  /// `active` holds the waiting lanes.
  Path path;
  PathConditions conditions;
  /// Only where a branch on an unknown may have put one lane both here and elsewhere.
  std::unique_ptr<Snapshot> state;
  /// `Interpreter::forks_` when the construct began, and the size of its stack of locals.
  std::uint32_t forks = 0;
  std::size_t locals = 0;
  /// For threads that an unknown condition sent here: the time since their last barrier.
  std::optional<Period> unordered;
};

/// The active lanes, sorted by a condition. Those that it does not decide are on both sides.
struct Split {
  Lanes yes;
  Lanes no;
  Lanes dataDependent;
  Lanes uncertain;
  Lanes assumed;
  bool forks = false;
  /// Whether it forks, but in all lanes alike.
  bool isUniform = false;
  /// The condition in a lane that it does not decide.
  Scalar undecided;
  /// These two are as in `Path`.
  Lanes singledOut;
  bool partsByData = false;
  /// Whether an unknown condition is only on the flags and modes that the kernel is given.
  bool testsModes = false;
  /// Whether it is a loop's test, and the same in all lanes.
  bool countsRounds = false;
  /// The stand-in sizes that decided it.
  std::uint16_t sources = 0;
  /// Its node, and how many conditions held before it.
  std::optional<ExpressionGraph::NodeId> node;
  std::size_t earlierConditions = 0;
};

struct Frame {
  const clang::FunctionDecl* function = nullptr;
  /// Each variable's address; for a reference, that of what it refers to.
  llvm::SmallDenseMap<const void*, Value, 8> variables;
  Value self;
  Value result;
  Exit returned;
  llvm::SmallVector<Exit*, 4> breaks;
  llvm::SmallVector<Exit*, 4> continues;
  /// For the labels of `goto` and `switch`.
  std::map<const clang::Stmt*, Exit> labels;
  llvm::SmallDenseSet<const clang::Stmt*, 2> passedLabels;
  /// Lanes that stay assumed until the function returns.
  Lanes assumed;
  std::uint32_t call = 0;
  ObjectId firstObject = 0;
};

/// A change of memory, as the loops around it remember it.
struct Write {
  ObjectId object = 0;
  Extent extent;
  bool isKnown = false;
};

struct LoopRun {
  const clang::Stmt& statement;
  const clang::AttributedStmt* attributes = nullptr;
  const clang::Stmt* declaration = nullptr;
  const clang::Expr* condition = nullptr;
  const clang::Stmt* variable = nullptr;
  const clang::Stmt* body = nullptr;
  const clang::Expr* increment = nullptr;
  const LoopFacts* facts = nullptr;

  int iterations = 0;
  int undecidedIterations = 0;
  /// Whether the trips have been counted, and so are known to be affordable.
  bool counted = false;
  /// The iteration at which to skip ahead, and the number of the last.
  std::int64_t skipsAt = 0;
  std::int64_t lastIteration = 0;
  std::int64_t firstStep = 0;
  ObjectId firstObject = 0;
  /// `Interpreter::milestones` before the first iteration, and before the second.
  std::array<std::size_t, 2> milestones{};
  /// Where the loop's writes, and those of its last iteration, begin.
  std::size_t firstWrite = 0;
  std::size_t lastWrites = 0;
  /// The inductions before the second iteration, and what an iteration adds to them.
  llvm::SmallVector<Value, 2> earlier;
  llvm::SmallVector<Value, 2> strides;

  bool isInLastIteration() const {
    return counted && iterations == (skipsAt > 0 ? skipsAt : lastIteration);
  }
};

struct LoopAllowance {
  std::int64_t steps = 0;
  /// Whether the loop fills an array with known values, so that its first iterations all count.
  bool fillsArray = false;
  /// All that is left for the rest of the loop and for the code after it.
  std::int64_t rest = INT64_MAX;
};

} // namespace cudals::cuda::evaluator
