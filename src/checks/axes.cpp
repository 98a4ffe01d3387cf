// global-out-of-bounds, for an address that takes one of the caller's sizes for another.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "index_forms.h"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using namespace forms;
using eval::Scalar;
using Kind = Symbol::Kind;

/// One index of an address, with what it is multiplied by.
struct Axis {
  SymbolId index = 0;
  Factors stride;
  std::int64_t scale = 0;
  llvm::SmallVector<Form> bounds;

  bool hasBound(SymbolId size) const { return llvm::is_contained(bounds, formOf(size)); }
};

/// What a kernel's forms contradict, for some sizes.
struct Suspicion {
  enum class Kind : std::uint8_t { Pitch, Split, Neighbour };
  Kind kind = Kind::Pitch;
  const clang::Expr* place = nullptr;
  SymbolId index = 0;
  /// The size that the index runs to, and the one that it has room for.
  SymbolId bound = 0;
  SymbolId room = 0;
  /// For a split: the count that has to be a product of both, unless the kernel itself shows that.
  std::optional<Form> total;
};

class Suspicions {
public:
  explicit Suspicions(const clang::FunctionDecl& kernel) : forms(readForms(kernel)) {
    for (const Address& address : forms.addresses)
      checkPitches(address, address.form, 0);
    checkNeighbours();
    for (const Division& quotient : forms.divisions)
      for (const Division& remainder : forms.divisions)
        if (!quotient.isRemainder && remainder.isRemainder && quotient.scope == remainder.scope &&
            quotient.dividend == remainder.dividend)
          checkSplit(quotient, remainder);
  }

  const KernelForms forms;
  std::vector<Suspicion> found;

private:
  /// Of the variables whose definitions an address is followed into.
  static constexpr int kDeepestDefinition = 4;

  std::optional<SymbolId> sizeIn(const Form& form) const {
    const std::optional<SymbolId> size = form.size() == 1 ? symbolIn(form) : std::nullopt;
    return size && forms.symbols[*size].kind == Kind::Given ? size : std::nullopt;
  }

  /// Puts in the definitions of the variables that have no bound of their own.
  Form expand(const Form& form, const Address& address, int depth = 0) const {
    Form expanded;
    for (const auto& [factors, coefficient] : form) {
      Form term = constantForm(coefficient);
      for (const SymbolId id : factors) {
        const std::optional<Form>& definition = forms.symbols[id].definition;
        term = product(term, definition && depth < kDeepestDefinition && indicesIn(factors) == 1 &&
                                     forms.boundsOf(id, address.facts).empty()
                                 ? expand(*definition, address, depth + 1)
                                 : formOf(id));
      }
      expanded = sum(std::move(expanded), term);
    }
    return expanded;
  }

  bool isIndex(SymbolId id) const { return forms.symbols[id].kind == Kind::Index; }
  std::ptrdiff_t indicesIn(const Factors& factors) const {
    return llvm::count_if(factors, [&](SymbolId id) { return isIndex(id); });
  }

  llvm::SmallVector<Axis> axesOf(const Form& form, const Address& address) const {
    llvm::SmallVector<Axis> axes;
    for (const auto& [factors, coefficient] : form) {
      if (indicesIn(factors) != 1)
        continue;
      Axis& axis = axes.emplace_back(Axis{.stride = factors, .scale = coefficient});
      auto* index = llvm::find_if(axis.stride, [&](SymbolId id) { return isIndex(id); });
      axis.index = *index;
      axis.stride.erase(index);
      axis.bounds = forms.boundsOf(axis.index, address.facts);
    }
    return axes;
  }

  static bool isAlone(const Axis& axis, llvm::ArrayRef<Axis> axes) {
    return llvm::count_if(axes, [&](const Axis& other) {
             return other.stride == axis.stride && other.scale == axis.scale;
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

  /// Whether some index runs up to it, so that it is the length of an axis and no mere stride.
  bool isLength(SymbolId size) const {
    return forms.symbols[size].builtin ||
           llvm::any_of(forms.orders,
                        [&](const Fact& order) { return order.greater == formOf(size); }) ||
           llvm::any_of(forms.symbols, [&](const Symbol& symbol) {
             return llvm::is_contained(symbol.limits, formOf(size)) ||
                    llvm::is_contained(symbol.limits, sum(formOf(size), constantForm(1)));
           });
  }

  /// The same for a size that is more than a part of an axis: it is a factor of some stride, or the
  /// threads are spread over it.
  bool isWholeAxis(const Axis& axis, SymbolId size) const {
    for (SymbolId id = 0; id < forms.symbols.size(); ++id)
      if (forms.symbols[id].builtin && isIndex(id) && forms.restsOn(formOf(axis.index), id))
        return true;
    const auto isFactorIn = [&](const Form& form) {
      return llvm::any_of(llvm::make_first_range(form), [&](const Factors& factors) {
        return llvm::is_contained(factors, size) && indicesIn(factors) == 1;
      });
    };
    return llvm::any_of(forms.addresses,
                        [&](const Address& each) { return isFactorIn(each.form); }) ||
           llvm::any_of(forms.symbols, [&](const Symbol& each) {
             return each.definition && isFactorIn(*each.definition);
           });
  }

  /// A row may be longer than the part of it that is used. But an address that has one size for two
  /// axes, and none for a third, has taken the wrong one.
  void checkPitches(const Address& address, const Form& written, int depth) {
    const Form form = expand(written, address);
    const llvm::SmallVector<Axis> axes = axesOf(form, address);
    for (const Axis& inner : axes) {
      if (const std::optional<Form>& definition = forms.symbols[inner.index].definition;
          definition && depth < kDeepestDefinition && indicesIn(inner.stride) == 0 &&
          axes.size() == 1)
        checkPitches(address, *definition, depth + 1);
      const auto* bound =
          llvm::find_if(inner.bounds, [&](const Form& each) { return sizeIn(each); });
      const auto fits = [&](const Axis& outer) {
        const std::optional<SymbolId> pitch = pitchBetween(inner, outer);
        return pitch && llvm::any_of(inner.bounds,
                                     [&](const Form& each) { return forms.restsOn(each, *pitch); });
      };
      if (bound == inner.bounds.end() || !isAlone(inner, axes) || llvm::any_of(axes, fits))
        continue;
      const SymbolId size = bound->begin()->first.front();
      const bool boundsTwo =
          llvm::count_if(axes, [&](const Axis& each) { return each.hasBound(size); }) > 1;
      for (const Axis& outer : axes)
        if (const std::optional<SymbolId> pitch = pitchBetween(inner, outer);
            pitch && (outer.hasBound(*pitch) || (boundsTwo && isLength(*pitch))) &&
            isWholeAxis(inner, size))
          found.push_back({Suspicion::Kind::Pitch, address.place, inner.index, size, *pitch});
    }
  }

  bool hasDivision(SymbolId dividend, SymbolId size, bool isRemainder) const {
    return llvm::any_of(forms.divisions, [&](const Division& each) {
      return each.dividend == dividend && each.isRemainder == isRemainder &&
             forms.restsOn(each.divisor, size);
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
    for (const Form& total : forms.boundsOf(quotient.dividend, forms.orders))
      found.emplace_back(split).total = total;
  }

  /// A kernel that keeps an index from the element before the first says that the buffer has no
  /// margin. So it has none after the last either.
  void checkNeighbours() {
    using Place = std::pair<SymbolId, SymbolId>;
    std::set<Place> guardedBelow;
    std::vector<std::pair<Place, Suspicion>> beyond;
    for (const Address& address : forms.addresses) {
      const Form form = expand(address.form, address);
      const auto base = llvm::find_if(form, [&](const auto& term) {
        return term.first.size() == 1 && forms.symbols[term.first.front()].kind == Kind::Pointer;
      });
      const llvm::SmallVector<Axis> axes = axesOf(form, address);
      for (const Axis& axis : axes) {
        const auto shift = form.find(axis.stride);
        if (base == form.end() || shift == form.end() || axis.scale <= 0 || !isAlone(axis, axes))
          continue;
        const Place place(base->first.front(), axis.index);
        const std::int64_t steps = shift->second / axis.scale;
        if (steps < 0 && llvm::any_of(
                             address.facts,
                             [&](const Fact& fact) {
                               return forms.restsOn(fact.isOrder ? fact.greater : fact.less,
                                                    axis.index);
                             }))
          guardedBelow.insert(place);
        else if (const std::optional<SymbolId> size =
                     steps > 0 ? onlyBoundOf(axis, address) : std::nullopt)
          beyond.push_back(
              {place, {Suspicion::Kind::Neighbour, address.place, axis.index, *size, *size}});
      }
    }
    for (const auto& [place, suspicion] : beyond)
      if (guardedBelow.contains(place))
        found.push_back(suspicion);
  }

  /// The size that the index is less than, if no other test may keep it further from the end.
  std::optional<SymbolId> onlyBoundOf(const Axis& axis, const Address& address) const {
    const std::optional<SymbolId> size =
        axis.bounds.empty() ? std::nullopt : sizeIn(axis.bounds.front());
    return size && llvm::all_equal(axis.bounds) &&
                   llvm::none_of(address.facts,
                                 [&](const Fact& fact) {
                                   return forms.restsOn(fact.less, axis.index) &&
                                          !(fact.isOrder && symbolIn(fact.less) == axis.index);
                                 })
               ? size
               : std::nullopt;
  }
};

/// The forms say which two sizes would have to be equal, and the launch whether they may differ.
class Axes : public Check {
public:
  explicit Axes(Reporter& findings) : Check(findings, {Usual, GuessedBlock}) {}

  void launchBegins(const eval::Launch&) override { inKernel_ = {}; }

  void deviceAccess(const eval::Access& access) override {
    if (inKernel_)
      return;
    inKernel_ = access.site;
    for (eval::Site caller = evaluation.callerOf(inKernel_);
         caller && caller.statement != evaluation.launch()->site.statement;
         caller = evaluation.callerOf(caller))
      inKernel_ = caller;
  }

  void launchEnds() override {
    const eval::Launch& launch = *evaluation.launch();
    if (!inKernel_ || launch.standInsRejected ||
        reporter.hasReportedInKernel(CheckId::GlobalOutOfBounds) ||
        reporter.hasReportedInKernel(CheckId::GlobalRace))
      return;
    const Suspicions& kernel =
        kernels_.try_emplace(launch.kernel, *launch.kernel->getDefinition()).first->second;
    // One size mends all the addresses that have the wrong one.
    const auto first = llvm::find_if(
        kernel.found, [&](const Suspicion& each) { return mayOccur(each, kernel.forms); });
    if (first != kernel.found.end())
      reporter.report(CheckId::GlobalOutOfBounds, {first->place, inKernel_.call},
                      describe(*first, kernel.forms));
  }

private:
  Scalar valueOf(const Symbol& size) const {
    const eval::Launch& launch = *evaluation.launch();
    if (size.builtin && size.builtin->variable == cuda::Builtin::GridDim)
      return launch.grid[size.builtin->axis];
    if (size.builtin)
      return launch.shapeGuessed || launch.scenario == GuessedBlock
                 ? Scalar::lost()
                 : launch.block[size.builtin->axis];
    if (size.kind == Kind::Given && size.parameter < launch.parameters.size())
      for (const eval::Cell& cell : launch.parameters[size.parameter])
        if (cell.offset == size.offset)
          return cell.value.uniform();
    return Scalar::lost();
  }

  bool mayOccur(const Suspicion& suspicion, const KernelForms& forms) const {
    if (suspicion.kind == Suspicion::Kind::Neighbour)
      return true;
    const Scalar bound = valueOf(forms.symbols[suspicion.bound]);
    const Scalar room = valueOf(forms.symbols[suspicion.room]);
    if (bound.isKnown() && room.isKnown())
      return suspicion.kind == Suspicion::Kind::Pitch ? bound.bits > room.bits
                                                      : bound.bits != room.bits && !suspicion.total;
    // A constant may be what the caller's size is meant to be, unless the grid grows with that.
    if (forms.symbols[suspicion.bound].builtin && forms.symbols[suspicion.room].builtin &&
        evaluation.launch()->site && bound.isKnown() != room.isKnown())
      return !bound.is(Scalar::Unknown) && !room.is(Scalar::Unknown);
    std::uint16_t factors = suspicion.total ? 0 : bound.sources | room.sources;
    if (suspicion.total && suspicion.total->size() == 1)
      for (const SymbolId factor : suspicion.total->begin()->first)
        factors |= valueOf(forms.symbols[factor]).sources;
    return evaluation.launch()->areIndependent(bound, room) &&
           ((bound.sources | room.sources) & ~factors) == 0;
  }

  std::string nameOf(const Symbol& symbol) const {
    if (symbol.kind == Kind::Given && symbol.builtin)
      return fmt::format(
          "`{}.{}`", symbol.builtin->variable == cuda::Builtin::GridDim ? "gridDim" : "blockDim",
          "xyz"[symbol.builtin->axis]);
    return symbol.name != nullptr ? reporter.quoted(symbol.name) : "an index";
  }

  std::string describe(const Suspicion& suspicion, const KernelForms& forms) const {
    const std::string index = nameOf(forms.symbols[suspicion.index]);
    const std::string bound = nameOf(forms.symbols[suspicion.bound]);
    const std::string room = nameOf(forms.symbols[suspicion.room]);
    switch (suspicion.kind) {
    case Suspicion::Kind::Pitch:
      return fmt::format("{0} runs up to {1}, but {3} gives that axis {2} elements; this goes "
                         "wrong unless the two sizes are equal",
                         index, bound, room, reporter.quoted(suspicion.place));
    case Suspicion::Kind::Split:
      return fmt::format("{} is divided by {}, but its remainder is taken by {}; this goes wrong "
                         "unless the two sizes are equal",
                         index, room, bound);
    default:
      return fmt::format("{} is past the end of its axis when {} is one less than {}; the kernel "
                         "guards only the other end",
                         reporter.quoted(suspicion.place), index, bound);
    }
  }

  std::map<const clang::FunctionDecl*, Suspicions> kernels_;
  /// A place in the kernel's own body, once the launch has come to an access.
  eval::Site inKernel_;
};

} // namespace

std::unique_ptr<Check> checkAxes(Reporter& reporter) {
  return std::make_unique<Axes>(reporter);
}

} // namespace cudals::checks
