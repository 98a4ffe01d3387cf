#include "cudals/catalog/entry.h"

#include "cudals/catalog/architecture.h"
#include "cudals/catalog/documentation.h"
#include "cudals/catalog/entry_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace cudals::catalog {
namespace {

using namespace std::string_view_literals;

// Each in the order of its enumeration.
constexpr std::array kKinds = {"qualifier"sv, "variable"sv, "function"sv,  "type"sv,
                               "constant"sv,  "macro"sv,    "namespace"sv, "operator"sv};
constexpr std::array kApis = {"language"sv, "intrinsic"sv, "standard"sv, "runtime"sv,
                              "driver"sv,   "library"sv,   "pack"sv};
constexpr std::array kSides = {"unstated"sv, "host"sv, "device"sv, "both"sv};
constexpr std::array kStatuses = {"current"sv, "deprecated"sv, "removed"sv, "invented"sv};

constexpr std::array<std::pair<std::string_view, std::string Entry::*>, 7> kTextFields = {{
    {"parameters", &Entry::parameters},
    {"group", &Entry::group},
    {"replacement", &Entry::replacement},
    {"header", &Entry::header},
    {"explanation", &Entry::explanation},
    {"pitfall", &Entry::pitfall},
    {"scope", &Entry::scope},
}};

template <class Enum>
cudals::Status setEnum(Enum& field, std::span<const std::string_view> words, std::string_view key,
                       std::string_view value) {
  const auto found = std::ranges::find(words, value);
  if (found == words.end())
    return Error{
        fmt::format(R"("{}" cannot be "{}"; use one of {})", key, value, fmt::join(words, ", "))};
  field = static_cast<Enum>(found - words.begin());
  return kOk;
}

/// Only these can stand in a Markdown link without ending it or running something.
bool isWebAddress(llvm::StringRef link) {
  return (link.starts_with("https://") || link.starts_with("http://")) &&
         std::ranges::all_of(link, [](char c) {
           return llvm::isAlnum(c) || llvm::StringRef("-._~:/?#@!$&+,;=%").contains(c);
         });
}

/// A heading and the sentence after it, or nothing for a current name.
std::pair<std::string, std::string> statusNotice(const Entry& entry) {
  const bool replaced = !entry.replacement.empty();
  const std::string use = replaced ? fmt::format(" Use `{}` instead.", entry.replacement) : "";
  switch (entry.status) {
  case Status::Current:
    break;
  case Status::Deprecated:
    return {"This name is deprecated.", use};
  case Status::Removed:
    return {"This name was removed.", use};
  case Status::Invented:
    return {"This is not a CUDA API.",
            replaced ? fmt::format(" The nearest real name is `{}`.", entry.replacement) : ""};
  }
  return {};
}

std::string summaryWithHeader(const Entry& entry) {
  return entry.header.empty() ? summarize(entry)
                              : fmt::format("{} · `#include <{}>`", summarize(entry), entry.header);
}

} // namespace

std::string_view nameOf(Kind kind) {
  return kKinds.at(static_cast<std::size_t>(kind));
}
std::string_view nameOf(Api api) {
  return kApis.at(static_cast<std::size_t>(api));
}
std::string_view nameOf(RunsOn runsOn) {
  return kSides.at(static_cast<std::size_t>(runsOn));
}
cudals::Status setField(Entry& entry, std::string_view key, std::string_view value) {
  for (const auto& [name, member] : kTextFields) {
    if (name == key) {
      entry.*member = value;
      return kOk;
    }
  }
  if (key == "kind")
    return setEnum(entry.kind, kKinds, key, value);
  if (key == "api")
    return setEnum(entry.api, kApis, key, value);
  if (key == "runsOn")
    return setEnum(entry.runsOn, kSides, key, value);
  if (key == "status")
    return setEnum(entry.status, kStatuses, key, value);
  if (key == "link") {
    if (!value.empty() && !isWebAddress(value))
      return Error{R"("link" must be an http or https address, with spaces and brackets )"
                   "percent-encoded"};
    entry.link = value;
    return kOk;
  }
  if (key == "since") {
    const std::optional<Architecture> architecture = Architecture::parse(value);
    if (!architecture && !value.empty())
      return Error{fmt::format(R"("since" cannot be "{}"; use a name such as sm_80)", value)};
    entry.oldestArchitecture = architecture ? architecture->number : 0;
    return kOk;
  }
  return Error{fmt::format(R"(unknown field "{}")", key)};
}

std::string summarize(const Entry& entry) {
  std::vector<std::string> parts;
  if (!entry.pack.empty())
    parts.push_back(fmt::format("From the word pack {}", entry.pack));
  if (!entry.group.empty())
    parts.push_back(entry.group);
  if (entry.exists() && entry.runsOn != RunsOn::Unstated)
    parts.push_back(entry.runsOn == RunsOn::Both ? "host and device code"
                                                 : fmt::format("{} code", nameOf(entry.runsOn)));
  if (entry.oldestArchitecture != 0)
    parts.push_back(fmt::format("sm_{} and newer", entry.oldestArchitecture));
  std::string line = fmt::format("{}", fmt::join(parts, " · "));
  // A group may begin with a name that is spelled in lower case, such as cuBLAS.
  if (line.size() > 2 && !llvm::isUpper(line[2]))
    line[0] = llvm::toUpper(line[0]);
  return line;
}

std::string toMarkdown(const Entry& entry) {
  std::vector<std::string> paragraphs;
  if (const auto [heading, advice] = statusNotice(entry); !heading.empty())
    paragraphs.push_back(fmt::format("**{}**{}", heading, advice.empty() ? "" : " ") +
                         proseToMarkdown(llvm::StringRef(advice).ltrim()));
  if (!entry.explanation.empty())
    paragraphs.push_back(proseToMarkdown(entry.explanation));
  if (!entry.pitfall.empty())
    paragraphs.push_back("**Pitfall:** " + proseToMarkdown(entry.pitfall));
  paragraphs.push_back(proseToMarkdown(summaryWithHeader(entry)));
  if (!entry.link.empty())
    paragraphs.back() += fmt::format(" · [Documentation]({})", entry.link);
  return fmt::format("{}", fmt::join(paragraphs, "\n\n"));
}

std::string toPlainText(const Entry& entry) {
  std::vector<std::string> paragraphs;
  if (const auto [heading, advice] = statusNotice(entry); !heading.empty())
    paragraphs.push_back(heading + advice);
  if (!entry.explanation.empty())
    paragraphs.push_back(entry.explanation);
  if (!entry.pitfall.empty())
    paragraphs.push_back("Pitfall: " + entry.pitfall);
  paragraphs.push_back(summaryWithHeader(entry));
  if (!entry.link.empty())
    paragraphs.back() += "\n" + entry.link;
  std::string text = fmt::format("{}", fmt::join(paragraphs, "\n\n"));
  std::erase(text, '`');
  return text;
}

} // namespace cudals::catalog
