#pragma once

#include "reporter.h"

namespace cudals::checks {

/// Takes back the findings on launches that read unwritten memory only to be timed, or to warm the
/// GPU up. Those are the ones whose results nothing looks at, in a program that reads a clock or
/// launches the kernel again once the memory is filled.
class IdleLaunches {
public:
  explicit IdleLaunches(const eval::Evaluation& evaluation) : evaluation_(evaluation) {}

  /// `finding` says that the current launch reads `source`, which nothing has written.
  void add(model::Diagnostic& finding, eval::ObjectId source);

  void launchBegins(const eval::Launch& launch);
  void transfer(const eval::Transfer& transfer);
  /// The host, or a library, reads the object.
  void read(eval::ObjectId id);
  void timeIsMeasured() { isTimed_ = true; }
  void runEnds(bool finished);

private:
  struct Suspect {
    model::Diagnostic* finding = nullptr;
    const clang::FunctionDecl* kernel = nullptr;
    eval::ObjectId source = 0;
    /// What may hold something computed from it.
    std::set<eval::ObjectId> results;
    bool isFilled = false;
  };

  const eval::Evaluation& evaluation_;
  std::vector<Suspect> suspects_;
  bool isTimed_ = false;
};

} // namespace cudals::checks
