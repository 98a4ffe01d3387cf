// uninitialized-read.

#include "checks.h"

#include <fmt/format.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::checks {
namespace {

using eval::ObjectId;
using eval::Scalar;

constexpr std::string_view kId = "uninitialized-read";
constexpr std::int64_t kMaxSharedBytes = 256 * 1024;

class Initialization : public Check {
public:
  using Check::Check;

  /// Copying memory that nothing wrote is harmless until the host looks at the copy.
  void hostAccess(const eval::Access& access) override {
    const eval::Site& copy = target(access).state.filledFromUnwritten;
    if (!copy || reporter.hasReported(kId, copy) ||
        reporter.isBlamed(access.address.uniform().object))
      return;
    if (access.kind == eval::AccessKind::Write)
      overwritten_.insert(copy.statement);
    else if (!overwritten_.contains(copy.statement))
      reporter.note(
          reporter.report(kId, copy,
                          "this copies device memory that nothing has written, and the host "
                          "reads it on " +
                              reporter.lineOf(access.site)),
          access.site, "read here");
  }

  void launchBegins(const eval::Launch& launch) override {
    globalWrites_.clear();
    watchesGlobal_ = !launch.isDeferred;
  }

  void blockBegins() override {
    shared_.clear();
    watchesShared_ = true;
  }

  void blockEnds(bool) override { flush(); }

  void barrier(const eval::Barrier& barrier) override {
    flush();
    watchesGlobal_ &= barrier.scope != eval::Barrier::Scope::Grid;
  }

  void threadsPoll() override { mayHaveWritten(0); }

  void mayHaveWritten(ObjectId id) override {
    if (id == 0) {
      watchesGlobal_ = watchesShared_ = false;
      return;
    }
    shared_[id].isAllWritten = true;
    globalWrites_[id] = eval::Extent::everything();
  }

  void deviceAccess(const eval::Access& access) override {
    const ObjectId id = access.address[evaluation.path().active.first()].object;
    const eval::Object& object = evaluation.object(id);
    const bool reads = access.kind == eval::AccessKind::Read ||
                       (access.kind == eval::AccessKind::Atomic && access.isUpdate);
    if (object.space == eval::Space::Shared && watchesShared_) {
      SharedBytes& bytes = shared_[id];
      if (reads && !bytes.isAllWritten && !suspects_.contains(id))
        readShared(access, id, bytes);
      if (access.kind != eval::AccessKind::Read && !bytes.isAllWritten)
        writeShared(access, id);
    } else if (object.allocator == eval::Allocator::CudaDevice && watchesGlobal_ &&
               !object.escaped &&
               (object.state.written.begin > 0 ||
                object.state.written.end < object.size.known().value_or(eval::Extent::kFar))) {
      if (reads && !suspects_.contains(id))
        readGlobal(access, id, object);
      if (access.kind != eval::AccessKind::Read)
        writeGlobal(access);
    }
  }

private:
  struct SharedBytes {
    llvm::BitVector written;
    bool isAllWritten = false;
  };
  /// A read that is reported at the next barrier, unless a write before then shows it to be a race.
  struct Suspect {
    eval::Site site;
    int lane = 0;
    Scalar address;
    std::int64_t size = 0;
    bool isWholeObject = false;
  };

  static bool isInside(const Scalar& address, std::int64_t size, std::int64_t limit) {
    return address.isKnown() && address.bits >= 0 && address.bits <= limit - size;
  }

  void readShared(const eval::Access& access, ObjectId id, const SharedBytes& bytes) {
    const std::int64_t limit =
        std::min(evaluation.object(id).size.known().value_or(kMaxSharedBytes), kMaxSharedBytes);
    const bool isWholeObject = bytes.written.empty();
    const auto isWritten = [&](std::int64_t offset) {
      return offset < bytes.written.size() && bytes.written[offset];
    };
    int witness = -1;
    (isWholeObject ? evaluation.path().certain() : sureLanes()).forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      if (witness < 0 && address.object == id &&
          (isInside(address, access.size, limit)
               ? !isWritten(address.bits) && !isWritten(address.bits + access.size - 1)
               : isWholeObject && !address.isKnown()))
        witness = lane;
    });
    if (witness >= 0)
      suspects_[id] = {access.site, witness, access.address[witness], access.size, isWholeObject};
  }

  void writeShared(const eval::Access& access, ObjectId first) {
    SharedBytes* bytes = &shared_[first];
    ObjectId current = first;
    evaluation.path().active.forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      if (address.object != current)
        bytes = &shared_[current = address.object];
      if (!address.isKnown()) {
        // Adding to whichever element the data picks gives none of them a first value.
        bytes->isAllWritten |= !access.isUpdate;
      } else if (isInside(address, access.size, kMaxSharedBytes)) {
        if (bytes->written.size() < address.bits + access.size)
          bytes->written.resize(2 * (address.bits + access.size));
        bytes->written.set(address.bits, address.bits + access.size);
      }
      if (!suspects_.empty())
        clearIfRacing(access, lane);
    });
  }

  void clearIfRacing(const eval::Access& access, int lane) {
    const Scalar& address = access.address[lane];
    const auto* suspect = suspects_.find(address.object);
    if (suspect != suspects_.end() && access.kind == eval::AccessKind::Write && !access.isUpdate &&
        suspect->second.lane != lane && suspect->second.address.sameAs(address))
      suspects_.erase(address.object);
  }

  void readGlobal(const eval::Access& access, ObjectId id, const eval::Object& object) {
    eval::Extent written = object.state.written;
    const eval::Extent own = globalWrites_.lookup(id);
    const std::int64_t limit = object.size.known().value_or(eval::Extent::kFar);
    const bool isWholeObject = written.empty() && own.empty();
    if (!isWholeObject && evaluation.assumedSources() != 0)
      return;
    int witness = -1;
    (isWholeObject ? evaluation.path().certain() : sureLanes()).forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      const eval::Extent extent{address.bits, address.plus(access.size).bits};
      if (witness < 0 && address.object == id &&
          (isInside(address, access.size, limit)
               ? !written.overlaps(extent) && !own.overlaps(extent)
               : isWholeObject && !address.isKnown()))
        witness = lane;
    });
    if (witness >= 0)
      suspects_[id] = {access.site, witness, access.address[witness], access.size, isWholeObject};
  }

  void writeGlobal(const eval::Access& access) {
    evaluation.path().active.forEach([&](int lane) {
      const Scalar& address = access.address[lane];
      globalWrites_[address.object].cover(
          isInside(address, access.size, eval::Extent::kFar)
              ? eval::Extent{address.bits, address.bits + access.size}
          : address.isKnown() ? eval::Extent{}
                              : eval::Extent::everything());
      if (!suspects_.empty())
        clearIfRacing(access, lane);
    });
  }

  void flush() {
    for (const auto& [id, suspect] : suspects_) {
      const eval::Object& object = evaluation.object(id);
      const bool isShared = object.space == eval::Space::Shared;
      if (!(isShared ? watchesShared_ : watchesGlobal_) || reporter.isBlamed(id))
        continue;
      // One finding for each object: one initialisation mends all its reads.
      mayHaveWritten(id);
      if (isShared && !suspect.isWholeObject && evaluation.launch()->shapeGuessed) {
        reporter.doubtShape();
        continue;
      }
      reporter.noteObject(
          reporter.report(
              kId, suspect.site,
              fmt::format(
                  "{} reads {}, which nothing has written{}",
                  reporter.thread(suspect.lane, isShared ? nullptr : &evaluation.block()->index),
                  reporter.element(suspect.site, suspect.address, suspect.size),
                  reporter.inLaunch())),
          object);
    }
    suspects_.clear();
  }

  std::map<ObjectId, SharedBytes> shared_;
  llvm::DenseMap<ObjectId, eval::Extent> globalWrites_;
  llvm::MapVector<ObjectId, Suspect> suspects_;
  std::set<const clang::Stmt*> overwritten_;
  bool watchesShared_ = true;
  bool watchesGlobal_ = true;
};

} // namespace

std::unique_ptr<Check> checkInitialization(Reporter& reporter) {
  return std::make_unique<Initialization>(reporter);
}

} // namespace cudals::checks
