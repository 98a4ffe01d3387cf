#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

namespace cudals::project {

/// `Later` is a branch that is not taken, though a later one of its condition may be.
enum class Branch { Taken, Later, Never };

/// The conditions that enclose a line of a build script. A branch is judged only where it could be
/// taken, and an `else` or an end without a condition is ignored.
class OpenConditions {
public:
  using Judge = llvm::function_ref<Branch()>;

  bool isLive() const { return branches_.empty() || branches_.back() == Branch::Taken; }

  void begin(Judge judge) { branches_.push_back(isLive() ? judge() : Branch::Never); }

  void nextBranch(Judge judge) {
    if (!branches_.empty())
      branches_.back() = branches_.back() == Branch::Later ? judge() : Branch::Never;
  }

  void end() {
    if (!branches_.empty())
      branches_.pop_back();
  }

private:
  std::vector<Branch> branches_;
};

} // namespace cudals::project
