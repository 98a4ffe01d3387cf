#pragma once

#include "cudals/cuda/evaluator/events.h"
#include "cudals/frontend/parsed_unit.h"
#include "cudals/model/check_id.h"
#include "cudals/text/strings.h"

#include <deque>
#include <map>
#include <set>

namespace cudals::checks {

namespace eval = cuda::evaluator;
using model::CheckId;
using model::Severity;

/// For a finding that takes an input which callers may never give, unless the code shows that they
/// do.
inline Severity warningIf(bool isMeant) {
  return isMeant ? Severity::Warning : Severity::Hint;
}

/// A check has one finding for each line of the file, and for each line of a header behind it.
using FindingIdentity = std::tuple<int, std::string, std::string, int>;
FindingIdentity identityOf(const model::Diagnostic& finding);
inline bool isSameFinding(const model::Diagnostic& left, const model::Diagnostic& right) {
  return left.range.start.line == right.range.start.line && identityOf(left) == identityOf(right);
}

/// Collects findings, and puts the evaluator's places, threads and addresses into words.
class Reporter {
public:
  Reporter(const frontend::ParsedUnit& unit, eval::Evaluation& evaluation)
      : unit_(unit), evaluation_(evaluation) {}

  const frontend::ParsedUnit& unit() const { return unit_; }
  eval::Evaluation& evaluation() const { return evaluation_; }

  /// Adds a finding at the innermost place in the file that leads to `site`, with the calls on the
  /// way as notes. Null if there is no such place, or the finding has been made before.
  /// `gravest` is what the evidence allows; the check's default and the launch's sizes may allow
  /// less.
  model::Diagnostic* report(CheckId id, const eval::Site& site, std::string message,
                            Severity gravest = Severity::Error);
  model::Diagnostic* report(CheckId id, const Range& range, std::string message,
                            Severity gravest = Severity::Error,
                            std::optional<Location> origin = std::nullopt);
  /// Whether `report` has been given the statement, which saves composing a message again.
  bool hasReported(CheckId id, const eval::Site& site) const;
  /// During a launch: whether its kernel has a finding of the check that is more than a hint.
  bool hasReportedInKernel(CheckId id) const {
    return kernels_.contains({evaluation_.launch()->kernel, id});
  }
  /// Each of these does nothing for a null `finding`.
  void note(model::Diagnostic* finding, const eval::Site& site, std::string message) const;
  void noteObject(model::Diagnostic* finding, const eval::Object& object) const;
  /// Offers to replace an expression, if the file itself spells it. That changes what the program
  /// does on the strength of one witness, so it is for a person to choose.
  void offer(model::Diagnostic* finding, std::string title, const clang::Expr* replaced,
             std::string text) const;

  /// Takes back a finding that later events have shown to be harmless.
  static void withdraw(model::Diagnostic& finding) { finding.code.clear(); }
  /// Where to show a finding that no line of the file leads to, as in a header's template that the
  /// file only instantiates. Without one, such a finding is dropped.
  void setAnchor(std::optional<Range> anchor) { anchor_ = anchor; }

  /// The findings since the last call.
  std::vector<model::Diagnostic> take();
  /// Counts the findings that depend on what was reported in earlier runs, shown or not.
  int faultsInHeadersMet() const { return faultsInHeadersMet_; }

  /// Says that a finding explains what is wrong with the object's contents, so that what follows
  /// from it needs no other.
  void blame(eval::ObjectId id) { blamed_.insert(id); }
  bool isBlamed(eval::ObjectId id) const { return blamed_.contains(id); }
  /// Says that the current block reads or writes shared memory as no real launch would.
  void rejectShape() { shapeRejected_ = true; }
  bool takeShapeRejection() { return std::exchange(shapeRejected_, false); }

  /// "line 40", with the file's name if it is another.
  std::string lineOf(const eval::Site& site) const;
  /// "the kernel launched on line 40", or "the copy on line 40".
  std::string work(const eval::PendingUse& use) const;
  /// ", in the launch on line 40", or the shape of the block where there is no launch. The launch's
  /// unusual inputs follow, and those with a bit in `sources`.
  std::string inLaunch(std::uint16_t sources = 0) const;
  /// ", if `rows` is 3001 and `width` is 32", for the same choice among `inputs`.
  std::string given(llvm::ArrayRef<eval::InputValue> inputs, std::uint16_t sources = 0,
                    std::size_t mostNamed = 3) const;
  /// Adds such inputs to a message, which may name others and may end in advice.
  void addGiven(model::Diagnostic& finding, llvm::ArrayRef<eval::InputValue> inputs) const;
  /// "thread 3" or "thread (3, 1)", and with `block` its "of block 2".
  std::string thread(int lane, const eval::Dim3* block = nullptr) const;
  /// "`tile[1][2]`", or "element 4 of `data`".
  std::string element(const eval::Site& site, const eval::Scalar& address, std::int64_t size) const;
  /// The bytes by which `element` counts, for an access of `size` through a pointer.
  std::int64_t elementSize(const eval::Site& site, std::int64_t size) const;
  /// The code in backquotes, shortened if it is long.
  std::string quoted(const clang::Stmt* code) const;
  /// During a launch: `site`, or the call in the kernel's own body that leads to it.
  eval::Site inKernel(eval::Site site) const;
  /// During a launch: the kernel or the function that `site` is in, and its body.
  const clang::FunctionDecl& functionAround(const eval::Site& site) const;
  const clang::Stmt* bodyAround(const eval::Site& site) const;
  /// The range of `code`, only if the file spells all of it and nothing more there.
  std::optional<Range> spelledRange(const clang::Stmt* code) const;

private:
  /// The gravest severity that the launch's sizes are evidence for.
  Severity allowedBySizes() const;
  /// During a launch: whether `site` is in the kernel or in what it calls.
  bool isInDeviceCode(eval::Site site) const;

  /// `site`, or the first of its callers that is outside the system's headers.
  eval::Site inUsersCode(eval::Site site) const;
  /// `site`, or the first of its callers that is in the file being checked.
  eval::Site inThisFile(eval::Site site) const;

  const frontend::ParsedUnit& unit_;
  eval::Evaluation& evaluation_;
  std::optional<Range> anchor_;
  std::deque<model::Diagnostic> findings_;
  /// Each with the gravest severity that it was given, since a hint must not hide a warning.
  std::map<FindingIdentity, Severity> identities_;
  std::map<std::pair<const clang::Stmt*, CheckId>, Severity> statements_;
  std::set<std::pair<const clang::FunctionDecl*, CheckId>> kernels_;
  std::set<eval::ObjectId> blamed_;
  std::set<std::pair<Location, CheckId>> faultsInHeaders_;
  std::set<std::pair<Location, CheckId>> faultsOfGuess_;
  bool shapeRejected_ = false;
  int faultsInHeadersMet_ = 0;
};

using text::counted;

/// "device memory", "pinned host memory".
std::string_view describe(eval::Space space);

/// "reads", "writes" or "updates".
std::string_view verbOf(const eval::Access& access);

/// The argument of a launch with the given number, or the launch itself if that is not written.
eval::Site argumentSite(const eval::Launch& launch, unsigned number);

/// The file's function definitions that have no errors: lambdas and instantiations too.
using Functions = llvm::ArrayRef<const clang::FunctionDecl*>;

/// A check watches the evaluator, reads the syntax, or both. All its state is its own.
class Check : public eval::Observer {
public:
  using enum eval::Scenario;

  explicit Check(Reporter& reporter, std::initializer_list<eval::Scenario> watched = {Usual})
      : reporter(reporter), evaluation(reporter.evaluation()), watched_(watched) {}

  bool watches(eval::Scenario scenario) const final {
    return llvm::is_contained(watched_, scenario);
  }

  /// Called once, after the last run.
  virtual void readSyntax(Functions) {}

protected:
  /// The active threads that are here whatever the unknown values and sizes are.
  eval::Lanes sureLanes() const { return evaluation.path().certain() - evaluation.path().assumed; }
  /// The active threads that are here for some input data, which is ours to choose.
  eval::Lanes possibleLanes() const {
    return evaluation.path().active - evaluation.path().uncertain;
  }
  /// The object that the first active thread's address points into.
  eval::ObjectId targetId(const eval::Access& access) const {
    return access.address[evaluation.path().active.first()].object;
  }
  const eval::Object& target(const eval::Access& access) const {
    return evaluation.object(targetId(access));
  }

  Reporter& reporter;
  eval::Evaluation& evaluation;

private:
  llvm::SmallVector<eval::Scenario, 4> watched_;
};

} // namespace cudals::checks
