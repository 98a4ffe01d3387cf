// torch-stream and torch-device-guard.

#include "checks.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/launch_syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::checks {
namespace {

using namespace clang;

/// How far the calls of an operator are followed.
constexpr std::size_t kMostCallees = 256;

bool takesStream(const FunctionDecl& function) {
  return llvm::any_of(function.parameters(), [](const ParmVarDecl* parameter) {
    return eval::isStream(parameter->getType().getNonReferenceType());
  });
}

bool isGuard(QualType type) {
  return llvm::is_contained({"CUDAGuard", "OptionalCUDAGuard", "CUDAStreamGuard",
                             "OptionalCUDAStreamGuard", "DeviceGuard", "OptionalDeviceGuard",
                             "StreamGuard"},
                            eval::identifierOf(type->getAsTagDecl()));
}

/// Whether the stream is written as that, or is a variable that starts as it.
bool isPyTorchsDefaultStream(const Expr* stream) {
  SmallVector<const Stmt*, 2> sources{stream};
  bool found = false;
  for (std::size_t next = 0; next < sources.size(); ++next)
    eval::walk(sources[next], [&](const Stmt& part) {
      const auto* call = dyn_cast<CallExpr>(&part);
      found |=
          call != nullptr && eval::identifierOf(call->getDirectCallee()) == "getDefaultCUDAStream";
      if (const VarDecl* variable = eval::variableNamedBy(part); variable != nullptr && next == 0)
        sources.push_back(variable->getInit());
      return !isa<ConditionalOperator>(part);
    });
  return found;
}

/// What a host function does about streams and devices, with its lambdas.
struct Habits {
  SmallVector<cuda::LaunchSyntax, 1> launches;
  /// Those with a direct callee, launches aside.
  SmallVector<const CallExpr*> calls;
  bool asksForStream = false;
  bool choosesDevice = false;
  /// A guard that is a statement of its own, and so ends there.
  const Expr* unnamedGuard = nullptr;
  /// The current device's stream, if it is asked for before the device is chosen and not after.
  const CallExpr* earlyStream = nullptr;

  explicit Habits(const FunctionDecl& function) {
    eval::walk(function.getBody(), [&](const Stmt& part) {
      if (const auto* block = dyn_cast<CompoundStmt>(&part))
        for (const Stmt* statement : block->body())
          if (const auto* alone = dyn_cast<Expr>(statement); alone && isGuard(alone->getType()))
            unnamedGuard = alone;
      if (const auto* construction = dyn_cast<CXXConstructExpr>(&part);
          construction && isGuard(construction->getType()))
        chooseDevice();
      const auto* call = dyn_cast<CallExpr>(&part);
      if (std::optional<cuda::LaunchSyntax> launch = call ? cuda::asLaunch(*call) : std::nullopt;
          launch && launch->configuration.isValid())
        launches.push_back(std::move(*launch));
      if (const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr) {
        const StringRef name = eval::identifierOf(callee);
        if (name == "getCurrentCUDAStream") {
          asksForStream = true;
          lastAskedStream_ =
              llvm::all_of(call->arguments(), llvm::IsaPred<CXXDefaultArgExpr>) ? call : nullptr;
        }
        if (name == "set_device" || name == "cudaSetDevice")
          chooseDevice();
        if (!cuda::isKernel(*callee))
          calls.push_back(call);
      }
      return true;
    });
    if (lastAskedStream_ != earlyStream)
      earlyStream = nullptr;
  }

private:
  void chooseDevice() {
    if (!std::exchange(choosesDevice, true))
      earlyStream = lastAskedStream_;
  }

  const CallExpr* lastAskedStream_ = nullptr;
};

/// Both faults show only with a second stream or GPU, and a caller in another file may see to them.
/// So each is a warning only where the file's other operators show that it is meant to.
class TorchLaunches {
public:
  TorchLaunches(Reporter& reporter, Functions functions) : reporter_(reporter) {
    for (const FunctionDecl* function : functions) {
      if (function->isDependentContext() || isLambdaCallOperator(function))
        continue;
      functions_.push_back(function);
      const Habits& habits = habitsOf(*function);
      const bool isOperator = eval::takesTensor(*function);
      anyAsksForStream_ |= habits.asksForStream;
      anyChoosesDevice_ |= isOperator && habits.choosesDevice;
      for (const CallExpr* call : habits.calls)
        if (isOperator || habits.choosesDevice)
          helpers_.insert(call->getDirectCallee()->getCanonicalDecl());
    }
  }

  void check() {
    for (const FunctionDecl* function : functions_) {
      checkStream(*function);
      if (eval::takesTensor(*function))
        checkDevice(*function);
    }
  }

private:
  const Habits& habitsOf(const FunctionDecl& function) {
    return habits_.try_emplace(function.getCanonicalDecl(), function).first->second;
  }

  const cuda::LaunchSyntax* launchInDefaultStream(const Habits& habits) const {
    const auto* found = llvm::find_if(habits.launches, [&](const cuda::LaunchSyntax& launch) {
      return cuda::isDefaultStream(launch.stream, reporter_.unit().context()) ||
             isPyTorchsDefaultStream(launch.stream);
    });
    return found != habits.launches.end() ? found : nullptr;
  }

  void checkStream(const FunctionDecl& function) {
    const cuda::LaunchSyntax* launch = launchInDefaultStream(habitsOf(function));
    if (launch == nullptr || function.isMain())
      return;
    reporter_.report(
        CheckId::TorchStream, eval::Site{launch->call},
        "this kernel runs in the default stream, so it is not ordered with PyTorch's work in "
        "another stream or in a graph; pass `c10::cuda::getCurrentCUDAStream()`",
        warningIf(anyAsksForStream_ || isPyTorchsDefaultStream(launch->stream)));
  }

  /// Whether the call leads to a launch, and nothing on the way chooses the device. A launcher in
  /// another source is known by its stream.
  bool launchesOnCurrentDevice(const CallExpr& call) {
    llvm::SmallSetVector<const FunctionDecl*, 8> reached;
    reached.insert(call.getDirectCallee());
    bool launches = false;
    for (std::size_t next = 0; next < std::min(reached.size(), kMostCallees); ++next) {
      const FunctionDecl& callee = *reached[next];
      if (reporter_.unit().isInThirdParty(callee.getLocation()))
        continue;
      if (!callee.hasBody()) {
        launches |= takesStream(callee) && !eval::takesTensor(callee);
        continue;
      }
      const Habits& habits = habitsOf(callee);
      if (habits.choosesDevice)
        return false;
      launches |= !habits.launches.empty();
      for (const CallExpr* inner : habits.calls)
        reached.insert(inner->getDirectCallee());
    }
    return launches;
  }

  /// The function's own first launch, or else its first call that leads to one. Null if neither.
  const CallExpr* firstLaunchOf(const Habits& habits) {
    if (!habits.launches.empty())
      return habits.launches.front().call;
    const auto* found = llvm::find_if(
        habits.calls, [&](const CallExpr* call) { return launchesOnCurrentDevice(*call); });
    return found != habits.calls.end() ? *found : nullptr;
  }

  void checkDevice(const FunctionDecl& function) {
    const Habits& habits = habitsOf(function);
    const CallExpr* launch = firstLaunchOf(habits);
    if (habits.unnamedGuard != nullptr)
      reporter_.report(CheckId::TorchDeviceGuard, eval::Site{habits.unnamedGuard},
                       "this guard has no name, so it ends at once and what follows runs on the "
                       "earlier device; make it a variable");
    else if (habits.earlyStream != nullptr && launch != nullptr)
      reporter_.report(CheckId::TorchDeviceGuard, eval::Site{habits.earlyStream},
                       "this is the stream of the device that is current before the guard, which "
                       "need not be that of the tensors; ask for it after the guard");
    if (launch != nullptr && !habits.choosesDevice &&
        !helpers_.contains(function.getCanonicalDecl()))
      reporter_.report(
          CheckId::TorchDeviceGuard, eval::Site{launch},
          fmt::format("{} on the current device, which need not be that of its tensors; "
                      "declare a `c10::cuda::CUDAGuard` first",
                      habits.launches.empty() ? "this call launches" : "this kernel runs"),
          warningIf(anyChoosesDevice_));
  }

  Reporter& reporter_;
  std::vector<const FunctionDecl*> functions_;
  std::map<const FunctionDecl*, Habits> habits_;
  /// The functions whose caller is the one to choose the device.
  llvm::DenseSet<const FunctionDecl*> helpers_;
  bool anyAsksForStream_ = false;
  bool anyChoosesDevice_ = false;
};

/// A file that includes PyTorch's headers is taken to be part of an extension.
void findTorchLaunches(Reporter& reporter, Functions functions) {
  ASTContext& context = reporter.unit().context();
  if (!context.getTranslationUnitDecl()->lookup(&context.Idents.get("c10")).empty())
    TorchLaunches(reporter, functions).check();
}

} // namespace

std::unique_ptr<Check> checkTorchLaunches(Reporter& reporter) {
  return makeSyntaxCheck(reporter, findTorchLaunches);
}

} // namespace cudals::checks
