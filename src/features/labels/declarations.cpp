#include "cudals/catalog/limits.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/kernels.h"
#include "cudals/features/labels/labeller.h"
#include "cudals/text/strings.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

namespace cudals::features::labels {
namespace {

using namespace clang;
using model::asCode;

/// Whether the kernel's own code stores through the pointer.
bool storesThrough(const FunctionDecl& kernel, const ParmVarDecl& pointer) {
  return findIn(kernel.getBody(), [&](const Stmt& part) {
           const auto* assignment = dyn_cast<BinaryOperator>(&part);
           if (assignment == nullptr || !assignment->isAssignmentOp())
             return false;
           const Expr* target = assignment->getLHS()->IgnoreParens();
           if (const auto* element = dyn_cast<ArraySubscriptExpr>(target))
             return variableOf(element->getLHS()) == &pointer;
           const auto* pointee = dyn_cast<UnaryOperator>(target);
           return pointee != nullptr && variableOf(pointee->getSubExpr()) == &pointer;
         }) != nullptr;
}

Meaning meaningOfParameter(const FunctionDecl& kernel, const ParmVarDecl& parameter) {
  const PrintingPolicy& policy = kernel.getASTContext().getPrintingPolicy();
  const QualType type = parameter.getType();
  const std::string name = parameter.getName().empty() ? "This" : asCode(parameter.getName());
  if (!type->isPointerType() || type->isFunctionPointerType())
    return {"kernel parameter",
            {Tag::KernelDefinition},
            fmt::format("{} is passed by value: every thread of the launch gets the same {}.", name,
                        asCode(type.getUnqualifiedType().getAsString(policy)))};
  const QualType pointee = type->getPointeeType();
  return {"kernel parameter",
          {Tag::KernelDefinition, Tag::GlobalMemory},
          fmt::format("{} points to {} data {}, which must be in memory that the device can reach.",
                      name, asCode(pointee.getUnqualifiedType().getAsString(policy)),
                      pointee.isConstQualified()         ? "that the kernel only reads"
                      : storesThrough(kernel, parameter) ? "that the kernel writes"
                                                         : "for the kernel")};
}

void labelKernel(Labeller& labeller, const FunctionDecl& kernel, SourceRange whole) {
  const std::string name = asCode(cuda::kernelName(kernel));
  const char* kind = kernel.isTemplated() ? "kernel template" : "kernel";
  if (!kernel.doesThisDeclarationHaveABody()) {
    labeller.add(
        {"kernel declaration",
         {Tag::KernelDefinition},
         fmt::format("Declares the {} {}, so that it can be launched from here on.", kind, name)},
        whole, kernel.getLocation());
    return;
  }
  const auto limit = cuda::launchBoundsOf(kernel).maxThreadsPerBlock;
  labeller.add(
      {"kernel definition",
       {Tag::KernelDefinition},
       fmt::format("Defines the {} {}, which runs on the device once for each thread of a "
                   "launch{}.",
                   kind, name,
                   limit ? ", in blocks of at most " + text::counted(*limit, "thread") : "")},
      whole, kernel.getLocation());
  for (const ParmVarDecl* parameter : kernel.parameters())
    labeller.add(meaningOfParameter(kernel, *parameter), parameter->getSourceRange(),
                 parameter->getLocation());
}

/// Explains a size of the form `(n + step - 1) / step`.
std::string purposeOfGrid(Labeller& labeller, const Expr& grid) {
  const Expr* size = grid.IgnoreUnlessSpelledInSource();
  for (int step = 0; step < 2; ++step)
    if (const VarDecl* variable = variableOf(size))
      if (const Expr* value = labeller.values.onlyValueOf(*variable))
        size = value->IgnoreUnlessSpelledInSource();
  const auto* division = dyn_cast<BinaryOperator>(size->IgnoreParenCasts());
  if (division == nullptr || division->getOpcode() != BO_Div)
    return {};
  const Polynomial step = labeller.forms.formOf(*division->getRHS());
  const Polynomial covered =
      labeller.forms.formOf(*division->getLHS()) - step + Polynomial::number(1);
  // Numbers alone always fit the form, so the sum must have the count as a term.
  const Stmt* count = findIn(division->getLHS(), [&](const Stmt& part) {
    return isa<Expr>(part) && labeller.forms.formOf(cast<Expr>(part)) == covered;
  });
  if (count == nullptr || step.productText().empty())
    return {};
  return fmt::format(", rounded up to cover {} elements at {} a block",
                     labeller.code(*cast<Expr>(count)), step.productText());
}

} // namespace

void labelFunction(Labeller& labeller, const FunctionDecl& function) {
  const FunctionTemplateDecl* generic = function.getDescribedFunctionTemplate();
  const SourceRange whole =
      generic != nullptr ? generic->getSourceRange() : function.getSourceRange();
  const cuda::ExecutionSpace space = cuda::executionSpaceOf(function);
  if (space == cuda::ExecutionSpace::Kernel)
    labelKernel(labeller, function, whole);
  else if (space != cuda::ExecutionSpace::Host && function.doesThisDeclarationHaveABody() &&
           cuda::hasExplicitSpace(function))
    labeller.add(
        {"device function",
         {Tag::DeviceFunction},
         fmt::format("Defines {}, which {}.", asCode(catalogName(function)),
                     space == cuda::ExecutionSpace::Device
                         ? "only device code can call, and which runs in the calling thread"
                         : "is compiled for both the host and the device")},
        whole, function.getLocation());
}

void labelVariable(Labeller& labeller, const VarDecl& variable) {
  const cuda::MemorySpace space = cuda::memorySpaceOf(variable);
  if (space == cuda::MemorySpace::None || variable.getIdentifier() == nullptr)
    return;
  const QualType type = variable.getType();
  const bool sized = !variable.isInvalidDecl() && !type->isDependentType() &&
                     !type->isIncompleteType() && type->isConstantSizeType();
  const std::string what =
      asCode(variable.getName()) +
      (sized ? ", of " +
                   model::byteSize(labeller.unit.context().getTypeSizeInChars(type).getQuantity()) +
                   ","
             : "");
  const auto add = [&](const char* label, Tag tag, const char* place) {
    labeller.add({label, {tag}, fmt::format("Declares {} in {}.", what, place)},
                 variable.getSourceRange(), variable.getLocation());
  };
  if (space == cuda::MemorySpace::Shared)
    add("shared-memory declaration", Tag::SharedMemory,
        type->isIncompleteArrayType()
            ? "dynamic shared memory: each block has one copy, whose size is the launch's third "
              "slot"
            : "shared memory: each block has one copy, which all its threads use");
  else if (space == cuda::MemorySpace::Constant)
    add("constant-memory declaration", Tag::ConstantMemory,
        "constant memory, which the host sets and all threads read through a cache");
  else if (space == cuda::MemorySpace::Managed)
    add("managed-memory declaration", Tag::ManagedMemory,
        "managed memory, which both the host and the device can read and write");
  else
    add("global-memory declaration", Tag::GlobalMemory,
        "the device's global memory, where all threads share it and it outlives each launch");
}

void labelLaunch(Labeller& labeller, const CallExpr& call) {
  const cuda::LaunchSyntax syntax = *cuda::asLaunch(call);
  const model::Launch launch =
      cuda::describeLaunch(labeller.unit, {syntax, labeller.function}, labeller.values);
  const std::string blocks = model::blocksOf(launch);
  const std::string threads = model::threadsOf(launch);
  const auto total = model::product(launch.grid.total(), launch.block.total());
  labeller.add({"kernel launch",
                {Tag::KernelLaunch, Tag::Asynchronous},
                fmt::format("Launches {} on {} of {}{}, without waiting for it to end.",
                            asCode(launch.launchedName()), blocks, threads,
                            total ? fmt::format(" ({} in all)", *total) : "")},
               call.getSourceRange(), syntax.callee->getSourceRange());

  const auto addSlot = [&](const Expr* slot, const char* label, std::vector<Tag> tags,
                           std::string description) {
    tags.insert(tags.begin(), {Tag::KernelLaunch, Tag::LaunchConfiguration});
    if (slot != nullptr)
      labeller.add({label, std::move(tags), std::move(description)}, slot->getSourceRange());
  };
  if (syntax.grid != nullptr)
    addSlot(syntax.grid, "grid size", {},
            fmt::format("The grid has {}{}.", blocks, purposeOfGrid(labeller, *syntax.grid)));
  const std::optional<std::int64_t> size = launch.block.total();
  addSlot(syntax.block, "block size", {},
          fmt::format("Each block has {}{}.", threads,
                      size > 0
                          ? ", in " + text::counted((*size - 1) / catalog::kWarpSize + 1, "warp")
                          : ""));
  if (syntax.sharedBytes != nullptr)
    addSlot(syntax.sharedBytes, "dynamic shared memory size", {Tag::SharedMemory},
            fmt::format("Each block gets {} of dynamic shared memory.",
                        labeller.bytes(*syntax.sharedBytes)));
  addSlot(syntax.stream, "launch stream", {Tag::Stream},
          fmt::format("The kernel runs after the earlier work in {}.",
                      launch.onDefaultStream ? "the default stream"
                                             : "the stream " + asCode(launch.streamSlot.text)));
}

} // namespace cudals::features::labels
