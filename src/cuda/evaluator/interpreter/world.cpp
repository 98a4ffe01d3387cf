#include "world.h"

#include "domain/arithmetic.h"

#include <clang/AST/Decl.h>

namespace cudals::cuda::evaluator {

Scalar World::standIn(std::uint64_t term, std::int64_t model) {
  const auto source = static_cast<std::uint16_t>(1U << (standInSources_.size() % 16));
  return {.bits = model,
          .term = term - model,
          .sources = standInSources_.try_emplace(term >> 2, source).first->second,
          .flags = Scalar::Assumed};
}

Scalar World::input(clang::QualType type, std::uint64_t term) {
  if (type->isReferenceType() || (type->isPointerType() && !type->isFunctionPointerType())) {
    ObjectId& id = foreign_[term >> 2];
    if (!id) {
      id = memory.create(Space::Foreign, Allocator::None, Scalar::lost());
      memory[id].preexisting = true;
      memory[id].state.written = Extent::everything();
    }
    return Scalar::pointer(id);
  }
  const NumberType number = NumberType::of(type);
  if (number.isInteger() && number.bytes >= 4 && !type->isEnumeralType())
    return standIn(term, options.standInSize);
  return Scalar::unknown(term, 0);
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
