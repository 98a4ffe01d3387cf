#pragma once

#include "index_forms.h"

namespace cudals::checks::forms {

/// The built-in indices in which two threads may differ although nothing but loaded data tells
/// their addresses at `place` apart. There is `threadIdx.x` for `sum[to[threadIdx.x]]`, and none
/// for `sum[row * n + to[row]]`, whose row is the thread's own. A loaded start of a range counts as
/// no such data.
llvm::SmallVector<cuda::BuiltinComponent> scatteringIndices(const KernelForms& forms,
                                                            const clang::Stmt& place);

} // namespace cudals::checks::forms
