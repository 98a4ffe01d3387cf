#include "symbols.h"

#include "cudals/cuda/attributes.h"
#include "cudals/index/file_index.h"
#include "cudals/text/strings.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Index/USRGeneration.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/HeuristicResolver.h>
#include <fmt/format.h>

namespace cudals::features {
namespace {

using namespace clang;
using model::SymbolKind;

/// Enough to meet the types that a template is used with, and a bound for those with thousands.
constexpr int kMaxInstantiations = 32;
constexpr std::size_t kMaxSignatureLength = 200;

SymbolKind kindOf(const NamedDecl& decl) {
  if (isa<NamespaceDecl, NamespaceAliasDecl>(decl))
    return SymbolKind::Namespace;
  if (const auto* tag = dyn_cast<TagDecl>(&decl))
    return tag->isEnum()    ? SymbolKind::Enum
           : tag->isClass() ? SymbolKind::Class
                            : SymbolKind::Struct;
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl))
    return SymbolKind::Constructor;
  if (isa<FunctionDecl>(decl))
    return !decl.getDeclName().isIdentifier() ? SymbolKind::Operator
           : isa<CXXMethodDecl>(decl)         ? SymbolKind::Method
                                              : SymbolKind::Function;
  if (isa<EnumConstantDecl>(decl))
    return SymbolKind::Enumerator;
  if (decl.isTemplateParameter())
    return SymbolKind::TypeParameter;
  if (isa<TypeDecl>(decl))
    return SymbolKind::TypeAlias;
  if (isa<ConceptDecl>(decl))
    return SymbolKind::Concept;
  if (isa<LabelDecl>(decl))
    return SymbolKind::Label;
  if (decl.isCXXClassMember())
    return SymbolKind::Field;
  const auto* variable = dyn_cast<VarDecl>(&decl);
  return isa<FieldDecl>(decl)                             ? SymbolKind::Field
         : variable != nullptr && variable->isConstexpr() ? SymbolKind::Constant
                                                          : SymbolKind::Variable;
}

model::Specifier specifierOf(const NamedDecl& decl) {
  using model::Specifier;
  if (const auto* function = dyn_cast<FunctionDecl>(&decl);
      function != nullptr && cuda::hasExplicitSpace(*function)) {
    switch (cuda::executionSpaceOf(*function)) {
    case cuda::ExecutionSpace::Kernel:
      return Specifier::Kernel;
    case cuda::ExecutionSpace::Device:
      return Specifier::Device;
    case cuda::ExecutionSpace::HostDevice:
      return Specifier::HostDevice;
    case cuda::ExecutionSpace::Host:
      break;
    }
  } else if (const auto* variable = dyn_cast<VarDecl>(&decl)) {
    switch (cuda::memorySpaceOf(*variable)) {
    case cuda::MemorySpace::Device:
      return Specifier::Device;
    case cuda::MemorySpace::Shared:
      return Specifier::Shared;
    case cuda::MemorySpace::Constant:
      return Specifier::Constant;
    case cuda::MemorySpace::Managed:
      return Specifier::Managed;
    case cuda::MemorySpace::None:
      break;
    }
  }
  return Specifier::None;
}

std::string nameOf(const NamedDecl& decl) {
  // In a template, Clang's name for a constructor has the template's arguments.
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl))
    return (isa<CXXDestructorDecl>(decl) ? "~" : "") +
           cast<CXXMethodDecl>(decl).getParent()->getNameAsString();
  return decl.getNameAsString();
}

std::string scopeOf(const NamedDecl& decl) {
  std::string scope;
  for (const DeclContext* context = decl.getDeclContext(); context != nullptr;
       context = context->getParent()) {
    const auto* named = dyn_cast<NamedDecl>(context);
    if (const auto* tag = dyn_cast<TagDecl>(context); tag != nullptr && tag->getName().empty())
      named = tag->getTypedefNameForAnonDecl();
    if (named == nullptr || named->getDeclName().isEmpty() || context->isTransparentContext() ||
        context->isInlineNamespace())
      continue;
    scope = scope.empty() ? nameOf(*named) : nameOf(*named) + "::" + scope;
  }
  return scope;
}

std::string signatureOf(const NamedDecl& decl) {
  QualType type;
  if (const auto* value = dyn_cast<ValueDecl>(&decl); value && !isa<EnumConstantDecl>(decl))
    type = value->getType();
  else if (const auto* alias = dyn_cast<TypedefNameDecl>(&decl))
    type = alias->getUnderlyingType();
  if (type.isNull())
    return {};
  PrintingPolicy policy = decl.getASTContext().getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.SuppressUnwrittenScope = true;
  std::string text = type.getAsString(policy);
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl) && text.starts_with("void "))
    text.erase(0, 5);
  return text::shortened(text, kMaxSignatureLength);
}

const NamedDecl* definitionOf(const NamedDecl& decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(&decl))
    return function->getDefinition();
  if (const auto* tag = dyn_cast<TagDecl>(&decl))
    return tag->getDefinition();
  const auto* variable = dyn_cast<VarDecl>(&decl);
  if (variable == nullptr || isLocal(decl))
    return &decl;
  if (const VarDecl* definition = variable->getDefinition())
    return definition;
  for (const VarDecl* each : variable->redecls())
    if (each->isThisDeclarationADefinition() == VarDecl::TentativeDefinition)
      return each;
  // A constant member needs no definition besides its declaration.
  return variable->hasInit() ? variable : nullptr;
}

/// A destructor's location is that of its `~`, and its name is the next token.
SourceLocation tokenOf(const NamedDecl& decl) {
  if (!isa<CXXDestructorDecl>(decl) || decl.isImplicit())
    return decl.getLocation();
  const ASTContext& context = decl.getASTContext();
  const std::optional<Token> next =
      Lexer::findNextToken(decl.getLocation(), context.getSourceManager(), context.getLangOpts());
  return next ? next->getLocation() : decl.getLocation();
}

/// Those that the source has, first to last.
std::vector<const NamedDecl*> declarationsOf(const NamedDecl& decl) {
  // A namespace is opened again in every file.
  if (isLocal(decl) || isa<NamespaceDecl>(decl))
    return {&decl};
  std::vector<const NamedDecl*> declarations;
  for (const Decl* each = decl.getMostRecentDecl(); each != nullptr; each = each->getPreviousDecl())
    if (!each->isImplicit() || !isa<FunctionDecl>(each) || isa<CXXMethodDecl>(each))
      declarations.push_back(cast<NamedDecl>(each));
  std::ranges::reverse(declarations);
  return declarations;
}

void forEachInstantiation(const Decl& decl, llvm::function_ref<void(const FunctionDecl&)> visit) {
  const auto visitSome = [&](const auto& specializations) {
    int count = 0;
    for (const auto* each : specializations)
      if (isTemplateInstantiation(each->getTemplateSpecializationKind()) &&
          ++count <= kMaxInstantiations)
        forEachInstantiation(*each, visit);
  };
  if (const auto* functions = dyn_cast<FunctionTemplateDecl>(&decl)) {
    visitSome(functions->specializations());
  } else if (const auto* classes = dyn_cast<ClassTemplateDecl>(&decl)) {
    visitSome(classes->specializations());
  } else if (const auto* function = dyn_cast<FunctionDecl>(&decl)) {
    const FunctionDecl* definition = nullptr;
    if (function->isTemplateInstantiation() && function->hasBody(definition))
      visit(*definition);
  } else if (const auto* record = dyn_cast<CXXRecordDecl>(&decl)) {
    for (const Decl* member : record->decls())
      if (!member->isImplicit())
        forEachInstantiation(*member, visit);
  }
}

/// The outermost template of a function or class that `decl` is, or is in.
const Decl* templateAround(const NamedDecl& decl) {
  const Decl* found = nullptr;
  for (const auto* context = dyn_cast<DeclContext>(&decl); context != nullptr;
       context = context->getParent()) {
    if (const auto* partial = dyn_cast<ClassTemplatePartialSpecializationDecl>(context))
      found = partial->getSpecializedTemplate();
    else if (const TemplateDecl* described = cast<Decl>(context)->getDescribedTemplate())
      found = described;
  }
  return found != nullptr ? found->getCanonicalDecl() : nullptr;
}

} // namespace

bool isLocal(const NamedDecl& decl) {
  if (isa<ParmVarDecl, LabelDecl>(decl) || decl.isTemplateParameter())
    return true;
  // Each kernel's `extern __shared__` array is its own, whatever the linkage says.
  const auto* variable = dyn_cast<VarDecl>(&decl);
  if (decl.isLocalExternDecl())
    return variable != nullptr && cuda::memorySpaceOf(*variable) == cuda::MemorySpace::Shared;
  return decl.getParentFunctionOrMethod() != nullptr;
}

const NamedDecl& principalOf(const NamedDecl& decl) {
  const NamedDecl* principal = &writtenDecl(decl);
  const NamedDecl* general = nullptr;
  if (const auto* guide = dyn_cast<CXXDeductionGuideDecl>(principal)) {
    general = guide->getDeducedTemplate();
  } else if (const auto* function = dyn_cast<FunctionDecl>(principal)) {
    general = function->getPrimaryTemplate();
    if (general == nullptr)
      general = function->getInstantiatedFromMemberFunction();
    if (const auto* dependent = function->getDependentSpecializationInfo();
        dependent != nullptr && dependent->getCandidates().size() == 1)
      general = dependent->getCandidates().front();
  } else if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(principal)) {
    general = record->getSpecializedTemplate();
  } else if (const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(principal)) {
    general = variable->getSpecializedTemplate();
  }
  if (general != nullptr)
    principal = &writtenDecl(*general);
  if (isa<NamespaceDecl>(principal))
    return *cast<NamedDecl>(principal->getCanonicalDecl());
  const std::vector<const NamedDecl*> declarations = declarationsOf(*principal);
  return declarations.empty() ? *principal : *declarations.front();
}

llvm::SmallVector<const NamedDecl*, 2> parentsOf(const NamedDecl& decl) {
  llvm::SmallVector<const NamedDecl*, 2> parents;
  if (const auto* method = dyn_cast<CXXMethodDecl>(&decl))
    llvm::append_range(parents, method->getCanonicalDecl()->overridden_methods());
  if (const auto* record = dyn_cast<CXXRecordDecl>(&decl); record && record->hasDefinition())
    for (const CXXBaseSpecifier& base : record->bases())
      if (const TagDecl* tag =
              HeuristicResolver(decl.getASTContext()).resolveTypeToTagDecl(base.getType()))
        parents.push_back(tag);
  return parents;
}

SourceRange extentOf(const NamedDecl& decl) {
  const TemplateDecl* described = decl.getDescribedTemplate();
  return described != nullptr ? described->getSourceRange() : decl.getSourceRange();
}

std::optional<frontend::MacroOccurrence> macroNamed(const frontend::ParsedUnit& unit,
                                                    std::string_view word) {
  Preprocessor& preprocessor = unit.preprocessor();
  const MacroInfo* info = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(word));
  if (info == nullptr || info->getDefinitionLoc().isInvalid())
    return std::nullopt;
  return frontend::MacroOccurrence{.name = std::string(word),
                                   .definition = unit.locationOf(info->getDefinitionLoc())};
}

void forEachMeaning(const Decl& decl, llvm::function_ref<void(const Name&)> report) {
  llvm::DenseSet<SourceLocation> dependent;
  llvm::SmallSetVector<const Decl*, 8> templates;
  forEachName(decl, [&](const Name& name) {
    report(name);
    if (!name.dependent || name.container == nullptr)
      return;
    dependent.insert(name.location);
    if (const Decl* around = templateAround(*name.container))
      templates.insert(around);
  });
  for (const Decl* each : templates)
    forEachInstantiation(*each, [&](const FunctionDecl& function) {
      forEachName(function, [&](const Name& name) {
        if (!name.dependent && !name.implicit && dependent.contains(name.location))
          report(name);
      });
    });
}

model::SymbolId Symbols::idOf(const NamedDecl& decl) {
  if (const auto known = ids_.find(&decl); known != ids_.end())
    return known->second;
  const NamedDecl& principal = principalOf(decl);
  const SourceManager& sources = unit_.sourceManager();
  const SourceLocation place = sources.getFileLoc(principal.getLocation());
  const auto path = [&] { return realPathOf(sources.getFilename(place)); };
  llvm::SmallString<128> usr;
  std::string key;
  if (isLocal(principal) || clang::index::generateUSRForDecl(&principal, usr)) {
    const SourceLocation spelling = sources.getSpellingLoc(principal.getLocation());
    key = fmt::format(
        "{}@{}@{}@{}", principal.getNameAsString(), path(), sources.getFileOffset(place),
        sources.isWrittenInScratchSpace(spelling) ? 0 : sources.getFileOffset(spelling));
  } else {
    // Clang tells the private names of two files apart only by the files' last components.
    key = usr.str().str() + (principal.getFormalLinkage() == Linkage::Internal ? path() : "");
  }
  return ids_[&decl] = index::hashOf(key);
}

model::Symbol Symbols::describe(const NamedDecl& decl) {
  const NamedDecl& principal = principalOf(decl);
  model::Symbol symbol{.id = idOf(decl),
                       .name = nameOf(principal),
                       .signature = signatureOf(writtenDecl(decl)),
                       .kind = kindOf(principal),
                       .specifier = specifierOf(principal)};
  if (isLocal(principal)) {
    symbol.reach = model::Reach::Local;
  } else {
    symbol.scope = scopeOf(principal);
    if (principal.getFormalLinkage() == Linkage::Internal)
      symbol.reach = model::Reach::TranslationUnit;
  }
  // What a system header's macro declares in the project's file is the project's.
  const SourceLocation place = unit_.sourceManager().getFileLoc(principal.getLocation());
  if (place.isValid() && unit_.isInToolkit(place))
    symbol.owner = model::Owner::Toolkit;
  else if (unit_.sourceManager().isInSystemHeader(place))
    symbol.owner = model::Owner::System;
  return symbol;
}

model::Target Symbols::targetOf(const NamedDecl& decl) {
  model::Target target{.symbol = describe(decl)};
  const NamedDecl& written = writtenDecl(decl);
  for (const NamedDecl* family : {&principalOf(decl), &written})
    for (const NamedDecl* each : declarationsOf(*family))
      if (std::optional<Location> location = locateName(tokenOf(*each));
          location && !llvm::is_contained(target.declarations, *location))
        target.declarations.push_back(std::move(*location));
  if (const NamedDecl* definition = definitionOf(written);
      definition && !target.declarations.empty())
    target.definition = locateName(tokenOf(*definition));
  return target;
}

model::Target Symbols::targetOf(const frontend::MacroOccurrence& macro) {
  model::Target target{
      .symbol = {.name = macro.name, .kind = SymbolKind::Macro, .owner = ownerOfMacro(macro)}};
  if (macro.definition) {
    target.definition = {realPathOf(macro.definition->path), macro.definition->range};
    target.declarations.push_back(*target.definition);
  }
  // The definitions in one file, as on the two sides of an `#ifdef`, are one macro.
  target.symbol.id = index::hashOf(
      fmt::format("#{}@{}", macro.name, macro.definition ? target.definition->path : ""));
  return target;
}

model::Owner Symbols::ownerOfMacro(const frontend::MacroOccurrence& macro) {
  if (projectFiles_.empty()) {
    projectFiles_.insert(realPathOf(unit_.source().path));
    for (const model::Dependency& dependency : unit_.dependencies(false))
      projectFiles_.insert(realPathOf(dependency.path));
  }
  if (macro.definition && projectFiles_.contains(realPathOf(macro.definition->path)))
    return model::Owner::Project;
  Preprocessor& preprocessor = unit_.preprocessor();
  const MacroInfo* info = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(macro.name));
  if (info != nullptr && info->getDefinitionLoc().isValid() &&
      unit_.isInToolkit(info->getDefinitionLoc()))
    return model::Owner::Toolkit;
  return macro.definition ? model::Owner::System : model::Owner::Project;
}

std::optional<Location> Symbols::locateName(SourceLocation name) {
  std::optional<Location> location =
      name.isValid() ? unit_.locationOf(unit_.sourceManager().getFileLoc(name)) : std::nullopt;
  if (location)
    location->path = realPathOf(location->path);
  return location;
}

const std::string& Symbols::realPathOf(llvm::StringRef path) {
  const auto [entry, isNew] = realPaths_.try_emplace(path);
  if (isNew && !path.empty())
    entry->second = realPath(path);
  return entry->second;
}

} // namespace cudals::features
