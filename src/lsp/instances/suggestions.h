#pragma once

#include "cudals/lsp/server.h"

/// Completion and signatures for the shown instance. Each function calls `use` with the worker's
/// answer and what the instance adds to it. It waits for the instance only where neither has any.
namespace cudals::lsp {

void addMembersOfInstance(Server& server, const DocumentPtr& document, model::CompletionList list,
                          const std::function<void(const model::CompletionList&)>& use);

void addSignaturesOfInstance(Server& server, const DocumentPtr& document, Position position,
                             std::vector<model::Signature> signatures,
                             const std::function<void(const std::vector<model::Signature>&)>& use);

} // namespace cudals::lsp
