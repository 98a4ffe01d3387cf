#include "script_targets.h"

#include "paths.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::project {

ScriptFlags ScriptTargets::flagsFor(const std::string& file, Language language) const {
  const auto rank = [&](const ScriptTarget& target) {
    std::tuple<bool, bool, std::pair<int, int>> best{true, true, {}};
    for (const std::string& source : target.sources)
      best =
          std::min(best, {source != file, source.ends_with(".cu") != (language == Language::Cuda),
                          distanceBetween(file, source)});
    return best;
  };
  ScriptFlags result{.path = path, .generated = generated};
  const auto nearest = std::ranges::min_element(targets, {}, rank);
  if (nearest == targets.end())
    return result;
  result.listsFile = llvm::is_contained(nearest->sources, file);
  result.words = nearest->common;
  if (const auto own = nearest->flags.find(language); own != nearest->flags.end())
    llvm::append_range(result.words, own->second);
  result.words = knownFlags(std::move(result.words));
  return result;
}

} // namespace cudals::project
