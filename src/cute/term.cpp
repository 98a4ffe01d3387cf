#include "term.h"

#include "cudals/cute/notation.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

namespace cudals::cute {
namespace {

using llvm::StringRef;

/// Bounds the recursion of all that reads a term's arguments.
constexpr int kMaxDepth = 40;

std::optional<Storage> pointerTo(StringRef element) {
  element = element.trim();
  element.consume_front("const ");
  element.consume_back(" const");
  const std::optional<int> bits = bitsOf(element);
  return Storage{bits ? fmt::format("ptr[{}b]", *bits) : fmt::format("ptr[{}]", element.str()),
                 element};
}

std::optional<Storage> prefixed(std::string_view prefix, StringRef iterator, StringRef memory) {
  std::optional<Storage> storage = storageOf(iterator);
  if (storage) {
    storage->printed.insert(0, prefix);
    storage->memory = memory.empty() ? storage->memory : memory;
  }
  return storage;
}

} // namespace

Term Term::of(StringRef text) {
  text = text.ltrim();
  text.consume_front("const ");
  text.consume_front("::");
  text.consume_front("cute::");
  Term term;
  term.name = text.take_while([](char byte) { return text::isWordCharacter(byte) || byte == ':'; });
  term.rest = text.drop_front(term.name.size());
  if (!term.rest.starts_with('<'))
    return term;
  int depth = 0;
  for (std::size_t at = 0, start = 1; at < term.rest.size() && depth < kMaxDepth; ++at) {
    const char byte = term.rest[at];
    depth += StringRef("<([{").contains(byte) ? 1 : StringRef(">)]}").contains(byte) ? -1 : 0;
    if (depth > 1 || (depth == 1 && byte != ','))
      continue;
    if (const StringRef argument = term.rest.slice(start, at).trim(); !argument.empty())
      term.arguments.push_back(argument);
    start = at + 1;
    if (depth == 0) {
      term.rest = term.rest.drop_front(start);
      return byte == '>' ? term : Term();
    }
  }
  return {};
}

bool Term::isTuple() const {
  return llvm::is_contained(
             {"tuple", "ArithmeticTuple", "Shape", "Stride", "Step", "Coord", "Tile"}, name) &&
         (!arguments.empty() || name == "tuple");
}

std::optional<std::int64_t> Term::staticValue() const {
  if (is("C", 1) || is("Int", 1) || is("constant", 2) || is("integral_constant", 2))
    return integerOf(arguments.back());
  return arguments.empty() && name.starts_with('_') ? integerOf(name.drop_front()) : std::nullopt;
}

std::optional<std::int64_t> integerOf(StringRef literal) {
  if (literal == "true" || literal == "false")
    return literal == "true" ? 1 : 0;
  std::int64_t value = 0;
  return literal.rtrim("uUlL").getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

std::optional<Storage> storageOf(StringRef type) {
  if (StringRef pointee = type.rtrim(); pointee.consume_back("*"))
    return pointerTo(pointee);
  const Term term = Term::of(type);
  if (term.arguments.empty() || !term.rest.empty())
    return std::nullopt;
  const StringRef first = term.arguments.front();
  if (term.is("ViewEngine", 1) || term.is("ConstViewEngine", 1))
    return storageOf(first);
  if (term.is("gmem_ptr", 1))
    return prefixed("gmem_", first, "global memory");
  if (term.is("smem_ptr", 1))
    return prefixed("smem_", first, "shared memory");
  if (term.is("rmem_ptr", 1))
    return prefixed("rmem_", first, "registers");
  if (term.is("sparse_ptr", 2))
    return prefixed(fmt::format("sparse<{}>_", first.str()), term.arguments[1], "");
  if (term.is("swizzle_ptr", 2)) {
    std::optional<Storage> storage =
        prefixed(notationOf(first).value_or(first.str()) + "_", term.arguments[1], "");
    if (storage)
      storage->swizzle = first;
    return storage;
  }
  if (term.is("ArithmeticTupleIterator", 1))
    return Storage{"ArithTuple" + notationOf(first).value_or("(?)")};
  if (term.is("counting_iterator", 1))
    return Storage{"counting_iter(" + notationOf(first).value_or("?") + ")"};
  if (term.name.ends_with("DescriptorIterator"))
    return Storage{term.name.str()};

  const bool owns = term.is("ArrayEngine", 2);
  if (!owns && !term.is("subbyte_iterator", 1) && !term.is("tmem_ptr", 1))
    return std::nullopt;
  std::optional<Storage> storage = pointerTo(first);
  if (term.name == "tmem_ptr") {
    storage->printed.replace(0, 3, "tmem_");
    storage->memory = "tensor memory";
    return storage;
  }
  if (!owns || bitsOf(storage->element).value_or(8) < 8)
    storage->printed.insert(0, "sub");
  storage->memory = owns ? "registers" : "";
  return storage;
}

std::optional<int> bitsOf(StringRef element) {
  if (!element.consume_front("cutlass::"))
    element.consume_front("unsigned ");
  const Term term = Term::of(element);
  if (term.name == "integer_subbyte" && !term.arguments.empty())
    return integerOf(term.arguments.front());
  return llvm::StringSwitch<std::optional<int>>(element)
      .Case("float_e2m1_t", 4)
      .Cases({"float_e2m3_t", "float_e3m2_t"}, 6)
      .Cases({"bool", "char", "signed char", "int8_t", "uint8_t"}, 8)
      .Cases({"float_e4m3_t", "float_e5m2_t", "float_ue8m0_t", "float_ue4m3_t"}, 8)
      .Cases({"__nv_fp8_e4m3", "__nv_fp8_e5m2"}, 8)
      .Cases({"short", "int16_t", "uint16_t", "half_t", "bfloat16_t"}, 16)
      .Cases({"__half", "__nv_bfloat16"}, 16)
      .Cases({"int", "int32_t", "uint32_t", "float", "tfloat32_t", "__half2"}, 32)
      .Cases({"long", "long long", "int64_t", "uint64_t", "double", "float2"}, 64)
      .Cases({"uint128_t", "float4", "int4", "uint4"}, 128)
      .Default(std::nullopt);
}

} // namespace cudals::cute
