// mismatched-free, use-after-free and device-leak.

#include "checks.h"

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

namespace cudals::checks {
namespace {

using namespace clang;
using eval::Allocator;

/// Empty for memory that no call may release.
std::string_view releaserOf(Allocator allocator) {
  switch (allocator) {
  case Allocator::Malloc:
    return "free";
  case Allocator::New:
    return "delete";
  case Allocator::NewArray:
    return "delete[]";
  case Allocator::CudaDevice:
    return "cudaFree";
  case Allocator::CudaHost:
    return "cudaFreeHost";
  default:
    return {};
  }
}

bool isOfRuntime(Allocator allocator) {
  return allocator == Allocator::CudaDevice || allocator == Allocator::CudaHost;
}

class Lifetimes : public Check {
public:
  using Check::Check;

  void release(const eval::Release& release) override {
    const eval::Object& object = evaluation.object(release.pointer.object);
    if (object.isReleased()) {
      if (release.family != Allocator::Container)
        reportUse(release.site, object, "this releases memory again that was");
      return;
    }
    if (object.allocator == Allocator::None)
      return;
    if (object.allocator != release.family)
      reportMismatch(release, object);
    else if (release.pointer.isKnown() && release.pointer.bits != 0 && isOfRuntime(release.family))
      reporter.noteObject(
          reporter.report(CheckId::MismatchedFree, release.site,
                          fmt::format("`{}` is given an address {} into its allocation",
                                      release.function.str(),
                                      counted(release.pointer.bits, "byte"))),
          object);
  }

  void hostAccess(const eval::Access& access) override {
    if (target(access).isReleased())
      reportUse(access.site, target(access), "this uses memory that was");
  }

  void handOver(const eval::Site& site, const eval::Scalar& pointer) override {
    if (const eval::Object& object = evaluation.object(pointer.object); object.isReleased())
      reportUse(site, object, "this passes on memory that was");
  }

  void transfer(const eval::Transfer& transfer) override {
    for (const eval::Transfer::End* end : {&transfer.destination, &transfer.source})
      if (const eval::Object& object = evaluation.object(end->pointer.object); object.isReleased())
        reportUse(transfer.site, object,
                  reporter.quoted(end->expression) + " points to memory that was");
  }

  void launchBegins(const eval::Launch&) override { evaluated_ = false; }
  void blockEnds(bool finished) override { evaluated_ |= finished; }

  void deviceAccess(const eval::Access& access) override {
    const eval::Object& object = target(access);
    if (!object.isReleased())
      return;
    const auto& pointers = evaluation.launch()->pointers;
    const auto* given = llvm::find_if(pointers, [&](const eval::Launch::Pointer& pointer) {
      return &evaluation.object(pointer.object) == &object;
    });
    reporter.note(reportArgument(given == pointers.end() ? ~0U : given->argument, object),
                  access.site, "the kernel uses it here");
  }

  void launchEnds() override {
    for (const eval::Launch::Pointer& pointer : evaluation.launch()->pointers)
      if (const eval::Object& object = evaluation.object(pointer.object);
          !evaluated_ && pointer.isDirect && object.isReleased())
        reportArgument(pointer.argument, object);
  }

  void runBegins() override { allocations_.clear(); }
  void deviceReset() override { allocations_.clear(); }
  void allocation(eval::ObjectId id) override { allocations_.push_back(id); }

  void functionEnds(const eval::FunctionEnd& end) override {
    // Leaving `main` early ends the process, which is a way of cleaning up.
    if (allocations_.empty() || allocations_.back() < end.firstObject ||
        (end.function->isMain() && evaluation.branch() != 0))
      return;
    llvm::SmallDenseSet<eval::ObjectId, 16> held;
    for (const eval::ObjectId id : evaluation.pointerHolders())
      if (const eval::Object& holder = evaluation.object(id);
          holder.escaped || (!holder.expired && !holder.isReleased() && !end.isLocal(id)))
        held.insert_range(evaluation.pointees(id));
    for (const eval::ObjectId id : allocations_)
      if (const eval::Object& object = evaluation.object(id);
          id >= end.firstObject && object.state.life == eval::ObjectState::Life::Live &&
          !object.escaped && !held.contains(id))
        reportLeak(end.site, id);
  }

private:
  void reportLeak(const eval::Site& site, eval::ObjectId id) {
    const eval::Object& object = evaluation.object(id);
    if (reporter.hasReported(CheckId::DeviceLeak, object.origin))
      return;
    reporter.note(
        reporter.report(CheckId::DeviceLeak, object.origin,
                        fmt::format("this {} is never released: the last pointer to it is "
                                    "lost by {}",
                                    describe(object.space), reporter.lineOf(site))),
        site, "no pointer to it is left after this");
  }

  model::Diagnostic* reportArgument(unsigned number, const eval::Object& object) {
    return reportUse(argumentSite(*evaluation.launch(), number), object,
                     "the kernel is given memory that was");
  }

  model::Diagnostic* reportUse(const eval::Site& site, const eval::Object& object,
                               const std::string& what) {
    if (reporter.hasReported(CheckId::UseAfterFree, site))
      return nullptr;
    const eval::Site& released = object.state.releasedAt;
    // Where one line does both, the two ways to it tell more.
    const bool isSameLine = released.statement == site.statement && evaluation.callerOf(released);
    model::Diagnostic* finding = reporter.report(
        CheckId::UseAfterFree, site,
        fmt::format("{} released {} {}", what, isSameLine ? "by way of" : "on",
                    reporter.lineOf(isSameLine ? evaluation.callerOf(released) : released)));
    reporter.note(finding, isSameLine ? evaluation.callerOf(released) : released, "released here");
    reporter.noteObject(finding, object);
    return finding;
  }

  void reportMismatch(const eval::Release& release, const eval::Object& object) {
    const std::string right(releaserOf(object.allocator));

    model::Diagnostic* finding = reporter.report(
        CheckId::MismatchedFree, release.site,
        right.empty()
            ? fmt::format("`{}` is given memory that belongs to a {}", release.function.str(),
                          object.allocator == Allocator::Variable ? "variable" : "container")
            : fmt::format("`{}` is given the {} allocated on {}, which takes `{}`",
                          release.function.str(), describe(object.space),
                          reporter.lineOf(object.origin), right));
    reporter.noteObject(finding, object);
    const auto* call = dyn_cast<CallExpr>(release.site.statement);
    // `free` returns nothing, so it cannot take the place of a call whose result may be checked.
    if (call && call->getNumArgs() == 1 && isOfRuntime(object.allocator))
      reporter.offer(finding, "Use " + right, call->getCallee(), right);
  }

  /// The runtime's, in order.
  std::vector<eval::ObjectId> allocations_;
  bool evaluated_ = false;
};

} // namespace

std::unique_ptr<Check> checkLifetimes(Reporter& reporter) {
  return std::make_unique<Lifetimes>(reporter);
}

} // namespace cudals::checks
