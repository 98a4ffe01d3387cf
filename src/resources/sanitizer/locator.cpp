#include "locator.h"

#include "cudals/text/decoding.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>

namespace cudals::resources::sanitizer {
namespace {

using llvm::StringRef;

/// `sum` for `void ns::sum<int>(int*)`.
std::string bareName(const std::string& function) {
  const std::string name = llvm::demangle(function);
  const StringRef head = StringRef(name).take_until([](char c) { return c == '<' || c == '('; });
  return head.substr(head.find_last_of(": ") + 1).str();
}

} // namespace

std::optional<Location> Locator::inWorkspace(const Frame& frame) {
  if (frame.path.empty())
    return std::nullopt;
  const auto [known, isNew] = located_.try_emplace(frame);
  if (isNew)
    known->second = search(frame);
  return known->second;
}

std::optional<Location> Locator::anywhere(const Frame& frame) {
  if (std::optional<Location> location = inWorkspace(frame))
    return location;
  if (!frame.path.starts_with('/') || !hasLine(frame.path, frame.line))
    return std::nullopt;
  return lineOf(absolutePath(frame.path), frame.line);
}

bool Locator::isAmbiguous(const Frame& frame) const {
  return matcher_.candidatesFor(frame.path).size() > 1;
}

bool Locator::isKernelsHead(const Frame& frame) {
  const std::optional<Location> location = inWorkspace(frame);
  if (!location)
    return false;
  const File& source = file(location->path);
  const StringRef text = source.text;
  const std::size_t start = source.lines.offsetOf(location->range.start);
  const StringRef head =
      text.slice(text.take_front(start).find_last_of(";{}") + 1, text.find_first_of(";{}", start));
  return head.contains("__global__") && head.contains(bareName(frame.function));
}

const Locator::File& Locator::file(const std::string& path) {
  std::unique_ptr<File>& known = files_[path];
  if (!known) {
    Result<std::string> read = text::readTextFile(path);
    known = std::make_unique<File>(read ? std::move(*read) : "");
  }
  return *known;
}

bool Locator::hasLine(const std::string& path, int line) {
  return !file(path).text.empty() && line <= file(path).lines.lineCount();
}

std::optional<Location> Locator::search(const Frame& frame) {
  std::vector<std::string> candidates = matcher_.candidatesFor(frame.path);
  // Newer versions print only a file's name: its length and its functions may still tell.
  if (candidates.size() > 1)
    std::erase_if(candidates, [&](const auto& path) { return !hasLine(path, frame.line); });
  if (candidates.size() > 1)
    std::erase_if(candidates, [&, name = bareName(frame.function)](const auto& path) {
      return !StringRef(file(path).text).contains(name);
    });
  if (candidates.size() != 1)
    return std::nullopt;
  return lineOf(candidates.front(), frame.line);
}

Location Locator::lineOf(const std::string& path, int line) {
  const text::LineIndex& lines = file(path).lines;
  return {path, lines.trimmedRangeOf(std::max(std::min(line, lines.lineCount()) - 1, 0))};
}

} // namespace cudals::resources::sanitizer
