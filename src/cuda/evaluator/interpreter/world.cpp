#include "world.h"

#include "domain/arithmetic.h"

#include <clang/AST/Expr.h>

namespace cudals::cuda::evaluator {

std::optional<Scalar> World::exactValueOf(std::uint64_t identity) const {
  for (const InputValue& exact : options.exactInputs)
    if (exact.identity == identity)
      return Scalar::integer(exact.value);
  return std::nullopt;
}

Scalar World::size(std::uint64_t identity, std::int64_t value, Input::Kind kind,
                   const clang::Expr* name) {
  if (const std::optional<Scalar> exact = exactValueOf(identity))
    return *exact;
  const Scalar standIn = inputs.standIn(identity, value, kind);
  if (kind == Input::Kind::Number)
    modes.add(identity, standIn);
  if (name != nullptr)
    noteRead(standIn, *name);
  return standIn;
}

void World::noteRead(const Scalar& value, const clang::Expr& name) {
  if (Input* input = inputs.find(value); input && !input->name && input->value == value.bits) {
    input->name = &name;
    input->isWide = NumberType::of(name.getType()).bytes == 8;
  }
}

Scalar World::input(clang::QualType type, std::uint64_t identity, Input::Kind kind) {
  if (type->isReferenceType() || (type->isPointerType() && !type->isFunctionPointerType())) {
    ObjectId& id = foreign_[identity >> 2];
    if (!id) {
      id = memory.create(Space::Foreign, Allocator::None, Scalar::lost());
      memory[id].preexisting = true;
      memory[id].state.written = Extent::everything();
      memory[id].state.seed = identity;
    }
    return Scalar::pointer(id);
  }
  const NumberType number = NumberType::of(type);
  if (number.isInteger() && number.bytes >= 4 && !type->isEnumeralType())
    return size(identity, standInSize(), kind, nullptr);
  const Scalar unknown = Scalar::unknown(identity, 0);
  if (kind == Input::Kind::Number && type->isIntegralOrEnumerationType())
    modes.add(identity, unknown);
  return exactValueOf(identity).value_or(unknown);
}

Scalar World::handleOf(const clang::NamedDecl& decl) {
  ObjectId& id = statics[decl.getCanonicalDecl()];
  if (!id) {
    id = memory.create(Space::Handle, Allocator::None, Scalar::lost());
    memory[id].decl = &decl;
  }
  return Scalar::pointer(id);
}

} // namespace cudals::cuda::evaluator
