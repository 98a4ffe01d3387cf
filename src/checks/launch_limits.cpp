// launch-block-size, launch-grid-size, launch-bounds and launch-shared-memory.

#include "checks.h"
#include "cudals/catalog/limits.h"
#include "cudals/cuda/kernels.h"
#include "cudals/cuda/launch_syntax.h"
#include "subjects.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

constexpr std::string_view kAxes = "xyz";

/// The most generous limits among the GPUs that the file is built for. Where the build leaves that
/// open, among all that could run it.
const catalog::Limits& limitsFor(const project::CompileOptions& options) {
  const std::vector<project::Target> targets = options.allTargets();
  const bool isUnknown =
      options.architecturesGuessed || llvm::none_of(targets, [](const auto& target) {
        return catalog::limitsOf(target.gpu) != nullptr;
      });
  const auto generosity = [&](const catalog::Limits& limits) {
    const bool mayRun = isUnknown || llvm::any_of(targets, [&](const project::Target& target) {
                          return target.isGpuNamed ? limits.number == target.gpu.number
                                                   : limits.number >= target.gpu.number;
                        });
    return mayRun ? limits.sharedPerBlockOptIn : 0;
  };
  return *std::ranges::max_element(catalog::allLimits(), {}, generosity);
}

class LaunchLimits : public Check {
public:
  explicit LaunchLimits(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void launchBegins(const eval::Launch& launch) override {
    evaluated_ = launch.scenario != eval::Scenario::Usual;
    // The cases of a `switch` are uncertain, but each is meant to be reached.
    if (!evaluated_ && !launch.shapeGuessed &&
        (evaluation.path().active - evaluation.path().assumed).any())
      nestedLaunch(launch);
  }

  void nestedLaunch(const eval::Launch& launch) override {
    checkBlock(launch);
    checkExtents(launch, CheckId::LaunchGridSize, "grid", "block", launch.grid, limits_.gridExtent);
    if (launch.kernel)
      checkSharedBytes(launch);
  }

  void blockBegins() override { evaluated_ = true; }

  void deviceAccess(const eval::Access& access) override {
    const eval::Object& object = target(access);
    if (object.isDynamicShared && object.size.isNull() && evaluation.path().certain().any())
      reporter.note(reportNoSharedBytes(), access.site, "used here");
  }

  void launchEnds() override {
    const eval::Launch& launch = *evaluation.launch();
    if (!evaluated_ && !launch.isRepeat && launch.kernel && launch.sharedBytes.isNull() &&
        !mayNeedNone(launch) && sharedUseOf(*launch.kernel).dynamic)
      reportNoSharedBytes();
  }

private:
  /// A launch that computes its bytes, or passes a flag, may know that the kernel needs none.
  static bool mayNeedNone(const eval::Launch& launch) {
    const auto isFlag = [](const clang::TemplateArgument& argument) {
      return argument.getKind() == clang::TemplateArgument::Integral &&
             argument.getIntegralType()->isBooleanType();
    };
    if (const auto* arguments = launch.kernel->getTemplateSpecializationArgs();
        (arguments != nullptr && llvm::any_of(arguments->asArray(), isFlag)) ||
        llvm::any_of(launch.kernel->parameters(), [](const clang::ParmVarDecl* parameter) {
          return parameter->getType()->isBooleanType();
        }))
      return true;
    const auto* call = clang::dyn_cast_if_present<clang::CallExpr>(launch.site.statement);
    const std::optional<cuda::LaunchSyntax> syntax = call ? cuda::asLaunch(*call) : std::nullopt;
    return !syntax ||
           (syntax->sharedBytes != nullptr &&
            !clang::isa<clang::IntegerLiteral>(syntax->sharedBytes->IgnoreParenImpCasts()));
  }

  const cuda::SharedMemoryUse& sharedUseOf(const clang::FunctionDecl& kernel) {
    const auto [entry, isNew] = sharedUses_.try_emplace(&kernel);
    if (isNew)
      entry->second = cuda::sharedMemoryOf(kernel);
    return entry->second;
  }

  model::Diagnostic* reportNoSharedBytes() {
    const eval::Launch& launch = *evaluation.launch();
    if (reporter.hasReported(CheckId::LaunchSharedMemory, launch.site))
      return nullptr;
    return reporter.report(CheckId::LaunchSharedMemory, launch.site,
                           fmt::format("`{}` uses `extern __shared__` memory, but the launch gives "
                                       "it no bytes: pass them as the third parameter",
                                       cuda::kernelName(*launch.kernel)));
  }

  bool checkExtents(const eval::Launch& launch, CheckId id, std::string_view whole,
                    std::string_view part, const std::array<eval::Scalar, 3>& extents,
                    const std::array<std::int64_t, 3>& limits) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t extent = extents[axis].known().value_or(1);
      if (extent >= 1 && extent <= limits[axis])
        continue;
      reporter.report(id, launch.site,
                      fmt::format("the {} has {} along {}, {}", whole, counted(extent, part),
                                  kAxes[axis],
                                  extent == 0 ? "so the launch fails"
                                              : fmt::format("but the limit is {}", limits[axis])));
      return false;
    }
    return true;
  }

  void checkBlock(const eval::Launch& launch) {
    if (!checkExtents(launch, CheckId::LaunchBlockSize, "block", "thread", launch.block,
                      limits_.blockExtent))
      return;
    std::int64_t threads = 1;
    for (const eval::Scalar& extent : launch.block)
      threads *= extent.known().value_or(1);
    if (threads > limits_.threadsPerBlock) {
      reporter.report(CheckId::LaunchBlockSize, launch.site,
                      fmt::format("the block has {} threads, but the limit is {}", threads,
                                  limits_.threadsPerBlock));
      return;
    }
    const std::int64_t bound =
        launch.kernel ? cuda::launchBoundsOf(*launch.kernel).maxThreadsPerBlock.value_or(0) : 0;
    if (bound > 0 && threads > bound)
      reporter.noteObject(
          reporter.report(CheckId::LaunchBounds, launch.site,
                          fmt::format("the block has {} threads, but the `__launch_bounds__` of "
                                      "`{}` allow {}",
                                      threads, cuda::kernelName(*launch.kernel), bound)),
          {.decl = launch.kernel});
  }

  void checkSharedBytes(const eval::Launch& launch) {
    const std::optional<std::int64_t> dynamic = launch.sharedBytes.known();
    if (!dynamic || *dynamic < 0)
      return;
    const std::int64_t fixed = sharedUseOf(*launch.kernel).staticBytes.value_or(0);
    const std::int64_t total = *dynamic + fixed;
    const auto report = [&](const std::string& why) {
      reporter.report(CheckId::LaunchSharedMemory, launch.site,
                      fmt::format("the launch needs {} bytes of shared memory{}, {}", total,
                                  fixed > 0 ? fmt::format(" ({} of them static)", fixed) : "",
                                  why));
    };
    // The compiler drops static arrays that have no effect, and rejects too many by itself.
    if (*dynamic == 0)
      return;
    if (total > limits_.sharedPerBlockOptIn)
      report(fmt::format("but a block on sm_{} has at most {}", limits_.number,
                         limits_.sharedPerBlockOptIn));
    else if (launch.sharedOptIn && *dynamic > launch.sharedOptIn->known().value_or(INT64_MAX))
      report(fmt::format("but `cudaFuncSetAttribute` allowed the kernel {} dynamic bytes",
                         launch.sharedOptIn->bits));
    else if (!launch.sharedOptIn && total > limits_.sharedPerBlock && !mayOptInUnseen(launch))
      report(fmt::format("but more than {} takes `cudaFuncSetAttribute` with "
                         "`cudaFuncAttributeMaxDynamicSharedMemorySize` first",
                         limits_.sharedPerBlock));
  }

  /// The calls in the launch's own function have been seen. Another source may name a kernel of a
  /// header, but hardly the same instance of a template.
  bool mayOptInUnseen(const eval::Launch& launch) const {
    const frontend::ParsedUnit& unit = reporter.unit();
    const clang::SourceManager& sources = unit.sourceManager();
    constexpr llvm::StringLiteral kOptIn = "FuncSetAttribute";
    if (launch.historyKnown)
      return false;
    if (const clang::SourceLocation place = sources.getExpansionLoc(launch.kernel->getLocation());
        !unit.isInFile(place) && (!launch.kernel->isTemplateInstantiation() ||
                                  sources.getBufferData(sources.getFileID(place)).contains(kOptIn)))
      return true;
    std::size_t seen = 0;
    for (const clang::FunctionDecl* function : Subjects(unit, false).functions)
      if (sources.isPointWithin(launch.site.statement->getBeginLoc(), function->getBeginLoc(),
                                function->getEndLoc()))
        seen = std::max(seen, clang::Lexer::getSourceText(
                                  clang::CharSourceRange::getTokenRange(function->getSourceRange()),
                                  sources, function->getLangOpts())
                                  .count(kOptIn));
    return llvm::StringRef(unit.source().text).count(kOptIn) > seen;
  }

  const catalog::Limits& limits_ = limitsFor(reporter.unit().source().options);
  std::map<const clang::FunctionDecl*, cuda::SharedMemoryUse> sharedUses_;
  bool evaluated_ = false;
};

} // namespace

std::unique_ptr<Check> checkLaunchLimits(Reporter& reporter) {
  return std::make_unique<LaunchLimits>(reporter);
}

} // namespace cudals::checks
