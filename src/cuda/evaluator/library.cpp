#include "cudals/cuda/evaluator/syntax.h"
#include "models.h"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

bool isNear(const Scalar& number) {
  return number.isKnown() && number.bits >= 0 && number.bits < Extent::kFar;
}

using RealFunction = double (*)(double);

/// The functions that sizes and indices are computed with.
RealFunction realFunction(StringRef name) {
  return llvm::StringSwitch<RealFunction>(name)
      .Cases({"ceil", "ceilf"}, std::ceil)
      .Cases({"floor", "floorf"}, std::floor)
      .Cases({"round", "roundf"}, std::round)
      .Cases({"sqrt", "sqrtf"}, std::sqrt)
      .Cases({"log2", "log2f"}, std::log2)
      .Cases({"fabs", "fabsf"}, std::fabs)
      .Default(nullptr);
}

using BitFunction = std::int64_t (*)(std::uint32_t);

BitFunction bitFunction(StringRef name) {
  return llvm::StringSwitch<BitFunction>(name)
      .Cases({"__popc", "popcount"},
             [](std::uint32_t bits) -> std::int64_t { return std::popcount(bits); })
      .Cases({"__clz", "clz"},
             [](std::uint32_t bits) -> std::int64_t { return std::countl_zero(bits); })
      .Cases(
          {"__ffs", "ffs"},
          [](std::uint32_t bits) -> std::int64_t { return bits ? std::countr_zero(bits) + 1 : 0; })
      .Case("__brev", [](std::uint32_t bits) -> std::int64_t { return llvm::reverseBits(bits); })
      .Default(nullptr);
}

/// `make_float4` and its kin, and the members of `dim3`.
std::optional<Value> makeVector(Machine& machine, Call& call) {
  const bool isDim3 = call.facts.className == "dim3";
  const bool isConstructor = isa<CXXConstructorDecl>(call.callee);
  const std::optional<Value>& target = isConstructor ? call.self : call.destination;
  if (!target || call.facts.origin != Origin::Toolkit ||
      !(isDim3 || call.facts.name.starts_with("make_")))
    return std::nullopt;
  if (isDim3 && call.arguments.size() != 3) {
    const Value& source = isConstructor ? call.value(0) : call.self.value_or(Value());
    for (int axis = 0; axis < 3; ++axis)
      machine.poke(
          machine.offset(*target, 4 * axis), 4,
          machine.peek(machine.offset(source, 4 * axis), machine.program.context().UnsignedIntTy));
    return Value();
  }
  SmallVector<Leaf, 4> leaves;
  if (!call.expression || !machine.program.leavesOf(call.expression->getType(), leaves, 4) ||
      leaves.size() != call.arguments.size() ||
      llvm::any_of(call.callee->parameters(), [](const ParmVarDecl* parameter) {
        return !parameter->getType()->isArithmeticType();
      }))
    return std::nullopt;
  for (const auto& [leaf, value] : llvm::zip(leaves, call.arguments))
    machine.poke(machine.offset(*target, leaf.offset), machine.program.sizeOf(leaf.type), value);
  return Value();
}

/// The pointer in an iterator that is a pointer or wraps one.
Scalar pointerIn(Machine& machine, const Call& call, std::size_t index) {
  const Expr* written = call.source(index);
  if (!written || !written->getType()->isRecordType())
    return call.scalar(index);
  return identifierOf(written->getType()->getAsRecordDecl()) == "__normal_iterator"
             ? machine.peek(call.value(index), machine.program.context().VoidPtrTy).uniform()
             : Scalar::lost();
}

void touch(Machine& machine, const Call& call, std::size_t index, AccessKind kind) {
  const Value address = pointerIn(machine, call, index);
  if (!address.uniform().object)
    return;
  machine.announce(
      {.site = machine.siteOf(call.source(index)), .kind = kind, .address = address, .size = 1});
  if (kind == AccessKind::Write)
    machine.clobber(address, false);
}

/// Functions that read or write a range on the host: for each argument, `r`, `w` or neither.
StringRef rangeUses(StringRef name, std::size_t arguments) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"fill", "fill_n", "iota", "generate", "generate_n", "fread", "bzero"}, "w")
      .Cases({"sort", "reverse", "shuffle", "strcpy", "strncpy", "sprintf", "snprintf"}, "w")
      .Cases({"accumulate", "reduce", "count", "count_if", "all_of", "any_of", "none_of"}, "r")
      .Cases({"max_element", "min_element", "is_sorted", "fwrite", "strlen", "puts"}, "r")
      .Cases({"memcmp", "strcmp"}, "rr")
      .Cases({"equal", "inner_product"}, "r-r")
      .Cases({"copy", "copy_n"}, "r-w")
      .Case("transform", arguments == 4 ? "r-w" : "r-rw")
      .Default("");
}

std::optional<Value> callOnDevice(Machine& machine, Call& call, StringRef name) {
  // An asynchronous copy may be done at once. One that fills with zeros reads less than its size.
  const bool copies =
      name == "memcpy" || (name == "__pipeline_memcpy_async" && call.scalar(3).isNull());
  if (!copies || !isNear(call.scalar(2)) || call.scalar(2).bits > 64)
    return std::nullopt;
  const ASTContext& context = machine.program.context();
  const std::int64_t bytes = call.scalar(2).bits;
  if (bytes > 0)
    machine.copyObject(call.value(0), call.value(1),
                       context.getConstantArrayType(context.CharTy, llvm::APInt(64, bytes), nullptr,
                                                    ArraySizeModifier::Normal, 0),
                       call.expression);
  return call.value(0);
}

} // namespace

std::optional<Value> callMath(Machine& machine, Call& call) {
  if (std::optional<Value> made = makeVector(machine, call))
    return made;
  StringRef name = call.facts.name;
  name.consume_front("__builtin_");
  if (call.self || call.arguments.empty())
    return std::nullopt;
  if (name == "expect" || name == "assume_aligned" ||
      (call.arguments.size() == 1 &&
       llvm::is_contained({"move", "forward", "addressof", "__addressof", "as_const", "launder",
                           "move_if_noexcept", "to_address"},
                          name)))
    return call.value(0);
  const QualType resultType = call.callee->getReturnType();
  if (!resultType->isArithmeticType() || call.callee->getNumParams() != call.arguments.size() ||
      llvm::any_of(call.callee->parameters(), [](const ParmVarDecl* parameter) {
        return !parameter->getType()->isArithmeticType();
      }))
    return std::nullopt;
  const NumberType result = NumberType::of(resultType);
  const auto operand = [&](unsigned index) {
    const NumberType from = NumberType::of(call.callee->getParamDecl(index)->getType());
    return machine.map(call.arguments[index],
                       [&](const Scalar& value) { return convert(value, from, result); });
  };
  if (call.arguments.size() == 2) {
    const bool isMax =
        llvm::is_contained({"max", "umax", "llmax", "ullmax", "fmax", "fmaxf"}, name);
    if (isMax || llvm::is_contained({"min", "umin", "llmin", "ullmin", "fmin", "fminf"}, name))
      return machine.zip(operand(0), operand(1), [&](const Scalar& left, const Scalar& right) {
        return extremum(left, right, result, isMax);
      });
    if (name == "__mul24" || name == "__umul24")
      return machine.zip(operand(0), operand(1), [&](const Scalar& left, const Scalar& right) {
        return apply(BO_Mul, left, right, result);
      });
    if (name == "pow" || name == "powf")
      return machine.zip(operand(0), operand(1), [&](const Scalar& base, const Scalar& exponent) {
        return base.isKnown() && exponent.isKnown()
                   ? Scalar::real(std::pow(base.asDouble(), exponent.asDouble()))
                   : derive(base, exponent, 0);
      });
  }
  if (call.arguments.size() != 1)
    return std::nullopt;
  if (name == "abs" || name == "labs" || name == "llabs")
    return machine.map(operand(0), [&](const Scalar& value) {
      const Scalar zero = convert(Scalar::integer(0), kInt64, result);
      return extremum(value, apply(BO_Sub, zero, value, result), result, true);
    });
  if (const RealFunction function = realFunction(name))
    return machine.map(operand(0), [&](Scalar value) {
      if (!value.is(Scalar::Float))
        return derive(value, {}, 0);
      value.bits = Scalar::real(function(value.asDouble())).bits;
      return value;
    });
  if (const BitFunction function = bitFunction(name))
    return machine.map(call.arguments[0], [&](const Scalar& value) {
      return value.isKnown() ? Scalar::integer(function(value.bits))
                             : derive(value, Scalar::unknown(1), 0);
    });
  return std::nullopt;
}

void performTransfer(Machine& machine, const Transfer& transfer, const Scalar& fill) {
  machine.assumeReleasingPath(transfer.destination.pointer.object);
  machine.assumeReleasingPath(transfer.source.pointer.object);
  machine.notify(&Observer::transfer, transfer);
  Memory& memory = machine.memory;
  const Scalar& to = transfer.destination.pointer;
  const Scalar& from = transfer.source.pointer;
  const Scalar& span = transfer.destination.span;
  if (!to.object) {
    for (const ObjectId pointee : memory.pointees(from.object))
      memory[pointee].escaped = true;
    return;
  }
  const bool isExact = isNear(to) && isNear(span);
  const Extent extent = isExact ? Extent{to.bits, to.bits + span.bits} : Extent::everything();
  const Object& source = memory[from.object];
  const bool isUnwritten = source.space == Space::Device && !source.escaped &&
                           source.state.written.empty() && !machine.runtime.capturing;
  machine.noteWrite(to.object, extent);
  if (isExact && fill.isNull()) {
    memory.write(to.object, {to.bits, span.bits, fill, true});
  } else if (isExact && from.object && isNear(from) && transfer.countExpression &&
             !machine.runtime.capturing) {
    memory.copy(to.object, to.bits, from.object, from.bits, span.bits);
  } else {
    memory.forget(to.object, extent);
    for (const ObjectId pointee : memory.pointees(from.object))
      memory[pointee].escaped = true;
  }
  const bool coversAll = to.bits == 0 && span.sameAs(memory[to.object].size);
  memory.edit(to.object).filledFromUnwritten = isUnwritten && coversAll ? transfer.site : Site();
}

void announceHostAccess(Machine& machine, const Call& call) {
  const StringRef name = call.facts.name;
  if (machine.onDevice() || call.written.empty() || !call.written[0]->getType()->isPointerType())
    return;
  if ((call.facts.className == "basic_istream" && name == "read") ||
      (call.facts.className == "basic_ostream" && name == "write")) {
    touch(machine, call, 0, name == "read" ? AccessKind::Write : AccessKind::Read);
    return;
  }
  // Without a policy or an iterator of its own, Thrust runs an algorithm on the host.
  const auto isThrusts = [](const Expr* argument) {
    const RecordDecl* record = argument->getType()->getAsRecordDecl();
    return record && outermostNamespace(*record) == "thrust";
  };
  const StringRef uses = llvm::StringSwitch<StringRef>(name)
                             .Cases({"sequence", "stable_sort", "sort_by_key", "unique"}, "w")
                             .Cases({"inclusive_scan", "exclusive_scan", "transform_reduce"}, "r")
                             .Default(rangeUses(name, call.arguments.size()));
  if (call.facts.origin == Origin::Thrust && !call.self && !uses.empty() &&
      llvm::none_of(call.written, isThrusts))
    touch(machine, call, 0, uses[0] == 'w' ? AccessKind::Write : AccessKind::Read);
}

std::optional<Value> callLibrary(Machine& machine, Call& call) {
  StringRef name = call.facts.name;
  name.consume_front("__builtin_");
  if (const OverloadedOperatorKind op = call.callee->getOverloadedOperator();
      call.facts.className == "type_info" && (op == OO_EqualEqual || op == OO_ExclaimEqual))
    return apply(op == OO_EqualEqual ? BO_EQ : BO_NE, call.self.value_or(Value()).uniform(),
                 call.scalar(0), kInt64);
  if (call.self || name.empty() || call.facts.origin == Origin::DeviceLibrary)
    return std::nullopt;
  if (machine.onDevice())
    return callOnDevice(machine, call, name);
  const Site site = machine.siteOf(call.expression);
  const auto allocate = [&](const Scalar& size) {
    return Scalar::pointer(machine.allocate(Space::Host, Allocator::Malloc, size, call.expression));
  };
  if (name == "malloc" || name == "aligned_alloc")
    return allocate(call.scalar(call.arguments.size() - 1));
  if (name == "posix_memalign") {
    machine.poke(call.value(0), 8, allocate(call.scalar(2)));
    return Scalar::integer(0);
  }
  if (name == "calloc") {
    const Scalar size = product(call.scalar(0), call.scalar(1));
    const Scalar address = allocate(size);
    if (isNear(size))
      machine.poke(address, size.bits, Scalar::integer(0), true);
    return address;
  }
  if (name == "free" || name == "realloc") {
    if (name == "realloc")
      machine.clobber(call.value(0), false);
    machine.release({site, call.scalar(0), Allocator::Malloc, name});
    return name == "free" ? Value() : allocate(call.scalar(1));
  }
  if (name == "memcpy" || name == "memmove" || name == "memset") {
    const bool isSet = name == "memset";
    Transfer transfer{.site = site, .countExpression = call.source(2)};
    for (std::size_t index = 0; index < (isSet ? 1 : 2); ++index) {
      Transfer::End& end = index == 0 ? transfer.destination : transfer.source;
      end = {call.scalar(index), call.source(index), Transfer::Side::Unstated, call.scalar(2)};
      machine.announce({.site = site,
                        .kind = index == 0 ? AccessKind::Write : AccessKind::Read,
                        .address = call.value(index),
                        .size = isNear(end.span) ? end.span.bits : 1});
    }
    transfer.isByHost = true;
    performTransfer(machine, transfer, isSet ? call.scalar(1) : Scalar::lost());
    return call.value(0);
  }
  // Unlike other pointers of unknown origin, a file is often null.
  if (name == "fopen")
    return machine.fresh(0);
  if (name == "printf" || name == "fprintf")
    return machine.fresh();
  const StringRef uses = rangeUses(name, call.arguments.size());
  if (uses.empty() || !pointerIn(machine, call, 0).object)
    return std::nullopt;
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (uses[index] == 'w' && !pointerIn(machine, call, index).object)
      return std::nullopt;
    if (uses[index] != '-')
      touch(machine, call, index, uses[index] == 'w' ? AccessKind::Write : AccessKind::Read);
  }
  // A function object may change what it refers to.
  for (std::size_t index = uses.size(); index < call.written.size(); ++index)
    if (const CXXRecordDecl* record = call.written[index]->getType()->getAsCXXRecordDecl();
        record && identifierOf(record) != "__normal_iterator")
      machine.clobber(call.value(index), true);
  return machine.unknownResult(call, machine.fresh(0));
}

} // namespace cudals::cuda::evaluator
