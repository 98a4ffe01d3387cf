#include "drawing.h"

#include <fmt/format.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace cudals::cute {
namespace {

/// What a hover shows without scrolling.
constexpr std::int64_t kMostRows = 16;
constexpr std::int64_t kMostColumns = 16;
constexpr std::int64_t kMostElements = 1 << 16;
constexpr std::int64_t kBanks = 32;
constexpr std::int64_t kBankBytes = 4;
/// The widest access of one thread.
constexpr std::int64_t kVectorBits = 128;

using Cell = llvm::function_ref<std::int64_t(std::int64_t row, std::int64_t column)>;

/// One direction of a table, in which `step` elements share a cell.
struct Axis {
  std::int64_t size = 1;
  std::int64_t step = 1;
};

/// The longest runs, of at most `limit` elements, in which `value` grows by `slope`.
std::int64_t runAlongColumns(std::int64_t rows, std::int64_t columns, Cell value,
                             std::int64_t slope, std::int64_t limit) {
  std::int64_t run = 1;
  for (; run * 2 <= limit && columns % (run * 2) == 0; run *= 2)
    for (std::int64_t row = 0; row < rows; ++row)
      for (std::int64_t column = 0; column < columns; column += run * 2)
        if (value(row, column + run) != value(row, column) + run * slope)
          return run;
  return run;
}

/// Joins runs only in a direction that does not fit otherwise.
std::pair<Axis, Axis> axesOf(std::int64_t rows, std::int64_t columns, Cell value,
                             std::int64_t slope, std::int64_t limit) {
  const auto transposed = [&](std::int64_t column, std::int64_t row) { return value(row, column); };
  return {
      {rows, rows > kMostRows ? runAlongColumns(columns, rows, transposed, slope, limit) : 1},
      {columns, columns > kMostColumns ? runAlongColumns(rows, columns, value, slope, limit) : 1}};
}

Drawing draw(Axis rows, Axis columns, std::string_view prefix, Cell value, std::string caption) {
  const std::int64_t height = std::min(rows.size, kMostRows * rows.step);
  const std::int64_t width = std::min(columns.size, kMostColumns * columns.step);
  std::vector<std::vector<std::string>> lines{{""}};
  for (std::int64_t column = 0; column < width; column += columns.step)
    lines.back().push_back(std::to_string(column));
  for (std::int64_t row = 0; row < height; row += rows.step) {
    lines.push_back({std::to_string(row)});
    for (std::int64_t column = 0; column < width; column += columns.step) {
      const std::int64_t number = value(row, column);
      lines.back().push_back(number < 0 && !prefix.empty() ? "."
                                                           : fmt::format("{}{}", prefix, number));
    }
  }
  std::size_t cellWidth = 0;
  for (const std::vector<std::string>& line : lines)
    for (const std::string& cell : line)
      cellWidth = std::max(cellWidth, cell.size());

  std::string table;
  for (const std::vector<std::string>& line : lines) {
    for (const std::string& cell : line)
      table += fmt::format("{}{:>{}}{}", &cell == line.data() ? "" : " ", cell, cellWidth,
                           &cell == line.data() ? " |" : "");
    table += '\n';
  }
  table.pop_back();
  if (rows.step > 1 || columns.step > 1)
    caption += fmt::format(" A cell is {} × {} elements.", rows.step, columns.step);
  if (height < rows.size || width < columns.size)
    caption += fmt::format(" These are the first {} × {} of {} × {}.", height, width, rows.size,
                           columns.size);
  return {std::move(table), std::move(caption)};
}

} // namespace

Drawing drawOffsets(const StaticLayout& layout, Swizzle swizzle) {
  const std::int64_t rows = layout.size(0);
  const std::int64_t columns = layout.size(1);
  if (layout.rank() != 2 || rows > kMostRows || columns > kMostColumns || rows * columns == 1)
    return {};
  return draw(
      {rows}, {columns}, "",
      [&](std::int64_t row, std::int64_t column) { return swizzle(layout(row, column)); },
      "The offset of each element.");
}

Drawing drawBanks(const StaticLayout& layout, int elementBits, Swizzle ofOffsets,
                  Swizzle ofAddresses) {
  if (layout.rank() < 2 || layout.size(0) * layout.size(1) > kMostElements || elementBits < 1 ||
      elementBits > kVectorBits || layout.cosize() > INT32_MAX)
    return {};
  const auto offset = [&](std::int64_t row, std::int64_t column) {
    return ofOffsets(layout(row, column));
  };
  const auto [rows, columns] =
      axesOf(layout.size(0), layout.size(1), offset, 1, kVectorBits / elementBits);
  return draw(
      rows, columns, "",
      [&](std::int64_t row, std::int64_t column) {
        return ofAddresses(offset(row, column) * elementBits / 8) / kBankBytes & (kBanks - 1);
      },
      "The bank in which each element starts, if the first is aligned.");
}

Drawing drawThreads(const StaticLayout& threadsAndValues, std::int64_t rows, std::int64_t columns,
                    std::string_view tile) {
  const std::int64_t threads = threadsAndValues.size(0);
  const std::int64_t values = threadsAndValues.size(1);
  if (threadsAndValues.rank() != 2 || rows * columns < 2 || rows * columns > kMostElements ||
      threads * values > kMostElements)
    return {};
  std::vector<std::int64_t> holders(rows * columns, -1);
  for (std::int64_t thread = threads - 1; thread >= 0; --thread)
    for (std::int64_t value = 0; value < values; ++value)
      if (const std::int64_t at = threadsAndValues(thread, value); at >= 0 && at < rows * columns)
        holders[at] = thread;
  const auto holder = [&](std::int64_t row, std::int64_t column) {
    return holders[column * rows + row];
  };
  const auto [down, across] = axesOf(rows, columns, holder, 0, kMostElements);
  return draw(down, across, "T", holder,
              fmt::format("The {}thread that holds each element of {}.",
                          threads * values > rows * columns ? "first " : "", tile));
}

} // namespace cudals::cute
