#include "arithmetic.h"

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <cmath>

namespace cudals::cuda::evaluator {
namespace {

using Kind = NumberType::Kind;
using clang::BinaryOperatorKind;

NumberType builtinType(clang::BuiltinType::Kind kind) {
  using Builtin = clang::BuiltinType;
  switch (kind) {
  case Builtin::Bool:
    return {Kind::Bool, 1};
  case Builtin::Char_S:
  case Builtin::SChar:
    return {Kind::Signed, 1};
  case Builtin::Char_U:
  case Builtin::UChar:
    return {Kind::Unsigned, 1};
  case Builtin::Short:
    return {Kind::Signed, 2};
  case Builtin::UShort:
    return {Kind::Unsigned, 2};
  case Builtin::Int:
    return {Kind::Signed, 4};
  case Builtin::UInt:
    return {Kind::Unsigned, 4};
  case Builtin::Long:
  case Builtin::LongLong:
    return {Kind::Signed, 8};
  case Builtin::ULong:
  case Builtin::ULongLong:
    return {Kind::Unsigned, 8};
  case Builtin::Float:
    return {Kind::Float, 4};
  case Builtin::Double:
    return {Kind::Float, 8};
  case Builtin::NullPtr:
    return {Kind::Pointer, 8};
  default:
    return {};
  }
}

std::int64_t wrap(std::uint64_t bits, NumberType type) {
  const int unused = 64 - 8 * type.bytes;
  return type.kind == Kind::Signed ? static_cast<std::int64_t>(bits << unused) >> unused
                                   : static_cast<std::int64_t>(bits << unused >> unused);
}

template <class Number>
bool compare(BinaryOperatorKind op, Number left, Number right) {
  switch (op) {
  case clang::BO_LT:
    return left < right;
  case clang::BO_GT:
    return left > right;
  case clang::BO_LE:
    return left <= right;
  case clang::BO_GE:
    return left >= right;
  case clang::BO_EQ:
    return left == right;
  default:
    return left != right;
  }
}

/// Nothing where C++ leaves the result undefined.
std::optional<std::uint64_t> compute(BinaryOperatorKind op, std::int64_t left, std::int64_t right,
                                     NumberType type) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  const bool isSigned = type.kind != Kind::Unsigned;
  switch (op) {
  case clang::BO_Add:
    return a + b;
  case clang::BO_Sub:
    return a - b;
  case clang::BO_Mul:
    return a * b;
  case clang::BO_And:
    return a & b;
  case clang::BO_Or:
    return a | b;
  case clang::BO_Xor:
    return a ^ b;
  case clang::BO_Div:
  case clang::BO_Rem:
    if (right == 0 || (right == -1 && left == INT64_MIN))
      return std::nullopt;
    if (isSigned)
      return op == clang::BO_Div ? left / right : left % right;
    return op == clang::BO_Div ? a / b : a % b;
  case clang::BO_Shl:
  case clang::BO_Shr:
    if (b >= std::uint64_t{8} * type.bytes)
      return std::nullopt;
    if (op == clang::BO_Shl)
      return a << b;
    return isSigned ? static_cast<std::uint64_t>(left >> b) : a >> b;
  case clang::BO_Cmp:
    return std::nullopt;
  default:
    return isSigned ? compare(op, left, right) : compare(op, a, b);
  }
}

std::uint8_t marksOf(const Scalar& left, const Scalar& right) {
  return left.marks | right.marks;
}

/// `result` with the dependencies of the operands that it was computed from.
Scalar inherit(Scalar result, const Scalar& left, const Scalar& right, std::uint64_t salt) {
  result.flags |= (left.flags | right.flags) & ~Scalar::Float;
  result.sources = left.sources | right.sources;
  result.marks = marksOf(left, right);
  if (left.term || right.term)
    result.term = mix(mix(digest(left), digest(right)), salt) | 1;
  return result;
}

Scalar applyToFloats(BinaryOperatorKind op, const Scalar& left, const Scalar& right,
                     NumberType type) {
  if (!left.is(Scalar::Float) || !right.is(Scalar::Float))
    return derive(left, right, op);
  const double a = left.asDouble();
  const double b = right.asDouble();
  if (clang::BinaryOperator::isComparisonOp(op))
    return inherit(Scalar::integer(compare(op, a, b)), left, right, op);
  const double result = op == clang::BO_Add   ? a + b
                        : op == clang::BO_Sub ? a - b
                        : op == clang::BO_Mul ? a * b
                                              : a / b;
  return inherit(Scalar::real(type.bytes == 4 ? static_cast<float>(result) : result), left, right,
                 op);
}

/// Whether `share` is what each block takes, as `blockDim.x / width` is, and only a stand-in makes
/// that 0. The blocks then do not come to one place.
bool isEmptyShare(const Scalar& share, const Scalar& block) {
  return share.bits == 0 && share.term == 0 && share.is(Scalar::Assumed) &&
         !share.is(Scalar::FromBlockIdx) && block.is(Scalar::FromBlockIdx);
}

/// Sums and products keep their terms exact, so that `(n + 1) - n` is known.
Scalar applyToTerms(BinaryOperatorKind op, const Scalar& left, const Scalar& right) {
  const auto a = static_cast<std::uint64_t>(left.bits);
  const auto b = static_cast<std::uint64_t>(right.bits);
  Scalar result{.sources = static_cast<std::uint16_t>(left.sources | right.sources),
                .flags = static_cast<std::uint8_t>((left.flags | right.flags) & ~Scalar::Float),
                .marks = marksOf(left, right)};
  if (op == clang::BO_Mul) {
    if (left.isNull() || right.isNull())
      return {.flags = static_cast<std::uint8_t>(result.flags & Scalar::FromBlockIdx)};
    result.bits = static_cast<std::int64_t>(a * b);
    result.term = (a + left.term) * (b + right.term) - a * b;
    if (isEmptyShare(left, right) || isEmptyShare(right, left))
      result.term = mix(a + b, result.sources) | 1;
    return result;
  }
  result.bits = static_cast<std::int64_t>(op == clang::BO_Add ? a + b : a - b);
  result.term = op == clang::BO_Add ? left.term + right.term : left.term - right.term;
  if (result.term == 0 && left.term != 0 && !result.is(Scalar::Varies)) {
    result.flags &= Scalar::FromBlockIdx;
    result.sources = 0;
  }
  return result;
}

/// Pointers, also where they have been cast to integers.
Scalar applyToPointers(BinaryOperatorKind op, Scalar left, Scalar right) {
  const ObjectId first = std::exchange(left.object, 0);
  const ObjectId second = std::exchange(right.object, 0);
  if (first == second && (op == clang::BO_Sub || clang::BinaryOperator::isComparisonOp(op)))
    return apply(op, left, right, kInt64);
  if (clang::BinaryOperator::isEqualityOp(op) &&
      ((first && second) || (first ? right : left).isNull()))
    return Scalar::integer(op == clang::BO_NE);
  if ((op == clang::BO_Add && !(first && second)) || (op == clang::BO_Sub && !second)) {
    Scalar moved = apply(op, left, right, kInt64);
    moved.object = first | second;
    return moved;
  }
  // Objects are taken to start at a multiple of the runtime's alignment, so that the low bits of
  // an address are those of its offset.
  constexpr std::int64_t kAlignment = 256;
  const std::int64_t operand = second ? 0 : right.known().value_or(0);
  if (op == clang::BO_Rem && operand > 0 && kAlignment % operand == 0)
    return apply(clang::BO_And, left, Scalar::integer(operand - 1), kInt64);
  if (op == clang::BO_And && operand != 0 && operand >= -kAlignment && operand < kAlignment) {
    Scalar masked = apply(op, left, right, kInt64);
    masked.object = operand < 0 ? first : 0;
    return masked;
  }
  Scalar result = derive(left.plus(first), right.plus(second), op);
  result.flags |= Scalar::Imprecise;
  return result;
}

} // namespace

NumberType NumberType::of(clang::QualType type) {
  const clang::Type* canonical = type.getCanonicalType().getTypePtr();
  if (const auto* builtin = llvm::dyn_cast<clang::BuiltinType>(canonical))
    return builtinType(builtin->getKind());
  if (canonical->isPointerType() || canonical->isReferenceType())
    return {Kind::Pointer, 8};
  if (const clang::EnumDecl* enumeration = canonical->getAsEnumDecl())
    if (!enumeration->getIntegerType().isNull())
      return of(enumeration->getIntegerType());
  return {};
}

Scalar derive(const Scalar& left, const Scalar& right, std::uint64_t salt) {
  return Scalar::unknown(mix(mix(digest(left), digest(right)), salt), left.flags | right.flags);
}

Scalar apply(BinaryOperatorKind op, const Scalar& left, const Scalar& right, NumberType type) {
  if (type.kind == Kind::Float)
    return applyToFloats(op, left, right, type);
  if (left.object | right.object)
    return applyToPointers(op, left, right);
  const unsigned flags = left.flags | right.flags;
  if (type.kind == Kind::Other || (flags & Scalar::Float))
    return Scalar::lost();
  if (!(flags & (Scalar::Unknown | Scalar::Assumed))) {
    const std::optional<std::uint64_t> result = compute(op, left.bits, right.bits, type);
    if (!result)
      return Scalar::lost();
    return {.bits = wrap(*result, type),
            .flags = static_cast<std::uint8_t>(flags),
            .marks = marksOf(left, right)};
  }
  if (op == clang::BO_Add || op == clang::BO_Sub || op == clang::BO_Mul)
    return applyToTerms(op, left, right);
  if (op == clang::BO_Shl && right.isKnown() && right.bits >= 0 && right.bits < 63)
    return applyToTerms(clang::BO_Mul, left, Scalar::integer(std::int64_t{1} << right.bits));
  if (clang::BinaryOperator::isComparisonOp(op) && left.term == right.term && left.term != 0 &&
      !(flags & Scalar::Varies))
    return Scalar::integer(compare(op, left.bits, right.bits));
  if (flags & Scalar::Unknown)
    return derive(left, right, op);
  // A stand-in size is larger than any index, but is not any particular number.
  const bool isSmall = left.isKnown() && left.bits >= 0 && left.bits < right.bits;
  if (isSmall && (op == clang::BO_Div || op == clang::BO_Rem))
    return {.bits = op == clang::BO_Div ? 0 : left.bits,
            .sources = right.sources,
            .flags = static_cast<std::uint8_t>(flags)};
  const std::optional<std::uint64_t> result = compute(op, left.bits, right.bits, kInt64);
  if (!result)
    return Scalar::lost();
  return inherit(Scalar::integer(static_cast<std::int64_t>(*result)), left, right, op);
}

Scalar convert(const Scalar& value, NumberType from, NumberType to) {
  if (to.kind == Kind::Bool)
    return truthOf(value);
  if (value.is(Scalar::Unknown))
    return (from.kind == Kind::Float) == (to.kind == Kind::Float) ? value : derive(value, {}, 1);
  if (from.kind == Kind::Other || to.kind == Kind::Other || (value.object && to.bytes < 8))
    return Scalar::unknown(digest(value), Scalar::Imprecise | Scalar::Varies);
  Scalar result = value;
  if (to.kind == Kind::Float) {
    double number = value.asDouble();
    if (!value.is(Scalar::Float))
      number = from.kind == Kind::Unsigned && value.isKnown()
                   ? static_cast<double>(static_cast<std::uint64_t>(value.bits))
                   : static_cast<double>(value.bits);
    result.bits = Scalar::real(to.bytes == 4 ? static_cast<float>(number) : number).bits;
    result.flags |= Scalar::Float;
    return result;
  }
  if (value.is(Scalar::Float)) {
    if (!(std::fabs(value.asDouble()) < 9e18))
      return Scalar::lost();
    result.bits = static_cast<std::int64_t>(value.asDouble());
    result.flags &= ~Scalar::Float;
  }
  if (result.isKnown() && !result.object)
    result.bits = wrap(result.bits, to);
  return result;
}

Scalar reinterpret(const Scalar& stored, NumberType type, bool isFill) {
  const bool wantsFloat = type.kind == NumberType::Kind::Float;
  if (stored.is(Scalar::Unknown) || stored.object)
    return stored;
  if (isFill && stored.isNull())
    return wantsFloat ? Scalar::real(0) : Scalar::integer(0);
  if (wantsFloat != stored.is(Scalar::Float))
    return derive(stored, Scalar::unknown(1), 0);
  return type.isInteger() && type.bytes < 8 ? convert(stored, type, type) : stored;
}

Scalar truthOf(const Scalar& value) {
  if (value.object)
    return Scalar::integer(1);
  if (value.is(Scalar::Unknown))
    return value;
  Scalar truth = value;
  truth.bits = value.is(Scalar::Float) ? value.asDouble() != 0 : value.bits != 0;
  truth.flags &= ~Scalar::Float;
  return truth;
}

Scalar extremum(const Scalar& left, const Scalar& right, NumberType type, bool larger) {
  const Scalar less = apply(clang::BO_LT, left, right, type);
  if (less.is(Scalar::Unknown))
    return derive(left, right, larger);
  Scalar chosen = (less.bits != 0) == larger ? right : left;
  chosen.flags |= less.flags;
  chosen.sources |= less.sources;
  return chosen;
}

Scalar either(const Scalar& left, const Scalar& right, std::uint64_t salt, unsigned flags) {
  if (left.sameAs(right))
    return left;
  Scalar joined = derive(left, right, salt);
  joined.flags |= flags & ~Scalar::Float;
  if (left.object == right.object)
    joined.object = left.object;
  return joined;
}

} // namespace cudals::cuda::evaluator
