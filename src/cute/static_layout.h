#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace cudals::cute {

/// The product of a shape, or of a layout's. Nothing unless all of it is static.
std::optional<std::int64_t> sizeOf(llvm::StringRef shape);

struct Swizzle {
  int bits = 0, base = 0, shift = 0;

  /// The identity if `type` is no swizzle.
  static Swizzle of(llvm::StringRef type);
  std::int64_t operator()(std::int64_t offset) const;
};

/// A layout whose shape and stride are all static integers.
class StaticLayout {
public:
  static std::optional<StaticLayout> of(llvm::StringRef type);

  int rank() const { return static_cast<int>(modes_.size()); }
  /// 1 for a mode past the rank.
  std::int64_t size(int mode) const;
  std::int64_t cosize() const;
  /// The offset of the element that has these indices in the first two modes, and 0 in the others.
  std::int64_t operator()(std::int64_t first, std::int64_t second) const;

private:
  struct Leaf {
    std::int64_t size, stride;
  };
  using Mode = std::vector<Leaf>;

  static bool flatten(llvm::StringRef shape, llvm::StringRef stride, Mode& mode);
  std::int64_t offsetIn(int mode, std::int64_t index) const;

  std::vector<Mode> modes_;
};

} // namespace cudals::cute
