#pragma once

#include "placement.h"

#include <clang/Basic/Diagnostic.h>

namespace clang {
class DeclContext;
class Sema;
} // namespace clang

namespace cudals::frontend {

/// What the instantiations that were under way add to an error. Clang's own notes cannot serve: it
/// leaves them out when they repeat those of the error before.
class TemplateError {
public:
  /// Call it as the error arises.
  TemplateError(const clang::Diagnostic& error, const clang::Sema& sema,
                const Placement& placement);

  /// The innermost place in the file that asks for one of the instantiations.
  const std::optional<Range>& request() const { return request_; }

  /// `message`, with a failed assertion as it is written, the types that it compares, and the
  /// instance of the file's template. Call it once Clang has gone on from the error.
  std::string explain(std::string message) const;

private:
  std::string failedAssertion() const;

  std::optional<Range> request_;
  std::string instance_;
  /// The layouts that the file passes to the library's function in which the error arises.
  std::string arguments_;
  /// Where a failed assertion is about to be declared, and how many have failed there before.
  const clang::DeclContext* assertionScope_ = nullptr;
  std::size_t earlierFailures_ = 0;
};

} // namespace cudals::frontend
