#include "cudals/features/cuda_names.h"

#include "cudals/model/hover.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

namespace cudals::features {

using namespace clang;

CudaNames::CudaNames(const frontend::ParsedUnit& unit)
    : unit_(unit), catalog_(catalog::Catalog::withPacks(unit.source().settings.catalogs)) {}

bool CudaNames::isCudas(const NamedDecl& decl) const {
  if (isa<NamespaceDecl>(decl))
    return unit_.isInToolkit(decl.getCanonicalDecl()->getLocation());
  return llvm::any_of(decl.redecls(),
                      [&](const Decl* each) { return unit_.isInToolkit(each->getLocation()); });
}

bool CudaNames::isLibrarys(const NamedDecl& decl) const {
  const Decl& first = *decl.getCanonicalDecl();
  const auto* function = dyn_cast<FunctionDecl>(&first);
  return (function != nullptr && function->isImplicit() && function->getBuiltinID() != 0) ||
         (first.getLocation().isValid() &&
          unit_.sourceManager().isInSystemHeader(first.getLocation())) ||
         isCudas(decl);
}

const catalog::Entry* CudaNames::entryOf(const NamedDecl& decl) const {
  if (decl.getIdentifier() == nullptr || decl.isTemplateParameter() ||
      decl.getParentFunctionOrMethod() != nullptr || isa<ParmVarDecl>(decl))
    return nullptr;
  const std::string name = catalogName(decl);
  const catalog::Entry* entry = catalog_->find(name);
  if (entry != nullptr && entry->api == catalog::Api::Pack)
    return entry;
  if (entry != nullptr && entry->api == catalog::Api::Standard)
    return isLibrarys(decl) ? entry : nullptr;
  if (!isCudas(decl))
    return nullptr;
  return entry != nullptr || name.find(':') != std::string::npos ? entry : catalog_->familyOf(name);
}

const catalog::Entry* CudaNames::entryOf(const frontend::MacroOccurrence& macro) const {
  const catalog::Entry* entry = catalog_->find(macro.name);
  const bool isExact = entry != nullptr;
  if (!isExact)
    entry = catalog_->familyOf(macro.name);
  if (entry == nullptr || entry->api == catalog::Api::Pack)
    return entry;
  const MacroInfo* definition = definitionOf(macro);
  if (definition == nullptr || !macro.definition)
    return isExact || definition != nullptr ? entry : nullptr;
  const SourceLocation location = definition->getDefinitionLoc();
  const bool isStandard =
      entry->api == catalog::Api::Standard && unit_.sourceManager().isInSystemHeader(location);
  return isStandard || unit_.isInToolkit(location) ? entry : nullptr;
}

bool CudaNames::isUsers(std::string_view name) const {
  ASTContext& context = unit_.context();
  const DeclContextLookupResult found =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get(name));
  return !found.empty() &&
         llvm::none_of(found, [&](const NamedDecl* decl) { return isLibrarys(*decl); });
}

bool CudaNames::isMisspelledRuntimeName(std::string_view name) const {
  const project::CompileOptions& options = unit_.source().options;
  const catalog::Entry* family = catalog_->familyOf(name);
  if (!options.toolkit || options.language != project::Language::Cuda || family == nullptr ||
      family->api != catalog::Api::Runtime || catalog_->find(name) != nullptr)
    return false;
  const IdentifierInfo* identifier = unit_.preprocessor().getIdentifierInfo(name);
  return !identifier->hadMacroDefinition() &&
         unit_.context().getTranslationUnitDecl()->lookup(identifier).empty() &&
         !model::toolkitDocumentation(unit_.source(), name);
}

std::optional<frontend::MacroOccurrence> CudaNames::usersMacro(std::string_view name,
                                                               const Range& range) const {
  Preprocessor& preprocessor = unit_.preprocessor();
  const MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  if (macro == nullptr || macro->isBuiltinMacro() ||
      unit_.sourceManager().isInSystemHeader(macro->getDefinitionLoc()))
    return std::nullopt;
  std::optional<Location> definition = unit_.locationOf(macro->getDefinitionLoc());
  if (!definition)
    return std::nullopt;
  return frontend::MacroOccurrence{range, std::string(name), std::move(definition)};
}

const MacroInfo* CudaNames::definitionOf(const frontend::MacroOccurrence& macro) const {
  Preprocessor& preprocessor = unit_.preprocessor();
  const IdentifierInfo* name = preprocessor.getIdentifierInfo(macro.name);
  // Going by the place of the definition also works in the precompiled part of the file.
  const MacroInfo* latest = nullptr;
  for (const MacroDirective* directive = preprocessor.getLocalMacroDirectiveHistory(name);
       directive != nullptr; directive = directive->getPrevious()) {
    const auto* definition = dyn_cast<DefMacroDirective>(directive);
    if (definition == nullptr)
      continue;
    if (latest == nullptr)
      latest = definition->getInfo();
    if (unit_.locationOf(definition->getInfo()->getDefinitionLoc()) == macro.definition)
      return definition->getInfo();
  }
  return macro.definition ? latest : nullptr;
}

std::string catalogName(const NamedDecl& decl) {
  // A conversion's own name has the canonical type, in which template parameters are numbers.
  const auto* conversion = dyn_cast<CXXConversionDecl>(&decl);
  const std::string own = conversion != nullptr
                              ? "operator " + conversion->getConversionType().getAsString(
                                                  decl.getASTContext().getPrintingPolicy())
                              : decl.getNameAsString();
  llvm::StringRef bare = own;
  if (bare.starts_with("cu"))
    for (const char* suffix : {"_ptsz", "_ptds", "_v2", "_v3", "_v4"})
      bare.consume_back(suffix);
  std::string name = bare.str();
  for (const DeclContext* scope = decl.getDeclContext(); scope != nullptr;
       scope = scope->getParent())
    if (const auto* named = dyn_cast<NamedDecl>(scope);
        named != nullptr && named->getIdentifier() != nullptr && !scope->isInlineNamespace() &&
        !scope->isTransparentContext() &&
        !(scope->isNamespace() && named->getName().starts_with("__")))
      name.insert(0, named->getName().str() + "::");
  return name;
}

} // namespace cudals::features
