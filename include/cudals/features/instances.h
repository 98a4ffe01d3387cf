#pragma once

#include "cudals/frontend/document.h"
#include "cudals/model/instances.h"

namespace cudals::features {

/// It makes a parse of its own.
Result<model::Instances> findInstances(frontend::Document& document,
                                       const model::InstancesQuery& query);

} // namespace cudals::features
