#pragma once

#include "cudals/cuda/evaluator/events.h"

#include <vector>

namespace cudals::checks {

/// The blocks to try for a kernel whose launch is not known, likeliest first: by its launch bounds,
/// its shared arrays, and the axes of `threadIdx` that it reads. `known` has 0 for each extent that
/// no launch gives.
std::vector<cuda::evaluator::Dim3> likelyShapes(const clang::FunctionDecl& kernel,
                                                const cuda::evaluator::Dim3& known);

/// A likely value for a template parameter that is named like the size of a block or of a tile, or
/// else 0.
std::int64_t usualSizeFor(const clang::NamedDecl& parameter, const clang::FunctionDecl& kernel);

} // namespace cudals::checks
