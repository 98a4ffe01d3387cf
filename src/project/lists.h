#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cudals::project {

/// Whether `word` is among those of `list`, which spaces separate.
bool isListed(std::string_view word, std::string_view list);

template <class T>
void appendOnce(std::vector<T>& list, const std::type_identity_t<T>& value) {
  if (std::ranges::find(list, value) == list.end())
    list.push_back(value);
}

/// The most that a list of problems, or of other notes on untrusted input, grows to.
inline constexpr std::size_t kMaxNotes = 200;

template <class T>
void noteOnce(std::vector<T>& list, const std::type_identity_t<T>& value) {
  if (list.size() < kMaxNotes)
    appendOnce(list, value);
}

} // namespace cudals::project
