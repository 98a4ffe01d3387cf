#include "omitted_template.h"

#include "dialect.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>

namespace cudals::frontend {
namespace {

using namespace clang;

constexpr std::size_t kLongestArguments = 400;

/// Whether `text` starts with `<…>(`, which two comparisons such as `<n && y>(` do not count as.
bool startsCallWithArguments(StringRef text) {
  text = text.ltrim(" \t").take_front(kLongestArguments);
  if (text.starts_with("<<") || text.starts_with("<="))
    return false;
  int angles = 0;
  int parentheses = 0;
  for (; !text.empty() && parentheses >= 0; text = text.drop_front()) {
    parentheses += text.starts_with('(') - text.starts_with(')');
    if (parentheses > 0)
      continue;
    if (StringRef(";{?&|").contains(text.front()) || text.starts_with(" and ") ||
        text.starts_with(" or ") || text.starts_with("->"))
      return false;
    angles += text.starts_with('<') - text.starts_with('>');
    if (angles == 0)
      return text.drop_front().ltrim().starts_with('(');
  }
  return false;
}

/// A method's body is put aside while its class is read.
const FunctionDecl* lastMethodOf(const CXXRecordDecl& record) {
  const Decl* last = nullptr;
  for (const Decl* member : record.noload_decls())
    last = member;
  return last != nullptr ? last->getAsFunction() : nullptr;
}

} // namespace

bool OmittedTemplate::followsOpenScope() const {
  if (previous_.isOneOf(tok::period, tok::arrow))
    return true;
  if (previous_.isNot(tok::coloncolon) || !beforePrevious_.isOneOf(tok::greater, tok::identifier))
    return false;
  if (beforePrevious_.is(tok::greater))
    return true;
  const auto* type = dyn_cast_if_present<TypeDecl>(
      sema_.LookupSingleName(sema_.getCurScope(), beforePrevious_.getIdentifierInfo(),
                             beforePrevious_.getLocation(), Sema::LookupNestedNameSpecifierName));
  return type != nullptr && type->isTemplated();
}

bool OmittedTemplate::isInDeviceTemplate() const {
  for (const DeclContext* scope = sema_.CurContext; scope != nullptr; scope = scope->getParent()) {
    const auto* record = dyn_cast<CXXRecordDecl>(scope);
    const FunctionDecl* function = record != nullptr && scope == sema_.CurContext
                                       ? lastMethodOf(*record)
                                       : dyn_cast<FunctionDecl>(scope);
    if (function != nullptr && isForDevice(*function))
      return function->isTemplated() || sema_.CurContext->isDependentContext();
  }
  return false;
}

void OmittedTemplate::see(Token& token, const SpellingRewriter& spelling) {
  if (token.is(tok::identifier) && previous_.isOneOf(tok::period, tok::arrow, tok::coloncolon) &&
      spelling.isFollowedBy(token, '<') && startsCallWithArguments(spelling.rest()) &&
      !sema_.getSourceManager().isInSystemHeader(token.getLocation()) && isInDeviceTemplate() &&
      followsOpenScope())
    spelling.insertBefore(token, "template");
  beforePrevious_ = std::exchange(previous_, token);
}

} // namespace cudals::frontend
