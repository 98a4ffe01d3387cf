#include "cudals/ptx/instruction.h"
#include "libraries.h"
#include "models.h"

#include <llvm/ADT/StringSwitch.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// `cp.async`, its bulk forms, and the instructions that wait for them.
void announceAsyncCopy(DeviceRun& run, const GCCAsmStmt& statement,
                       const ptx::Instruction& instruction, ArrayRef<Value> inputs,
                       bool isConditional) {
  if (instruction.opcode == "mbarrier" && instruction.isBarrier() && !instruction.onlyArrives())
    run.notify(&Observer::waitForCopies, std::nullopt);
  if (instruction.opcode == "fence" && instruction.has("proxy"))
    run.notify(&Observer::proxyFence);
  if (instruction.opcode == "cp" && instruction.has("bulk_group") && !isConditional)
    if (const auto addresses = instruction.addresses(); addresses.size() == 2)
      run.notify(&Observer::bulkCopyFrom, run.siteOf(&statement),
                 ptxOperandOf(statement, addresses[1], inputs)[run.firstActive()]);
  if (instruction.opcode != "cp" || !instruction.has("async") ||
      instruction.has("mbarrier") != instruction.has("bulk"))
    return;
  const auto operand = [&](std::size_t index) {
    return index < instruction.operands.size()
               ? ptxOperandOf(statement, instruction.operands[index].text, inputs).uniform().known()
               : std::nullopt;
  };
  const auto addresses = instruction.addresses();
  if (instruction.has("wait_all"))
    run.notify(&Observer::commitCopies);
  if (instruction.has("commit_group"))
    run.notify(&Observer::commitCopies);
  else if (instruction.has("wait_group") || instruction.has("wait_all"))
    run.notify(&Observer::waitForCopies, instruction.has("wait_all") ? 0 : operand(0));
  else if (const std::optional<std::int64_t> bytes =
               instruction.has("bulk") ? operand(2).value_or(kSmallestBulkCopy) : operand(2);
           bytes && !isConditional && !instruction.isPredicated() && !addresses.empty() &&
           !addresses.front().contains('+')) {
    // A fourth operand may say that less is read.
    if (!instruction.has("bulk") && instruction.operands.size() == 3 &&
        !addresses.back().contains('+'))
      run.announce({.site = run.siteOf(&statement),
                    .address = ptxOperandOf(statement, addresses.back(), inputs),
                    .size = *bytes,
                    .alignment = *bytes});
    run.notify(&Observer::asyncCopy,
               Access{run.siteOf(&statement), AccessKind::Write,
                      ptxOperandOf(statement, addresses.front(), inputs), *bytes});
  }
}

/// The number of a `bar.sync` that waits for just those of the active threads which name it.
/// Nothing if that is the whole block, or if others may come to it elsewhere.
std::optional<Value> groupsOfBarrier(DeviceRun& run, const GCCAsmStmt& statement,
                                     const ptx::Instruction& instruction, ArrayRef<Value> inputs) {
  if (!instruction.isBarrier() || !instruction.has("sync") || instruction.operands.size() != 2 ||
      instruction.isPredicated())
    return std::nullopt;
  Value number = ptxOperandOf(statement, instruction.operands[0].text, inputs);
  const std::optional<std::int64_t> count =
      ptxOperandOf(statement, instruction.operands[1].text, inputs).uniform().known();
  std::map<std::optional<std::int64_t>, std::int64_t> members;
  run.path().active.forEach([&](int lane) { ++members[number[lane].known()]; });
  return count != run.world.block->threads &&
                 llvm::all_of(
                     members,
                     [&](const auto& group) { return group.first && group.second == count; })
             ? std::optional(std::move(number))
             : std::nullopt;
}

/// What the instruction writes becomes unknown, and what it reads is only handed over.
void accessMemory(DeviceRun& run, const GCCAsmStmt& statement, const ptx::Instruction& instruction,
                  ArrayRef<Value> inputs) {
  const auto pointerAt = [&](StringRef address) {
    return ptxOperandOf(statement, address, inputs);
  };
  for (const StringRef address : instruction.addresses()) {
    run.noteGap(Gap::Assembly, &statement);
    run.notify(&Observer::ptxOperand, run.siteOf(&statement),
               pointerAt(address)[run.firstActive()]);
  }
  for (const StringRef address : instruction.writtenAddresses()) {
    if (const Value pointer = pointerAt(address); pointer[run.firstActive()].object) {
      run.clobber(pointer, false);
      continue;
    }
    // The address is computed in the PTX, or has lost its object on the way.
    for (const Value& input : inputs)
      run.clobber(input, false);
    run.clobber(0, false);
  }
}

/// For a load, a store or a copy under `@p`: in which threads it runs, if the last of the `earlier`
/// instructions that sets `p` compares the statement's inputs.
std::optional<Value> truthOfGuard(DeviceRun& run, const GCCAsmStmt& statement,
                                  const ptx::Instruction& guarded,
                                  ArrayRef<ptx::Instruction> earlier, ArrayRef<Value> inputs) {
  if (!guarded.isPredicated() || !llvm::is_contained({"ld", "st", "cp"}, guarded.opcode))
    return std::nullopt;
  const auto backwards = llvm::reverse(earlier);
  const auto test = llvm::find_if(backwards, [&](const ptx::Instruction& each) {
    return !each.operands.empty() && each.operands.front().text == guarded.guard;
  });
  if (test == backwards.end() || test->opcode != "setp" || test->isPredicated() ||
      test->operands.size() != 3 || test->modifiers.size() != 2 ||
      test->modifiers.back().find_first_of("bsu") != 0 || test->modifiers.back().starts_with("bf"))
    return std::nullopt;
  const auto op = llvm::StringSwitch<std::optional<BinaryOperatorKind>>(test->modifiers.front())
                      .Case("eq", BO_EQ)
                      .Case("ne", BO_NE)
                      .Case("lt", BO_LT)
                      .Case("le", BO_LE)
                      .Case("gt", BO_GT)
                      .Case("ge", BO_GE)
                      .Default(std::nullopt);
  const Value left = ptxOperandOf(statement, test->operands[1].text, inputs);
  const Value right = ptxOperandOf(statement, test->operands[2].text, inputs);
  const auto isInput = [&](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::Integer ||
           ptx::operandNumber(operand.text) >= statement.getNumOutputs();
  };
  if (!op || !isInput(test->operands[1]) || !isInput(test->operands[2]))
    return std::nullopt;
  const ASTContext& context = run.program.context();
  const QualType type =
      test->modifiers.back().starts_with('s') ? context.LongTy : context.UnsignedLongTy;
  return run.combine(guarded.isGuardNegated ? BinaryOperator::negateComparisonOp(*op) : *op, left,
                     type, right, type);
}

} // namespace

Value ptxOperandOf(const GCCAsmStmt& statement, StringRef operand, ArrayRef<Value> inputs) {
  if (std::int64_t number = 0; !operand.getAsInteger(0, number))
    return Scalar::integer(number);
  const unsigned input = ptx::operandNumber(operand).value_or(0) - statement.getNumOutputs();
  return operand.starts_with('%') && input < inputs.size() ? inputs[input] : Value();
}

Value runInlinePtx(DeviceRun& run, const GCCAsmStmt& statement, ArrayRef<Value> inputs) {
  const std::string text = statement.getAsmString();
  const std::vector<ptx::Instruction> instructions = ptx::decode(text);
  const Site site = run.siteOf(&statement);
  unsigned flags = Scalar::Imprecise | Scalar::Varies;
  bool isConditional = false;
  const auto execute = [&](const ptx::Instruction& instruction) {
    const bool isPlain = !isConditional && accessPlainly(run, statement, instruction, inputs);
    const bool maySignal = !isPlain || bypassesCache(instruction);
    flags |= maySignal && instruction.observesOthers() ? Scalar::Signal : 0;
    if (!isPlain)
      accessMemory(run, statement, instruction, inputs);
    announceAsyncCopy(run, statement, instruction, inputs, isConditional);
    if (instruction.opcode == "mbarrier" && !instruction.isPredicated() && !isConditional)
      if (const auto addresses = instruction.addresses(); addresses.size() == 1)
        announceBarrierState(run, site, ptxOperandOf(statement, addresses.front(), inputs),
                             instruction.has("init"));
    if (instruction.fences() || (maySignal && instruction.signals()))
      run.notify(&Observer::ordering,
                 Ordering{site, instruction.has("cta") ? Scope::Block : Scope::Grid,
                          instruction.fences(), instruction.signals()});
    const std::optional<Value> group = groupsOfBarrier(run, statement, instruction, inputs);
    if (instruction.isBarrier())
      run.synchronize({site,
                       instruction.has("cluster") && instruction.opcode == "barrier"
                           ? Scope::Cluster
                           : Scope::Block,
                       false, instruction.onlyArrives(), group ? &*group : nullptr});
    else if (instruction.isWarpCollective())
      run.notify(&Observer::warpOperation,
                 WarpOperation{site, "asm", Value(),
                               instruction.isWarpBarrier() || instruction.has("aligned"), false});
    else if (instruction.endsThread() && !instruction.isPredicated() && !isConditional)
      run.terminate(&statement);
  };
  for (const auto& [index, instruction] : llvm::enumerate(instructions)) {
    isConditional |= instruction.opcode == "bra";
    if (const std::optional<Value> truth = truthOfGuard(
            run, statement, instruction, ArrayRef(instructions).take_front(index), inputs)) {
      ptx::Instruction unguarded = instruction;
      unguarded.guard = {};
      run.runIf(*truth, [&] { execute(unguarded); });
    } else {
      execute(instruction);
    }
  }
  if (instructions.size() == 1 && instructions.front().opcode == "mov" &&
      llvm::any_of(instructions.front().operands,
                   [](const ptx::Operand& operand) { return operand.text.ltrim('%') == "laneid"; }))
    return run.laneInWarp();
  // An address that is only converted still points to the same place.
  if (inputs.size() == 1 && inputs.front()[run.firstActive()].object && !instructions.empty() &&
      llvm::all_of(instructions, [](const ptx::Instruction& each) {
        return each.opcode == "cvta" || each.opcode == "cvt";
      }))
    return inputs.front();
  return run.fresh(flags);
}

} // namespace cudals::cuda::evaluator
