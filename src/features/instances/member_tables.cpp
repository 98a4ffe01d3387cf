#include "member_tables.h"

#include "completion/call_shape.h"
#include "completion/help_text.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/features/hover/parts.h"
#include "cudals/features/signature_help.h"
#include "cudals/frontend/type_text.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/MapVector.h>

namespace cudals::features {
namespace {

using namespace clang;
using Overloads = CompletionPoint::Decls;
using Members = llvm::MapVector<DeclarationName, Overloads>;

/// As in `params.shape.`, which needs the members of a member.
constexpr int kDeepestMember = 2;
constexpr std::size_t kMaxScopes = 2000;
constexpr std::size_t kMaxOverloads = 12;
constexpr std::size_t kMaxTypeBytes = 120;
constexpr std::size_t kMaxSignatureBytes = 240;

/// A library's class has the same members in all its instances, and CuTe makes hundreds of those.
bool isLibrarys(const TagDecl& tag, const frontend::ParsedUnit& unit) {
  return unit.isInThirdParty(tag.getLocation()) ||
         cuda::evaluator::outermostNamespace(tag) == "cute";
}

void addMembers(const TagDecl& tag, bool asWritten, Members& members) {
  Members own;
  for (const Decl* decl : tag.decls()) {
    if (const auto* inner = dyn_cast<EnumDecl>(decl); inner != nullptr && !inner->isScoped())
      addMembers(*inner, asWritten, own);
    const auto* member = dyn_cast<NamedDecl>(decl);
    if (member == nullptr || isa<UsingDecl>(member) ||
        (member->isImplicit() && !isa<IndirectFieldDecl, UsingShadowDecl>(member)) ||
        member->getAccess() == AS_private || member->getAccess() == AS_protected)
      continue;
    const DeclarationName name = member->getDeclName();
    if (name.getCXXOverloadedOperator() != OO_Call &&
        (member->getIdentifier() == nullptr || member->getName().starts_with("_M_") ||
         member->getName().starts_with("__")))
      continue;
    member = member->getUnderlyingDecl();
    Overloads& overloads = own[name];
    if (overloads.empty() || (member->getAsFunction() && overloads.front()->getAsFunction()))
      overloads.push_back(asWritten && !isa<TemplateDecl>(member) ? &writtenDecl(*member) : member);
  }
  // What a class declares hides that of its bases.
  for (auto& entry : own)
    members.insert(std::move(entry));
  if (const auto* record = dyn_cast<CXXRecordDecl>(&tag))
    for (const CXXBaseSpecifier& base : record->bases())
      if (const CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
          parent != nullptr && parent->hasDefinition() && base.getAccessSpecifier() == AS_public)
        addMembers(*parent->getDefinition(), asWritten, members);
}

} // namespace

void instantiateValue(const VarDecl& variable, const frontend::ParsedUnit& unit) {
  if (variable.isStaticDataMember() && variable.getInit() == nullptr && !variable.isTemplated() &&
      !variable.isInvalidDecl() && variable.getInstantiatedFromStaticDataMember() != nullptr &&
      variable.getType().isConstQualified())
    unit.sema().InstantiateVariableDefinition(variable.getLocation(),
                                              const_cast<VarDecl*>(&variable));
}

model::Signature MemberTables::signatureOf(const FunctionDecl& function) const {
  const auto render = [&](const FunctionDecl& shown) {
    return features::signatureOf(shown, unit_.source().options, query_.markdownInSignatures);
  };
  if (cuda::evaluator::outermostNamespace(function) != "cute")
    if (model::Signature signature = render(function); signature.label.size() <= kMaxSignatureBytes)
      return signature;
  return render(*asWritten(&function));
}

model::InstanceMember MemberTables::describe(const Overloads& overloads, int depth) {
  const NamedDecl& first = *overloads.front();
  const ASTContext& context = unit_.context();
  const auto* method = dyn_cast_if_present<CXXMethodDecl>(first.getAsFunction());
  model::InstanceMember member{
      .item = describeMember(overloads),
      .isType = isa<TypeDecl, ClassTemplateDecl, TypeAliasTemplateDecl>(first),
      .needsObject = isa<FieldDecl, IndirectFieldDecl>(first) || (method && !method->isStatic())};
  model::CompletionItem& item = member.item;
  if (const auto* alias = dyn_cast<TypedefNameDecl>(&first); alias && !alias->isTemplated())
    item.type = item.detail =
        alias->getUnderlyingType().getCanonicalType().getAsString(displayPolicy(context));
  for (std::string* text : {&item.type, &item.detail, &item.signature})
    *text = frontend::abbreviated(frontend::readable(*text, context),
                                  text == &item.type ? kMaxTypeBytes : kMaxSignatureBytes);
  if (const auto* constant = dyn_cast<VarDecl>(&first); constant && !constant->isTemplated()) {
    instantiateValue(*constant, unit_);
    if (const std::string value =
            constant->getInit() ? hover::constantValueOf(*constant->getInit(), context) : "";
        !value.empty())
      item.type = item.detail += " = " + StringRef(value).split(" (0x").first.str();
  }
  item.documentation =
      helpText(nullptr, readDocumentation({.comment = commentOf(first)}, unit_.source().options),
               query_.markdownInCompletion);
  for (const NamedDecl* overload : ArrayRef(overloads).take_front(kMaxOverloads))
    if (const FunctionDecl* function = overload->getAsFunction();
        function && !function->isDeleted())
      member.signatures.push_back(signatureOf(*function));
  if (depth < kDeepestMember)
    member.scope = scopeOf(first, depth + 1);
  return member;
}

model::ScopeIndex MemberTables::scopeOf(QualType type, int depth) {
  if (type.isNull() || type->isDependentType() || type->containsErrors())
    return model::kNoScope;
  const TagDecl* tag = type.getNonReferenceType()->getPointeeOrArrayElementType()->getAsTagDecl();
  // A class of traits is often only passed on, and never instantiated.
  if (tag == nullptr ||
      (depth == 0 &&
       !unit_.sema().isCompleteType(tag->getLocation(), unit_.context().getCanonicalTagType(tag))))
    return model::kNoScope;
  tag = tag->getDefinition();
  if (tag == nullptr)
    return model::kNoScope;
  const bool isShared = isLibrarys(*tag, unit_) && &writtenDecl(*tag) != tag &&
                        (depth > 0 || cuda::evaluator::outermostNamespace(*tag) == "cute");
  const Decl* key = isShared ? &writtenDecl(*tag) : tag;
  if (const auto known = known_.find(key); known != known_.end() || scopes_.size() == kMaxScopes)
    return known != known_.end() ? known->second : model::kNoScope;

  const auto index = static_cast<model::ScopeIndex>(scopes_.size());
  known_[key] = index;
  scopes_.emplace_back();
  Members members;
  addMembers(*tag, isShared, members);
  for (const auto& [name, overloads] : members) {
    model::InstanceMember member = describe(overloads, isShared ? kDeepestMember : depth);
    scopes_[index].push_back(std::move(member));
  }
  return index;
}

model::ScopeIndex MemberTables::scopeOf(const NamedDecl& decl, int depth) {
  if (decl.isInvalidDecl())
    return model::kNoScope;
  if (const FunctionDecl* function = decl.getAsFunction())
    return scopeOf(function->getReturnType(), depth);
  if (const auto* value = dyn_cast<ValueDecl>(&decl))
    return scopeOf(value->getType(), depth);
  if (const auto* alias = dyn_cast<TypedefNameDecl>(&decl))
    return scopeOf(alias->getUnderlyingType(), depth);
  const auto* tag = dyn_cast<TagDecl>(&decl);
  return tag != nullptr ? scopeOf(unit_.context().getCanonicalTagType(tag), depth)
                        : model::kNoScope;
}

} // namespace cudals::features
