#pragma once

#include "cudals/frontend/document.h"
#include "cudals/model/completion.h"

namespace clang {
class FunctionDecl;
}

namespace cudals::features {

/// The signatures of the innermost call, constructor, template, macro or `<<<…>>>` around the
/// position, the likeliest first.
Result<std::vector<model::Signature>> signatureHelp(frontend::Document& document,
                                                    const model::SignatureHelpQuery& query);

/// That of one function, with its comment.
model::Signature signatureOf(const clang::FunctionDecl& function,
                             const project::CompileOptions& options, bool markdown);

} // namespace cudals::features
