#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace cudals {

/// Sorts by `key`, and keeps equals in their order. It stands in for `std::stable_sort`, which in
/// libstdc++ 12 makes Clang warn of a deprecated function.
template <class T, class Key, class Compare = std::less<>>
void stableSortBy(std::vector<T>& items, Key key, Compare before = {}) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    const auto& first = std::invoke(key, items[a]);
    const auto& second = std::invoke(key, items[b]);
    return before(first, second) || (!before(second, first) && a < b);
  });
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (std::size_t index : order)
    sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

template <class T>
void sortAndDeduplicate(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace cudals
