#pragma once

#include "cudals/lsp/server.h"

/// The larger parts of `addResourceMethods`.
namespace cudals::lsp {

class KernelBuilds;

/// The lenses on kernels and launches, and their hover sections.
void addKernelViews(Server& server, const std::shared_ptr<KernelBuilds>& builds,
                    const std::function<void(const DocumentPtr&)>& onFiguresWanted);

/// `cudals.loadSanitizerReport` and `cudals.clearSanitizerReport`.
void addSanitizerCommands(Server& server);

} // namespace cudals::lsp
