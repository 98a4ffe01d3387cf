// What may be taken for granted of the integers that a kernel loads from global memory: that they
// can be anything, until the kernel computes with them.

#include "device_run.h"

namespace cudals::cuda::evaluator {

using namespace clang;

void DeviceRun::noteLoad(const Value& address, QualType type, const Scalar& value) {
  if (!type->isIntegerType() || value.is(Scalar::Signal) || !value.is(Scalar::Unknown))
    return;
  if (!address.isUniform() && !address[firstActive()].is(Scalar::Unknown))
    groupsData_.insert(value.term >> 1);
  else if (!value.is(Scalar::Varies | Scalar::Imprecise))
    commonData_.insert(value.term >> 1);
}

/// Neighbours that load one integer load the structure of their data: a length, an offset, a row's
/// number. Values that ascend suit all of these, and those of later buffers are larger, as ends are
/// than starts. They are stand-ins, so places that are made from two of them never count as equal.
std::optional<Value> DeviceRun::chooseData(const Value& address, QualType type) {
  constexpr std::int64_t kPeriod = 4096;
  const std::int64_t length = summary_.launch.chosenLength;
  if (length == 0)
    return std::nullopt;
  const std::int64_t size = program.sizeOf(type);
  const int first = firstActive();
  const ObjectId id = address[first].object;
  if (!type->isIntegerType() || type->isEnumeralType() || size < 4 || type.isVolatileQualified() ||
      address[first].is(Scalar::Varies) || address[first].bits < 0 ||
      (activeCount_ > 1 &&
       !(path_.active.has(first + 1) && address[first + 1].bits == address[first].bits)))
    return std::nullopt;
  firstChosen_ = firstChosen_ != 0 ? firstChosen_ : id;
  return map(address, [&](const Scalar& place) {
    return Scalar{
        .bits = length * (place.bits / size % kPeriod + (id == firstChosen_ ? 1 : 2)),
        .term = (place.is(Scalar::Unknown) ? digest(place) : mix(place.bits, id)) | 1,
        .flags = static_cast<std::uint8_t>(Scalar::Assumed | (place.flags & Scalar::FromBlockIdx))};
  });
}

void DeviceRun::announceLimit(const Value& operand, const Value& result, const Scalar& largest) {
  const Scalar& data = operand[firstActive()];
  if (data.is(Scalar::Varies) && !data.is(Scalar::Imprecise) && !data.object &&
      result.isUniform() && !largest.is(Scalar::Unknown))
    notify(&Observer::heldTo, result.uniform(), largest);
}

void DeviceRun::followData(BinaryOperatorKind op, const Value& left, const Value& right,
                           const Value& result) {
  const Scalar& a = left[firstActive()];
  const Scalar& b = right[firstActive()];
  // A mask of whole bytes takes a field by its width, and says nothing of its range.
  if (op == BO_And && b.isKnown() && right.isUniform() && b.bits > 0 && b.bits != UINT8_MAX &&
      b.bits < UINT16_MAX)
    announceLimit(left, result, b);
  if (op == BO_Rem && right.isUniform())
    announceLimit(left, result, b.plus(-1));

  const auto isPlain = [&](const Scalar& operand) {
    return !operand.is(Scalar::Unknown) || commonData_.contains(operand.term >> 1);
  };
  if (BinaryOperator::isAdditiveOp(op) && isPlain(a) && isPlain(b))
    commonData_.insert(result[firstActive()].term >> 1);
  // A bound that is rounded may be the same for the whole block, but a plain one may end inside it.
  const bool bounds =
      BinaryOperator::isRelationalOp(op) && isPlain(a) && isPlain(b) && !result.isUniform();
  const bool testsGroups =
      BinaryOperator::isComparisonOp(op) && ((groupsData_.contains(a.term >> 1) && isPlain(b)) ||
                                             (groupsData_.contains(b.term >> 1) && isPlain(a)));
  if (bounds || testsGroups)
    partingTests_.insert(result[firstActive()].term >> 1);
}

} // namespace cudals::cuda::evaluator
