#include "cudals/features/labels/labeller.h"

#include "cudals/cuda/launch_syntax.h"
#include "cudals/cuda/source_text.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/HeuristicResolver.h>

namespace cudals::features::labels {

using namespace clang;

void Labeller::add(Meaning meaning, SourceRange whole, SourceRange head) {
  const std::optional<Range> range = unit.rangeOf(whole);
  if (!range)
    return;
  std::optional<Range> own = head.isValid() ? unit.rangeOf(head) : range;
  // What a macro's body does is not what its arguments do.
  if (head.isValid() && head.getBegin().isMacroID() && !unit.spelledRangeOf(head.getBegin()))
    own = unit.rangeOf(unit.sourceManager().getFileLoc(head.getBegin()));
  labels.push_back({*range, std::move(meaning.label), std::move(meaning.tags),
                    std::move(meaning.description), own.value_or(*range)});
}

std::string Labeller::code(const Expr& expression) const {
  return model::asCode(cuda::sourceText(unit, *expression.IgnoreParenImpCasts()));
}

std::string Labeller::bytes(const Expr& size) {
  const std::optional<std::int64_t> value = values.integer(size);
  return value ? model::byteSize(*value) : code(size) + " bytes";
}

const Expr* CudaCall::argument(unsigned index) const {
  return cuda::writtenArgument(call, index);
}

const Expr* CudaCall::object() const {
  const Expr* named = call.getCallee()->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(named))
    return member->getBase();
  if (const auto* member = dyn_cast<UnresolvedMemberExpr>(named))
    return member->isImplicitAccess() ? nullptr : member->getBase();
  const auto* member = dyn_cast<CXXDependentScopeMemberExpr>(named);
  return member == nullptr || member->isImplicitAccess() ? nullptr : member->getBase();
}

std::optional<CudaCall> asCudaCall(const Labeller& labeller, const Stmt& statement) {
  const auto* call = dyn_cast<CallExpr>(&statement);
  if (call == nullptr || isa<CXXOperatorCallExpr>(call))
    return std::nullopt;
  std::vector<const NamedDecl*> candidates;
  const Expr* named = call->getCallee()->IgnoreParenImpCasts();
  if (call->getDirectCallee() != nullptr)
    candidates = {call->getDirectCallee()};
  else if (const auto* overloads = dyn_cast<OverloadExpr>(named))
    candidates.assign(overloads->decls_begin(), overloads->decls_end());
  else if (const auto* member = dyn_cast<CXXDependentScopeMemberExpr>(named))
    candidates = HeuristicResolver(labeller.unit.context()).resolveMemberExpr(member);

  for (const NamedDecl* candidate : candidates) {
    const FunctionDecl* callee = candidate->getUnderlyingDecl()->getAsFunction();
    if (callee == nullptr || callee->getIdentifier() == nullptr)
      continue;
    const catalog::Entry* entry = labeller.names.entryOf(*callee);
    if (!labeller.names.isCudas(*callee) && (entry == nullptr || entry->api != catalog::Api::Pack))
      continue;
    const std::string name = catalogName(*callee);
    return CudaCall{*call, *callee, name, name.substr(name.find_last_of(':') + 1)};
  }
  return std::nullopt;
}

const Stmt* findIn(const Stmt* code, llvm::function_ref<bool(const Stmt&)> accept) {
  if (code == nullptr || accept(*code))
    return code;
  for (const Stmt* part : code->children())
    if (const Stmt* found = findIn(part, accept))
      return found;
  return nullptr;
}

const VarDecl* variableOf(const Expr* expression) {
  const auto* name =
      expression != nullptr ? dyn_cast<DeclRefExpr>(expression->IgnoreParenCasts()) : nullptr;
  return name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

} // namespace cudals::features::labels
