#include "idle_launches.h"

#include <clang/AST/Decl.h>

namespace cudals::checks {
namespace {

using eval::ObjectId;

std::set<ObjectId> writableBy(const eval::Launch& launch) {
  std::set<ObjectId> objects;
  for (const eval::Launch::Pointer& pointer : launch.pointers)
    if (!launch.isReadOnly(pointer))
      objects.insert(pointer.object);
  return objects;
}

} // namespace

void IdleLaunches::add(model::Diagnostic& finding, ObjectId source) {
  const eval::Launch& launch = *evaluation_.launch();
  suspects_.push_back({&finding, launch.kernel, source, writableBy(launch)});
}

void IdleLaunches::launchBegins(const eval::Launch& launch) {
  if (suspects_.empty())
    return;
  const std::set<ObjectId> writable = writableBy(launch);
  std::erase_if(suspects_, [&](Suspect& suspect) {
    if (launch.kernel == suspect.kernel && suspect.isFilled) {
      Reporter::withdraw(*suspect.finding);
      return true;
    }
    suspect.isFilled |= launch.kernel != suspect.kernel && writable.contains(suspect.source);
    if (llvm::any_of(launch.pointers, [&](const eval::Launch::Pointer& pointer) {
          return suspect.results.contains(pointer.object);
        }))
      suspect.results.insert(writable.begin(), writable.end());
    return false;
  });
}

void IdleLaunches::transfer(const eval::Transfer& transfer) {
  read(transfer.source.pointer.object);
  for (Suspect& suspect : suspects_)
    suspect.isFilled |= transfer.destination.pointer.object == suspect.source;
}

void IdleLaunches::read(ObjectId id) {
  std::erase_if(suspects_, [&](const Suspect& suspect) { return suspect.results.contains(id); });
}

void IdleLaunches::runEnds(bool finished) {
  const auto outlastsRun = [&](ObjectId id) {
    const eval::Object& object = evaluation_.object(id);
    return object.escaped || object.preexisting;
  };
  for (const Suspect& suspect : std::exchange(suspects_, {}))
    if (finished && isTimed_ && llvm::none_of(suspect.results, outlastsRun))
      Reporter::withdraw(*suspect.finding);
  isTimed_ = false;
}

} // namespace cudals::checks
