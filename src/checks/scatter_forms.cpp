#include "scatter_forms.h"

#include "telling_names.h"

#include <clang/AST/Expr.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::checks::forms {
namespace {

using Symbols = llvm::SetVector<SymbolId>;

class Scatter {
public:
  Scatter(const KernelForms& forms, const Address& address) : forms_(forms), address_(address) {
    for (const auto& [id, symbol] : llvm::enumerate(forms.symbols))
      isData_.push_back(symbol.loadedFrom ||
                        (symbol.kind != Symbol::Kind::Pointer &&
                         llvm::any_of(partsOf(id), [&](SymbolId part) { return isData_[part]; })));
  }

  llvm::SmallVector<cuda::BuiltinComponent> indices() && {
    for (const SymbolId id : symbolsOf(address_.form))
      split(id);
    if (loaded_.empty() || isRange_)
      return {};
    // A test for equality, such as `lane == 0`, may leave one value of what it tests.
    for (const Fact& fact : address_.facts)
      for (const SymbolId test : symbolsOf(fact.isOrder ? Form() : fact.less))
        for (const SymbolId operand : partsOf(test))
          if (!isData_[operand])
            split(operand);
    joinDivisions();
    llvm::SmallVector<cuda::BuiltinComponent> found;
    for (std::size_t next = 0; next < loaded_.size(); ++next) {
      const SymbolId id = loaded_[next];
      const Symbol& symbol = forms_.symbols[id];
      if (own_.contains(id))
        continue;
      if (symbol.loadedFrom && holdsOffsets(*symbol.loadedFrom))
        return {};
      if (symbol.builtin && symbol.kind == Symbol::Kind::Index)
        found.push_back(*symbol.builtin);
      loaded_.insert_range(symbolsOf(symbol.loadedFrom.value_or(Form())));
      loaded_.insert_range(partsOf(id));
    }
    return found;
  }

private:
  llvm::SmallVector<SymbolId> partsOf(SymbolId id) const {
    return llvm::to_vector(
        llvm::concat<const SymbolId>(forms_.symbols[id].operands, forms_.symbols[id].influences));
  }

  bool isDivision(SymbolId id) const {
    return llvm::is_contained(llvm::map_range(forms_.divisions, std::mem_fn(&Division::result)),
                              id);
  }

  /// Sorts a part of the address into what is loaded and what the thread's place decides.
  void split(SymbolId first) {
    for (llvm::SmallVector<SymbolId> open{first}; !open.empty();) {
      const SymbolId id = open.pop_back_val();
      const Symbol& symbol = forms_.symbols[id];
      isRange_ |= isData_[id] && symbol.start;
      if (isData_[id] && !symbol.definition)
        loaded_.insert(id);
      else if ((isData_[id] ? sums_ : own_).insert(id) && !isDivision(id))
        open.append(partsOf(id));
    }
  }

  /// An index is told by all the quotients and remainders that the kernel makes of it.
  void joinDivisions() {
    for (const Division& whole : llvm::reverse(forms_.divisions))
      if (!isData_[whole.dividend] &&
          llvm::count_if(forms_.divisions,
                         [&](const Division& part) { return part.dividend == whole.dividend; }) >
              1 &&
          llvm::all_of(forms_.divisions, [&](const Division& part) {
            return part.dividend != whole.dividend || isTold(part);
          }))
        split(whole.dividend);
  }

  bool isTold(const Division& part) const {
    const auto isOfPart = [&](const Division& each) { return each.dividend == part.result; };
    return own_.contains(part.result) || (llvm::any_of(forms_.divisions, isOfPart) &&
                                          llvm::all_of(forms_.divisions, [&](const Division& each) {
                                            return !isOfPart(each) || isTold(each);
                                          }));
  }

  /// By its name, or since the kernel also reads the next entry: for the end of a range, or to find
  /// the runs of sorted keys.
  bool holdsOffsets(const Form& entry) const {
    // The next field of a record is no next entry.
    const bool isTable = llvm::any_of(entry, [&](const auto& term) {
      return term.second == 1 && term.first.size() == 1 &&
             forms_.symbols[term.first.front()].kind == Symbol::Kind::Index;
    });
    return llvm::any_of(forms_.addresses, [&](const Address& other) {
      const Form distance = sum(other.form, entry, -1);
      return distance.empty() ? mayBeOffset(other.place)
                              : isTable && other.place->getType()->isIntegerType() &&
                                    (distance == constantForm(1) || distance == constantForm(-1));
    });
  }

  const KernelForms& forms_;
  const Address& address_;
  /// For each symbol: whether it is computed from something that is loaded.
  std::vector<bool> isData_;
  Symbols own_;
  Symbols loaded_;
  /// The variables that have parts of both.
  Symbols sums_;
  bool isRange_ = false;
};

} // namespace

llvm::SmallVector<cuda::BuiltinComponent> scatteringIndices(const KernelForms& forms,
                                                            const clang::Stmt& place) {
  const auto address =
      llvm::find_if(forms.addresses, [&](const Address& each) { return each.place == &place; });
  return address != forms.addresses.end() ? Scatter(forms, *address).indices()
                                          : llvm::SmallVector<cuda::BuiltinComponent>();
}

} // namespace cudals::checks::forms
