#include "machine.h"
#include "models.h"

#include <clang/AST/ASTContext.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

constexpr std::size_t kMaxLeaves = 48;
/// What observers spend on one thread's access.
constexpr std::int64_t kStepsPerAccess = 3;

/// What reading `stored` as `type` gives.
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

bool isNear(const Scalar& address) {
  return address.isKnown() && address.bits > -Extent::kFar && address.bits < Extent::kFar;
}

} // namespace

/// Whether the running code keeps the object's values in its cells.
bool Machine::isOwn(const Object& object) const {
  return object.space == Space::Private || !onDevice();
}

template <class Function>
void Machine::forEachObject(const Value& address, Function&& visit) {
  if (address.isUniform()) {
    visit(address.uniform().object, path_.active);
    return;
  }
  for (Lanes rest = path_.active; rest.any();) {
    const ObjectId id = address[rest.first()].object;
    Lanes same;
    rest.forEach([&](int lane) {
      if (address[lane].object == id)
        same.add(lane);
    });
    steps_ += activeCount_ / 4;
    visit(id, same);
    rest -= same;
  }
}

void Machine::announce(const Access& access) {
  const Object& first = memory[access.address[firstActive()].object];
  if (!onDevice()) {
    if (first.space != Space::Host || first.isReleased() || first.state.filledFromUnwritten)
      notify(&Observer::hostAccess, access);
  } else if (first.space != Space::Private && first.space != Space::Handle) {
    ++now_;
    steps_ += kStepsPerAccess * (access.address.isUniform() && access.kind == AccessKind::Read
                                     ? 8
                                     : activeCount_ * (1 + access.size / 8));
    notify(&Observer::deviceAccess, access);
  }
}

Value Machine::load(const Value& address, QualType type, const Stmt* at, bool isUpdate) {
  if (!isRunning())
    return {};
  const Object& first = memory[address[firstActive_].object];
  if (first.space != Space::Private)
    announce({.site = siteOf(at),
              .address = address,
              .size = program.sizeOf(type),
              .alignment = program.alignmentOf(type),
              .isUpdate = isUpdate,
              .isVolatile = type.isVolatileQualified()});
  return peek(address, type);
}

void Machine::store(const Value& address, QualType type, const Value& value, const Stmt* at,
                    bool isUpdate) {
  if (!isRunning())
    return;
  const std::int64_t size = program.sizeOf(type);
  if (memory[address[firstActive_].object].space != Space::Private)
    announce({.site = siteOf(at),
              .kind = AccessKind::Write,
              .address = address,
              .size = size,
              .alignment = program.alignmentOf(type),
              .value = &value,
              .isUpdate = isUpdate,
              .isVolatile = type.isVolatileQualified()});
  poke(address, size, value);
}

Value Machine::peek(const Value& address, QualType type) {
  if (!isRunning())
    return {};
  const std::int64_t size = program.sizeOf(type);
  if (!isOwn(memory[address[firstActive_].object]))
    return peekDevice(address, type, size);
  if (address.isUniform())
    return peekOwn(address.uniform(), type, size);
  Scalar last;
  Value values;
  return generate([&](int lane) {
    if (address[lane] != last)
      values = memory[address[lane].object].space == Space::Private
                   ? peekOwn(last = address[lane], type, size)
                   : Value();
    return values[lane];
  });
}

Value Machine::peekOwn(const Scalar& address, QualType type, std::int64_t size) {
  const Object& object = memory[address.object];
  if (!address.object || object.expired)
    return onDevice() ? Scalar::lost() : fresh();
  if (type.isVolatileQualified() && !onDevice())
    return fresh();
  if (const Cell* cell =
          isNear(address) ? Memory::find(object.state, address.bits, size) : nullptr) {
    const NumberType number = NumberType::of(type);
    if (cell->value.isUniform())
      return reinterpret(cell->value.uniform(), number, cell->isFill);
    const Scalar& sample = cell->value[firstActive_];
    if (reinterpret(sample, number, false) == sample)
      return cell->value;
    return map(cell->value, [&](const Scalar& lane) { return reinterpret(lane, number, false); });
  }
  const std::uint64_t term = mix(object.state.seed, digest(address) + size);
  const bool isUntouched = isNear(address) && !Memory::touches(object.state, address.bits, size);
  if (object.preexisting && !object.blurred && isUntouched)
    return input(type, term);
  if (onDevice())
    return Scalar::unknown(term, Scalar::Murky | Scalar::Varies);
  return type->isPointerType() ? input(type, term) : Scalar::unknown(term);
}

Value Machine::peekDevice(const Value& address, QualType type, std::int64_t size) {
  const Scalar& first = address[firstActive_];
  const Object& object = memory[first.object];
  if (!first.object)
    return Scalar::lost();
  const NumberType number = NumberType::of(type);
  const bool isShared = object.space == Space::Shared;
  const SharedContents* contents = isShared ? &shared_[first.object] : nullptr;
  const bool wasWritten = launchWrites_.contains(first.object);
  const std::uint64_t seed = isShared     ? mix(contents->version, block_->number)
                             : wasWritten ? memory.freshTerm()
                                          : object.state.seed;
  unsigned flags = first.flags & (Scalar::FromBlockIdx | Scalar::Murky | Scalar::Varies);
  flags |= isShared ? contents->flags : 0;
  flags |= type.isVolatileQualified() ? Scalar::Signal : 0;
  const auto unknownAt = [&](const Scalar& place) {
    return Scalar::unknown(mix(seed, digest(place) + size), flags);
  };
  const auto read = [&](const Scalar& place) {
    if (place.object != first.object || !isNear(place))
      return unknownAt(place);
    Scalar found;
    if (isShared) {
      const auto entry = contents->known.find(place.bits);
      if (entry == contents->known.end() || entry->second.second != size)
        return unknownAt(place);
      found = reinterpret(entry->second.first, number, false);
    } else {
      const Cell* cell = Memory::find(object.state, place.bits, size);
      if (!cell)
        return unknownAt(place);
      found = reinterpret(cell->value.uniform(), number, cell->isFill);
      if (found.is(Scalar::Unknown))
        return unknownAt(place);
    }
    found.flags |= place.flags & Scalar::FromBlockIdx;
    return found;
  };

  const bool hasValues = !type.isVolatileQualified() &&
                         (isShared ? !contents->known.empty()
                                   : !wasWritten && !object.state.cells.empty() &&
                                         !(object.escaped && object.space != Space::Host));
  if (address.isUniform()) {
    const Scalar value = hasValues ? read(first) : unknownAt(first);
    const bool isInput = !isShared && !wasWritten && isNear(first) && value.is(Scalar::Unknown);
    return isInput && type->isPointerType() ? input(type, value.term) : value;
  }
  // Where threads share addresses, some of them get equal values, and which is not kept.
  const Scalar* previous = nullptr;
  bool ascends = true;
  bool descends = true;
  bool anyKnown = false;
  path_.active.forEach([&](int lane) {
    const Scalar& place = address[lane];
    ascends = ascends && (!previous || previous->bits < place.bits);
    descends = descends && (!previous || previous->bits > place.bits);
    anyKnown = anyKnown || (hasValues && !read(place).is(Scalar::Unknown));
    previous = &place;
  });
  steps_ += hasValues ? 2 * activeCount_ : activeCount_ / 4;
  flags |= Scalar::Varies | (ascends || descends ? 0 : Scalar::Murky);
  return anyKnown ? generate([&](int lane) { return read(address[lane]); }) : unknownAt(first);
}

void Machine::poke(const Value& address, std::int64_t size, const Value& value, bool isFill) {
  if (!isRunning() || size <= 0)
    return;
  const Cell cell{.size = size, .value = value, .isFill = isFill};
  forEachObject(address, [&](ObjectId id, const Lanes& lanes) {
    if (!id) {
      if (const ObjectId target = value[firstActive_].object)
        memory[target].escaped = true;
      if (onDevice())
        clobber(0, false);
    } else if (!isOwn(memory[id])) {
      pokeDevice(id, address, size, isFill ? Value() : value, lanes);
    } else if (address.isUniform()) {
      pokeOwn(address.uniform(), cell, lanes);
    } else {
      // Each thread picks its own element of a private array.
      blur(id, Extent::everything());
    }
  });
}

void Machine::pokeOwn(const Scalar& address, Cell cell, const Lanes& lanes) {
  const ObjectId id = address.object;
  Object& object = memory[id];
  if (object.expired || object.space == Space::Handle)
    return;
  if (!isNear(address)) {
    memory[cell.value[firstActive_].object].escaped = true;
    blur(id, Extent::everything());
    return;
  }
  cell.offset = address.bits;
  if (object.owners && *object.owners != lanes && (*object.owners - lanes).any()) {
    const Cell* old = Memory::find(object.state, cell.offset, cell.size);
    if (old && (old->isFill || !cell.isFill))
      cell.value = memory.select(lanes, cell.value, old->value);
    else if (object.preexisting || object.blurred ||
             Memory::touches(object.state, cell.offset, cell.size) ||
             (cell.value.isUniform() && !cell.value.uniform().is(Scalar::Varies)))
      cell.value = memory.select(lanes, cell.value, Value());
  }
  const Scalar& stored = cell.value.uniform();
  writes_.push_back(
      {id, {cell.offset, cell.offset + cell.size}, stored.isKnown() && !stored.is(Scalar::Float)});
  memory.write(id, std::move(cell));
}

void Machine::pokeDevice(ObjectId id, const Value& address, std::int64_t size, const Value& value,
                         const Lanes& lanes) {
  writes_.push_back({id, Extent::everything()});
  if (memory[id].space != Space::Shared) {
    Extent extent;
    lanes.forEach([&](int lane) {
      const Scalar& place = address[lane];
      extent.cover(isNear(place) ? Extent{place.bits, place.bits + size} : Extent::everything());
    });
    launchWrites_[id].cover(extent);
    blockWrites_.back().second[id].cover(extent);
    memory[value[firstActive_].object].escaped = true;
    return;
  }
  SharedContents& contents = shared_[id];
  contents.version = memory.freshTerm();
  contents.flags |=
      value[firstActive_].flags & (Scalar::Murky | Scalar::FromBlockIdx | Scalar::Signal);
  // Threads that read their copies of one unknown may well agree.
  if (value.isUniform() && !address.isUniform() &&
      (value.uniform().flags & (Scalar::Unknown | Scalar::Varies)) == Scalar::Unknown)
    contents.flags |= Scalar::Murky;
  if (contents.known.empty() && value.isUniform() && value.uniform().is(Scalar::Unknown))
    return;
  const Lanes sure = branches_.size() > 1 ? Lanes() : path_.certain();
  steps_ += 3 * activeCount_;
  lanes.forEach([&](int lane) {
    const Scalar& place = address[lane];
    if (!isNear(place) || size > 8 || size < 4) {
      contents.known.clear();
      contents.flags |= value[lane].is(Scalar::Unknown) ? 0 : Scalar::Murky;
      return;
    }
    if (const auto before = contents.known.find(place.bits - 4);
        before != contents.known.end() && before->second.second == 8)
      contents.known.erase(before);
    if (size == 8)
      contents.known.erase(place.bits + 4);
    // Floating-point values are data: they seldom decide an address, and cost much to follow.
    const Scalar& stored = value[lane];
    if (sure.has(lane) && !stored.is(Scalar::Unknown | Scalar::Float)) {
      contents.known[place.bits] = {stored, size};
    } else {
      contents.known.erase(place.bits);
      contents.flags |= stored.is(Scalar::Unknown | Scalar::Float) ? 0 : Scalar::Murky;
    }
  });
}

void Machine::copyObject(const Value& to, const Value& from, QualType type, const Stmt* readAt,
                         const Stmt* writeAt) {
  const std::int64_t size = program.sizeOf(type);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!isRunning() || size == 0 || (record && record->hasDefinition() && record->isEmpty()))
    return;
  const Scalar source = from[firstActive_];
  const Scalar target = to[firstActive_];
  const Object& origin = memory[source.object];
  const Access access{.site = siteOf(readAt),
                      .address = from,
                      .size = size,
                      .alignment = program.alignmentOf(type)};
  announce(access);

  const Object& destination = memory[target.object];
  const bool isPlain = from.isUniform() && to.isUniform() && isNear(source) && isNear(target) &&
                       source.object && target.object && isOwn(origin) && isOwn(destination) &&
                       (!destination.owners || (*destination.owners - path_.active).none());
  SmallVector<Leaf, 8> leaves;
  const bool byLeaves =
      (!isPlain || origin.preexisting) && program.leavesOf(type, leaves, kMaxLeaves);
  SmallVector<Value, 8> values;
  Value whole = fresh(Scalar::Murky | (onDevice() ? Scalar::Varies : 0));
  if (byLeaves) {
    const bool isData = !isOwn(origin) && !from.isUniform() && origin.state.cells.empty();
    for (const Leaf& leaf : leaves)
      values.push_back(isData && !values.empty() && values[0].uniform().is(Scalar::Varies) &&
                               values[0].isUniform()
                           ? values[0]
                           : peek(offset(from, leaf.offset), leaf.type));
    if (!values.empty())
      whole = map(values[0], [](const Scalar& first) { return derive(first, {}, 0); });
  }
  announce({.site = siteOf(writeAt ? writeAt : readAt),
            .kind = AccessKind::Write,
            .address = to,
            .size = size,
            .alignment = access.alignment,
            .value = &whole});
  if (byLeaves && isOwn(destination)) {
    for (const auto& [leaf, value] : llvm::zip(leaves, values))
      poke(offset(to, leaf.offset), program.sizeOf(leaf.type), value);
  } else if (isPlain) {
    memory.copy(target.object, target.bits, source.object, source.bits, size);
    memory[target.object].blurred |= !origin.preexisting && destination.preexisting;
    writes_.push_back({target.object, {target.bits, target.bits + size}});
  } else {
    for (const ObjectId pointee : memory.pointees(source.object))
      memory[pointee].escaped |= !onDevice();
    poke(to, size, byLeaves ? whole : Value(), isOwn(destination));
  }
}

void Machine::clobber(ObjectId id, bool deep) {
  if (!id) {
    if (!onDevice())
      return;
    exhaustive_ = false;
    for (auto& [object, contents] : shared_) {
      contents.known.clear();
      contents.flags |= Scalar::Murky;
    }
    notify(&Observer::mayHaveWritten, id);
    return;
  }
  SmallVector<ObjectId> reached{id};
  for (std::size_t next = 0; deep && next < reached.size() && next < 256; ++next)
    for (const ObjectId pointee : memory.pointees(reached[next]))
      if (!llvm::is_contained(reached, pointee))
        reached.push_back(pointee);
  for (const ObjectId target : reached) {
    Object& object = memory[target];
    if (object.expired || object.space == Space::Handle)
      continue;
    writes_.push_back({target, Extent::everything()});
    if (isOwn(object)) {
      const auto* variable = dyn_cast_or_null<VarDecl>(object.decl);
      if (object.allocator == Allocator::Variable && variable &&
          variable->getType().isConstant(program.context()))
        continue;
      memory.forget(target);
      object.blurred |= object.space != Space::Foreign;
      continue;
    }
    if (object.space == Space::Shared) {
      SharedContents& contents = shared_[target];
      contents.known.clear();
      contents.version = memory.freshTerm();
    } else {
      launchWrites_[target] = Extent::everything();
    }
    notify(&Observer::mayHaveWritten, target);
  }
}

void Machine::clobber(const Value& pointer, bool deep) {
  forEachObject(pointer, [&](ObjectId id, const Lanes&) {
    if (id)
      clobber(id, deep);
  });
}

void Machine::synchronize(const Barrier& barrier) {
  ++barriers_;
  ++now_;
  notify(&Observer::barrier, barrier);
  if (barrier.scope != Barrier::Scope::Grid)
    return;
  for (const Launch::Pointer& pointer : launch_->pointers)
    if (!memory[pointer.object].holdsPointers)
      launchWrites_[pointer.object];
  exhaustive_ = false;
}

void Machine::notePending(const Scalar& pointer, PendingUse use) {
  if (!pointer.object)
    return;
  if (runtime.capturing) {
    // Work on a branch that was only tried may not be in the graph.
    if (branches_.size() == 1)
      runtime.captured.emplace_back(pointer.object, use);
    return;
  }
  auto& pending = memory.edit(pointer.object).pending;
  llvm::erase_if(pending, [&](const PendingUse& earlier) { return isFinished(earlier); });
  if (pending.size() < 32)
    pending.push_back(use);
}

} // namespace cudals::cuda::evaluator
