// uninitialized-read, for flags that a kernel raises and that nothing has cleared.

#include "checks.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::checks {
namespace {

using eval::ObjectId;
using eval::Scalar;

/// A new buffer into which nothing but one constant is ever written, and only where the data says
/// so, tells something only if its other elements hold another value.
class UnclearedFlags : public Check {
public:
  explicit UnclearedFlags(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void runBegins() override { buffers_.clear(); }

  void deviceAccess(const eval::Access& access) override {
    const eval::Object& object = target(access);
    if (access.kind == eval::AccessKind::Read || object.escaped ||
        (object.allocator != eval::Allocator::Tensor &&
         object.allocator != eval::Allocator::CudaDevice))
      return;
    const auto [entry, isNew] = buffers_.try_emplace(targetId(access));
    Buffer& buffer = entry->second;
    if (isNew && object.state.written.empty())
      buffer = {access.site, reporter.inLaunch()};
    if (buffer.raised.statement != access.site.statement || !raisesFlag(access))
      buffer = {};
  }

  void blockEnds(bool finished) override {
    if (!finished)
      mayHaveWritten(0);
  }
  void mayHaveWritten(ObjectId id) override {
    if (id != 0)
      buffers_[id] = {};
    else
      for (Buffer& buffer : llvm::make_second_range(buffers_))
        buffer = {};
  }
  void transfer(const eval::Transfer& transfer) override {
    buffers_[transfer.destination.pointer.object] = {};
  }

  void runEnds(bool finished) override {
    for (const auto& [id, buffer] : buffers_)
      if (finished && buffer.raised)
        reporter.noteObject(
            reporter.report(CheckId::UninitializedRead, buffer.raised,
                            fmt::format("{} is set only where the data says so, and nothing gives "
                                        "the other elements a value{}; clear the buffer first",
                                        reporter.quoted(buffer.raised.statement), buffer.inLaunch)),
            evaluation.object(id));
  }

private:
  struct Buffer {
    /// None once it is written in any other way.
    eval::Site raised;
    std::string inLaunch;
  };

  /// A test that all threads share may be one of a mode, unless they then write one place.
  bool raisesFlag(const eval::Access& access) const {
    const eval::Path& path = evaluation.path();
    const Scalar& address = access.address[path.active.first()];
    return access.kind == eval::AccessKind::Write && !access.isUpdate &&
           access.value->uniform().isKnown() && access.value->uniform().bits != 0 &&
           ((path.active - path.dataDependent).none() ||
            (address.is(Scalar::Varies) && !address.is(Scalar::Imprecise | Scalar::Indexed)) ||
            (evaluation.branch() > 1 && access.address.isUniform() && path.loopSources != 0));
  }

  llvm::MapVector<ObjectId, Buffer> buffers_;
};

} // namespace

std::unique_ptr<Check> checkUnclearedFlags(Reporter& reporter) {
  return std::make_unique<UnclearedFlags>(reporter);
}

} // namespace cudals::checks
