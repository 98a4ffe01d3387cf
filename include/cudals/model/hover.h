#pragma once

#include "cudals/catalog/documentation.h"
#include "cudals/catalog/spelled_names.h"
#include "cudals/model/kernels.h"
#include "cudals/model/source.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudals::model {

/// Some paragraphs of a hover, in both of the forms that a client may ask for.
struct Passage {
  std::string markdown;
  std::string plainText;

  /// In the prose that these take, backquotes enclose code and all else is plain text.
  static Passage prose(std::string_view text);
  /// `heading` is emphasised, and `text` follows on its line.
  static Passage titled(std::string_view heading, std::string_view text);
  static Passage list(const std::vector<std::string>& items);
  static Passage code(std::string_view text);
  static Passage of(const catalog::Documentation& documentation);
  static Passage of(const catalog::Entry& entry);

  CUDALS_FIELDS(markdown, plainText)
};

struct Hover {
  Range range;
  std::vector<Passage> passages;
  /// It is about a name of which an instance of the template would tell more.
  bool dependsOnInstance = false;

  /// Leaves out an empty passage.
  void add(Passage passage);
  std::string render(bool markdown) const;
  CUDALS_FIELDS(range, passages, dependsOnInstance)
};

struct HoverQuery {
  static constexpr std::string_view kName = "hover";
  using Answer = std::optional<Hover>;
  Position position;
  /// What an instance says of the name there, to stand in place of the template's own words.
  std::optional<Hover> inInstance;
  CUDALS_FIELDS(position, inInstance)
};

/// `code` as a part of prose; the end of a long one is left out.
std::string asCode(std::string_view code);

/// "512 bytes", "49152 bytes (48 KiB)".
std::string byteSize(std::int64_t bytes);

/// "`n / 16` × 4": each size as a number where that is known, and otherwise as code.
std::string sizesOf(const Extent& extent, const LaunchSlot& slot);

/// "3907 blocks" and "16 × 16 threads", with the slot's code where no number is known.
std::string blocksOf(const Launch& launch);
std::string threadsOf(const Launch& launch);

/// What the toolkit of `source` says of `name`, if it has one.
std::optional<catalog::ToolkitDocumentation> toolkitDocumentation(const Source& source,
                                                                  std::string_view name);

/// Adds what the catalog and the toolkit's comments say of `name`, whose entry may be null.
void addCudaDocumentation(Hover& hover, const Source& source, std::string_view name,
                          const catalog::Entry* entry);

/// The hover that the text alone gives, for code that no parse sees.
std::optional<Hover> lexicalHover(const Source& source, Position position);

} // namespace cudals::model
