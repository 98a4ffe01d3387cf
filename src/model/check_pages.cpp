#include "cudals/model/check_pages.h"

#include "cudals/support/cache.h"
#include "cudals/support/files.h"
#include "cudals/text/uri.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>

namespace cudals::model {

bool isCheckId(std::string_view code) {
  return std::ranges::count(embedded::checkPages(), std::string(code) + ".md",
                            &embedded::EmbeddedFile::name) > 0;
}

std::string checkPageUrl(std::string_view id) {
  const std::string name = std::string(id) + ".md";
  const std::span<const embedded::EmbeddedFile> pages = embedded::checkPages();
  const auto page = std::ranges::find(pages, name, &embedded::EmbeddedFile::name);
  const std::optional<std::string> root = page != pages.end() ? cache::directory() : std::nullopt;
  if (!root)
    return {};
  const std::string folder = *root + "/checks";
  const std::string path = folder + "/" + name;
  if (const Result<std::string> copy = readFile(path); !copy || *copy != page->text)
    if (llvm::sys::fs::create_directories(folder) || !writeFileAtomically(path, page->text))
      return {};
  return text::uriFromPath(path);
}

} // namespace cudals::model
