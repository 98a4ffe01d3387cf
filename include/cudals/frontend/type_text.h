#pragma once

#include <string>
#include <string_view>

namespace clang {
class ASTContext;
class NamedDecl;
} // namespace clang

/// Types and instances in words that a person can take in.
namespace cudals::frontend {

/// `printed` with CuTe's types in their notation, if the code uses CuTe.
std::string readable(std::string_view printed, const clang::ASTContext& context);

/// `text` within `limit` bytes. Template arguments give way first, the innermost before the others.
std::string abbreviated(std::string text, std::size_t limit);

/// `fwd<Traits<4>>` or `Softmax<2>::rescale<true>`, without the namespace.
std::string instanceName(const clang::NamedDecl& instance);

} // namespace cudals::frontend
