#include "cudals/frontend/type_text.h"

#include "cudals/cute/notation.h"
#include "cudals/text/strings.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

namespace cudals::frontend {
namespace {

using namespace clang;

constexpr int kDeepestKept = 4;

/// Clang prints a comparison between spaces, and a template's bracket right after the name.
std::string withoutArgumentsBelow(int keptDepth, std::string_view text) {
  std::string kept;
  int depth = 0;
  char before = ' ';
  for (const char byte : text) {
    if (byte == '>' && depth > 0 && before != '-' && before != ' ')
      --depth;
    if (depth <= keptDepth)
      kept += byte;
    if (byte == '<' && text::isWordCharacter(before) && depth++ == keptDepth)
      kept += "…";
    before = byte;
  }
  return depth == 0 ? kept : std::string(text);
}

} // namespace

std::string readable(std::string_view printed, const ASTContext& context) {
  const bool usesCute =
      printed.find('<') != std::string_view::npos &&
      !context.getTranslationUnitDecl()->lookup(&context.Idents.get("cute")).empty();
  return usesCute ? cute::inNotation(printed) : std::string(printed);
}

std::string abbreviated(std::string text, std::size_t limit) {
  for (int depth = kDeepestKept; depth >= 0 && text.size() > limit; --depth)
    text = withoutArgumentsBelow(depth, text);
  return text::shortened(text, limit);
}

std::string instanceName(const NamedDecl& instance) {
  const ASTContext& context = instance.getASTContext();
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream out(name);
  instance.getNameForDiagnostic(out, policy, /*Qualified=*/false);
  const auto* owner = dyn_cast<CXXRecordDecl>(instance.getDeclContext());
  return (owner != nullptr ? instanceName(*owner) + "::" : "") + readable(name, context);
}

} // namespace cudals::frontend
