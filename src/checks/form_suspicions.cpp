#include "form_suspicions.h"

#include "address_layouts.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "inclusive_counts.h"
#include "telling_names.h"

#include <clang/AST/Expr.h>

#include <set>

namespace cudals::checks::forms {
namespace {

using cuda::Builtin;
using enum Suspicion::Kind;

class Suspicions {
public:
  explicit Suspicions(const KernelForms& forms) : forms_(forms), layouts_(layoutsOf(forms)) {}

  std::vector<Suspicion> find() && {
    for (const Layout& layout : layouts_)
      for (const Axis& axis : layout.axes) {
        checkPitch(axis, layout);
        for (const Form& bound : axis.bounds)
          if (const std::optional<SymbolId> count = forms_.sizeIn(bound); count && axis.isAlone)
            checkStep(axis, *count, layout);
        if (!layout.address->isAccessed || axis.scale <= 0 || axis.shift != 0)
          continue;
        checkRow(axis, layout);
        if (!axis.isAlone)
          continue;
        checkSign(axis, *layout.address);
        checkPadding(axis, layout);
        checkEnd(axis, *layout.address);
        checkTile(axis, *layout.address);
      }
    checkNeighbours();
    for (const Division& quotient : forms_.divisions)
      for (const Division& remainder : forms_.divisions)
        if (!quotient.isRemainder && remainder.isRemainder && quotient.scope == remainder.scope &&
            quotient.dividend == remainder.dividend)
          checkSplit(quotient, remainder);
    llvm::append_range(found_, findInclusiveCounts(forms_, layouts_));
    return std::move(found_);
  }

private:
  void add(Suspicion::Kind kind, const Address& address, const Axis& axis, SymbolId size) {
    found_.push_back({kind, address.place, axis.index, size, size});
  }

  bool follows(const Axis& axis, Builtin variable) const {
    return llvm::any_of(llvm::enumerate(forms_.symbols), [&](const auto& each) {
      const std::optional<cuda::BuiltinComponent>& builtin = each.value().builtin;
      return builtin && builtin->variable == variable && forms_.restsOn(axis.value, each.index());
    });
  }

  /// Of the tests on the way to the address: those that may have to do with the symbol.
  std::ptrdiff_t countTestsOf(SymbolId symbol, const Address& address) const {
    return llvm::count_if(address.facts, [&](const Fact& fact) {
      return forms_.restsOn(fact.less, symbol) || forms_.restsOn(fact.greater, symbol);
    });
  }

  /// Whether some index runs up to it, so that it is the length of an axis and no mere stride.
  bool isLength(SymbolId size) const {
    const Form length = formOf(size);
    return forms_.symbols[size].builtin ||
           llvm::any_of(forms_.orders,
                        [&](const Fact& order) { return order.greater == length; }) ||
           llvm::any_of(forms_.symbols, [&](const Symbol& symbol) {
             return llvm::is_contained(symbol.limits, length) ||
                    llvm::is_contained(symbol.limits, successorOf(size));
           });
  }

  /// Whether `size` is more than a part of a row: the threads are spread over it, it limits a
  /// loaded index, or it is a pitch.
  bool isWholeAxis(const Axis& axis, SymbolId size) const {
    return follows(axis, Builtin::ThreadIdx) || follows(axis, Builtin::BlockIdx) ||
           forms_.symbols[axis.index].loadedFrom ||
           llvm::any_of(layouts_, [&](const Layout& layout) {
             return llvm::any_of(layout.axes, [&](const Axis& other) {
               return llvm::is_contained(other.stride, size);
             });
           });
  }

  /// Whether the kernel has no other address in that buffer, as for the rest of the row.
  bool isOnlyOneOfBuffer(const Layout& layout) const {
    return llvm::all_of(layouts_, [&](const Layout& other) {
      return other.buffer != layout.buffer || other.address->form == layout.address->form;
    });
  }

  /// A row may be longer than the part of it that is used. But an address that has one size for two
  /// axes has taken the wrong one, and so has one whose pitch is the length of an unrelated axis.
  void checkPitch(const Axis& inner, const Layout& layout) {
    std::optional<SymbolId> size;
    for (const Form& bound : inner.bounds)
      size = size ? size : forms_.sizeIn(bound);
    const auto fits = [&](const Axis& outer) {
      const std::optional<SymbolId> pitch = pitchBetween(inner, outer, forms_);
      return pitch && llvm::any_of(inner.bounds, [&](const Form& bound) {
               return forms_.restsOn(bound, *pitch);
             });
    };
    if (!size || !inner.isAlone || llvm::any_of(layout.axes, fits))
      return;
    const bool boundsTwo =
        llvm::count_if(layout.axes, [&](const Axis& each) { return each.hasBound(*size); }) > 1;
    for (const Axis& outer : layout.axes)
      if (const std::optional<SymbolId> pitch = pitchBetween(inner, outer, forms_);
          pitch &&
          (outer.hasBound(*pitch) ||
           ((boundsTwo || isOnlyOneOfBuffer(layout)) && isLength(*pitch))) &&
          isWholeAxis(inner, *size))
        found_.push_back({Pitch, layout.address->place, inner.index, *size, *pitch});
  }

  /// In `batch * rows * width + row * step`, with `row < rows`, the step has to be the width.
  void checkStep(const Axis& inner, SymbolId count, const Layout& layout) {
    const auto onlyIn = [&](const Factors& one, const Factors& other) {
      Factors rest;
      std::ranges::set_difference(one, other, std::back_inserter(rest));
      return forms_.sizeIn({{rest, 1}});
    };
    if (llvm::count_if(layout.axes, [&](const Axis& each) { return each.hasBound(count); }) > 1)
      return;
    const Factors whole = product({{inner.stride, 1}}, formOf(count)).begin()->first;
    if (llvm::any_of(layout.axes,
                     [&](const Axis& outer) { return std::ranges::includes(outer.stride, whole); }))
      return;
    for (const Axis& outer : layout.axes)
      if (const auto step = onlyIn(whole, outer.stride), room = onlyIn(outer.stride, whole);
          step && room && step != count && outer.scale == inner.scale)
        found_.push_back({Step, layout.address->place, inner.index, *step, *room});
  }

  /// `row * n + k` says that `k` is less than `n`.
  void checkRow(const Axis& inner, const Layout& layout) {
    const Address& address = *layout.address;
    for (const Axis& outer : layout.axes) {
      const std::optional<SymbolId> pitch = pitchBetween(inner, outer, forms_);
      if (!pitch || forms_.symbols[*pitch].builtin || !outer.isAlone)
        continue;
      const auto lacksGuard = [&](const Axis& tile) {
        return &tile != &inner && tile.stride == inner.stride &&
               lacksGuardOfTile(tile, *pitch, address);
      };
      if (llvm::any_of(layout.axes, lacksGuard))
        add(UnguardedTile, address, inner, *pitch);
      else if (inner.isAlone && inner.onlyBound == successorOf(*pitch) &&
               !mayBeOffset(address.place))
        add(Inclusive, address, inner, *pitch);
      else if (inner.isAlone && isGuardedOnlyElsewhere(inner, *pitch, address))
        add(Unguarded, address, inner, *pitch);
    }
  }

  bool isGuardedOnlyElsewhere(const Axis& axis, SymbolId length, const Address& address) const {
    const auto isLoopOverTiles = [&](const Fact& round) { return tiledBy(round, axis) == length; };
    return axis.bounds.empty() &&
           llvm::is_contained(forms_.boundsOf(axis.index, forms_.guards), formOf(length)) &&
           countTestsOf(axis.index, address) == 0 &&
           countTestsOf(length, address) == llvm::count_if(address.facts, isLoopOverTiles);
  }

  /// Whether the index is that of a loop over the tiles of `length`, and the loop guards other
  /// places in its tile, but not this one.
  bool lacksGuardOfTile(const Axis& tile, SymbolId length, const Address& address) const {
    return forms_.symbols[tile.index].start && countTestsOf(length, address) == 1 &&
           llvm::any_of(tile.bounds,
                        [&](const Form& bound) { return forms_.restsOn(bound, length); }) &&
           llvm::any_of(forms_.guards, [&](const Fact& guard) {
             return guard.greater == formOf(length) && symbolIn(guard.less) != tile.index &&
                    forms_.restsOn(guard.less, tile.index);
           });
  }

  /// Also where the index is taken apart, as into a page and a place in it.
  void checkSign(const Axis& axis, const Address& address) {
    const auto part = std::ranges::find(forms_.divisions, axis.index, &Division::result);
    const SymbolId index = part != forms_.divisions.end() ? part->dividend : axis.index;
    if (forms_.symbols[index].loadedFrom &&
        llvm::is_contained(forms_.boundsOf(index, forms_.guards), constantForm(0)) &&
        countTestsOf(index, address) == 0)
      found_.push_back({Negative, address.place, index, index, index});
  }

  /// The size that is taken off the index, if it is named like the padding of a filter.
  std::optional<SymbolId> paddingOf(const Axis& axis) const {
    for (const auto& [factors, coefficient] : axis.parts)
      if (const Symbol* size = factors.size() == 1 ? &forms_.symbols[factors.front()] : nullptr;
          size != nullptr && coefficient == -1 && size->kind == Symbol::Kind::Given &&
          size->name != nullptr &&
          cuda::evaluator::identifierOf(cuda::evaluator::holderNamedBy(*size->name))
              .contains_insensitive("pad"))
        return factors.front();
    return std::nullopt;
  }

  /// Whether a test, or the start of a loop, may keep the index from being negative.
  bool mayHaveFloor(const Axis& axis, SymbolId padding, const Address& address) const {
    const auto holdsUp = [&](SymbolId id) {
      const Symbol& symbol = forms_.symbols[id];
      return symbol.kind == Symbol::Kind::Index &&
             ((id != axis.index && forms_.restsOn(symbol.start.value_or(Form()), padding)) ||
              llvm::any_of(address.facts, [&](const Fact& fact) {
                if (fact.isOrder && forms_.restsOn(fact.less, axis.index))
                  return fact.isUnsigned;
                return forms_.restsOn(fact.isOrder ? fact.greater : fact.less, id);
              }));
    };
    return holdsUp(axis.index) ||
           llvm::any_of(llvm::make_first_range(axis.parts),
                        [&](const Factors& factors) { return llvm::any_of(factors, holdsUp); });
  }

  /// A window that is moved by the padding hangs over both ends. A causal one has no far end to
  /// guard, so it takes another axis with both guards to show that one is missing.
  void checkPadding(const Axis& axis, const Layout& layout) {
    const Address& address = *layout.address;
    const std::optional<SymbolId> padding = paddingOf(axis);
    if (!padding)
      return;
    const auto isGuardedTwice = [&](const Axis& other) {
      const std::optional<SymbolId> own = paddingOf(other);
      return own && !other.bounds.empty() && mayHaveFloor(other, *own, address);
    };
    const auto mayCap = [&](const Fact& fact) { return forms_.restsOn(fact.less, axis.index); };
    if (mayHaveFloor(axis, *padding, address)
            ? axis.bounds.empty() && llvm::none_of(address.facts, mayCap) &&
                  llvm::any_of(layout.axes, isGuardedTwice)
            : !axis.bounds.empty())
      add(Padding, address, axis, *padding);
  }

  /// Neither a number of rows nor the next entry of a table of offsets is the last index.
  void checkEnd(const Axis& axis, const Address& address) {
    const std::optional<SymbolId> last = axis.onlyBound && constantOf(*axis.onlyBound) == 1
                                             ? symbolIn(*axis.onlyBound)
                                             : std::nullopt;
    if (!last)
      return;
    const auto countsProduct = [&](const Fact& order) {
      return order.greater.size() == 1 && order.greater.begin()->first.size() > 1 &&
             llvm::is_contained(order.greater.begin()->first, *last);
    };
    if (forms_.sizeIn(formOf(*last)) && !axis.stride.empty() &&
        llvm::any_of(forms_.orders, countsProduct))
      add(Inclusive, address, axis, *last);
    const std::optional<Form>& entry = forms_.symbols[*last].loadedFrom;
    const std::optional<Form>& start = forms_.symbols[axis.index].start;
    if (!entry || !start)
      return;
    const Form before = sum(*entry, constantForm(-1));
    for (const auto& [id, symbol] : llvm::enumerate(forms_.symbols))
      if (symbol.loadedFrom == before && forms_.restsOn(*start, id))
        add(Range, address, axis, *last);
  }

  /// The size whose tiles a loop goes over, if the axis is a thread's place in the tile of `round`.
  std::optional<SymbolId> tiledBy(const Fact& round, const Axis& axis) const {
    const std::optional<SymbolId> tile = round.isOrder ? symbolIn(round.less) : std::nullopt;
    const Form place = forms_.symbols[axis.index].definition.value_or(axis.value);
    if (!tile || !forms_.symbols[*tile].start || place.size() != 2 ||
        !forms_.restsOn(place, *tile) || !follows(axis, Builtin::ThreadIdx) ||
        follows(axis, Builtin::BlockIdx))
      return std::nullopt;
    // A plain size that the tiles are counted up to is a number of tiles.
    if (const std::optional<SymbolId> size = forms_.sizeIn(round.greater))
      return std::ranges::includes(place, formOf(*tile)) ? size : std::nullopt;
    llvm::SmallVector<SymbolId, 2> sizes;
    for (const auto& [id, symbol] : llvm::enumerate(forms_.symbols))
      if (symbol.kind == Symbol::Kind::Given && !symbol.builtin &&
          forms_.restsOn(round.greater, id))
        sizes.push_back(id);
    return sizes.size() == 1 ? std::optional(sizes.front()) : std::nullopt;
  }

  /// In a loop over the tiles of one axis, the guard has the length of another.
  void checkTile(const Axis& axis, const Address& address) {
    const std::optional<SymbolId> guard =
        axis.bounds.size() == 1 ? forms_.sizeIn(axis.bounds.front()) : std::nullopt;
    for (const Fact& round : address.facts) {
      const std::optional<SymbolId> tile = symbolIn(round.less);
      const std::optional<SymbolId> length = guard ? tiledBy(round, axis) : std::nullopt;
      if (!guard || !tile || !length || length == guard)
        continue;
      const auto boundsOtherAxis = [&](const Fact& order) {
        return (order.greater == formOf(*guard) || order.greater == formOf(*length)) &&
               !forms_.restsOn(order.less, *tile);
      };
      if (countTestsOf(*length, address) == 1 && llvm::any_of(forms_.orders, boundsOtherAxis))
        found_.push_back({Tile, address.place, axis.index, *guard, *length});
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
    const std::optional<SymbolId> divisor = forms_.sizeIn(quotient.divisor);
    const std::optional<SymbolId> modulus = forms_.sizeIn(remainder.divisor);
    if (!divisor || !modulus || hasDivision(quotient.dividend, *modulus, false) ||
        hasDivision(quotient.dividend, *divisor, true))
      return;
    const Suspicion split{Split, quotient.place, quotient.dividend, *modulus, *divisor};
    if (hasDivision(quotient.result, *divisor, true))
      return found_.push_back(split);
    for (const Form& total : forms_.boundsOf(quotient.dividend, forms_.orders))
      found_.emplace_back(split).total = total;
  }

  /// A kernel that keeps an index from the element before the first says that the buffer has no
  /// margin. So it has none after the last either.
  void checkNeighbours() {
    std::set<std::pair<std::optional<SymbolId>, SymbolId>> guardedBelow;
    for (const Layout& layout : layouts_)
      for (const Axis& axis : layout.axes) {
        const auto isLowerBound = [&](const Fact& fact) {
          return forms_.restsOn(fact.isOrder ? fact.greater : fact.less, axis.index);
        };
        if (layout.buffer && axis.isAlone && axis.shift < 0 &&
            llvm::any_of(layout.address->facts, isLowerBound))
          guardedBelow.emplace(layout.buffer, axis.index);
      }
    for (const Layout& layout : layouts_)
      for (const Axis& axis : layout.axes)
        if (const std::optional<SymbolId> size =
                axis.onlyBound ? forms_.sizeIn(*axis.onlyBound) : std::nullopt;
            size && axis.isAlone && axis.shift > 0 &&
            guardedBelow.contains({layout.buffer, axis.index}))
          add(Neighbour, *layout.address, axis, *size);
  }

  static Form successorOf(SymbolId size) { return sum(formOf(size), constantForm(1)); }

  const KernelForms& forms_;
  const std::vector<Layout> layouts_;
  std::vector<Suspicion> found_;
};

} // namespace

std::vector<Suspicion> findSuspicions(const KernelForms& forms) {
  return Suspicions(forms).find();
}

} // namespace cudals::checks::forms
