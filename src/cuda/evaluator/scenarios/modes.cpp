#include "modes.h"

#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/Expr.h>

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;

/// Each takes a run of the host, and of the kernels that it changes.
constexpr std::size_t kMostValues = 3;

std::string nameOf(const Expr& name) {
  return plainNameOf(holderNamedBy(name));
}

/// By such a flag the caller vouches for its sizes or its data, so not every value suits ours.
bool isNamedLikePromise(const Expr& name) {
  return hasWord(nameOf(name),
                 {"align",  "even", "full",   "check", "guard",    "vec",  "pad",   "bound",
                  "exact",  "safe", "fast",   "tail",  "divis",    "fits", "small", "contig",
                  "sorted", "uniq", "atomic", "sync",  "determin", "init"});
}

bool isNamedLikeMode(const Expr& name) {
  return hasWord(nameOf(name), {"mode", "type", "kind", "method", "flag", "reduc", "option"});
}

} // namespace

void Modes::add(std::uint64_t identity, const Scalar& value) {
  modes_.try_emplace((value.term + value.bits) >> 1,
                     Mode{{.identity = identity, .source = value.sources, .isUnusual = true}});
}

Modes::Mode* Modes::find(const Scalar& value, const Expr& name) {
  if (value.isKnown())
    return nullptr;
  auto* const found = modes_.find((value.term + value.bits) >> 1);
  if (found == modes_.end() || holderNamedBy(name) == nullptr)
    return nullptr;
  Mode& mode = found->second;
  if (mode.input.name == nullptr)
    mode.input.name = &name;
  return &mode;
}

void Modes::noteFlag(const Scalar& value, const Expr& name) {
  if (Mode* mode = find(value, name))
    mode->values = {0, 1};
}

void Modes::noteTest(const Scalar& value, const Expr& name, const Scalar& constant, bool isOnHost) {
  const std::optional<std::int64_t> number = constant.known();
  Mode* mode = number ? find(value, name) : nullptr;
  if (mode == nullptr || llvm::is_contained(mode->values, *number))
    return;
  // The host's tests of a size are among the conditions on the way to each launch.
  const bool isMode = name.getType()->isEnumeralType() || isNamedLikeMode(name);
  if (isOnHost && !isMode)
    return;
  mode->values.push_back(*number);
  // Nearly every list of modes starts with these two.
  if (isMode && (*number == 0 || *number == 1) && !llvm::is_contained(mode->values, 1 - *number))
    mode->values.push_back(1 - *number);
}

std::vector<SmallVector<InputValue, 4>> Modes::choose() const {
  std::vector<SmallVector<InputValue, 4>> sets;
  for (std::size_t round = 0; round < kMostValues; ++round) {
    SmallVector<InputValue, 4> set;
    for (const Mode& mode : llvm::make_second_range(modes_)) {
      if (mode.values.empty() || (mode.input.source & sizes_) != 0 ||
          isNamedLikePromise(*mode.input.name))
        continue;
      // Those that have had all their values take turns, so that neighbours differ.
      const std::size_t place = round < mode.values.size() ? round : set.size() % 2;
      if (place < mode.values.size() && round <= mode.values.size())
        set.emplace_back(mode.input).value = mode.values[place];
    }
    const auto isSame = [&](ArrayRef<InputValue> other) {
      return std::ranges::equal(set, other, {}, &InputValue::value, &InputValue::value);
    };
    if (!set.empty() && llvm::none_of(sets, isSame))
      sets.push_back(std::move(set));
  }
  return sets;
}

} // namespace cudals::cuda::evaluator
