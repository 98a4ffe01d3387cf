#include "cudals/model/hover.h"

#include "cudals/text/escaping.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace cudals::model {
namespace {

using catalog::SpelledName;
using text::counted;

constexpr std::size_t kMaxQuotedBytes = 160;

std::string_view withoutFinalLineEnds(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

std::optional<Hover> hoverOfEntry(const Source& source, const text::Token& token,
                                  const catalog::Entry& entry) {
  const std::string name = entry.isFamily() ? std::string(token.text) : entry.name;
  const bool isHosts = entry.api == catalog::Api::Runtime || entry.api == catalog::Api::Driver;
  const auto documented =
      isHosts || entry.isFamily() ? toolkitDocumentation(source, name) : std::nullopt;
  // A spelling alone does not show that a name exists.
  if (entry.isFamily() && !documented && entry.api != catalog::Api::Pack)
    return std::nullopt;
  Hover hover{.range = token.range};
  const bool declared = documented && !documented->declaration.empty();
  hover.add(Passage::code(declared ? documented->declaration : name + entry.parameters));
  addCudaDocumentation(hover, source, name, &entry);
  return hover;
}

std::optional<Hover> hoverOfOwnName(const SpelledName& name) {
  const catalog::Specifiers& specifiers = name.specifiers;
  const auto describe = [&](std::string_view kind, std::string_view text) {
    return Hover{name.token->range,
                 {Passage::titled(kind, asCode(name.token->text)), Passage::prose(text)}};
  };
  if (specifiers.kernel)
    return describe("Kernel", "Runs on the device, once for each thread of a launch.");
  if (name.kind == SpelledName::Kind::Function && specifiers.device)
    return describe("Function", specifiers.host ? "Runs on the host and on the device."
                                                : "Runs on the device.");
  if (specifiers.shared)
    return describe("Variable", "In shared memory.");
  if (specifiers.constant)
    return describe("Variable", "In constant memory.");
  if (specifiers.managed)
    return describe("Variable", "In managed memory.");
  return specifiers.device ? std::optional(describe("Variable", "In global memory."))
                           : std::nullopt;
}

/// Names the slots between the chevrons, one of which is `chevron`.
Hover hoverOfLaunch(const std::vector<text::Token>& tokens, const text::Token& chevron) {
  static constexpr std::array kSlots{"Grid", "Block", "Dynamic shared memory", "Stream"};
  auto token = tokens.begin() + (&chevron - tokens.data());
  while (token->kind != text::TokenKind::LaunchOpen)
    --token;
  std::vector<std::string> slots;
  std::string code;
  int depth = 0;
  for (++token; token != tokens.end() && token->inLaunch && slots.size() < kSlots.size(); ++token) {
    const bool closes = token->kind == text::TokenKind::LaunchClose;
    if (closes || (token->is(",") && depth == 0)) {
      slots.push_back(
          fmt::format("{}: {}", kSlots.at(slots.size()), code.empty() ? "missing" : asCode(code)));
      code.clear();
    } else if (token->kind != text::TokenKind::Comment) {
      code += !code.empty() && (token - 1)->range.end != token->range.start ? " " : "";
      code += token->text;
      depth += static_cast<int>(token->is("(") || token->is("{") || token->is("[")) -
               static_cast<int>(token->is(")") || token->is("}") || token->is("]"));
    }
    if (closes)
      break;
  }
  Hover hover{.range = chevron.range};
  hover.add(Passage::titled("Kernel launch", ""));
  hover.add(Passage::code("kernel<<<grid, block, dynamicSharedBytes, stream>>>(arguments)"));
  hover.add(Passage::prose(
      "Runs the kernel on a grid of blocks of threads. The last two slots may be left out."));
  hover.add(Passage::list(slots));
  return hover;
}

std::string amount(const Extent& extent, const LaunchSlot& slot, std::string_view noun) {
  if (const std::optional<std::int64_t> total = extent.total())
    return total == extent.x ? counted(*total, noun) : fmt::format("{} {}s", extent.text(), noun);
  return fmt::format("{} {}s", slot.written() ? sizesOf(extent, slot) : "the configured", noun);
}

} // namespace

Passage Passage::prose(std::string_view text) {
  return {catalog::proseToMarkdown(text), catalog::toPlainText({.summary = std::string(text)})};
}

Passage Passage::titled(std::string_view heading, std::string_view text) {
  const Passage rest = prose(text);
  const std::string_view space = text.empty() ? "" : " ";
  return {fmt::format("**{}**{}{}", text::escapeMarkdown(heading), space, rest.markdown),
          fmt::format("{}{}{}", heading, space, rest.plainText)};
}

Passage Passage::list(const std::vector<std::string>& items) {
  Passage list;
  for (const std::string& item : items) {
    const Passage line = prose(item);
    list.markdown += fmt::format("- {}\n", withoutFinalLineEnds(line.markdown));
    list.plainText += fmt::format("- {}\n", withoutFinalLineEnds(line.plainText));
  }
  return list;
}

Passage Passage::code(std::string_view text) {
  return text.empty() ? Passage{} : Passage{text::markdownCodeBlock(text), std::string(text)};
}

Passage Passage::of(const catalog::Documentation& documentation) {
  return {catalog::toMarkdown(documentation), catalog::toPlainText(documentation)};
}

Passage Passage::of(const catalog::Entry& entry) {
  return {catalog::toMarkdown(entry), catalog::toPlainText(entry)};
}

void Hover::add(Passage passage) {
  if (!withoutFinalLineEnds(passage.plainText).empty())
    passages.push_back(std::move(passage));
}

std::string Hover::render(bool markdown) const {
  std::string text;
  for (const Passage& passage : passages) {
    text += text.empty() ? "" : "\n\n";
    text += withoutFinalLineEnds(markdown ? passage.markdown : passage.plainText);
  }
  return text;
}

std::string asCode(std::string_view code) {
  std::string kept = text::shortened(code, kMaxQuotedBytes);
  // Prose has no way to write a backquote inside code.
  std::ranges::replace(kept, '`', '\'');
  return fmt::format("`{}`", kept);
}

std::string byteSize(std::int64_t bytes) {
  auto size = static_cast<double>(bytes);
  const char* unit = nullptr;
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"})
    if (size >= 1024) {
      size /= 1024;
      unit = larger;
    }
  return counted(bytes, "byte") + (unit != nullptr ? fmt::format(" ({:.4g} {})", size, unit) : "");
}

std::string sizesOf(const Extent& extent, const LaunchSlot& slot) {
  if (slot.sizes.empty())
    return asCode(slot.text);
  const std::array known{extent.x, extent.y, extent.z};
  std::vector<std::string> sizes;
  for (const auto& [code, number] : llvm::zip(slot.sizes, known))
    sizes.push_back(number ? std::to_string(*number) : asCode(code));
  while (sizes.size() > 1 && sizes.back() == "1")
    sizes.pop_back();
  return llvm::join(sizes, " × ");
}

std::string blocksOf(const Launch& launch) {
  return amount(launch.grid, launch.gridSlot, "block");
}

std::string threadsOf(const Launch& launch) {
  return amount(launch.block, launch.blockSlot, "thread");
}

std::optional<catalog::ToolkitDocumentation> toolkitDocumentation(const Source& source,
                                                                  std::string_view name) {
  if (!source.options.toolkit)
    return std::nullopt;
  return catalog::findToolkitDocumentation(source.options.toolkit->includeDirectories, name);
}

void addCudaDocumentation(Hover& hover, const Source& source, std::string_view name,
                          const catalog::Entry* entry) {
  const bool explained = entry != nullptr && !entry->isFamily();
  if (explained)
    hover.add(Passage::of(*entry));
  // The comments of device functions are each about one overload, and mostly that for `half2`.
  if (explained && entry->api != catalog::Api::Runtime && entry->api != catalog::Api::Driver)
    return;
  auto documented = toolkitDocumentation(source, name);
  if (documented && explained) {
    // The entry has said what it does; the toolkit adds how to call it.
    documented->documentation.summary.clear();
    documented->documentation.details.clear();
  }
  if (documented)
    hover.add(Passage::of(documented->documentation));
  if (entry != nullptr && !explained)
    hover.add(documented ? Passage::prose(catalog::summarize(*entry)) : Passage::of(*entry));
}

std::optional<Hover> lexicalHover(const Source& source, Position position) {
  const std::vector<text::Token> tokens = text::lex(source.text);
  const text::Token* token = text::tokenAt(tokens, position);
  if (token == nullptr)
    return std::nullopt;
  if (token->kind == text::TokenKind::LaunchOpen || token->kind == text::TokenKind::LaunchClose)
    return hoverOfLaunch(tokens, *token);
  if (token->kind != text::TokenKind::Identifier)
    return std::nullopt;
  const auto catalog = catalog::Catalog::withPacks(source.settings.catalogs);
  const std::vector<SpelledName> names = catalog::recognizeNames(tokens, *catalog);
  const auto name = std::ranges::find(names, token, &SpelledName::token);
  if (name == names.end())
    return std::nullopt;
  return name->entry != nullptr ? hoverOfEntry(source, *token, *name->entry)
                                : hoverOfOwnName(*name);
}

} // namespace cudals::model
