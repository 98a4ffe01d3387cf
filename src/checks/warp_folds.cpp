// reduction-coverage, for a warp.

#include "checks.h"
#include "telling_names.h"

#include "cudals/cuda/evaluator/syntax.h"
#include "lost_parts.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>

namespace cudals::checks {
namespace {

using eval::kLanesPerWarp;
using eval::Lanes;

/// Whether the function is named for a reduction over a warp, and has no number for a part of one.
bool reducesWholeWarp(const clang::FunctionDecl& function) {
  const std::string name = eval::plainNameOf(&function);
  const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs();
  return eval::hasWord(name, {"warp"}) && eval::hasWord(name, {"reduc", "sum", "max", "min"}) &&
         !eval::hasWord(name, {"half", "sub", "quad", "quarter", "group", "part", "row", "col",
                               "16", "8", "4"}) &&
         !cuda::isKernel(function) && !function.getDeclContext()->isRecord() &&
         function.getNumParams() == 1 &&
         (arguments == nullptr ||
          llvm::all_of(arguments->asArray(), [](const clang::TemplateArgument& each) {
            return each.getKind() != clang::TemplateArgument::Integral ||
                   each.getAsIntegral() == kLanesPerWarp;
          }));
}

/// Whether a loop in `body` halves its counter only while that is over 1.
bool stopsBeforeOne(const clang::Stmt* body, const clang::Stmt* start) {
  return eval::hasPart(body, [&](const clang::Stmt& part) {
    const auto* loop = clang::dyn_cast<clang::ForStmt>(&part);
    const auto* test = loop != nullptr && loop->getInit() == start
                           ? clang::dyn_cast_if_present<clang::BinaryOperator>(loop->getCond())
                           : nullptr;
    const auto* bound =
        test != nullptr && test->getOpcode() == clang::BO_GT
            ? clang::dyn_cast<clang::IntegerLiteral>(test->getRHS()->IgnoreParenImpCasts())
            : nullptr;
    return bound != nullptr && bound->getValue() == 1;
  });
}

/// Where a row of shuffles ends in a write by one lane, that lane has to have seen the data of all
/// that took part. So has every lane where the code says that the whole warp is meant. The first
/// warp stands for the others.
class WarpFolds : public Check {
public:
  explicit WarpFolds(Reporter& findings) : Check(findings, {Usual, GuessedBlock, OtherSizes}) {}

  void blockBegins() override {
    fold_ = {};
    hasReadShared_ = hasReadGlobal_ = false;
  }

  void warpOperation(const eval::WarpOperation& operation) override {
    if (fold_.writers.any())
      finish();
    site_ = operation.site;
    // A shuffle makes up for this, and any other operation stays unexplained.
    fold_.unexplained += operation.ordersMemory ? 0 : 1;
  }

  void shuffled(const eval::Shuffled& shuffle) override {
    const Lanes lanes = activeLanes();
    if (lanes.none())
      return;
    // Once the first lane has seen all, further shuffles are for another value.
    const int source = shuffle.sourceOf(lanes.first());
    if (fold_.seen[lanes.first()] == lanes && source > lanes.first())
      fold_ = {.unexplained = fold_.unexplained};
    if (fold_.sources.empty())
      start(shuffle, lanes);
    fold_.sources.insert(source);
    --fold_.unexplained;
    const auto before = fold_.seen;
    lanes.forEach([&](int lane) {
      const int other = shuffle.sourceOf(lane);
      fold_.seen[lane] |=
          other >= 0 && lanes.has(other) ? before[other] : Lanes::firstOf(kLanesPerWarp);
    });
  }

  void deviceAccess(const eval::Access& access) override {
    if (access.kind == eval::AccessKind::Read)
      (target(access).space == eval::Space::Shared ? hasReadShared_ : hasReadGlobal_) |=
          !access.address.isUniform();
    else if (fold_.sources.empty())
      fold_ = {};
    else
      fold_.writers |= activeLanes();
  }

  void iterationsSkipped() override { fold_.parts = {}; }
  void mayHaveWritten(eval::ObjectId) override { fold_.parts = {}; }
  void barrier(const eval::Barrier&) override {
    finish();
    hasReadGlobal_ = false;
  }
  void blockEnds(bool finished) override {
    if (finished)
      finish();
  }

private:
  struct Fold {
    eval::Site site;
    /// The lanes from which the first has taken a value.
    std::set<int> sources;
    int unexplained = 0;
    /// The lanes that bring data, and for each lane those whose data it has seen.
    Lanes parts;
    std::array<Lanes, kLanesPerWarp> seen;
    Lanes writers;
    bool followsShared = false;
  };

  Lanes activeLanes() const { return evaluation.path().active & Lanes::firstOf(kLanesPerWarp); }

  void start(const eval::Shuffled& shuffle, const Lanes& lanes) {
    fold_.site = site_;
    fold_.followsShared = hasReadShared_ && !hasReadGlobal_;
    // A scan takes from the lanes before.
    const bool gathers = shuffle.sourceOf(lanes.first()) > lanes.first();
    for (int lane = 0; lane < kLanesPerWarp; ++lane) {
      fold_.seen[lane].add(lane);
      if (gathers && lanes.has(lane) && shuffle.value[lane].is(eval::Scalar::Varies))
        fold_.parts.add(lane);
    }
  }

  bool isMeantForWarp() const {
    const clang::FunctionDecl& function = reporter.functionAround(fold_.site);
    return reducesWholeWarp(function) ||
           stopsBeforeOne(function.getBody(), startOfFold(reporter, fold_.site).statement);
  }

  void finish() {
    const eval::Launch& launch = *evaluation.launch();
    const bool hasOneWriter = fold_.writers.count() == 1;
    const Lanes& seen = fold_.seen[hasOneWriter ? fold_.writers.first() : 0];
    // The last lanes may have loaded a part of shared memory that holds nothing.
    if (fold_.followsShared)
      fold_.parts &= Lanes::firstOf(seen.last() + 1);
    if (fold_.sources.size() > 1 && fold_.unexplained == 0 && (fold_.parts - seen).any() &&
        evaluation.block()->number == 0 && !launch.standInsRejected &&
        (!launch.isBlockGuessed() || evaluation.block()->shape[0] >= kLanesPerWarp) &&
        (hasOneWriter ||
         ((fold_.writers.none() || fold_.writers.count() > kLanesPerWarp / 2) && isMeantForWarp())))
      reportLostParts(reporter, fold_.site, fold_.parts, seen);
    fold_ = {};
  }

  Fold fold_;
  /// That of the last warp operation.
  eval::Site site_;
  /// Whether the lanes have read data of their own: in shared memory, and since the last barrier
  /// in global memory.
  bool hasReadShared_ = false;
  bool hasReadGlobal_ = false;
};

} // namespace

std::unique_ptr<Check> checkWarpFolds(Reporter& reporter) {
  return std::make_unique<WarpFolds>(reporter);
}

} // namespace cudals::checks
