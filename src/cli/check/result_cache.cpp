#include "result_cache.h"

#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"

#include <llvm/ADT/StringExtras.h>

#include <cstdlib>

namespace cudals::cli::check {
namespace {

using llvm::StringRef;

/// An entry is its result as JSON, its state and its paths, with a NUL between them.
constexpr std::string_view kKind = "check";
/// Clang's driver adds the folders of these variables to the include path.
constexpr std::array kPathVariables = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};

} // namespace

const ResultCache::Content& ResultCache::content(const std::string& path) {
  if (const std::scoped_lock lock(mutex_); contents_.contains(path))
    return contents_.at(path);
  Content found{stampOf(path), "absent"};
  if (found.stamp) {
    const Result<std::string> bytes = readFile(path);
    found.hash = bytes ? hashHex(*bytes) : "unreadable";
    if (found.stamp != stampOf(path))
      found = {FileStamp{}, "changing"};
  }
  const std::scoped_lock lock(mutex_);
  return contents_.try_emplace(path, std::move(found)).first->second;
}

std::string ResultCache::keyOf(const Subject& subject) {
  std::vector<std::string> parts{
      buildFingerprint(),           subject.source.path, dumpJson(subject.source),
      hashHex(subject.source.text), subject.nvcc,        subject.isCompiled ? "compiled" : ""};
  parts.push_back(content(subject.nvcc).hash);
  for (const std::string& pack : subject.source.settings.catalogs)
    parts.push_back(pack.starts_with('/') ? content(pack).hash : "");
  for (const char* variable : kPathVariables)
    parts.push_back(StringRef(std::getenv(variable)).str());
  return llvm::join(parts, StringRef("\0", 1));
}

std::string ResultCache::stateOf(std::span<const std::string_view> paths) {
  std::string state;
  for (const std::string_view path : paths)
    state += content(std::string(path)).hash + '\0';
  return hashHex(state);
}

std::optional<model::Analysis> ResultCache::load(const Subject& subject) {
  const std::optional<std::string> bytes = cache::load(kKind, keyOf(subject));
  if (!bytes)
    return std::nullopt;
  std::vector<std::string_view> parts;
  for (const StringRef part : llvm::split(*bytes, '\0'))
    parts.emplace_back(part);
  if (parts.size() < 2 || parts[1] != stateOf(std::span(parts).subspan(2)))
    return std::nullopt;
  try {
    return Json::parse(parts[0]).get<model::Analysis>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void ResultCache::store(const Subject& subject, const model::Analysis& analysis) {
  if (analysis.missesInclude)
    return;
  std::vector<std::string_view> paths;
  for (const auto& [path, whenRead] : analysis.dependencies) {
    if (content(path).stamp != whenRead)
      return;
    paths.emplace_back(path);
  }
  for (const std::string& path : analysis.absentPaths) {
    if (content(path).stamp)
      return;
    paths.emplace_back(path);
  }
  std::string entry = dumpJson(model::Analysis{.diagnostics = analysis.diagnostics,
                                               .coverage = analysis.coverage,
                                               .unchecked = analysis.unchecked}) +
                      '\0' + stateOf(paths);
  for (const std::string_view path : paths)
    (entry += '\0') += path;
  cache::store(kKind, keyOf(subject), entry);
}

} // namespace cudals::cli::check
