#pragma once

#include "address_layouts.h"
#include "form_suspicions.h"

namespace cudals::checks::forms {

/// The reads at an index that runs from 0 to a count, and includes that. No pitch tells the length
/// of a buffer's outermost axis, so this rests on the count's name, and on a kernel that shows no
/// other sign of one element more.
std::vector<Suspicion> findInclusiveCounts(const KernelForms& forms,
                                           llvm::ArrayRef<Layout> layouts);

} // namespace cudals::checks::forms
