// wrong-device.

#include "checks.h"

#include <fmt/format.h>

namespace cudals::checks {
namespace {

using cuda::Operation;

class Devices : public Check {
public:
  using Check::Check;

  void runBegins() override {
    owners_.clear();
    current_.reset();
    isChosen_ = hasPeers_ = false;
  }

  void unseenHostCall() override {
    current_.reset();
    isChosen_ = true;
  }

  void hostCall(const eval::HostCall& call) override {
    const Operation operation = call.known.operation;
    hasPeers_ |= operation == Operation::AllowPeerAccess;
    if (operation == Operation::SetDevice) {
      current_ =
          call.known.api == cuda::KnownCall::Api::Runtime ? call.argument(0).known() : std::nullopt;
      chosenIn_ = evaluation.branch();
      isChosen_ = true;
    } else if (!isChosen_ && call.historyKnown) {
      current_ = 0;
      chosenIn_ = 0;
    }
    if (const std::optional<std::int64_t> device = current(); device && call.created != 0)
      owners_[call.created] = {*device, call.site};
    if (operation == Operation::RecordEvent) {
      const eval::Scalar stream = call.argument(1);
      const Owner* ofStream = ownerOf(stream.object);
      compare(call.site, "the event", call.argument(0).object,
              stream.isNull()       ? current()
              : ofStream != nullptr ? std::optional(ofStream->device)
                                    : std::nullopt,
              "it is recorded in a stream of");
    }
  }

  void launchBegins(const eval::Launch& launch) override {
    compare(launch.site, "the stream", launch.stream.object, current(),
            "the kernel is launched on");
  }

  void deviceAccess(const eval::Access& access) override {
    const eval::Launch& launch = *evaluation.launch();
    if (isChosen_ && !hasPeers_ && launch.historyKnown &&
        target(access).space == eval::Space::Device)
      compare(launch.site, "memory that the kernel uses", targetId(access), current(),
              "without peer access the kernel runs on");
  }

private:
  struct Owner {
    std::int64_t device = 0;
    eval::Site madeAt;
  };

  /// A choice under a condition holds only there.
  std::optional<std::int64_t> current() const {
    return chosenIn_ == 0 || chosenIn_ == hostBranch() ? current_ : std::nullopt;
  }

  std::uint32_t hostBranch() const {
    return evaluation.block() != nullptr ? 0 : evaluation.branch();
  }

  const Owner* ownerOf(eval::ObjectId id) const {
    const auto found = owners_.find(id);
    return found != owners_.end() ? &found->second : nullptr;
  }

  void compare(const eval::Site& site, std::string_view what, eval::ObjectId id,
               std::optional<std::int64_t> device, std::string_view use) {
    const Owner* owner = ownerOf(id);
    if (owner != nullptr && device && owner->device != *device &&
        !reporter.hasReported(CheckId::WrongDevice, site))
      reporter.note(reporter.report(CheckId::WrongDevice, site,
                                    fmt::format("{} belongs to device {}, but {} device {}", what,
                                                owner->device, use, *device)),
                    owner->madeAt,
                    fmt::format("made here, while device {} is current", owner->device));
  }

  std::map<eval::ObjectId, Owner> owners_;
  std::optional<std::int64_t> current_;
  std::uint32_t chosenIn_ = 0;
  /// Whether anything may have changed the device from the first.
  bool isChosen_ = false;
  bool hasPeers_ = false;
};

} // namespace

std::unique_ptr<Check> checkDevices(Reporter& reporter) {
  return std::make_unique<Devices>(reporter);
}

} // namespace cudals::checks
