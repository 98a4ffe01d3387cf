#include "cudals/cute/notation.h"

#include "drawing.h"
#include "term.h"

#include <fmt/format.h>

namespace cudals::cute {
namespace {

using llvm::StringRef;

void add(Drawing drawing, Description& description) {
  description.drawing = std::move(drawing.table);
  description.caption = std::move(drawing.caption);
}

/// `storage` is empty for a layout by itself.
void describeLayout(StringRef type, Storage storage, Description& description) {
  std::optional<int> bits = bitsOf(storage.element);
  StringRef ofOffsets;
  bool isDrawable = true;
  if (const Term composed = Term::of(type); composed.is("ComposedLayout", 3)) {
    const Term offset = Term::of(composed.arguments[1]);
    if (offset.is("smem_ptr_flag_bits", 1)) {
      bits = integerOf(offset.arguments[0]);
      storage.memory = "shared memory";
      storage.swizzle = composed.arguments[0];
    } else {
      ofOffsets = composed.arguments[0];
      isDrawable = offset.staticValue() == 0;
    }
    type = composed.arguments[2];
    if (Term::of(composed.arguments[0]).name != "Swizzle") {
      description.size = sizeOf(type);
      return;
    }
  }
  description.memory = storage.memory;
  description.element = storage.element;
  if (!storage.swizzle.empty() || !ofOffsets.empty())
    description.swizzle = fmt::format(
        "{}, of {}", notationOf(ofOffsets.empty() ? storage.swizzle : ofOffsets).value_or(""),
        ofOffsets.empty() ? "addresses in bytes" : "offsets in elements");
  description.size = sizeOf(type);
  const std::optional<StaticLayout> layout = StaticLayout::of(type);
  if (!layout)
    return;
  description.cosize = layout->cosize();
  if (!isDrawable)
    return;
  // With a third mode, only a whole tile's first two are its rows and columns.
  const bool isTile = layout->rank() == 2 || (layout->rank() == 3 && description.size &&
                                              2 * *description.size > layout->cosize());
  if (storage.memory == "shared memory" && bits && isTile)
    add(drawBanks(*layout, *bits, Swizzle::of(ofOffsets), Swizzle::of(storage.swizzle)),
        description);
  else if (storage.swizzle.empty())
    add(drawOffsets(*layout, Swizzle::of(ofOffsets)), description);
}

/// A heading, and under it the members with their values in one column.
std::string section(std::string_view heading, std::initializer_list<std::string_view> names,
                    const MemberTypes& member) {
  const std::size_t width = std::ranges::max(names, {}, &std::string_view::size).size() + 1;
  std::string text(heading);
  for (const std::string_view name : names)
    text += fmt::format("\n  {:<{}} {}", std::string(name) + ":", width,
                        notationOf(member(name)).value_or("?"));
  return text;
}

void drawTile(const std::string& threadsAndValues, const std::string& shape, std::string_view tile,
              Description& description) {
  const std::optional<StaticLayout> layout = StaticLayout::of(threadsAndValues);
  const Term modes = Term::of(shape);
  if (!layout || !modes.isTuple() || modes.arguments.size() < 2)
    return;
  const std::optional<std::int64_t> rows = sizeOf(modes.arguments[0]);
  const std::optional<std::int64_t> columns = sizeOf(modes.arguments[1]);
  if (rows && columns)
    add(drawThreads(*layout, *rows, *columns, tile), description);
}

void describeCopy(bool isTiled, const MemberTypes& member, Description& description) {
  if (isTiled) {
    description.printed += section("TiledCopy", {"Tiler_MN", "TiledLayout_TV"}, member) + "\n";
    if (const std::optional<StaticLayout> layout = StaticLayout::of(member("TiledLayout_TV")))
      description.threads = layout->size(0);
    description.size = sizeOf(member("Tiler_MN"));
    drawTile(member("TiledLayout_TV"), member("Tiler_MN"), "the tile", description);
  }
  description.printed +=
      section("Copy_Atom", {"ThrID", "ValLayoutSrc", "ValLayoutDst", "ValLayoutRef"}, member);
  description.element = member("ValType");
  if (const std::optional<int> bits = bitsOf(description.element))
    description.printed += fmt::format("\n  ValueType:    {}b", *bits);
}

void describeMma(const Term& tiled, const MemberTypes& member, Description& description) {
  const bool isTiled = tiled.is("TiledMMA", 3);
  if (isTiled)
    description.printed +=
        section("TiledMMA", {"ThrLayoutVMNK", "PermutationMNK"},
                [&](std::string_view name) {
                  return name == "PermutationMNK" ? tiled.arguments[2].str() : member(name);
                }) +
        "\n";
  description.printed +=
      section("MMA_Atom", {"ThrID", "Shape_MNK", "LayoutA_TV", "LayoutB_TV", "LayoutC_TV"}, member);
  description.threads = sizeOf(member(isTiled ? "ThrLayoutVMNK" : "ThrID"));
  drawTile(member("LayoutC_TV"), member("Shape_MNK"), "one atom's accumulator", description);
}

} // namespace

std::optional<Description> describe(std::string_view type, const MemberTypes& member) {
  Term term = Term::of(type);
  if (term.arguments.empty() || !term.rest.empty())
    return std::nullopt;
  Description description;
  const bool isSlice = term.is("ThrCopy", 2) || term.is("ThrMMA", 2);
  if (isSlice) {
    description.printed = fmt::format("{}\n  {}: {}\n", term.name.str(),
                                      term.name == "ThrCopy" ? "ThrIdx" : "Thr VMNK",
                                      notationOf(term.arguments[1]).value_or("?"));
    term = Term::of(term.arguments[0]);
  }
  const std::string slice = isSlice ? "slice of a " : "";
  if (term.name == "TiledCopy" || term.name == "Copy_Atom") {
    description.kind = slice + (term.name == "TiledCopy" ? "tiled copy" : "copy atom");
    describeCopy(term.name == "TiledCopy", member, description);
    return description;
  }
  if (term.name == "TiledMMA" || term.name == "MMA_Atom") {
    description.kind = slice + (term.name == "TiledMMA" ? "tiled MMA" : "MMA atom");
    describeMma(term, member, description);
    return description;
  }

  const std::optional<std::string> notation = notationOf(type);
  if (!notation)
    return std::nullopt;
  description.printed = *notation;
  if (term.is("Tensor", 2)) {
    description.kind = "tensor";
    describeLayout(term.arguments[1], storageOf(term.arguments[0]).value_or(Storage()),
                   description);
  } else if (term.name.ends_with("Layout")) {
    description.kind = "layout";
    describeLayout(type, {}, description);
  } else {
    description.kind = term.isTuple() ? "tuple" : term.name == "Swizzle" ? "swizzle" : "integer";
  }
  return description;
}

} // namespace cudals::cute
