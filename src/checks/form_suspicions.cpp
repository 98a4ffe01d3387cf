#include "form_suspicions.h"

#include <clang/AST/Expr.h>

#include <set>

namespace cudals::checks::forms {
namespace {

using Kind = Symbol::Kind;

/// One index of an address, with what it is multiplied by.
struct Axis {
  SymbolId index = 0;
  /// The index, or the sum of several that it stands for.
  Form value;
  Factors stride;
  std::int64_t scale = 0;
  llvm::SmallVector<Form> bounds;

  bool hasBound(SymbolId size) const { return llvm::is_contained(bounds, formOf(size)); }
};

class Suspicions {
public:
  explicit Suspicions(const KernelForms& kernel) : forms_(kernel) {
    for (const Fact& order : forms_.orders)
      if (const std::optional<SymbolId> index = symbolIn(order.less))
        tested_.insert(*index);
    for (const Address& address : forms_.addresses) {
      checkPitches(address, address.form, 0);
      if (address.isAccessed)
        checkGuards(address);
    }
    checkNeighbours();
    for (const Division& quotient : forms_.divisions)
      for (const Division& remainder : forms_.divisions)
        if (!quotient.isRemainder && remainder.isRemainder && quotient.scope == remainder.scope &&
            quotient.dividend == remainder.dividend)
          checkSplit(quotient, remainder);
  }

  std::vector<Suspicion> found;

private:
  /// Of the variables whose definitions an address is followed into.
  static constexpr int kDeepestDefinition = 4;

  std::optional<SymbolId> sizeIn(const Form& form) const {
    const std::optional<SymbolId> size = form.size() == 1 ? symbolIn(form) : std::nullopt;
    return size && forms_.symbols[*size].kind == Kind::Given ? size : std::nullopt;
  }

  /// Puts in the definitions of the variables that no test bounds.
  Form expand(const Form& form, int depth = 0) const {
    Form expanded;
    for (const auto& [factors, coefficient] : form) {
      Form term = constantForm(coefficient);
      for (const SymbolId id : factors) {
        const std::optional<Form>& definition = forms_.symbols[id].definition;
        term = product(term, definition && depth < kDeepestDefinition && indicesIn(factors) == 1 &&
                                     !tested_.contains(id)
                                 ? expand(*definition, depth + 1)
                                 : formOf(id));
      }
      expanded = sum(std::move(expanded), term);
    }
    return expanded;
  }

  bool isIndex(SymbolId id) const { return forms_.symbols[id].kind == Kind::Index; }
  bool isLoopVariable(SymbolId id) const { return forms_.symbols[id].start.has_value(); }
  std::ptrdiff_t indicesIn(const Factors& factors) const {
    return llvm::count_if(factors, [&](SymbolId id) { return isIndex(id); });
  }

  /// Nothing unless the product has just one index.
  std::optional<Axis> axisOf(const Factors& factors, std::int64_t coefficient) const {
    if (indicesIn(factors) != 1)
      return std::nullopt;
    Axis axis{.stride = factors, .scale = coefficient};
    auto* index = llvm::find_if(axis.stride, [&](SymbolId id) { return isIndex(id); });
    axis.index = *index;
    axis.value = formOf(*index);
    axis.stride.erase(index);
    return axis;
  }

  /// Takes a sum that a test has bounded as a whole, such as `tile * 16 + lane`, out of `form`.
  std::optional<Axis> takeSum(Form& form, const Fact& fact) const {
    const Form tested = expand(fact.less);
    const Form indices = sum(tested, constantForm(constantOf(tested)), -1);
    const auto unit = llvm::find_if(indices, [&](const auto& term) {
      return term.second == 1 && term.first.size() == 1 && isIndex(term.first.front());
    });
    if (!fact.isOrder || indices.size() < 2 || unit == indices.end())
      return std::nullopt;
    for (const auto& [factors, coefficient] : Form(form)) {
      std::optional<Axis> axis = axisOf(factors, coefficient);
      const Form part = axis ? product(indices, {{axis->stride, coefficient}}) : Form();
      if (!axis || axis->index != unit->first.front() || !std::ranges::includes(form, part))
        continue;
      form = sum(form, part, -1);
      axis->value = indices;
      axis->bounds.push_back(sum(fact.greater, constantForm(constantOf(tested)), -1));
      return axis;
    }
    return std::nullopt;
  }

  llvm::SmallVector<Axis> axesOf(Form form, const Address& address) const {
    llvm::SmallVector<Axis> axes;
    for (const Fact& fact : address.facts) {
      auto* same = llvm::find_if(
          axes, [&](const Axis& axis) { return fact.isOrder && axis.value == expand(fact.less); });
      if (same != axes.end())
        same->bounds.push_back(fact.greater);
      else if (std::optional<Axis> axis = takeSum(form, fact))
        axes.push_back(std::move(*axis));
    }
    for (const auto& [factors, coefficient] : form)
      if (std::optional<Axis> axis = axisOf(factors, coefficient)) {
        axis->bounds = forms_.boundsOf(axis->index, address.facts);
        axes.push_back(std::move(*axis));
      }
    return axes;
  }

  /// Whether no other index moves as far, and it moves in no other way, as it does in `y * (n +
  /// 2)`.
  static bool isAlone(const Axis& axis, llvm::ArrayRef<Axis> axes) {
    return llvm::count_if(axes, [&](const Axis& other) {
             return other.index == axis.index ||
                    (other.stride == axis.stride && other.scale == axis.scale);
           }) == 1;
  }

  /// The one size by which the stride of `outer` is longer.
  std::optional<SymbolId> pitchBetween(const Axis& inner, const Axis& outer) const {
    Factors more;
    std::ranges::set_difference(outer.stride, inner.stride, std::back_inserter(more));
    return outer.scale == inner.scale && outer.stride.size() == inner.stride.size() + 1
               ? sizeIn({{more, 1}})
               : std::nullopt;
  }

  bool follows(const Axis& axis, cuda::Builtin variable) const {
    return llvm::any_of(llvm::enumerate(forms_.symbols), [&](const auto& each) {
      return each.value().builtin && each.value().builtin->variable == variable &&
             forms_.restsOn(axis.value, each.index());
    });
  }

  /// Whether some index runs up to it, so that it is the length of an axis and no mere stride.
  bool isLength(SymbolId size) const {
    return forms_.symbols[size].builtin ||
           llvm::any_of(forms_.orders,
                        [&](const Fact& order) { return order.greater == formOf(size); }) ||
           llvm::any_of(forms_.symbols, [&](const Symbol& symbol) {
             return llvm::is_contained(symbol.limits, formOf(size)) ||
                    llvm::is_contained(symbol.limits, sum(formOf(size), constantForm(1)));
           });
  }

  /// The same for a size that is more than a part of an axis: it is a factor of some stride, or the
  /// threads are spread over it.
  bool isWholeAxis(const Axis& axis, SymbolId size) const {
    if (follows(axis, cuda::Builtin::ThreadIdx) || follows(axis, cuda::Builtin::BlockIdx))
      return true;
    const auto isFactorIn = [&](const Form& form) {
      return llvm::any_of(llvm::make_first_range(form), [&](const Factors& factors) {
        return llvm::is_contained(factors, size) && indicesIn(factors) == 1;
      });
    };
    return llvm::any_of(forms_.addresses,
                        [&](const Address& each) { return isFactorIn(each.form); }) ||
           llvm::any_of(forms_.symbols, [&](const Symbol& each) {
             return each.definition && isFactorIn(*each.definition);
           });
  }

  std::optional<SymbolId> bufferOf(const Address& address) const {
    for (const auto& [factors, coefficient] : address.form)
      if (factors.size() == 1 && forms_.symbols[factors.front()].kind == Kind::Pointer)
        return factors.front();
    return std::nullopt;
  }

  /// Whether the kernel has no other address in that buffer, which might be for the rest of the
  /// row.
  bool isOnlyLayout(const Address& address) const {
    const std::optional<SymbolId> buffer = bufferOf(address);
    return llvm::all_of(forms_.addresses, [&](const Address& other) {
      return other.form == address.form || bufferOf(other) != buffer;
    });
  }

  /// A row may be longer than the part of it that is used. But an address that has one size for two
  /// axes, and none for a third, has taken the wrong one.
  void checkPitches(const Address& address, const Form& written, int depth) {
    const Form form = expand(written);
    const llvm::SmallVector<Axis> axes = axesOf(form, address);
    for (const Axis& inner : axes) {
      if (const std::optional<Form>& definition = forms_.symbols[inner.index].definition;
          definition && depth < kDeepestDefinition && indicesIn(inner.stride) == 0 &&
          axes.size() == 1)
        checkPitches(address, *definition, depth + 1);
      const auto* bound =
          llvm::find_if(inner.bounds, [&](const Form& each) { return sizeIn(each); });
      const auto fits = [&](const Axis& outer) {
        const std::optional<SymbolId> pitch = pitchBetween(inner, outer);
        return pitch && llvm::any_of(inner.bounds, [&](const Form& each) {
                 return forms_.restsOn(each, *pitch);
               });
      };
      if (bound == inner.bounds.end() || !isAlone(inner, axes) || llvm::any_of(axes, fits))
        continue;
      const SymbolId size = bound->begin()->first.front();
      const bool boundsTwo =
          llvm::count_if(axes, [&](const Axis& each) { return each.hasBound(size); }) > 1;
      for (const Axis& outer : axes)
        if (const std::optional<SymbolId> pitch = pitchBetween(inner, outer);
            pitch &&
            (outer.hasBound(*pitch) ||
             ((boundsTwo || isOnlyLayout(address)) && isLength(*pitch))) &&
            isWholeAxis(inner, size))
          found.push_back({Suspicion::Kind::Pitch, address.place, inner.index, size, *pitch});
    }
  }

  /// In a flat table of offsets, a row ends where the next begins.
  static bool mayBeOffset(const Address& address) {
    return address.place->getType()->isIntegerType() && !address.place->getType()->isCharType();
  }

  /// Whether an index runs up to a product of it and other sizes.
  bool isFactorOfCount(SymbolId size) const {
    return llvm::any_of(forms_.orders, [&](const Fact& order) {
      return order.greater.size() == 1 && order.greater.begin()->first.size() > 1 &&
             llvm::is_contained(order.greater.begin()->first, size);
    });
  }

  /// Neither a number of rows nor the next entry of a table of offsets is the last index.
  void checkEnd(const Axis& axis, const Address& address) {
    const Form bound = onlyBoundOf(axis, address);
    const std::optional<SymbolId> last = constantOf(bound) == 1 ? symbolIn(bound) : std::nullopt;
    if (!last)
      return;
    if (forms_.symbols[*last].kind == Kind::Given && !axis.stride.empty() && isFactorOfCount(*last))
      found.push_back({Suspicion::Kind::Inclusive, address.place, axis.index, *last, *last});
    const std::optional<Form>& entry = forms_.symbols[*last].loadedFrom;
    for (SymbolId id = 0; entry && id < forms_.symbols.size(); ++id)
      if (forms_.symbols[id].loadedFrom == sum(*entry, constantForm(-1)) &&
          forms_.restsOn(forms_.symbols[axis.index].start.value_or(Form()), id))
        found.push_back({Suspicion::Kind::Range, address.place, axis.index, *last, *last});
  }

  /// The size whose tiles a loop goes over, if the axis is a thread's place in the tile of `round`.
  std::optional<SymbolId> tiledBy(const Fact& round, const Axis& axis) const {
    const std::optional<SymbolId> tile = round.isOrder ? symbolIn(round.less) : std::nullopt;
    const Form& place =
        forms_.symbols[axis.index].definition ? *forms_.symbols[axis.index].definition : axis.value;
    if (!tile || !isLoopVariable(*tile) || place.size() != 2 || !forms_.restsOn(place, *tile) ||
        !follows(axis, cuda::Builtin::ThreadIdx) || follows(axis, cuda::Builtin::BlockIdx))
      return std::nullopt;
    // A plain size that the tiles are counted up to is a number of tiles.
    if (const std::optional<SymbolId> size = sizeIn(round.greater))
      return place.contains({*tile}) && place.at({*tile}) == 1 ? size : std::nullopt;
    llvm::SmallVector<SymbolId, 2> sizes;
    for (const auto& [id, symbol] : llvm::enumerate(forms_.symbols))
      if (symbol.kind == Kind::Given && !symbol.builtin && forms_.restsOn(round.greater, id))
        sizes.push_back(id);
    return sizes.size() == 1 ? std::optional(sizes.front()) : std::nullopt;
  }

  bool isInTileOf(SymbolId length, const Axis& axis, const Address& address) const {
    return llvm::any_of(address.facts,
                        [&](const Fact& round) { return tiledBy(round, axis) == length; });
  }

  /// Of the tests on the way to the address: those that may have to do with the symbol.
  std::ptrdiff_t countTestsOf(SymbolId symbol, const Address& address) const {
    return llvm::count_if(address.facts, [&](const Fact& fact) {
      return forms_.restsOn(fact.less, symbol) || forms_.restsOn(fact.greater, symbol);
    });
  }

  /// In a loop over the tiles of one axis, the guard has the length of another.
  void checkTile(const Axis& axis, const Address& address) {
    const std::optional<SymbolId> guard =
        axis.bounds.size() == 1 ? sizeIn(axis.bounds.front()) : std::nullopt;
    for (const Fact& round : address.facts) {
      const std::optional<SymbolId> length = guard ? tiledBy(round, axis) : std::nullopt;
      if (!guard || !length || length == guard)
        continue;
      const auto boundsOtherAxis = [&](const Fact& order) {
        return (order.greater == formOf(*guard) || order.greater == formOf(*length)) &&
               !forms_.restsOn(order.less, round.less.rbegin()->first.front());
      };
      if (countTestsOf(*length, address) == 1 && llvm::any_of(forms_.orders, boundsOtherAxis))
        found.push_back({Suspicion::Kind::Tile, address.place, axis.index, *guard, *length});
    }
  }

  /// Whether the index is that of a loop over the tiles of `length`, and the loop guards other
  /// places in its tile, but not this one.
  bool lacksGuardOfTile(const Axis& tile, SymbolId length, const Address& address) const {
    return isLoopVariable(tile.index) && countTestsOf(length, address) == 1 &&
           llvm::any_of(tile.bounds,
                        [&](const Form& bound) { return forms_.restsOn(bound, length); }) &&
           llvm::any_of(forms_.guards, [&](const Fact& guard) {
             return guard.greater == formOf(length) && symbolIn(guard.less) != tile.index &&
                    forms_.restsOn(guard.less, tile.index);
           });
  }

  /// `row * n + k` says that `k` is less than `n`.
  void checkGuards(const Address& address) {
    const Form form = expand(address.form);
    const llvm::SmallVector<Axis> axes = axesOf(form, address);
    for (const Axis& inner : axes) {
      if (inner.scale <= 0 || form.contains(inner.stride))
        continue;
      const llvm::SmallVector<Form> elsewhere = forms_.boundsOf(inner.index, forms_.guards);
      const bool isFree = countTestsOf(inner.index, address) == 0;
      if (isFree && forms_.symbols[inner.index].loadedFrom &&
          llvm::is_contained(elsewhere, Form()) && isAlone(inner, axes))
        found.push_back({Suspicion::Kind::Negative, address.place, inner.index});
      if (isAlone(inner, axes)) {
        checkEnd(inner, address);
        checkTile(inner, address);
      }
      for (const Axis& outer : axes) {
        const std::optional<SymbolId> pitch = pitchBetween(inner, outer);
        if (pitch && isAlone(outer, axes) && llvm::any_of(axes, [&](const Axis& tile) {
              return &tile != &inner && tile.stride == inner.stride &&
                     lacksGuardOfTile(tile, *pitch, address);
            }))
          found.push_back(
              {Suspicion::Kind::UnguardedTile, address.place, inner.index, *pitch, *pitch});
        if (!pitch || forms_.symbols[*pitch].builtin || !isAlone(inner, axes) ||
            !isAlone(outer, axes))
          continue;
        if (onlyBoundOf(inner, address) == sum(formOf(*pitch), constantForm(1)) &&
            !mayBeOffset(address))
          found.push_back({Suspicion::Kind::Inclusive, address.place, inner.index, *pitch, *pitch});
        else if (isFree && inner.bounds.empty() && llvm::is_contained(elsewhere, formOf(*pitch)) &&
                 countTestsOf(*pitch, address) == (isInTileOf(*pitch, inner, address) ? 1 : 0))
          found.push_back({Suspicion::Kind::Unguarded, address.place, inner.index, *pitch, *pitch});
      }
    }
  }

  bool hasDivision(SymbolId dividend, SymbolId size, bool isRemainder) const {
    return llvm::any_of(forms_.divisions, [&](const Division& each) {
      return each.dividend == dividend && each.isRemainder == isRemainder &&
             forms_.restsOn(each.divisor, size);
    });
  }

  /// A flat index is taken apart by a remainder and a quotient of the same size.
  void checkSplit(const Division& quotient, const Division& remainder) {
    const std::optional<SymbolId> divisor = sizeIn(quotient.divisor);
    const std::optional<SymbolId> modulus = sizeIn(remainder.divisor);
    if (!divisor || !modulus || hasDivision(quotient.dividend, *modulus, false) ||
        hasDivision(quotient.dividend, *divisor, true))
      return;
    Suspicion split{Suspicion::Kind::Split, quotient.place, quotient.dividend, *modulus, *divisor};
    if (hasDivision(quotient.result, *divisor, true))
      return found.push_back(split);
    for (const Form& total : forms_.boundsOf(quotient.dividend, forms_.orders))
      found.emplace_back(split).total = total;
  }

  /// A kernel that keeps an index from the element before the first says that the buffer has no
  /// margin. So it has none after the last either.
  void checkNeighbours() {
    using Place = std::pair<SymbolId, SymbolId>;
    std::set<Place> guardedBelow;
    std::vector<std::pair<Place, Suspicion>> beyond;
    for (const Address& address : forms_.addresses) {
      const Form form = expand(address.form);
      const std::optional<SymbolId> buffer = bufferOf(address);
      const llvm::SmallVector<Axis> axes = axesOf(form, address);
      for (const Axis& axis : axes) {
        const auto shift = form.find(axis.stride);
        if (!buffer || shift == form.end() || axis.scale <= 0 || !isAlone(axis, axes))
          continue;
        const Place place(*buffer, axis.index);
        const std::int64_t steps = shift->second / axis.scale;
        if (steps < 0 && llvm::any_of(
                             address.facts,
                             [&](const Fact& fact) {
                               return forms_.restsOn(fact.isOrder ? fact.greater : fact.less,
                                                     axis.index);
                             }))
          guardedBelow.insert(place);
        else if (const std::optional<SymbolId> size =
                     steps > 0 ? sizeIn(onlyBoundOf(axis, address)) : std::nullopt)
          beyond.push_back(
              {place, {Suspicion::Kind::Neighbour, address.place, axis.index, *size, *size}});
      }
    }
    for (const auto& [place, suspicion] : beyond)
      if (guardedBelow.contains(place))
        found.push_back(suspicion);
  }

  /// What the index is less than. Empty if another test may keep it further from the end.
  Form onlyBoundOf(const Axis& axis, const Address& address) const {
    const auto mayLimit = [&](const Fact& fact) {
      const Form less = expand(fact.less);
      return forms_.restsOn(fact.less, axis.index) &&
             !(fact.isOrder && sum(less, constantForm(constantOf(less)), -1) == axis.value);
    };
    return !axis.bounds.empty() && llvm::all_equal(axis.bounds) &&
                   llvm::none_of(address.facts, mayLimit)
               ? axis.bounds.front()
               : Form();
  }

  const KernelForms& forms_;
  /// The indices that the kernel compares with something.
  std::set<SymbolId> tested_;
};

} // namespace

std::vector<Suspicion> findSuspicions(const KernelForms& forms) {
  return Suspicions(forms).found;
}

} // namespace cudals::checks::forms
