#pragma once

#include "reporter.h"
#include "thread_order.h"

#include <llvm/ADT/DenseMap.h>

/// What the check for races records of the accesses of one launch.
namespace cudals::checks::races {

/// One access by all the threads that made it.
struct Operation {
  eval::Site site;
  std::uint32_t time = 0;
  std::uint32_t branch = 0;
  eval::AccessKind kind = eval::AccessKind::Read;
  int block = 0;
  bool isUpdate = false;
  bool isVolatile = false;
  /// Whether other blocks certainly do not wait for it, nor it for them.
  bool isExposed = false;
  /// For an atomic: whether it is one only among the threads of a block.
  bool isOfBlock = false;
  /// Whether it is an update that any block may come to make, whatever the others do.
  bool isCommonUpdate = false;
  /// Whether it is exposed, or would be but for a condition that it depends on.
  bool isUnsignalled = false;
};

/// One thread's part in an operation.
struct Touch {
  /// 0 for none.
  std::uint32_t operation = 0;
  std::uint16_t lane = 0;
  bool isCertain = false;
};

struct Race {
  Touch earlier;
  Touch later;
  eval::Scalar address;
  std::int64_t size = 0;
};

/// The operations of one launch, which of them may be concurrent, and the races among them.
class RaceLog {
public:
  explicit RaceLog(Reporter& reporter)
      : order(reporter.evaluation()), reporter_(reporter), evaluation_(reporter.evaluation()) {}

  void beginLaunch();
  void beginBlock();
  /// Reports the block's races.
  void endBlock(bool hasPolled);
  /// Says that the block runs on data which no caller gives, so that its races are none.
  void rejectBlock() { isRejected_ = true; }
  void barrier();
  void skipBarriers(const eval::Period& period);

  /// Adds an access by the active threads, and returns its number.
  std::uint32_t add(const eval::Access& access);
  Operation& operator[](std::uint32_t number) { return operations_[number]; }
  const Operation& operationOf(const Touch& touch) const { return operations_[touch.operation]; }
  bool areConcurrent(const Touch& earlier, const Touch& later) const;
  /// `many` as the part of a thread in another warp than that of `one`.
  Touch other(Touch many, const Touch& one) const;

  void record(const Race& race);
  bool hasEnoughOn(eval::ObjectId id) const;

  ThreadOrder order;

private:
  void report(Race race) const;

  Reporter& reporter_;
  const eval::Evaluation& evaluation_;
  std::vector<Operation> operations_;
  std::vector<eval::Dim3> blocks_;
  std::vector<Race> races_;
  llvm::DenseMap<eval::ObjectId, int> findings_;
  /// The accesses that the last barrier does not order on every path.
  eval::Period skipped_;
  std::uint32_t branchOfSkip_ = 0;
  bool isRejected_ = false;
};

} // namespace cudals::checks::races
