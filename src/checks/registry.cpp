#include "cudals/checks/registry.h"

#include "cudals/model/check_pages.h"
#include "cudals/model/check_policy.h"
#include "cudals/support/assert.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <vector>

namespace cudals::checks {
namespace {

/// What stands between `open` and `close`. Leaves `rest` after them.
llvm::StringRef takeBetween(llvm::StringRef& rest, llvm::StringRef open, llvm::StringRef close) {
  const auto [inside, after] = rest.split(open).second.split(close);
  rest = after;
  return inside;
}

CheckInfo readPage(std::string_view page) {
  llvm::StringRef rest = page;
  CheckInfo check{.page = page};
  check.id = takeBetween(rest, "# ", "\n");
  check.title = takeBetween(rest, "\n", ". Default: ");
  check.defaultSeverity =
      model::parseSeverity(takeBetween(rest, "`", "`.\n")).value_or(model::Severity::Warning);
  check.explanation = takeBetween(rest, "\n", "\n\n## Faulty");
  check.faultyExample = takeBetween(rest, "```cuda\n", "```");
  check.correctExample = takeBetween(rest, "```cuda\n", "```");
  return check;
}

} // namespace

std::span<const CheckInfo> allChecks() {
  static const std::vector<CheckInfo> checks = [] {
    std::vector<CheckInfo> read;
    for (const embedded::EmbeddedFile& file : embedded::checkPages())
      read.push_back(readPage(file.text));
    std::ranges::sort(read, {}, &CheckInfo::id);
    return read;
  }();
  return checks;
}

const CheckInfo& infoOf(model::CheckId id) {
  const CheckInfo* check = findCheck(nameOf(id));
  CUDALS_ASSERT(check != nullptr);
  return *check;
}

const CheckInfo* findCheck(std::string_view id) {
  const std::span<const CheckInfo> checks = allChecks();
  const auto found = std::ranges::find(checks, id, &CheckInfo::id);
  return found == checks.end() ? nullptr : &*found;
}

} // namespace cudals::checks
