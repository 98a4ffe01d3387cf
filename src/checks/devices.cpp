// wrong-device.

#include "checks.h"

#include <fmt/format.h>

namespace cudals::checks {
namespace {

using cuda::Operation;

/// Stands for the device that is current when a function is called.
constexpr std::int64_t kCallers = -1;

/// A number, `kCallers`, or one that the caller gives as an argument.
struct Device {
  std::int64_t number = kCallers;
  bool isArgument = false;

  /// A function takes a device as an argument because it need not be the current one.
  bool differsFrom(const Device& other) const {
    if (number == kCallers || other.number == kCallers)
      return isArgument != other.isArgument;
    return !isArgument && !other.isArgument && number != other.number;
  }
  std::string name() const {
    return isArgument           ? "the device that was chosen"
           : number == kCallers ? "the caller's current device"
                                : fmt::format("device {}", number);
  }
};

class Devices : public Check {
public:
  using Check::Check;

  void runBegins() override {
    owners_.clear();
    current_ = Device();
    saved_.reset();
    chosenIn_ = 0;
    isChosen_ = hasPeers_ = false;
  }

  void unseenHostCall() override {
    current_.reset();
    saved_.reset();
    isChosen_ = true;
  }

  void hostCall(const eval::HostCall& call) override {
    const Operation operation = call.known.operation;
    hasPeers_ |= operation == Operation::AllowPeerAccess;
    if (operation == Operation::SetDevice) {
      current_ = call.known.api == cuda::KnownCall::Api::Runtime ? deviceOf(call.argument(0))
                                                                 : std::nullopt;
      chosenIn_ = evaluation.branch();
      isChosen_ = true;
    } else if (!isChosen_ && call.historyKnown) {
      current_ = Device{0};
      chosenIn_ = 0;
    }
    if (operation == Operation::GetDevice)
      saved_ = saved_ ? std::nullopt : current();
    if (const std::optional<Device> device = current(); device && call.created != 0)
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
    if (!isChosen_ || hasPeers_ || target(access).space != eval::Space::Device)
      return;
    const eval::Launch& launch = *evaluation.launch();
    const std::optional<Device> device = current();
    if (device && (launch.historyKnown || device->number == kCallers || device->isArgument))
      compare(launch.site, "memory that the kernel uses", targetId(access), device,
              "without peer access the kernel runs on");
  }

private:
  struct Owner {
    Device device;
    eval::Site madeAt;
  };

  /// An unknown is the device that `cudaGetDevice` gave, if that has been asked once.
  std::optional<Device> deviceOf(const eval::Scalar& number) {
    if (number.is(eval::Scalar::Unknown))
      return std::exchange(saved_, std::nullopt);
    return number.bits >= 0 ? std::optional(Device{number.bits, !number.isKnown()}) : std::nullopt;
  }

  /// A choice under a condition holds only there.
  std::optional<Device> current() const {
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
               std::optional<Device> device, std::string_view use) {
    const Owner* owner = ownerOf(id);
    if (owner != nullptr && device && owner->device.differsFrom(*device) &&
        !reporter.hasReported(CheckId::WrongDevice, site))
      reporter.note(reporter.report(CheckId::WrongDevice, site,
                                    fmt::format("{} belongs to {}, but {} {}", what,
                                                owner->device.name(), use, device->name())),
                    owner->madeAt,
                    fmt::format("made here, while {} is current", owner->device.name()));
  }

  std::map<eval::ObjectId, Owner> owners_;
  std::optional<Device> current_;
  std::optional<Device> saved_;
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
