#pragma once

#include "cudals/frontend/parsed_unit.h"
#include "cudals/model/hover.h"

#include <optional>

namespace cudals::features {

/// What stands at `position`: a name, a macro, an include, a launch, a deduced type or a value;
/// then the labels of the constructs around it. Where the parse sees nothing, as in broken or
/// inactive code, the spelling is looked up in the catalog. `inInstance` is `HoverQuery`'s.
std::optional<model::Hover> hoverAt(const frontend::ParsedUnit& unit, Position position,
                                    const std::optional<model::Hover>& inInstance = std::nullopt);

} // namespace cudals::features
