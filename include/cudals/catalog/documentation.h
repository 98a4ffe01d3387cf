#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cudals::catalog {

/// A comment, rid of its Doxygen. In prose, backquotes enclose code and all else is plain text.
struct Documentation {
  struct Block {
    enum class Kind { Paragraph, Item, Code };
    Kind kind = Kind::Paragraph;
    std::string text;
  };
  struct Parameter {
    std::string name;
    std::string text;
  };

  /// The `\brief`, or else the first paragraph.
  std::string summary;
  std::vector<Block> details;
  std::vector<Parameter> parameters;
  std::string returns;
  /// Set by `\deprecated`, which may give no reason.
  std::optional<std::string> deprecation;

  bool empty() const {
    return summary.empty() && details.empty() && parameters.empty() && returns.empty() &&
           !deprecation;
  }
};

/// Reads any comment, Doxygen or plain, with or without its `///` or `/** */`.
Documentation parseComment(std::string_view comment);

/// Details beyond about `detailLimit` bytes are left out, a whole block at a time.
std::string toMarkdown(const Documentation& documentation, std::size_t detailLimit = 1500);
std::string toPlainText(const Documentation& documentation, std::size_t detailLimit = 1500);

/// Prose, such as a summary, a parameter's text or an entry's explanation, as safe Markdown.
std::string proseToMarkdown(std::string_view prose);

/// What a toolkit's header says of a function, type, enumerator or macro.
struct ToolkitDocumentation {
  Documentation documentation;
  /// The declaration on one line, without linkage macros. Empty for an enumerator or a macro.
  std::string declaration;
  std::string path;
  /// From 0.
  int line = 0;
};

/// Looks `name` up in the text of the toolkit's headers. `name` may be as the user spells it or as
/// macros rename it (`cuMemAlloc_v2`). A field is named with its struct: `cudaDeviceProp::name`.
/// Nothing if no comment describes it. A header is scanned when first needed (some milliseconds)
/// and remembered until it changes. Safe to call from any thread.
std::optional<ToolkitDocumentation>
findToolkitDocumentation(std::span<const std::string> includeDirectories, std::string_view name);

/// The names, commented or not, of the toolkit's headers in which `name` would be declared; sorted.
std::vector<std::string> toolkitNamesAround(std::span<const std::string> includeDirectories,
                                            std::string_view name);

} // namespace cudals::catalog
