#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// CuTe's types in the notation of `cute::print`. All of it works on types as Clang prints them, so
/// that hovers and the compiler's messages share it. A type holds no run-time value: an integer
/// that is not static is shown as `?`, and a pointer without its address.
namespace cudals::cute {

/// `(_128,_64):(_64,_1)`, on one line. Nothing unless all of `type` is one of CuTe's.
std::optional<std::string> notationOf(std::string_view type);

/// `text` with each of CuTe's types in its notation. Names without `cute::` count too, so the
/// caller must know that the code uses CuTe.
std::string inNotation(std::string_view text);

struct Description {
  /// "layout", "tensor", "tiled copy" and so on.
  std::string kind;
  /// As `cute::print` gives it, which may take several lines.
  std::string printed;
  std::optional<std::int64_t> size, cosize, threads;
  /// Each of these is empty where it does not apply.
  std::string element, memory, swizzle;
  /// A table of the elements, and the sentence that says what it shows.
  std::string drawing, caption;
};

/// The canonical type that the described class has under a name, such as `ThrID`; or else empty.
using MemberTypes = std::function<std::string(std::string_view name)>;

/// `type` is canonical.
std::optional<Description> describe(std::string_view type, const MemberTypes& member);

} // namespace cudals::cute
