#pragma once

#include "templates.h"

namespace cudals::features {

/// Adds the templates to `instances`, each with what its shown instance makes of its code. It
/// instantiates constants that nothing uses and keeps their errors quiet, so it comes last.
void describeInstances(const std::vector<FileTemplate>& templates, const frontend::ParsedUnit& unit,
                       const model::InstancesQuery& query, model::Instances& instances);

} // namespace cudals::features
