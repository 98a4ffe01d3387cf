#pragma once

#include "completion_point.h"
#include "cudals/model/completion.h"
#include "word.h"

namespace cudals::features {

/// A higher tier comes first, however well the typed letters match.
enum class Tier { NeedsInclude, OutOfReach, Usual, Expected };

/// What a name's place in the list depends on, apart from the typed letters.
struct Rank {
  Tier tier = Tier::Usual;
  float quality = 1;
  bool needsInclude = false;
};

/// Orders names for what has been `typed`: the greater comes first. Nothing if it does not match.
using SortKey = std::tuple<bool, Tier, float>;
std::optional<SortKey> sortKeyOf(const Rank& rank, std::string_view typed, std::string_view name);

/// Where a name's documentation comes from. It is rendered only for what the user will see.
struct DocumentationSource {
  const catalog::Entry* entry = nullptr;
  std::string comment;
  /// The name to look for in the toolkit's headers, if they declare it.
  std::string toolkitName;
};

/// An item that has outlived its parse.
struct Suggestion {
  model::CompletionItem item;
  Rank rank;
  DocumentationSource documentation;
};

struct Suggestions {
  std::vector<Suggestion> all;
  /// Whether every name that matches is there.
  bool exhaustive = true;
};

/// All that one name means at the completion point.
struct Candidate {
  std::string name;
  CompletionPoint::Decls decls;
  const clang::MacroInfo* macro = nullptr;
  /// Null for a name that Clang did not list.
  const clang::CodeCompletionResult* result = nullptr;
  const catalog::Entry* entry = nullptr;
  /// The header that has to be included first, if any.
  std::string missingHeader;
  Rank rank;
};

/// The names in the namespaces of one precompiled header, as far as they have been asked for.
struct NamespaceContents {
  std::pair<std::string, std::optional<FileStamp>> precompiledHeader;
  std::map<std::string, std::vector<std::string>> names;
};

struct CompletionRequest {
  const model::Source& source;
  const catalog::Catalog& catalog;
  const Word& word;
  NamespaceContents& namespaces;
};

/// The best `limit` names for the word.
Suggestions suggestNames(const CompletionRequest& request, const CompletionPoint& point,
                         std::size_t limit);

Rank rankOf(const Candidate& candidate, const CompletionRequest& request,
            const CompletionPoint& point);

Suggestion describe(const Candidate& candidate, const CompletionRequest& request,
                    const CompletionPoint& point);

/// An item for a member, whatever the place; without its documentation.
model::CompletionItem describeMember(const CompletionPoint::Decls& overloads);

DocumentationSource documentationSourceOf(const clang::NamedDecl& decl,
                                          const catalog::Entry* entry);

Suggestions suggestDirectives(const Word& word);

/// The folders that `#include <…>` searches.
Result<std::vector<std::string>> includeFolders(const model::Source& source);

Suggestions suggestFiles(const model::Source& source, const Word& word,
                         std::vector<std::string> folders);

} // namespace cudals::features
