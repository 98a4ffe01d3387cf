#pragma once

#include "cudals/text/lexer.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <string_view>

/// Quick looks at text, which tell the files that a request needs before any is parsed.
namespace cudals::index {

/// Whether `word` stands in `text` with no letter, digit or underscore next to it.
bool containsWord(std::string_view text, std::string_view word);

/// Whether `text` looks as if it defined something called `word`. It may say so wrongly.
bool mayDefine(std::string_view text, std::string_view word, bool isFunction);

/// The nearest token up to `use`, and in a scope around it, that looks like declaring a variable or
/// a parameter of that name. Null if there is none.
const text::Token* localDeclarationOf(const std::vector<text::Token>& tokens,
                                      const text::Token& use);

/// Visits the identifiers of `tokens`, but for the parameters of macros and their uses.
void forEachIdentifier(const std::vector<text::Token>& tokens,
                       llvm::function_ref<void(const text::Token&)> visit);

/// The first of those in `text` that is `word`.
std::optional<Range> findIdentifier(std::string_view text, std::string_view word);

/// The name in the first `#define` of `word` in `text`.
std::optional<Range> findMacroDefinition(std::string_view text, std::string_view word);

/// The namespaces that the using-directives of `text` name, as they are written.
std::vector<std::string> findUsedNamespaces(std::string_view text);

} // namespace cudals::index
