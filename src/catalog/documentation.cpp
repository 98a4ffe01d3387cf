#include "cudals/catalog/documentation.h"

#include "cudals/text/escaping.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace cudals::catalog {
namespace {

using Block = Documentation::Block;

std::string proseToPlainText(std::string_view prose) {
  std::string plain(prose);
  std::erase(plain, '`');
  return plain;
}

std::string indented(std::string_view code) {
  return "    " + llvm::join(llvm::split(code, '\n'), "\n    ");
}

/// The details that fit, less a last one that only introduces what does not.
std::span<const Block> detailsWithin(const Documentation& documentation, std::size_t limit) {
  const std::span<const Block> all = documentation.details;
  std::size_t count = 0;
  for (std::size_t size = 0; count < all.size() && (size += all[count].text.size()) <= limit;)
    ++count;
  if (count > 0 && count < all.size() && all[count - 1].text.ends_with(':'))
    --count;
  return all.first(count);
}

std::string render(const Documentation& documentation, std::size_t detailLimit, bool markdown) {
  const auto prose = markdown ? proseToMarkdown : proseToPlainText;
  const auto bold = [markdown](const std::string& words) {
    return markdown ? "**" + words + "**" : words;
  };
  std::string out;
  bool inList = false;
  const auto add = [&](const std::string& block, bool item = false) {
    if (block.empty())
      return;
    if (!out.empty())
      out += item && inList ? "\n" : "\n\n";
    out += item ? "- " + block : block;
    inList = item;
  };

  if (const std::optional<std::string>& reason = documentation.deprecation)
    add(bold("Deprecated.") + (reason->empty() ? "" : " " + prose(*reason)));
  add(prose(documentation.summary));
  for (const Block& block : detailsWithin(documentation, detailLimit)) {
    if (block.kind == Block::Kind::Code)
      add(markdown ? text::markdownCodeBlock(block.text) : indented(block.text));
    else
      add(prose(block.text), block.kind == Block::Kind::Item);
  }
  if (!documentation.parameters.empty())
    add(bold("Parameters:"));
  for (const auto& [name, description] : documentation.parameters)
    add(prose("`" + name + "`" + (description.empty() ? "" : ": " + description)), true);
  if (!documentation.returns.empty()) {
    llvm::StringRef returns = documentation.returns;
    returns.consume_front("Returns ");
    add(bold("Returns:") + " " + prose(returns));
  }
  return out;
}

} // namespace

std::string proseToMarkdown(std::string_view prose) {
  // On one line, no code span can be cut short by the start of a block.
  std::string line(prose);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  // An empty span shows nothing, so the text on its two sides has to be escaped as one.
  text::replaceAll(line, "``", "");
  std::string markdown;
  for (llvm::StringRef rest = llvm::StringRef(line).ltrim(); !rest.empty();) {
    const auto [before, opened] = rest.split('`');
    if (!opened.contains('`'))
      return markdown + text::escapeMarkdown(rest);
    const auto [code, after] = opened.split('`');
    markdown += text::escapeMarkdown(before) + text::markdownCode(code);
    rest = after;
  }
  return markdown;
}

std::string toMarkdown(const Documentation& documentation, std::size_t detailLimit) {
  return render(documentation, detailLimit, true);
}

std::string toPlainText(const Documentation& documentation, std::size_t detailLimit) {
  return render(documentation, detailLimit, false);
}

} // namespace cudals::catalog
