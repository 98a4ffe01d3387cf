#include "cudals/cute/notation.h"

#include "cudals/text/strings.h"
#include "term.h"

#include <fmt/ranges.h>

namespace cudals::cute {
namespace {

using llvm::StringRef;
using Text = std::optional<std::string>;

/// What a tuple can hold, and a layout consist of.
Text partOf(StringRef type) {
  type = type.rtrim(" &");
  type.consume_front("const ");
  StringRef integer = type;
  integer.consume_front("unsigned ");
  if (llvm::is_contained({"int", "long", "long long", "short", "int32_t", "uint32_t", "int64_t",
                          "uint64_t", "size_t"},
                         integer))
    return "?";
  return notationOf(type);
}

Text joined(const Term& term, std::string_view separator) {
  std::vector<std::string> parts;
  for (const StringRef argument : term.arguments) {
    Text part = partOf(argument);
    if (!part)
      return std::nullopt;
    parts.push_back(std::move(*part));
  }
  return fmt::format("{}", fmt::join(parts, separator));
}

Text basisOf(const Term& term) {
  Text text = partOf(term.arguments.front());
  for (const StringRef mode : llvm::reverse(llvm::drop_begin(term.arguments)))
    text = text ? Text(*text + "@" + mode.str()) : text;
  return text;
}

/// The instruction of an atom, which its traits may wrap.
std::string operationOf(StringRef atom) {
  const Term term = Term::of(atom);
  const bool wraps = term.name.ends_with("_Atom") || term.name.ends_with("_Traits");
  return wraps && !term.arguments.empty() ? operationOf(term.arguments.front()) : term.name.str();
}

/// `cute::print` takes several lines for these, which `describe` gives.
Text tilingOf(const Term& term) {
  if (term.is("ThrCopy", 2) || term.is("ThrMMA", 2)) {
    const Text tiled = notationOf(term.arguments.front());
    return tiled && tiled->starts_with("Tiled") ? Text("Thr" + tiled->substr(5)) : std::nullopt;
  }
  const bool isCopy = term.is("TiledCopy", 3);
  if (!isCopy && !term.is("TiledMMA", 2) && !term.is("TiledMMA", 3))
    return std::nullopt;
  const Text layout = notationOf(term.arguments[1]);
  const Text tile = term.arguments.size() > 2 ? notationOf(term.arguments[2]) : "(_,_,_)";
  if (!layout || !tile)
    return std::nullopt;
  const std::string operation = operationOf(term.arguments.front());
  return isCopy ? fmt::format("TiledCopy({}, tile {}, TV {})", operation, *tile, *layout)
                : fmt::format("TiledMMA({}, atoms {}, tile {})", operation, *layout, *tile);
}

Text notationOf(const Term& term) {
  if (const std::optional<std::int64_t> value = term.staticValue())
    return fmt::format("_{}", *value);
  if (term.is("Underscore", 0))
    return "_";
  if (term.isTuple()) {
    const Text parts = joined(term, ",");
    return parts ? Text("(" + *parts + ")") : parts;
  }
  if (term.is("Layout", 2))
    return joined(term, ":");
  if (term.is("ComposedLayout", 3))
    return joined(term, " o ");
  // Clang leaves out a last argument that is the default.
  if (term.is("Swizzle", 2) || term.is("Swizzle", 3))
    return fmt::format("Sw<{},{},{}>", term.arguments[0].str(), term.arguments[1].str(),
                       term.arguments[term.arguments.size() == 3 ? 2 : 0].str());
  if (term.is("smem_ptr_flag_bits", 1))
    return fmt::format("smem_ptr[{}b](unset)", term.arguments[0].str());
  if (term.is("R", 2) && integerOf(term.arguments[0]) && integerOf(term.arguments[1]))
    return fmt::format("_{}/_{}", *integerOf(term.arguments[0]), *integerOf(term.arguments[1]));
  if (term.name == "ScaledBasis" && !term.arguments.empty())
    return basisOf(term);
  if (!term.is("Tensor", 2))
    return tilingOf(term);
  const std::optional<Storage> storage = storageOf(term.arguments[0]);
  const Text layout = storage ? cute::notationOf(term.arguments[1]) : std::nullopt;
  return layout ? Text(storage->printed + " o " + *layout) : layout;
}

} // namespace

Text notationOf(std::string_view type) {
  const Term term = Term::of(type);
  return term.rest.ltrim(" &").empty() ? notationOf(term) : std::nullopt;
}

std::string inNotation(std::string_view text) {
  const auto isInName = [](char byte) { return text::isWordCharacter(byte) || byte == ':'; };
  std::string result;
  for (StringRef rest = text; !rest.empty();) {
    const StringRef name = rest.take_while(isInName);
    const Term term = rest.drop_front(name.size()).starts_with('<') ? Term::of(rest) : Term();
    // What follows `::` would seem to belong to the notation.
    if (const Text notation = term.rest.starts_with("::") ? std::nullopt : notationOf(term)) {
      result += *notation;
      rest = term.rest;
    } else {
      const StringRef kept = name.empty() ? rest.take_front() : name;
      result += kept;
      rest = rest.drop_front(kept.size());
    }
  }
  return result;
}

} // namespace cudals::cute
