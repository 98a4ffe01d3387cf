// shared-race and global-race.

#include "checks.h"
#include "loaded_indices.h"
#include "race.h"

#include <clang/AST/Stmt.h>
#include <llvm/ADT/DenseMap.h>

namespace cudals::checks {
namespace {

using namespace races;
using eval::AccessKind;
using eval::ObjectId;
using eval::Scalar;

/// Accesses are compared by the word at which they start, and by each further word of theirs.
constexpr std::int64_t kWord = 4;
constexpr std::int64_t kMaxWords = 8;
constexpr std::int64_t kMaxSharedBytes = 256 * 1024;

/// The accesses to one word that a later one could race with.
struct Shadow {
  Touch write;
  Touch atomic;
  /// A read after a barrier that follows the block's own atomic: that of a total.
  Touch readOfTotal;
  /// The last write by a thread that an unknown bound may keep out.
  Touch boundedWrite;
  /// Whether the thread of that write had just read the word, as in a sort.
  bool isTestedFirst = false;
  /// The last read that many threads make if an unknown condition of their own lets them.
  Touch broadcast;
  std::array<Touch, 2> reads;
  /// The last read, and the last write or atomic, whose loaded index leads here if it is 0.
  Touch loadedRead;
  Touch loadedWrite;
  std::uint64_t value = 0;
  std::uint8_t valueFlags = 0;
  /// Whether several threads wrote what may be one value, so that each may read its own.
  bool isAgreed = false;
  /// The warps that those threads are in, as bits.
  std::uint32_t agreeingWarps = 0;
};

/// What is known of an object apart from its words.
struct Summary {
  /// For shared memory: the shadow of each known offset.
  std::vector<std::uint32_t> slots;
  std::uint32_t firstUse = 0;
};

class Races : public Check {
public:
  explicit Races(Reporter& findings)
      : Check(findings, {Usual, SecondRound, OtherSizes, SmallSizes, ChosenData, NullArgument}) {}

  void launchBegins(const eval::Launch& launch) override {
    log_.beginLaunch();
    shadows_.assign(1, {});
    words_.clear();
    probes_.clear();
    readOnly_.clear();
    // Reads of memory that the kernel has no way to write cannot race.
    for (const eval::Launch::Pointer& pointer : launch.pointers)
      if (launch.isReadOnly(pointer))
        readOnly_.insert(pointer.object);
    for (const eval::Launch::Pointer& pointer : launch.pointers)
      if (!launch.isReadOnly(pointer))
        readOnly_.erase(pointer.object);
  }

  void blockBegins() override {
    log_.beginBlock();
    loadedIndices_.beginBlock();
    polling_ = pollingInBlock_ = {};
    gridPhase_ = 0;
    isExposed_ = true;
    hasReadApart_ = hasMet_ = false;
    summaries_.clear();
  }

  void barrier(const eval::Barrier& barrier) override {
    // Where only some threads arrive, the others may have waited in a branch that was run before.
    if (barrier.onlyArrives && evaluation.path().active.count() == evaluation.block()->threads)
      return;
    hasMet_ = true;
    if (barrier.group != nullptr)
      return log_.order.barrierOfGroups(*barrier.group);
    log_.barrier();
    polling_ = pollingInBlock_ = {};
    gridPhase_ += barrier.scope != eval::Scope::Block;
    // Code that is not followed may hold a barrier of the grid, and blocks then count differently.
    isExposed_ &=
        barrier.isExact ||
        (gridPhase_ == 0 && clang::isa<clang::ForStmt, clang::WhileStmt>(barrier.site.statement));
  }

  void barriersSkipped(const eval::Period& period) override { log_.skipBarriers(period); }

  void warpOperation(const eval::WarpOperation& operation) override {
    log_.order.warpOperation(operation);
    hasMet_ = true;
  }

  void threadsPoll(bool isRecent) override {
    if (isRecent)
      pollingInBlock_ |= evaluation.path().active;
    polling_ |= evaluation.path().active;
    isExposed_ = false;
    hasPolled_ = true;
  }

  void deviceAccess(const eval::Access& access) override {
    const eval::Path& path = evaluation.path();
    // An update is a fault as soon as two threads come to it, which a test of bounds allows.
    const bool updates = access.isUpdate && access.kind == AccessKind::Write;
    const bool isInShared = target(access).space == eval::Space::Shared;
    if (!isInShared &&
        !llvm::is_contained({Usual, SmallSizes, ChosenData}, evaluation.launch()->scenario))
      return;
    if (evaluation.launch()->scenario == ChosenData && isInShared && !isInside(access))
      return log_.rejectBlock();
    hasMet_ |= isInShared || access.kind == AccessKind::Atomic;
    hasReadApart_ |= access.kind == AccessKind::Read && !access.address.isUniform();
    const eval::Lanes awake = path.active - (isInShared ? pollingInBlock_ : polling_);
    const eval::Lanes lanes = awake - (updates ? path.uncertain & path.singledOut : path.uncertain);
    if (isInShared && summaries_[targetId(access)].firstUse == 0)
      summaries_[targetId(access)].firstUse = evaluation.now();
    if (isInShared && access.kind != AccessKind::Atomic && !updates)
      visitBounded(access, (awake & path.uncertain) - path.singledOut);
    if (isInShared && access.kind == AccessKind::Read && access.address.isUniform())
      noteBroadcast(access, awake & path.uncertain);
    if (lanes.none())
      return;
    const Scalar& first = access.address[lanes.first()];
    const eval::Object& object = evaluation.object(first.object);
    const bool isShared = object.space == eval::Space::Shared;
    if (!isShared && (!object.isGlobal() || access.isVolatile || object.counterpart ||
                      readOnly_.contains(first.object)))
      return;
    if (log_.hasEnoughOn(first.object))
      return;
    Summary& summary = summaries_[first.object];
    const std::uint32_t operation = log_.add(access);
    Operation& added = log_[operation];
    added.isExposed = isExposed_ && evaluation.branch() == 0;
    added.isCommonUpdate = updates && isExposed_ && (lanes & path.singledOut).none();
    added.isUnsignalled = isExposed_;
    const auto touchBy = [&](int lane) {
      return Touch{operation, static_cast<std::uint16_t>(lane),
                   !path.dataDependent.has(lane) && !path.uncertain.has(lane)};
    };
    if (isShared && first.is(Scalar::Varies) &&
        access.address.isUniform() != first.is(Scalar::Indexed))
      lanes.forEach([&](int lane) { visitLoaded(access, touchBy(lane)); });
    if (access.address.isUniform() && first.is(Scalar::Unknown) && !first.is(Scalar::Varies) &&
        access.kind == AccessKind::Read)
      loadedIndices_.readOnePlace(access, touchBy(lanes.first()), lanes.count());
    if (access.address.isUniform() && first.is(Scalar::Varies)) {
      if (!first.is(Scalar::Imprecise | Scalar::Indexed) &&
          (lanes - path.uncertain).count() > eval::kLanesPerWarp / 2)
        loadedIndices_.scatter(access, first, touchBy(lanes.first()), lanes.count());
      return;
    }
    if (isShared)
      loadedIndices_.cover(access, first, touchBy(lanes.first()), lanes.count());
    else if (access.kind == AccessKind::Write && lanes.count() > eval::kLanesPerWarp)
      loadedIndices_.overwriteRow(access, first, touchBy(lanes.last()));

    const int last = lanes.last();
    const bool onlyEnds = access.address.isUniform() && access.kind != AccessKind::Write;
    const std::int64_t bytes = std::min(access.size, kWord * kMaxWords);
    lanes.forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      if ((onlyEnds && lane != last && lane != lanes.first()) || address.is(Scalar::Varies) ||
          address.object != first.object)
        return;
      for (std::int64_t part = 0; part < bytes; part += kWord)
        visit(shadowOf(address.plus(part), isShared ? &summary : nullptr), access, touchBy(lane),
              summary);
    });
  }

  /// Data that leads out of an array is none that the kernel is meant for.
  void subscript(const eval::Subscript& subscript) override {
    if (evaluation.launch()->scenario == ChosenData &&
        subscript.index[evaluation.path().active.last()].bits >= subscript.bound)
      log_.rejectBlock();
  }

  void blockEnds(bool) override { log_.endBlock(std::exchange(hasPolled_, false)); }

private:
  bool isInside(const eval::Access& access) const {
    const Scalar& size = target(access).size;
    const Scalar& last = access.address[evaluation.path().active.last()];
    return !size.is(Scalar::Unknown) && (last.is(Scalar::Unknown) || last.bits < size.bits);
  }

  const Operation& operationOf(const Touch& touch) const { return log_.operationOf(touch); }

  Shadow& shadowOf(const Scalar& address, Summary* shared) {
    std::uint32_t* slot = nullptr;
    if (shared && address.term == 0 && address.bits >= 0 && address.bits < kMaxSharedBytes) {
      if (static_cast<std::size_t>(address.bits) >= shared->slots.size())
        shared->slots.resize(2 * address.bits + 256);
      slot = &shared->slots[address.bits];
    } else {
      const std::uint64_t scope = shared ? evaluation.block()->number + 1 : gridPhase_;
      slot = &words_[eval::mix(eval::mix(eval::digest(address), address.term), scope) >> 1];
    }
    if (*slot == 0) {
      *slot = shadows_.size();
      shadows_.emplace_back();
    }
    return shadows_[*slot];
  }

  /// Whether a write changes what the shadow's write left.
  bool differs(const Shadow& shadow, const eval::Access& access, const Touch& touch) const {
    const Scalar& value = (*access.value)[touch.lane];
    const bool isOnePlace = access.address.isUniform();
    const unsigned flags = shadow.valueFlags | value.flags;
    if (!(flags & Scalar::Varies) && shadow.value == eval::digest(value))
      return false;
    if (!(flags & Scalar::Unknown) ||
        operationOf(shadow.write).site.statement != operationOf(touch).site.statement)
      return true;
    // Threads that have each read their own data, and never met, have no way to agree.
    const bool areApart = isOnePlace && (flags & Scalar::Varies) != 0 && hasReadApart_ && !hasMet_;
    return (!(flags & Scalar::Imprecise) || areApart) &&
           (operationOf(shadow.write).block == operationOf(touch).block ||
            (flags & Scalar::FromBlockIdx));
  }

  void visit(Shadow& shadow, const eval::Access& access, const Touch& touch, Summary& summary) {
    const auto race = [&](const Touch& earlier) {
      log_.record({earlier, touch, access.address[touch.lane], access.size});
    };
    if (access.kind != AccessKind::Atomic && touch.isCertain &&
        log_.areConcurrent(shadow.loadedWrite, touch))
      race(shadow.loadedWrite);
    else if (access.kind == AccessKind::Write && touch.isCertain &&
             log_.areConcurrent(shadow.loadedRead, touch))
      race(shadow.loadedRead);
    const bool followsWrite = log_.areConcurrent(shadow.write, touch);
    const std::uint32_t warp = 1U << (touch.lane / eval::kLanesPerWarp);
    if (access.kind == AccessKind::Read) {
      if (followsWrite && !(shadow.isAgreed && (shadow.agreeingWarps & warp)))
        race(shadow.write);
      else if (log_.areConcurrent(shadow.atomic, touch) && !probes_.contains(access.site.statement))
        race(shadow.atomic);
      // Either the other thread got past its bound and writes the word now, or nothing ever has.
      // A test of what the word holds is no bound, and some data passes it.
      else if (touch.isCertain &&
               (shadow.isTestedFirst ||
                (shadow.write.operation == 0 && !log_.order.isBeforeBarrier(summary.firstUse))) &&
               log_.areConcurrent(shadow.boundedWrite, touch))
        race(shadow.boundedWrite);
      if (const Operation& added = operationOf(shadow.atomic);
          shadow.atomic.operation != 0 && added.block == operationOf(touch).block &&
          log_.order.isBeforeBarrier(added.time))
        shadow.readOfTotal = touch;
      const Touch& kept = shadow.reads[0];
      const bool isStale =
          kept.operation == 0 ||
          (operationOf(kept).block == operationOf(touch).block &&
           (kept.lane == touch.lane || log_.order.isBeforeBarrier(operationOf(kept).time)));
      shadow.reads[isStale ? 0 : 1] = touch;
    } else if (access.kind == AccessKind::Atomic) {
      const Operation& other = operationOf(shadow.atomic);
      if (followsWrite || isClearedByOtherBlock(shadow, touch))
        race(shadow.write);
      else if (operationOf(shadow.readOfTotal).block != operationOf(touch).block &&
               log_.areConcurrent(shadow.readOfTotal, touch))
        race(shadow.readOfTotal);
      else if ((access.isOfBlock || other.isOfBlock) && other.block != operationOf(touch).block &&
               log_.areConcurrent(shadow.atomic, touch))
        race(shadow.atomic);
      // Looking at a value before changing it atomically is an idiom, and a stale look is harmless.
      for (const Touch& read : shadow.reads)
        if (read.operation != 0 && !log_.order.isBeforeBarrier(operationOf(read).time))
          probes_.insert(operationOf(read).site.statement);
      shadow.atomic = touch;
    } else {
      const Scalar& value = (*access.value)[touch.lane];
      // Whoever finds something raises a flag, and it does not matter who sees that when.
      const bool raisesFlag =
          !touch.isCertain && value.isKnown() && access.value->isUniform() && !access.isUpdate;
      const bool overwrites = followsWrite && (differs(shadow, access, touch) ||
                                               (access.isUpdate && value.is(Scalar::Unknown)));
      const auto* read = llvm::find_if(
          shadow.reads, [&](const Touch& other) { return log_.areConcurrent(other, touch); });
      if (read != shadow.reads.end() && !raisesFlag &&
          (!followsWrite || overwrites || access.isUpdate))
        race(*read);
      else if (overwrites)
        race(shadow.write);
      else if (log_.areConcurrent(shadow.atomic, touch))
        race(shadow.atomic);
      else if (!raisesFlag && refills(shadow.write, touch) && differs(shadow, access, touch) &&
               log_.areConcurrent(log_.other(shadow.broadcast, touch), touch))
        race(log_.other(shadow.broadcast, touch));
      shadow.isAgreed = (followsWrite && !overwrites) || raisesFlag;
      shadow.agreeingWarps = raisesFlag ? ~0U : warp | (shadow.isAgreed ? shadow.agreeingWarps : 0);
      shadow.write = touch;
      shadow.value = eval::digest(value);
      shadow.valueFlags = value.flags;
    }
  }

  /// The data may be 0, and the thread then comes to the start of its table or of its own part. Two
  /// such accesses are not compared: their indices may be unique.
  void visitLoaded(const eval::Access& access, const Touch& touch) {
    const Scalar& address = access.address[touch.lane];
    if (address.is(Scalar::Imprecise | Scalar::Assumed) || address.bits < 0)
      return;
    const Scalar start = Scalar::pointer(address.object, address.bits);
    Shadow& shadow = shadowOf(start, &summaries_[start.object]);
    const Touch read = access.kind == AccessKind::Write ? shadow.reads[0] : Touch();
    for (const Touch& earlier : {shadow.isAgreed ? Touch() : shadow.write, read})
      if (earlier.isCertain && log_.areConcurrent(earlier, touch))
        log_.record({earlier, touch, start, access.size});
    (access.kind == AccessKind::Read ? shadow.loadedRead : shadow.loadedWrite) = touch;
  }

  /// A block that clears a counter or a flag may be late, whatever it takes for another to set it.
  bool isClearedByOtherBlock(const Shadow& shadow, const Touch& atomic) const {
    const Operation& clearing = operationOf(shadow.write);
    const Operation& setting = operationOf(atomic);
    return shadow.write.isCertain && clearing.block != setting.block && clearing.isUnsignalled &&
           setting.isUnsignalled && std::min(clearing.branch, setting.branch) == 0;
  }

  /// Whether the same thread and statement gave the word before the last barrier.
  bool refills(const Touch& before, const Touch& now) const {
    const Operation& filled = operationOf(before);
    return filled.site.statement == operationOf(now).site.statement && before.lane == now.lane &&
           filled.block == operationOf(now).block && log_.order.isBeforeBarrier(filled.time);
  }

  void noteBroadcast(const eval::Access& access, const eval::Lanes& lanes) {
    const Scalar& address = access.address.uniform();
    if (lanes.count() < evaluation.block()->threads || lanes.count() <= eval::kLanesPerWarp ||
        address.is(Scalar::Unknown))
      return;
    shadowOf(address, &summaries_[address.object]).broadcast = {log_.add(access)};
  }

  /// A bound that comes from data may keep any thread out, so what one does behind it is no witness
  /// by itself. A write is one where it refills a word that others have been reading. A read is one
  /// if it races whichever of the threads make it, but for one.
  void visitBounded(const eval::Access& access, const eval::Lanes& lanes) {
    if (lanes.count() <= eval::kLanesPerWarp)
      return;
    const ObjectId id = access.address[lanes.first()].object;
    if (log_.hasEnoughOn(id))
      return;
    Summary& summary = summaries_[id];
    const std::uint32_t operation = log_.add(access);
    std::optional<Race> race;
    int safeReads = 0;
    lanes.forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      if (address.is(Scalar::Unknown) || address.object != id || safeReads > 1) {
        safeReads += access.kind == AccessKind::Read ? 1 : 0;
        return;
      }
      Shadow& shadow = shadowOf(address, &summary);
      const Touch touch{operation, static_cast<std::uint16_t>(lane), true};
      if (access.kind == AccessKind::Read) {
        if (shadow.write.isCertain && !shadow.isAgreed && log_.areConcurrent(shadow.write, touch))
          race = {shadow.write, touch, address, access.size};
        else
          ++safeReads;
        return;
      }
      const Touch before = std::exchange(shadow.boundedWrite, touch);
      shadow.isTestedFirst = llvm::any_of(shadow.reads, [&](const Touch& read) {
        return read.isCertain && read.lane == lane &&
               !log_.order.isBeforeBarrier(operationOf(read).time);
      });
      if (race || !refills(before, touch) ||
          operationOf(shadow.write).time > operationOf(before).time)
        return;
      for (const Touch& read :
           {shadow.reads[0], shadow.reads[1], log_.other(shadow.broadcast, touch)})
        if (log_.areConcurrent(read, touch))
          race = {read, touch, address, access.size};
    });
    if (race && safeReads <= 1)
      log_.record(*race);
  }

  RaceLog log_{reporter};
  LoadedIndices loadedIndices_{log_, evaluation};
  std::vector<Shadow> shadows_;
  llvm::DenseMap<std::uint64_t, std::uint32_t> words_;
  std::map<ObjectId, Summary> summaries_;

  std::set<ObjectId> readOnly_;
  /// Plain reads that an atomic on the same word has followed.
  std::set<const clang::Stmt*> probes_;

  /// The threads that may have waited for others since the last barrier.
  eval::Lanes polling_;
  /// Those whose signal is newer than the barrier, and so may order them within the block too.
  eval::Lanes pollingInBlock_;
  bool hasPolled_ = false;
  /// Whether the threads have read at different places, and whether they have shared anything.
  bool hasReadApart_ = false;
  bool hasMet_ = false;
  int gridPhase_ = 0;
  bool isExposed_ = true;
};

} // namespace

std::unique_ptr<Check> checkRaces(Reporter& reporter) {
  return std::make_unique<Races>(reporter);
}

} // namespace cudals::checks
