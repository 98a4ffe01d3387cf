#include "libraries.h"
#include "ptx/instruction.h"

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// What the instruction writes becomes unknown, and what it reads is only handed over.
void accessMemory(DeviceRun& run, const GCCAsmStmt& statement, const ptx::Instruction& instruction,
                  ArrayRef<Value> inputs) {
  const auto pointerAt = [&](StringRef address) {
    const unsigned input = ptx::operandNumber(address).value_or(0) - statement.getNumOutputs();
    return address.starts_with('%') && input < inputs.size() ? inputs[input] : Value();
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

} // namespace

Value runInlinePtx(DeviceRun& run, const GCCAsmStmt& statement, ArrayRef<Value> inputs) {
  const std::string text = statement.getAsmString();
  const std::vector<ptx::Instruction> instructions = ptx::decode(text);
  const Site site = run.siteOf(&statement);
  unsigned flags = Scalar::Imprecise | Scalar::Varies;
  bool isConditional = false;
  for (const ptx::Instruction& instruction : instructions) {
    isConditional |= instruction.opcode == "bra";
    flags |= instruction.observesOthers() ? Scalar::Signal : 0;
    accessMemory(run, statement, instruction, inputs);
    if (instruction.isBarrier())
      run.synchronize({.site = site, .isExact = false});
    else if (instruction.isWarpCollective())
      run.notify(&Observer::warpOperation,
                 WarpOperation{site, "asm", Value(), instruction.isWarpBarrier(), false});
    else if (instruction.endsThread() && !instruction.isPredicated && !isConditional)
      run.terminate(&statement);
  }
  if (instructions.size() == 1 && instructions.front().opcode == "mov" &&
      llvm::any_of(instructions.front().operands,
                   [](StringRef operand) { return operand.ltrim('%') == "laneid"; }))
    return run.laneInWarp();
  return run.fresh(flags);
}

} // namespace cudals::cuda::evaluator
