#pragma once

#include "static_layout.h"

#include <string>

namespace cudals::cute {

/// Both are empty if there is nothing to draw.
struct Drawing {
  std::string table, caption;
};

/// Each element's offset, if all of them fit.
Drawing drawOffsets(const StaticLayout& layout, Swizzle swizzle);

/// Each element's bank in shared memory. One swizzle applies to offsets, the other to addresses.
Drawing drawBanks(const StaticLayout& layout, int elementBits, Swizzle ofOffsets,
                  Swizzle ofAddresses);

/// The thread that holds each element of `tile`, such as "the tile". `threadsAndValues` leads from
/// those two to the elements, which are counted down the columns.
Drawing drawThreads(const StaticLayout& threadsAndValues, std::int64_t rows, std::int64_t columns,
                    std::string_view tile);

} // namespace cudals::cute
