// libcu++'s atomics, barriers, pipelines and asynchronous copies.

#include "cudals/cuda/evaluator/syntax.h"
#include "libraries.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// Whether `value` is an enumerator of `type` whose name ends so.
bool isEnumerator(QualType type, std::int64_t value, StringRef name) {
  const EnumDecl* enumeration = type->getAsEnumDecl();
  return enumeration && llvm::any_of(enumeration->enumerators(), [&](const EnumConstantDecl* each) {
           return each->getInitVal() == value && each->getName().ends_with(name);
         });
}

/// The class of a member is a base of the atomic, so the scope is read from the object's own type.
Scope scopeOf(const Call& call) {
  const auto* member = dyn_cast_or_null<CXXMemberCallExpr>(call.expression);
  const auto* record = member ? dyn_cast_or_null<ClassTemplateSpecializationDecl>(
                                    member->getImplicitObjectArgument()->getBestDynamicClassType())
                              : nullptr;
  const bool isOfBlock =
      record &&
      llvm::any_of(record->getTemplateArgs().asArray(), [](const TemplateArgument& argument) {
        return argument.getKind() == TemplateArgument::Integral &&
               isEnumerator(argument.getIntegralType(), argument.getAsIntegral().getExtValue(),
                            "thread_scope_block");
      });
  return isOfBlock ? Scope::Block : Scope::Grid;
}

std::optional<Value> callAtomic(DeviceRun& run, Call& call) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(call.callee))
    return Value();
  const bool isRelaxed = llvm::any_of(llvm::enumerate(call.written), [&](const auto& argument) {
    const std::optional<std::int64_t> order = call.scalar(argument.index()).known();
    return order && isEnumerator(argument.value()->getType(), *order, "relaxed");
  });
  const StringRef name = call.facts.name;
  const bool onlyReads = name == "load" || name == "wait" || isa<CXXConversionDecl>(call.callee);
  run.notify(&Observer::ordering,
             Ordering{run.siteOf(call.site()), scopeOf(call),
                      !isRelaxed || name.starts_with("compare_exchange"), !onlyReads});
  if (name == "wait")
    run.notify(&Observer::threadsPoll, true);
  // What an `atomic_ref` refers to is not followed.
  run.clobber(0, false);
  for (const Value& argument : call.arguments)
    run.clobber(argument, false);
  return run.unknownResult(call, run.fresh(Scalar::Varies | Scalar::Imprecise | Scalar::Signal));
}

std::optional<Value> callPipeline(DeviceRun& run, const Call& call) {
  const StringRef name = call.facts.name;
  if (name == "producer_commit") {
    ++run.openStages;
    run.notify(&Observer::commitCopies);
  } else if (name == "consumer_wait") {
    // It waits for the oldest stage.
    run.notify(&Observer::waitForCopies,
               run.openStages > 0 ? std::optional(run.openStages - 1) : std::nullopt);
  } else if (name == "consumer_release") {
    --run.openStages;
  } else if (name != "producer_acquire") {
    return std::nullopt;
  }
  if (scopeOf(call) == Scope::Block)
    run.synchronize({.site = run.siteOf(call.site()), .isExact = false});
  return Value();
}

} // namespace

void announceBarrierState(DeviceRun& run, const Site& site, const Value& address, bool setsUp) {
  constexpr std::int64_t kBytes = 8;
  const Value count = Scalar::integer(0);
  if (run.memory[address[run.firstActive()].object].space == Space::Shared)
    run.announce({.site = site,
                  .kind = setsUp ? AccessKind::Write : AccessKind::Atomic,
                  .address = address,
                  .size = kBytes,
                  .value = &count,
                  .isSample = true});
}

void startAsyncCopy(DeviceRun& run, const Call& call, std::size_t first) {
  const Value destination = call.value(first);
  const Expr* size = call.source(first + 2);
  // An `aligned_size_t` holds nothing but the number.
  const Value bytes =
      size && (size->isGLValue() || isAggregate(size->getType()))
          ? run.peek(call.value(first + 2),
                     isAggregate(size->getType()) ? run.program.context().LongTy : size->getType())
          : call.value(first + 2);
  run.clobber(destination, false);
  run.notify(&Observer::ptxOperand, run.siteOf(call.site()),
             call.value(first + 1)[run.firstActive()]);
  if (run.memory[destination[run.firstActive()].object].space == Space::Shared &&
      bytes.uniform().bits > 0 && !bytes.uniform().is(Scalar::Unknown))
    run.notify(&Observer::asyncCopy, Access{run.siteOf(call.site()), AccessKind::Write, destination,
                                            bytes.uniform().bits});
}

std::optional<Value> callSynchronization(DeviceRun& run, Call& call) {
  const StringRef name = call.facts.name;
  const StringRef className = call.facts.className;
  if (outermostNamespace(*call.callee) != "cuda")
    return std::nullopt;
  if (isLibraryAtomic(call))
    return callAtomic(run, call);
  if (className == "pipeline")
    return callPipeline(run, call);
  const Site site = run.siteOf(call.site());
  if (name == "atomic_thread_fence") {
    run.notify(&Observer::ordering, Ordering{site});
    return Value();
  }
  const auto* pointer = llvm::find_if(
      call.written, [](const Expr* argument) { return argument->getType()->isPointerType(); });
  const std::size_t first = pointer - call.written.begin();
  if (name.starts_with("memcpy_async") && pointer != call.written.end()) {
    startAsyncCopy(run, call, first);
    return run.unknownResult(call, Scalar::lost());
  }
  if (const Value destination = call.value(first);
      name.starts_with("cp_async_bulk") &&
      run.memory[destination[run.firstActive()].object].space == Space::Shared) {
    run.clobber(destination, false);
    run.notify(&Observer::asyncCopy,
               Access{site, AccessKind::Write, destination, kSmallestBulkCopy});
    return Value();
  }
  if (name == "init" && !call.self && call.arguments.size() >= 2)
    announceBarrierState(run, site, call.arguments[0], true);
  else if (className.contains("barrier") && call.self &&
           (name.starts_with("arrive") || name.contains("wait")))
    announceBarrierState(run, site, *call.self, false);
  const bool arrives = (className.contains("barrier") && name == "arrive") ||
                       name == "barrier_arrive_tx" || name.starts_with("mbarrier_arrive");
  if (!arrives)
    return std::nullopt;
  run.synchronize({.site = site, .isExact = false, .onlyArrives = true});
  return run.unknownResult(call, Scalar::lost());
}

} // namespace cudals::cuda::evaluator
