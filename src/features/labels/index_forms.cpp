#include "cudals/features/labels/index_forms.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/source_text.h"
#include "cudals/model/hover.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::features::labels {

using namespace clang;
using cuda::evaluator::variableNamedBy;

namespace {

/// No index that is worth a label has more terms and factors.
constexpr std::size_t kMaxFormSize = 64;

/// The expression of a function without parameters whose body is one `return`.
const Expr* returnedBy(const Expr& expression) {
  const auto* call = dyn_cast<CallExpr>(&expression);
  if (call == nullptr || call->getNumArgs() != 0 || call->getDirectCallee() == nullptr)
    return nullptr;
  const auto* body = dyn_cast_if_present<CompoundStmt>(call->getDirectCallee()->getBody());
  const auto* result =
      body != nullptr && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
  return result != nullptr ? result->getRetValue() : nullptr;
}

const Expr& bare(const Expr& expression) {
  const Expr* inner = expression.IgnoreParenCasts();
  if (const auto* list = dyn_cast<InitListExpr>(inner); list != nullptr && list->getNumInits() == 1)
    return *list->getInit(0)->IgnoreParenCasts();
  return *inner;
}

} // namespace

Polynomial Polynomial::number(std::int64_t value) {
  Polynomial constant;
  if (value != 0)
    constant.terms_[{}] = value;
  return constant;
}

Polynomial Polynomial::symbol(std::string name) {
  Polynomial single;
  single.terms_[{std::move(name)}] = 1;
  return single;
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [symbols, coefficient] : other.terms_)
    sum.terms_[symbols] += coefficient;
  std::erase_if(sum.terms_, [](const auto& term) { return term.second == 0; });
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial& other) const {
  return *this + other * number(-1);
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [first, a] : terms_)
    for (const auto& [second, b] : other.terms_) {
      std::vector<std::string> symbols;
      std::ranges::merge(first, second, std::back_inserter(symbols));
      product.terms_[symbols] += a * b;
    }
  return product + Polynomial();
}

std::size_t Polynomial::size() const {
  std::size_t size = terms_.size();
  for (const auto& [symbols, coefficient] : terms_)
    size += symbols.size();
  return size;
}

bool Polynomial::mentions(std::string_view prefix) const {
  return llvm::any_of(terms_, [&](const auto& term) {
    return llvm::any_of(term.first,
                        [&](const std::string& symbol) { return symbol.starts_with(prefix); });
  });
}

Polynomial Polynomial::cofactorOf(const Polynomial& factor) const {
  const std::vector<std::string>& divisor = factor.terms_.begin()->first;
  Polynomial quotient;
  for (const auto& [symbols, coefficient] : terms_)
    if (std::ranges::includes(symbols, divisor)) {
      std::vector<std::string> rest;
      std::ranges::set_difference(symbols, divisor, std::back_inserter(rest));
      quotient.terms_[rest] = coefficient;
    }
  return quotient;
}

std::string Polynomial::productText() const {
  if (terms_.size() != 1 || static_cast<std::int64_t>(terms_.begin()->second) < 0)
    return {};
  const auto& [symbols, coefficient] = *terms_.begin();
  std::string text = coefficient != 1 || symbols.empty() ? std::to_string(coefficient) : "";
  for (const std::string& symbol : symbols)
    text +=
        (text.empty() ? "" : " × ") + (symbol.starts_with('`') ? symbol : model::asCode(symbol));
  return text;
}

Polynomial builtin(std::string_view variable, int axis) {
  return Polynomial::symbol(fmt::format("{}.{}", variable, kAxisNames[axis]));
}

std::string IndexForms::builtinSymbol(const Expr& expression) const {
  if (const auto component = cuda::builtinComponentOf(expression)) {
    static constexpr std::array kNames{"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"};
    return fmt::format("{}.{}", kNames.at(static_cast<std::size_t>(component->variable)),
                       kAxisNames[component->axis]);
  }
  const auto* call = dyn_cast<CallExpr>(&expression);
  const auto* method =
      call != nullptr ? dyn_cast_if_present<CXXMethodDecl>(call->getCalleeDecl()) : nullptr;
  if (method == nullptr || method->getIdentifier() == nullptr || !names_.isCudas(*method))
    return {};
  const llvm::StringRef group = method->getParent()->getName();
  const std::string scope = group == "grid_group" ? "Grid" : group == "thread_block" ? "Block" : "";
  if (method->getName() == "thread_rank" || method->getName() == "meta_group_rank")
    return "rankIn" + scope;
  const bool counts = method->getName() == "size" || method->getName() == "num_threads";
  return counts && !scope.empty() ? "threadsIn" + scope : "";
}

const Polynomial& IndexForms::formOf(const Expr& expression) {
  // The entry is made first, which ends any cycle such as `int i = i + 1`.
  const auto [entry, isNew] = forms_.try_emplace(&bare(expression));
  Polynomial& form = entry->second;
  if (isNew) {
    form = computeForm(bare(expression));
    if (form.size() > kMaxFormSize)
      form = Polynomial::symbol("`…`");
  }
  return form;
}

Polynomial IndexForms::computeForm(const Expr& expression) {
  if (std::string symbol = builtinSymbol(expression); !symbol.empty())
    return Polynomial::symbol(std::move(symbol));
  if (const auto* operation = dyn_cast<BinaryOperator>(&expression)) {
    const Expr& left = *operation->getLHS();
    const Expr& right = *operation->getRHS();
    if (operation->isAdditiveOp())
      return operation->getOpcode() == BO_Add ? formOf(left) + formOf(right)
                                              : formOf(left) - formOf(right);
    if (operation->getOpcode() == BO_Mul)
      return formOf(left) * formOf(right);
    if (operation->getOpcode() == BO_Shl)
      if (const auto count = values_.integer(right); count >= 0 && count < 32)
        return formOf(left) * Polynomial::number(std::int64_t{1} << *count);
  }
  if (const auto* call = dyn_cast<CallExpr>(&expression);
      call != nullptr && call->getNumArgs() == 2 && call->getDirectCallee() != nullptr &&
      names_.isCudas(*call->getDirectCallee()) &&
      catalogName(*call->getDirectCallee()).ends_with("mul24"))
    return formOf(*call->getArg(0)) * formOf(*call->getArg(1));
  if (const VarDecl* variable = variableNamedBy(expression))
    if (const Expr* value = values_.onlyValueOf(*variable))
      if (const Polynomial& form = formOf(*value); !form.mentions("`") || form.mentions("thread") ||
                                                   form.mentions("block") || form.mentions("grid"))
        return form;
  if (const Expr* value = returnedBy(expression))
    return formOf(*value);
  if (const auto value = values_.integer(expression))
    return Polynomial::number(*value);
  return Polynomial::symbol(model::asCode(cuda::sourceText(unit_, expression)));
}

Variation IndexForms::variationOf(const Expr& expression) {
  const auto [entry, isNew] = variations_.try_emplace(&bare(expression));
  Variation& variation = entry->second;
  if (isNew)
    variation = computeVariation(bare(expression));
  return variation;
}

Variation IndexForms::computeVariation(const Expr& expression) {
  if (const std::string symbol = builtinSymbol(expression); !symbol.empty())
    return {.byThread = symbol.starts_with("threadIdx") || symbol.starts_with("rankIn"),
            .byBlock = symbol.starts_with("blockIdx") || symbol == "rankInGrid"};
  if (const VarDecl* variable = variableNamedBy(expression))
    return variable->isLocalVarDecl() && variable->getInit() != nullptr
               ? variationOf(*variable->getInit())
               : Variation{};
  if (const Expr* value = returnedBy(expression))
    return variationOf(*value);
  const auto* unary = dyn_cast<UnaryOperator>(&expression);
  const bool loads = isa<ArraySubscriptExpr>(expression) ||
                     (unary != nullptr && unary->getOpcode() == UO_Deref) ||
                     (isa<CallExpr>(expression) && !formOf(expression).mentions("block"));
  Variation all;
  for (const Stmt* part : expression.children())
    if (const auto* operand = dyn_cast_if_present<Expr>(part)) {
      const Variation own = variationOf(*operand);
      all = {all.byThread || own.byThread, all.byBlock || own.byBlock, all.isData || own.isData};
    }
  // A size that every thread reads alike leaves an index an index.
  all.isData = all.isData || (loads && (all.byThread || all.byBlock));
  return all;
}

} // namespace cudals::features::labels
