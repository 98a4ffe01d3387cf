// unchecked-error.

#include "checks.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/calls.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::checks {
namespace {

using namespace clang;

constexpr CheckId kId = CheckId::UncheckedError;
/// More dropped errors in a file are a habit, which needs one hint and not one on every line.
constexpr std::size_t kMostSlips = 3;
constexpr int kMaxDepth = 4;

bool does(const FunctionDecl* function, std::initializer_list<cuda::Operation> operations) {
  const cuda::KnownCall* known = cuda::findCall(eval::identifierOf(function));
  return known != nullptr && llvm::is_contained(operations, known->operation);
}

bool isLastErrorQuery(const FunctionDecl* function) {
  return does(function, {cuda::Operation::TakeError, cuda::Operation::PeekAtError});
}

/// A program can do nothing about a failure of these.
bool cleansUp(const FunctionDecl* function) {
  using enum cuda::Operation;
  return does(function,
              {Free, FreePinned, FreeArray, DestroyStream, DestroyEvent, DestroyGraph, Reset});
}

const Stmt* withoutCleanups(const Stmt* statement) {
  const auto* full = dyn_cast_or_null<FullExpr>(statement);
  return full ? full->getSubExpr() : statement;
}

/// The call, if `statement` is one that returns a `cudaError_t`.
const CallExpr* fallibleCall(const Stmt* statement) {
  const auto* expression = dyn_cast_or_null<Expr>(statement);
  const auto* call =
      expression ? dyn_cast<CallExpr>(expression->IgnoreImplicit()->IgnoreParens()) : nullptr;
  return call && !call->isTypeDependent() &&
                 eval::identifierOf(call->getType()->getAsEnumDecl()) == "cudaError"
             ? call
             : nullptr;
}

/// Whether `statement` passes on or stores the error of a call that waits for kernels, and so
/// tells of a fault in them.
bool takesErrorOfWait(const Stmt& statement) {
  using enum cuda::Operation;
  return isa<CallExpr, BinaryOperator, DeclStmt>(statement) &&
         llvm::any_of(statement.children(), [](const Stmt* part) {
           const CallExpr* call = fallibleCall(part);
           return call != nullptr &&
                  does(call->getDirectCallee(), {WaitForDevice, WaitForStream, WaitForEvent});
         });
}

/// The children of `statement` whose values are thrown away.
SmallVector<const Stmt*, 4> discardedChildren(const Stmt& statement) {
  if (const auto* block = dyn_cast<CompoundStmt>(&statement))
    return SmallVector<const Stmt*, 4>(block->body());
  if (const auto* branch = dyn_cast<IfStmt>(&statement))
    return {branch->getThen(), branch->getElse()};
  if (const auto* loop = dyn_cast<ForStmt>(&statement))
    return {loop->getBody()};
  if (const auto* loop = dyn_cast<WhileStmt>(&statement))
    return {loop->getBody()};
  if (const auto* loop = dyn_cast<CXXForRangeStmt>(&statement))
    return {loop->getBody()};
  if (const auto* label = dyn_cast<SwitchCase>(&statement))
    return {label->getSubStmt()};
  if (const auto* label = dyn_cast<LabelStmt>(&statement))
    return {label->getSubStmt()};
  return {};
}

/// The local variable that `statement` stores a fallible call's result in, and that call.
std::pair<const VarDecl*, const CallExpr*> storedError(const Stmt* statement) {
  if (const auto* declaration = dyn_cast_or_null<DeclStmt>(statement);
      declaration && declaration->isSingleDecl())
    if (const auto* variable = dyn_cast<VarDecl>(declaration->getSingleDecl()))
      return {variable, fallibleCall(variable->getInit())};
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(statement);
  const auto* name = assignment && assignment->getOpcode() == BO_Assign
                         ? dyn_cast<DeclRefExpr>(assignment->getLHS()->IgnoreParens())
                         : nullptr;
  if (!name || name->refersToEnclosingVariableOrCapture())
    return {};
  return {dyn_cast<VarDecl>(name->getDecl()), fallibleCall(assignment->getRHS())};
}

/// Whether `root` does anything with the variable but assign to it.
bool reads(const Stmt* root, const VarDecl* variable) {
  const Stmt* assigned = nullptr;
  return eval::hasPart(root, [&](const Stmt& part) {
    if (const auto* binary = dyn_cast<BinaryOperator>(&part);
        binary && binary->getOpcode() == BO_Assign)
      assigned = binary->getLHS();
    const auto* name = dyn_cast<DeclRefExpr>(&part);
    return name && name != assigned && name->getDecl() == variable;
  });
}

class DroppedErrors {
public:
  DroppedErrors(Reporter& reporter, Functions functions)
      : reporter_(reporter), functions_(functions) {}

  void check(const FunctionDecl& function) {
    // A destructor has nobody to tell.
    if (isa<CXXDestructorDecl>(function) ||
        cuda::executionSpaceOf(function) != cuda::ExecutionSpace::Host)
      return;
    const Stmt* valued = nullptr;
    eval::walk(function.getBody(), [&](const Stmt& statement) {
      if (const auto* expression = dyn_cast<StmtExpr>(&statement))
        valued = expression->getSubStmt();
      const SmallVector<const Stmt*, 4> children = discardedChildren(statement);
      for (std::size_t index = 0; index + (&statement == valued) < children.size(); ++index) {
        checkCall(children[index], index > 0 && isa_and_nonnull<CUDAKernelCallExpr>(
                                                    withoutCleanups(children[index - 1])));
        checkStore(function, children[index],
                   isa<CompoundStmt>(statement) ? ArrayRef(children).drop_front(index + 1)
                                                : ArrayRef<const Stmt*>());
      }
      if (isa<CUDAKernelCallExpr>(statement) && launch_ == nullptr &&
          !isFollowedByQuery(function, statement, 0))
        launch_ = &statement;
      return !isa<LambdaExpr>(statement);
    });
  }

  void finish() {
    if (dropped_.size() > kMostSlips) {
      const auto& [call, message] = dropped_.front().second;
      reporter_.report(
          kId, eval::Site{call},
          fmt::format("{}; {} more calls in this file drop theirs", message, dropped_.size() - 1));
      return;
    }
    for (const auto& [call, message] : llvm::make_second_range(dropped_))
      reporter_.report(kId, eval::Site{call}, message);
    if (launch_ != nullptr)
      reporter_.report(kId, eval::Site{launch_},
                       "nothing reads this launch's error: call `cudaGetLastError` after it");
  }

private:
  void report(const Stmt& statement, std::string message) {
    dropped_.insert({statement.getBeginLoc(), {&statement, std::move(message)}});
  }

  static std::string nameOf(const CallExpr& call) {
    const StringRef name = eval::identifierOf(call.getDirectCallee());
    return name.empty() ? "this call" : "`" + name.str() + "`";
  }

  /// Whether the function looks at an error itself, as a checking wrapper that passes it on does.
  static bool takesError(const FunctionDecl* function) {
    return function && llvm::any_of(function->parameters(), [](const ParmVarDecl* parameter) {
             return eval::identifierOf(parameter->getType()->getAsEnumDecl()) == "cudaError";
           });
  }

  void checkCall(const Stmt* statement, bool followsLaunch) {
    // Asking for the last error and dropping it is how one clears an old one.
    if (const CallExpr* call = fallibleCall(statement);
        call && (followsLaunch || !isLastErrorQuery(call->getDirectCallee())) &&
        !takesError(call->getDirectCallee()) && !cleansUp(call->getDirectCallee()))
      report(*call, fmt::format("the error that {} returns is dropped", nameOf(*call)));
  }

  void checkStore(const FunctionDecl& function, const Stmt* statement, ArrayRef<const Stmt*> rest) {
    const auto [variable, call] = storedError(statement);
    if (!call || !variable || !variable->hasLocalStorage() ||
        variable->getType()->isReferenceType() || variable->hasAttr<UnusedAttr>() ||
        variable->getType()->isRecordType())
      return;
    const auto* next = llvm::find_if(rest, [&, variable = variable](const Stmt* later) {
      return reads(later, variable) || storedError(later).first == variable ||
             !isa<Expr, DeclStmt>(later);
    });
    const bool isOverwritten =
        next != rest.end() && storedError(*next).first == variable && !reads(*next, variable);
    if (isOverwritten || !reads(function.getBody(), variable))
      report(*call,
             fmt::format("the error that {} returns is stored in `{}`, and {}", nameOf(*call),
                         eval::identifierOf(variable).str(),
                         isOverwritten ? "overwritten before anything reads it" : "never read"));
  }

  bool queriesLastError(const Stmt& statement, int depth) {
    const auto* call = dyn_cast<CallExpr>(&statement);
    const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    if (!callee || isa<CUDAKernelCallExpr>(call) || isLastErrorQuery(callee))
      return isLastErrorQuery(callee);
    // A launch that cannot be captured spoils the capture.
    if (does(callee, {cuda::Operation::EndCapture}))
      return true;
    if (depth >= kMaxDepth ||
        reporter_.unit().sourceManager().isInSystemHeader(callee->getLocation()))
      return false;
    if (const auto known = querying_.find(callee); known != querying_.end())
      return known->second;
    bool found = !callee->hasBody() && eval::identifierOf(callee).contains_insensitive("error");
    eval::walk(callee->getBody(), [&](const Stmt& part) {
      return !(found = found || queriesLastError(part, depth + 1));
    });
    return querying_[callee] = found;
  }

  /// Whether the last error is asked for after `point`, in the function or in one that calls it.
  bool isFollowedByQuery(const FunctionDecl& function, const Stmt& point, int depth) {
    bool isAfter = false;
    bool found = false;
    eval::walk(function.getBody(), [&](const Stmt& part) {
      // The other checks see whether a program's own sizes make a valid launch.
      found = found ||
              (isAfter && (queriesLastError(part, 0) || (isProgram_ && takesErrorOfWait(part))));
      isAfter |= &part == &point;
      return !found && &part != &point;
    });
    if (found || depth >= kMaxDepth)
      return found;
    if (const auto* method = dyn_cast<CXXMethodDecl>(&function);
        method && method->getParent()->isLambda())
      return true;
    // A library's callers are in other files, and may ask. Python, which gives tensors, cannot.
    if (!isProgram_ && !eval::takesTensor(function) && function.isExternallyVisible() &&
        callsOf(function).empty())
      return true;
    const auto [entry, isNew] = checkedByCallers_.try_emplace(function.getCanonicalDecl(), false);
    if (!isNew)
      return entry->second;
    return entry->second = llvm::any_of(callsOf(function), [&](const Call& call) {
             return isFollowedByQuery(*call.caller, *call.expression, depth + 1);
           });
  }

  struct Call {
    const FunctionDecl* caller;
    const CallExpr* expression;
  };

  /// The file is searched once, for all callees.
  const std::vector<Call>& callsOf(const FunctionDecl& callee) {
    if (calls_.empty())
      for (const FunctionDecl* caller : functions_)
        eval::walk(caller->getBody(), [&](const Stmt& part) {
          if (const auto* call = dyn_cast<CallExpr>(&part); call && call->getDirectCallee())
            calls_[call->getDirectCallee()->getCanonicalDecl()].push_back({caller, call});
          return true;
        });
    return calls_[callee.getCanonicalDecl()];
  }

  Reporter& reporter_;
  Functions functions_;
  std::map<const FunctionDecl*, bool> querying_;
  std::map<const FunctionDecl*, bool> checkedByCallers_;
  std::map<const FunctionDecl*, std::vector<Call>> calls_;
  /// Whether the file's functions are all that can follow a launch.
  const bool isProgram_ = llvm::any_of(functions_, std::mem_fn(&FunctionDecl::isMain));
  /// By place, since the instances of a template repeat its calls.
  llvm::MapVector<SourceLocation, std::pair<const Stmt*, std::string>> dropped_;
  const Stmt* launch_ = nullptr;
};

void findDroppedErrors(Reporter& reporter, Functions functions) {
  DroppedErrors errors(reporter, functions);
  for (const FunctionDecl* function : functions)
    if (!function->isDependentContext())
      errors.check(*function);
  errors.finish();
}

} // namespace

std::unique_ptr<Check> checkDroppedErrors(Reporter& reporter) {
  return makeSyntaxCheck(reporter, findDroppedErrors);
}

} // namespace cudals::checks
