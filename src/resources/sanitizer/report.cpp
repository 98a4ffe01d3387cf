#include "cudals/resources/sanitizer_report.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::resources::sanitizer {
namespace {

using llvm::StringRef;

std::string withoutAddresses(StringRef text) {
  std::string rest;
  while (!text.empty()) {
    const auto [before, after] = text.split("0x");
    rest += before;
    text = after.drop_while(llvm::isHexDigit);
  }
  return rest;
}

void addOnce(std::vector<std::string>& messages, std::string message) {
  constexpr std::size_t kMostMessages = 8;
  if (messages.size() < kMostMessages && !llvm::is_contained(messages, message))
    messages.push_back(std::move(message));
}

} // namespace

std::string_view Record::tool() const {
  const auto hasAny = [&](std::initializer_list<StringRef> words) {
    return llvm::any_of(words, [&](StringRef word) { return StringRef(title).contains(word); });
  };
  if (hasAny({"Race ", "hazard", "Potential invalid __shared__", "Deadlock"}))
    return "racecheck";
  if (hasAny({"Uninitialized", "Unused ", "Host API"}))
    return "initcheck";
  if (hasAny({" error detected", "Divergent"}))
    return "synccheck";
  return "memcheck";
}

std::string Record::kind() const {
  std::string text =
      withoutAddresses(title + "\n" + StringRef(detail).split(" and is ").first.str());
  // These differ in size, or in the values that they saw, from one repeat to the next.
  if (accesses.size() != 1)
    std::erase_if(text, [](char c) { return llvm::isDigit(c) || c == ',' || c == '-'; });
  return text;
}

void Report::add(Record record) {
  isRecognized = true;
  std::string identity = fmt::format("{} {}", static_cast<int>(record.severity), record.kind());
  const auto identify = [&](const std::vector<Frame>& frames) {
    for (const Frame& frame : frames)
      identity +=
          fmt::format("\n{}:{}", frame.path.empty() ? frame.function : frame.path, frame.line);
  };
  for (const Access& access : record.accesses) {
    identity += "\n" + access.direction;
    identify(access.stack);
  }
  for (const HostStack& stack : record.hostStacks)
    identify(stack.frames);

  const auto [found, isNew] = byIdentity_.try_emplace(std::move(identity), records_.size());
  if (isNew) {
    records_.push_back(std::move(record));
    return;
  }
  records_[found->second].count += record.count;
  records_[found->second].hazards += record.hazards;
}

bool tellsOfGap(std::string_view message) {
  constexpr std::array kPhrases{"application returned an error",
                                "application terminated",
                                "terminate successfully",
                                "No attachable process",
                                "not supported",
                                "unsupported",
                                "be disabled",
                                "are disabled",
                                "might be incorrect",
                                "undetected",
                                "might be incomplete",
                                "have been dropped",
                                "not printed",
                                "Maximum number of hazards"};
  const StringRef text = message;
  // It also calls a variable of the environment unsupported, before it runs without it.
  return !text.contains("clearing it") && llvm::any_of(kPhrases, [&](StringRef phrase) {
    return text.contains_insensitive(phrase);
  });
}

void Report::remark(std::string message, bool isError) {
  isRecognized = true;
  message = "the report says: " + message;
  if (isError || tellsOfGap(message))
    addGap(std::move(message));
  else
    addOnce(remarks_, std::move(message));
}

void Report::addGap(std::string reason) {
  addOnce(gaps_, std::move(reason));
}

} // namespace cudals::resources::sanitizer
