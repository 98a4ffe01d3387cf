// uninitialized-read, for a buffer that a class keeps and never fills.

#include "checks.h"
#include "cudals/cuda/calls.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::checks {
namespace {

using namespace clang;
using cuda::Operation;

/// The name of the pointer in `p`, `&p`, `p[i]`, `*p` or `p + i`.
const Expr* pointerIn(const Expr* place) {
  while (true) {
    place = place->IgnoreParenCasts();
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(place))
      place = element->getBase();
    else if (const auto* unary = dyn_cast<UnaryOperator>(place))
      place = unary->getSubExpr();
    else if (const auto* sum = dyn_cast<BinaryOperator>(place);
             sum != nullptr && sum->getOpcode() == BO_Add)
      place = sum->getLHS();
    else
      return place;
  }
}

struct UsesInKernel {
  /// The first that needs the old value.
  const Expr* update = nullptr;
  bool mayFill = false;
};

UsesInKernel usesOf(const ParmVarDecl& pointer, const FunctionDecl& kernel) {
  UsesInKernel uses;
  std::set<const Stmt*> explained;
  eval::walk(kernel.getBody(), [&](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    const auto* sum = dyn_cast<CompoundAssignOperator>(&part);
    const auto* load = dyn_cast<ImplicitCastExpr>(&part);
    const cuda::KnownCall* known = call != nullptr && call->getNumArgs() > 0
                                       ? cuda::findCall(eval::identifierOf(call->getDirectCallee()))
                                       : nullptr;
    const bool accumulates = known != nullptr && known->operation == cuda::Operation::AtomicUpdate;
    const Expr* updated = accumulates                                          ? call->getArg(0)
                          : sum != nullptr && !sum->getType()->isPointerType() ? sum->getLHS()
                                                                               : nullptr;
    if (updated != nullptr && eval::variableNamedBy(*pointerIn(updated)) == &pointer) {
      explained.insert(pointerIn(updated));
      uses.update = uses.update != nullptr ? uses.update : cast<Expr>(&part);
    }
    if (load != nullptr && load->getCastKind() == CK_LValueToRValue &&
        !load->getType()->isPointerType())
      explained.insert(pointerIn(load));
    uses.mayFill |= eval::variableNamedBy(part) == &pointer && !explained.contains(&part);
    return true;
  });
  uses.mayFill &= !pointer.getType()->isPointerType() ||
                  !pointer.getType()->getPointeeType().isConstQualified();
  return uses;
}

/// Whether only the given functions can name the field.
bool isSeenWhole(const FieldDecl& field, Functions functions) {
  const auto* owner = cast<CXXRecordDecl>(field.getParent());
  return field.getAccess() == AS_private && !owner->hasFriends() &&
         llvm::all_of(owner->decls(), [&](const Decl* member) {
           const auto* method = dyn_cast<CXXMethodDecl>(member);
           if (method == nullptr || !method->isUserProvided())
             return !isa<FunctionTemplateDecl>(member);
           const FunctionDecl* definition = method->getDefinition();
           const auto names = [&](const Stmt& part) { return eval::holderNamedBy(part) == &field; };
           return definition != nullptr && (llvm::is_contained(functions, definition) ||
                                            !eval::hasPart(definition->getBody(), names));
         });
}

/// Each method is run on its own, and takes its object's buffers to be filled. This reads all that
/// the methods do with one.
class Members {
public:
  void read(const FunctionDecl& function) {
    eval::walk(function.getBody(), [&](const Stmt& part) {
      if (const auto* call = dyn_cast<CallExpr>(&part))
        readCall(*call);
      if (const auto* test = dyn_cast<CastExpr>(&part);
          test != nullptr && test->getCastKind() == CK_PointerToBoolean)
        explained_.insert(pointerIn(test));
      if (const auto* field = dyn_cast_if_present<FieldDecl>(eval::holderNamedBy(part)))
        buffers[field].mayBeFilled |= !explained_.contains(&part);
      return !isa<UnaryExprOrTypeTraitExpr>(part);
    });
  }

  struct Buffer {
    const CallExpr* allocation = nullptr;
    /// The argument for the first kernel that adds to it, and where that does.
    const Expr* argument = nullptr;
    const Expr* update = nullptr;
    bool mayBeFilled = false;
  };
  llvm::MapVector<const FieldDecl*, Buffer> buffers;

private:
  Buffer* explain(const Expr* argument) {
    const auto* field = dyn_cast_if_present<FieldDecl>(eval::holderNamedBy(*pointerIn(argument)));
    explained_.insert(pointerIn(argument));
    return field != nullptr ? &buffers[field] : nullptr;
  }

  void readCall(const CallExpr& call) {
    const cuda::KnownCall* known = cuda::findCall(eval::identifierOf(call.getDirectCallee()));
    const FunctionDecl* kernel = isa<CUDAKernelCallExpr>(call) && call.getDirectCallee() != nullptr
                                     ? call.getDirectCallee()->getDefinition()
                                     : nullptr;
    if (kernel != nullptr)
      for (const auto& [argument, parameter] : llvm::zip(call.arguments(), kernel->parameters()))
        if (Buffer* buffer = argument->getType()->isPointerType() ? explain(argument) : nullptr) {
          const UsesInKernel uses = usesOf(*parameter, *kernel);
          buffer->mayBeFilled |= uses.mayFill;
          if (buffer->update == nullptr)
            std::tie(buffer->argument, buffer->update) = std::pair(argument, uses.update);
        }
    if (known == nullptr || call.getNumArgs() < (known->operation == Operation::Copy ? 2 : 1))
      return;
    if (known->operation == Operation::Copy || known->operation == Operation::Free)
      explain(call.getArg(known->operation == Operation::Copy ? 1 : 0));
    else if (Buffer* buffer =
                 known->operation == Operation::AllocateDevice ? explain(call.getArg(0)) : nullptr)
      buffer->allocation = &call;
  }

  /// The names whose use cannot fill their buffer.
  std::set<const Stmt*> explained_;
};

void findBlankMembers(Reporter& reporter, Functions functions) {
  Members members;
  for (const FunctionDecl* function : functions)
    if (!function->isDependentContext())
      members.read(*function);
  for (const auto& [field, buffer] : members.buffers) {
    if (buffer.allocation == nullptr || buffer.update == nullptr || buffer.mayBeFilled ||
        !isSeenWhole(*field, functions))
      continue;
    model::Diagnostic* finding = reporter.report(
        CheckId::UninitializedRead, eval::Site{buffer.argument},
        fmt::format(
            "the kernel updates `{}`, but nothing in the class gives that buffer a first value",
            eval::identifierOf(field).str()));
    reporter.note(finding, {buffer.update}, "updated here");
    reporter.note(finding, {buffer.allocation}, "allocated here");
  }
}

} // namespace

std::unique_ptr<Check> checkBlankMembers(Reporter& reporter) {
  return makeSyntaxCheck(reporter, findBlankMembers);
}

} // namespace cudals::checks
