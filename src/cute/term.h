#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace cudals::cute {

/// The outermost level of a printed type. It refers to the text.
struct Term {
  /// Without `const` and `cute::`.
  llvm::StringRef name;
  llvm::SmallVector<llvm::StringRef, 4> arguments;
  /// What follows the name and its arguments.
  llvm::StringRef rest;

  /// Reads the start of `text`. Where the brackets do not match, or nest too deep, it has no name.
  static Term of(llvm::StringRef text);

  bool is(llvm::StringRef wanted, std::size_t count) const {
    return name == wanted && arguments.size() == count;
  }
  bool isTuple() const;
  /// The value of `C<n>`, or of one of its aliases.
  std::optional<std::int64_t> staticValue() const;
};

/// A printed template argument such as `-4`, `128U` or `true`.
std::optional<std::int64_t> integerOf(llvm::StringRef literal);

/// Where a tensor's elements are. It refers to the text of the engine.
struct Storage {
  /// As `cute::print` begins the tensor.
  std::string printed;
  llvm::StringRef element;
  /// "shared memory" and the like; empty if the type does not tell.
  llvm::StringRef memory;
  /// The one that applies to addresses, if any.
  llvm::StringRef swizzle;
};

/// Of an engine, or of an iterator.
std::optional<Storage> storageOf(llvm::StringRef type);

/// Nothing for a type that is not one of C++'s or CUTLASS's numbers.
std::optional<int> bitsOf(llvm::StringRef element);

} // namespace cudals::cute
