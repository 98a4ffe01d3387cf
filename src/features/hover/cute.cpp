#include "cudals/cute/notation.h"
#include "cudals/features/hover/parts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::features::hover {
namespace {

using namespace clang;
using model::asCode;
using model::Passage;

const ClassTemplateSpecializationDecl* cuteClassOf(QualType type) {
  if (type.isNull() || type->isDependentType())
    return nullptr;
  const auto* record = dyn_cast_if_present<ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsCXXRecordDecl());
  const auto* space =
      record != nullptr ? dyn_cast<NamespaceDecl>(record->getDeclContext()) : nullptr;
  return space != nullptr && space->getName() == "cute" ? record : nullptr;
}

std::string spelledOut(QualType type, const ASTContext& context) {
  PrintingPolicy policy = policyOf(context);
  policy.SuppressDefaultTemplateArgs = false;
  return type.getNonReferenceType().getCanonicalType().getUnqualifiedType().getAsString(policy);
}

/// A thread's slice has the members of what it is a slice of, which is its first argument.
QualType memberType(const CXXRecordDecl* record, DeclarationName name) {
  if (record == nullptr || !record->hasDefinition())
    return {};
  if (const auto* alias = record->lookup(name).find_first<TypedefNameDecl>())
    return alias->getUnderlyingType();
  for (const CXXBaseSpecifier& base : record->getDefinition()->bases())
    if (const QualType type = memberType(base.getType()->getAsCXXRecordDecl(), name);
        !type.isNull())
      return type;
  const auto* slice = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (slice == nullptr || slice->getName() != "ThrCopy" ||
      slice->getTemplateArgs()[0].getKind() != TemplateArgument::Type)
    return {};
  return memberType(slice->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl(), name);
}

} // namespace

std::optional<std::string> cuteNotationOf(QualType type, const ASTContext& context) {
  return cuteClassOf(type) != nullptr ? cute::notationOf(spelledOut(type, context)) : std::nullopt;
}

bool addCuteType(QualType type, const ASTContext& context, model::Hover& hover) {
  const ClassTemplateSpecializationDecl* record = cuteClassOf(type);
  if (record == nullptr)
    return false;
  const std::optional<cute::Description> described =
      cute::describe(spelledOut(type, context), [&](std::string_view name) {
        const QualType member = memberType(record, &context.Idents.get(name));
        return member.isNull() ? std::string() : spelledOut(member, context);
      });
  if (!described)
    return false;
  // An alias does not instantiate its class, whose members are then not known.
  const bool lacksMembers =
      !record->hasDefinition() && described->printed.find('\n') != std::string::npos;
  const std::optional<std::string> line = cuteNotationOf(type, context);
  if (lacksMembers && !line)
    return false;
  hover.add(Passage::prose(fmt::format("A CuTe {}:", described->kind)));
  hover.add(Passage::code(lacksMembers ? *line : described->printed));
  std::vector<std::string> facts;
  for (const auto& [heading, number] :
       {std::pair("Size", described->size), std::pair("Cosize", described->cosize),
        std::pair("Threads", described->threads)})
    if (number)
      facts.push_back(fmt::format("{}: {}", heading, *number));
  if (!described->element.empty())
    facts.push_back("Elements: " + asCode(described->element));
  if (!described->memory.empty())
    facts.push_back("In " + described->memory);
  if (const auto [swizzle, unit] = StringRef(described->swizzle).split(", "); !swizzle.empty())
    facts.push_back(fmt::format("Swizzle: {}, {}", asCode(swizzle), unit.str()));
  // On one line, so that the drawing shows without scrolling.
  hover.add(Passage::prose(llvm::join(facts, " · ")));
  hover.add(Passage::prose(described->caption));
  hover.add(Passage::code(described->drawing));
  return true;
}

} // namespace cudals::features::hover
