// index-overflow, where a launch can be evaluated with huge sizes.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "huge_sizes.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

/// Hashes overflow on purpose, so only a result counts that is still huge when it is an offset.
class IndexOverflow : public Check {
public:
  explicit IndexOverflow(Reporter& findings) : Check(findings, {HugeSizes}) {}

  void blockBegins() override { origin_ = {}; }

  void overflow(const eval::Overflow& overflow) override {
    const Scalar& value = (*overflow.value)[overflow.lane];
    if ((!value.is(Scalar::FromBlockIdx) && value.sources == 0) || isInAccessor(overflow.site))
      return;
    if (!value.has(overflows_))
      origin_ = {overflow.site, value, overflow.lane};
    eval::Value marked = eval::Value::perLane(evaluation.block()->threads);
    for (int lane = 0; lane < evaluation.block()->threads; ++lane) {
      Scalar each = (*overflow.value)[lane];
      each.add(overflows_);
      marked.set(lane, each);
    }
    *overflow.value = overflow.value->isUniform() ? eval::Value(marked[0]) : marked;
  }

  void widening(const eval::Value& value) override {
    origin_.isWidened |= value[evaluation.path().active.first()].has(overflows_);
  }

  /// A count that is widened too late ends its loop early.
  void comparison(const eval::Comparison& comparison) override {
    const Scalar& bound = comparison.greater.uniform();
    if (origin_.site && origin_.isWidened && bound.has(overflows_) && bound.sameAs(origin_.value) &&
        bound.bits <= kMostBytes / std::int64_t{sizeof(float)} &&
        comparison.less[origin_.lane].is(Scalar::FromBlockIdx))
      reportOrigin();
  }

  void deviceAccess(const eval::Access& access) override {
    const eval::Lanes lanes = evaluation.path().active;
    const Scalar& address = access.address[lanes.first()];
    // The axes that the overflow does not rest on may be small.
    if (!origin_.site || access.size == 0 || !address.has(overflows_) ||
        address.is(Scalar::Unknown) || address.bits <= INT32_MAX ||
        std::min(address.bits / access.size, origin_.value.bits) > kMostBytes / access.size ||
        !target(access).isGlobal())
      return;
    reporter.note(reportOrigin(), access.site, "it is used as an index here");
  }

private:
  struct Origin {
    eval::Site site;
    Scalar value;
    int lane = 0;
    /// Whether it has been converted to 64 bits, which shows that they were meant.
    bool isWidened = false;
  };

  model::Diagnostic* reportOrigin() {
    const eval::Launch& launch = *evaluation.launch();
    // A counter that no size goes into gets this far by the bound of its loop.
    const std::uint16_t sources =
        origin_.value.sources != 0 ? origin_.value.sources : evaluation.block()->guardSources;
    const bool isWide = llvm::any_of(launch.inputs, [&](const eval::InputValue& input) {
      return (input.source & sources) != 0 && input.isWide;
    });
    const bool takesHugeAxis = llvm::any_of(launch.inputs, [&](const eval::InputValue& input) {
      return (input.source & sources) != 0 && isHugeAxis(input);
    });
    // Such an axis is far-fetched unless the grid is spread over it.
    if (takesHugeAxis && !origin_.value.is(Scalar::FromBlockIdx))
      return nullptr;
    const bool isMeant = (isWide || origin_.isWidened) && !takesHugeAxis;
    const clang::SourceLocation kernel = launch.kernel->getLocation();
    if (reported_.contains({kernel, true}) || !reported_.emplace(kernel, isMeant).second)
      return nullptr;
    return reporter.report(
        CheckId::IndexOverflow, origin_.site,
        fmt::format("{} has 32 bits, but should be {} in {}{}{}; compute the index in 64 bits",
                    reporter.quoted(origin_.site.statement), origin_.value.bits,
                    reporter.thread(origin_.lane, &evaluation.block()->index),
                    reporter.inLaunch(sources),
                    origin_.value.is(Scalar::Indexed) ? ", for a loaded index as large" : ""),
        warningIf(isMeant));
  }

  /// An accessor of 32 bits is made only for a tensor that they suffice for.
  bool isInAccessor(const eval::Site& site) const {
    const auto* call =
        clang::dyn_cast_if_present<clang::CallExpr>(evaluation.callerOf(site).statement);
    const auto* method =
        clang::dyn_cast_if_present<clang::CXXMethodDecl>(call ? call->getDirectCallee() : nullptr);
    return method && eval::identifierOf(method->getParent()).contains("TensorAccessor");
  }

  const eval::Mark overflows_ = evaluation.newMark();
  /// The latest result that overflows although its operands do not.
  Origin origin_;
  /// One warning or hint for each kernel: the cure is one change of habit.
  std::set<std::pair<clang::SourceLocation, bool>> reported_;
};

} // namespace

std::unique_ptr<Check> checkIndexOverflow(Reporter& reporter) {
  return std::make_unique<IndexOverflow>(reporter);
}

} // namespace cudals::checks
