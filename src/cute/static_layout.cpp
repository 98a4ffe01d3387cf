#include "static_layout.h"

#include "term.h"

namespace cudals::cute {
namespace {

using llvm::StringRef;

/// Sizes and strides up to this multiply and add up without overflow.
constexpr std::int64_t kLargest = std::int64_t{1} << 30;
constexpr int kWidestSwizzle = 30;

} // namespace

std::optional<std::int64_t> sizeOf(StringRef shape) {
  const Term term = Term::of(shape);
  if (term.is("Layout", 2))
    return sizeOf(term.arguments[0]);
  if (!term.isTuple()) {
    const std::optional<std::int64_t> value = term.staticValue();
    return value >= 0 && value <= kLargest ? value : std::nullopt;
  }
  std::int64_t product = 1;
  for (const StringRef argument : term.arguments) {
    const std::optional<std::int64_t> size = sizeOf(argument);
    if (!size || product * *size > kLargest)
      return std::nullopt;
    product *= *size;
  }
  return product;
}

Swizzle Swizzle::of(StringRef type) {
  const Term term = Term::of(type);
  if (!term.is("Swizzle", 3))
    return {};
  const auto number = [&](int index) {
    return static_cast<int>(std::clamp<std::int64_t>(integerOf(term.arguments[index]).value_or(0),
                                                     index == 2 ? -kWidestSwizzle : 0,
                                                     kWidestSwizzle));
  };
  const Swizzle swizzle{number(0), number(1), number(2)};
  return swizzle.bits + swizzle.base + std::abs(swizzle.shift) <= kWidestSwizzle ? swizzle
                                                                                 : Swizzle();
}

std::int64_t Swizzle::operator()(std::int64_t offset) const {
  const std::int64_t moved = offset & ((std::int64_t{1} << bits) - 1)
                                          << (base + std::max(shift, 0));
  return offset ^ (shift >= 0 ? moved >> shift : moved << -shift);
}

bool StaticLayout::flatten(StringRef shape, StringRef stride, Mode& mode) {
  const Term sizes = Term::of(shape);
  const Term strides = Term::of(stride);
  if (sizes.isTuple())
    return strides.isTuple() && sizes.arguments.size() == strides.arguments.size() &&
           llvm::all_of(llvm::zip(sizes.arguments, strides.arguments), [&](const auto& pair) {
             return flatten(std::get<0>(pair), std::get<1>(pair), mode);
           });
  const std::optional<std::int64_t> size = sizes.staticValue();
  const std::optional<std::int64_t> step = strides.staticValue();
  if (!(size >= 1) || !(step >= -kLargest && step <= kLargest))
    return false;
  mode.push_back({*size, *step});
  return true;
}

std::optional<StaticLayout> StaticLayout::of(StringRef type) {
  const Term term = Term::of(type);
  if (!term.is("Layout", 2) || !sizeOf(type))
    return std::nullopt;
  Term shape = Term::of(term.arguments[0]);
  Term stride = Term::of(term.arguments[1]);
  if (!shape.isTuple()) {
    shape.arguments = {term.arguments[0]};
    stride.arguments = {term.arguments[1]};
  }
  if (shape.arguments.size() != stride.arguments.size())
    return std::nullopt;
  StaticLayout layout;
  for (const auto& [sizes, strides] : llvm::zip(shape.arguments, stride.arguments))
    if (!flatten(sizes, strides, layout.modes_.emplace_back()))
      return std::nullopt;
  return layout;
}

std::int64_t StaticLayout::size(int mode) const {
  std::int64_t product = 1;
  if (mode < rank())
    for (const Leaf& leaf : modes_[mode])
      product *= leaf.size;
  return product;
}

std::int64_t StaticLayout::cosize() const {
  std::int64_t last = 0;
  for (const Mode& mode : modes_)
    for (const Leaf& leaf : mode)
      last += (leaf.size - 1) * std::abs(leaf.stride);
  return last + 1;
}

std::int64_t StaticLayout::offsetIn(int mode, std::int64_t index) const {
  std::int64_t offset = 0;
  if (mode < rank()) {
    for (const Leaf& leaf : modes_[mode]) {
      offset += index % leaf.size * leaf.stride;
      index /= leaf.size;
    }
  }
  return offset;
}

std::int64_t StaticLayout::operator()(std::int64_t first, std::int64_t second) const {
  return offsetIn(0, first) + offsetIn(1, second);
}

} // namespace cudals::cute
