#pragma once

#include "cudals/support/embedded.h"

#include <string>

namespace cudals::embedded {

/// The pages of `docs/checks/`, each named `ID.md`.
std::span<const EmbeddedFile> checkPages();

} // namespace cudals::embedded

namespace cudals::model {

/// Whether `code` names a check, and not an error of a compiler.
bool isCheckId(std::string_view code);

/// The `file://` address of a copy of the check's page in the cache, which is written if need be.
/// Empty if `id` names no check or there is no cache.
std::string checkPageUrl(std::string_view id);

} // namespace cudals::model
