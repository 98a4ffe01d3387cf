#include "cudals/features/names.h"

#include "cudals/cuda/written_code_visitor.h"
#include "cudals/features/name_role.h"
#include "cudals/features/region.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/HeuristicResolver.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::features {
namespace {

using namespace clang;
using Decls = llvm::ArrayRef<const NamedDecl*>;

bool isDefinition(const NamedDecl& decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(&decl))
    return function->isThisDeclarationADefinition();
  if (const auto* parameter = dyn_cast<ParmVarDecl>(&decl)) {
    const auto* function = dyn_cast<FunctionDecl>(parameter->getDeclContext());
    return function != nullptr && function->isThisDeclarationADefinition();
  }
  if (const auto* variable = dyn_cast<VarDecl>(&decl))
    return variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly;
  if (const auto* tag = dyn_cast<TagDecl>(&decl))
    return tag->isThisDeclarationADefinition();
  return true;
}

bool isContainer(const Decl& decl) {
  if (const auto* variable = dyn_cast<VarDecl>(&decl))
    return !variable->isLocalVarDeclOrParm();
  if (const auto* method = dyn_cast<CXXMethodDecl>(&decl))
    return !method->getParent()->isLambda();
  return isa<FunctionDecl, TagDecl, NamespaceDecl, FieldDecl>(decl);
}

/// Looks through using-declarations, templates and the name that a class has inside itself.
const NamedDecl* normalized(const NamedDecl* decl) {
  while (const auto* shadow = dyn_cast_if_present<UsingShadowDecl>(decl))
    decl = shadow->getTargetDecl();
  if (const auto* generic = dyn_cast_if_present<TemplateDecl>(decl);
      generic != nullptr && generic->getTemplatedDecl() != nullptr)
    return generic->getTemplatedDecl();
  if (const auto* record = dyn_cast_if_present<CXXRecordDecl>(decl);
      record != nullptr && record->isInjectedClassName())
    return cast<CXXRecordDecl>(record->getDeclContext());
  return decl;
}

class NameVisitor : public cuda::WrittenCodeVisitor {
public:
  NameVisitor(ASTContext& context, const Region* region,
              llvm::function_ref<void(const Name&)> report)
      : context_(context), resolver_(context), region_(region), report_(report) {}

  void traverseTopLevel(const Decl& decl) {
    container_ = nullptr;
    for (const DeclContext* scope = decl.getLexicalDeclContext();
         scope != nullptr && container_ == nullptr; scope = scope->getLexicalParent())
      container_ = dyn_cast<NamedDecl>(scope);
    TraverseDecl(&decl);
  }

  bool TraverseDecl(const Decl* decl) override {
    if (decl == nullptr || (region_ != nullptr && !region_->mayTouch(*decl)))
      return true;
    if (const auto* named = dyn_cast<NamedDecl>(decl); named != nullptr && !decl->isImplicit())
      declare(*named);
    const llvm::SaveAndRestore inside(container_,
                                      isContainer(*decl) ? cast<NamedDecl>(decl) : container_);
    return WrittenCodeVisitor::TraverseDecl(decl);
  }

  bool TraverseStmt(const Stmt* statement) override {
    if (statement == nullptr || traverseAsLaunchSlots(*statement))
      return true;
    if (region_ != nullptr && !region_->mayTouch(*statement))
      return true;
    path_.push_back(statement);
    WrittenCodeVisitor::TraverseStmt(statement);
    path_.pop_back();
    return true;
  }

  bool TraverseAttr(const Attr* attribute) override {
    return attribute == nullptr || attribute->isInherited() ||
           WrittenCodeVisitor::TraverseAttr(attribute);
  }

  bool TraverseNestedNameSpecifierLoc(NestedNameSpecifierLoc qualifier) override {
    if (const NamespaceAndPrefixLoc space = qualifier.getAsNamespaceAndPrefix())
      use(qualifier.getLocalBeginLoc(), space.Namespace);
    return WrittenCodeVisitor::TraverseNestedNameSpecifierLoc(qualifier);
  }

  bool TraverseTemplateArgumentLoc(const TemplateArgumentLoc& argument) override {
    const TemplateArgument& value = argument.getArgument();
    if (value.getKind() == TemplateArgument::Template ||
        value.getKind() == TemplateArgument::TemplateExpansion)
      use(argument.getTemplateNameLoc(),
          value.getAsTemplateOrTemplatePattern().getAsTemplateDecl());
    return WrittenCodeVisitor::TraverseTemplateArgumentLoc(argument);
  }

  bool TraverseConstructorInitializer(const CXXCtorInitializer* initializer) override {
    if (initializer->isAnyMemberInitializer())
      emit({.location = initializer->getMemberLocation(), .role = NameRole::Write},
           initializer->getAnyMember());
    return WrittenCodeVisitor::TraverseConstructorInitializer(initializer);
  }

  bool VisitConceptReference(const ConceptReference* reference) override {
    return use(reference->getConceptNameLoc(), reference->getNamedConcept());
  }

  bool VisitTypeLoc(TypeLoc type) override {
    if (const auto tag = type.getAs<TagTypeLoc>())
      return use(tag.getNameLoc(), tag.getDecl()->getIdentifier() ? tag.getDecl() : nullptr);
    if (const auto alias = type.getAs<TypedefTypeLoc>())
      return use(alias.getNameLoc(), alias.getDecl());
    if (const auto imported = type.getAs<UsingTypeLoc>())
      return use(imported.getNameLoc(), imported.getDecl());
    if (const auto imported = type.getAs<UnresolvedUsingTypeLoc>())
      return use(imported.getNameLoc(), imported.getDecl());
    if (const auto parameter = type.getAs<TemplateTypeParmTypeLoc>();
        parameter && parameter.getDecl() != nullptr && !parameter.getDecl()->isImplicit())
      return use(parameter.getNameLoc(), parameter.getDecl());
    if (const auto deduced = type.getAs<DeducedTemplateSpecializationTypeLoc>())
      return use(deduced.getTemplateNameLoc(),
                 deduced.getTypePtr()->getTemplateName().getAsTemplateDecl());
    if (const auto generic = type.getAs<TemplateSpecializationTypeLoc>())
      useTemplate(generic);
    else if (const auto member = type.getAs<DependentNameTypeLoc>())
      emit({.location = member.getNameLoc(), .dependent = true, .namesType = true},
           resolver_.resolveDependentNameType(member.getTypePtr()));
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr* name) override {
    // Some expressions hide a variable of the compiler's, as a range `for` does.
    if (isa<VarDecl>(name->getDecl()) && name->getDecl()->isImplicit())
      return true;
    return useAsExpression(*name, name->getNameInfo(), name->getDecl(), false);
  }

  bool VisitMemberExpr(const MemberExpr* name) override {
    return useAsExpression(*name, name->getMemberNameInfo(), name->getMemberDecl(), false);
  }

  bool VisitOverloadExpr(const OverloadExpr* name) override {
    const llvm::SmallVector<const NamedDecl*> candidates(name->decls());
    return useAsExpression(*name, name->getNameInfo(), candidates, candidates.size() != 1);
  }

  bool VisitDependentScopeDeclRefExpr(const DependentScopeDeclRefExpr* name) override {
    return useAsExpression(*name, name->getNameInfo(), resolver_.resolveDeclRefExpr(name), true);
  }

  bool VisitCXXDependentScopeMemberExpr(const CXXDependentScopeMemberExpr* name) override {
    return useAsExpression(*name, name->getMemberNameInfo(), resolver_.resolveMemberExpr(name),
                           true);
  }

  /// A launch through a variable is one of each kernel that the variable may hold.
  bool VisitCallExpr(const CallExpr* call) override {
    const std::optional<cuda::LaunchSyntax> launch = cuda::asLaunchOrWrapped(*call);
    if (!launch || !isa<DeclRefExpr>(launch->callee))
      return true;
    for (const Expr* kernel : launch->kernelNames) {
      const auto* set = dyn_cast<OverloadExpr>(kernel);
      if (kernel != launch->callee)
        emit({.location = launch->callee->getExprLoc(), .role = NameRole::Launch, .implicit = true},
             set != nullptr
                 ? llvm::SmallVector<const NamedDecl*>(set->decls())
                 : llvm::SmallVector<const NamedDecl*>{cast<DeclRefExpr>(kernel)->getDecl()});
    }
    return true;
  }

  bool VisitCXXConstructExpr(const CXXConstructExpr* construction) override {
    const SourceRange brackets = construction->getParenOrBraceRange();
    const Stmt* parent = path_.size() > 1 ? path_[path_.size() - 2] : nullptr;
    SourceLocation location = construction->getLocation();
    if (isa<CXXTemporaryObjectExpr>(construction) || isa_and_present<CXXNewExpr>(parent))
      location = brackets.getBegin();
    else if (const auto* cast = dyn_cast_if_present<CXXFunctionalCastExpr>(parent))
      location = cast->getLParenLoc();
    else if (brackets.isInvalid() && construction->getNumArgs() > 0 &&
             !isa<CXXDefaultArgExpr>(construction->getArg(0)))
      return true; // A conversion or a copy has no token of its own.
    emit({.location = location,
          .role = NameRole::Call,
          .expression = construction,
          .implicit = true},
         construction->getConstructor());
    return true;
  }

  bool VisitDesignatedInitExpr(const DesignatedInitExpr* initializer) override {
    for (const DesignatedInitExpr::Designator& designator : initializer->designators())
      if (designator.isFieldDesignator())
        emit({.location = designator.getFieldLoc(),
              .role = NameRole::Write,
              .dependent = designator.getFieldDecl() == nullptr},
             designator.getFieldDecl());
    return true;
  }

  bool VisitOffsetOfExpr(const OffsetOfExpr* offset) override {
    for (unsigned index = 0; index < offset->getNumComponents(); ++index)
      if (const OffsetOfNode& part = offset->getComponent(index);
          part.getKind() == OffsetOfNode::Field)
        use(part.getEndLoc(), part.getField());
    return true;
  }

  bool VisitSizeOfPackExpr(const SizeOfPackExpr* size) override {
    return use(size->getPackLoc(), size->getPack());
  }

  bool VisitLabelStmt(const LabelStmt* label) override {
    emit({.location = label->getIdentLoc(), .role = NameRole::Definition}, label->getDecl());
    return true;
  }

  bool VisitGotoStmt(const GotoStmt* jump) override {
    return use(jump->getLabelLoc(), jump->getLabel());
  }

  bool VisitAddrLabelExpr(const AddrLabelExpr* address) override {
    return use(address->getLabelLoc(), address->getLabel());
  }

private:
  void emit(Name name, Decls decls) {
    for (const NamedDecl* decl : decls)
      if (const NamedDecl* meant = normalized(decl);
          meant != nullptr && !llvm::is_contained(name.decls, meant))
        name.decls.push_back(meant);
    name.container = container_;
    if (name.location.isValid() && (name.dependent || !name.decls.empty()))
      report_(name);
  }

  bool use(SourceLocation location, const NamedDecl* decl) {
    emit({.location = location}, decl);
    return true;
  }

  /// A destructor's location is that of its `~`.
  SourceLocation tokenOf(DeclarationName name, SourceLocation location) const {
    if (name.getNameKind() != DeclarationName::CXXDestructorName)
      return location;
    const std::optional<Token> next =
        Lexer::findNextToken(location, context_.getSourceManager(), context_.getLangOpts());
    return next ? next->getLocation() : location;
  }

  bool spellsOperator(SourceLocation location) const {
    llvm::SmallString<16> buffer;
    const SourceManager& sources = context_.getSourceManager();
    return location.isValid() && Lexer::getSpelling(sources.getSpellingLoc(location), buffer,
                                                    sources, context_.getLangOpts()) == "operator";
  }

  bool useAsExpression(const Expr& expression, const DeclarationNameInfo& info, Decls decls,
                       bool dependent) {
    const DeclarationName name = info.getName();
    if (name.isEmpty())
      return true;
    const bool implicit = !name.isIdentifier() &&
                          name.getNameKind() != DeclarationName::CXXDestructorName &&
                          !spellsOperator(info.getLoc());
    // An unwritten conversion has no token, and a dependent operator may mean anything.
    if (implicit && (isa<OverloadExpr>(expression) ||
                     name.getNameKind() == DeclarationName::CXXConversionFunctionName))
      return true;
    emit({.location = tokenOf(name, info.getLoc()),
          .role = roleOfUse(path_),
          .expression = &expression,
          .dependent = dependent,
          .implicit = implicit},
         decls);
    return true;
  }

  void useTemplate(TemplateSpecializationTypeLoc written) {
    const TemplateSpecializationType& type = *written.getTypePtr();
    const SourceLocation location = written.getTemplateNameLoc();
    const TemplateDecl* generic = type.getTemplateName().getAsTemplateDecl();
    if (generic == nullptr)
      emit({.location = location, .dependent = true, .namesType = true},
           resolver_.resolveTemplateSpecializationType(&type));
    else if (isa<ClassTemplateDecl>(generic) && type.getAsCXXRecordDecl() != nullptr)
      use(location, type.getAsCXXRecordDecl());
    else
      use(location, generic);
  }

  void declare(const NamedDecl& decl) {
    const SourceLocation location = tokenOf(decl.getDeclName(), decl.getLocation());
    if (const auto* directive = dyn_cast<UsingDirectiveDecl>(&decl)) {
      use(directive->getIdentLocation(), directive->getNominatedNamespaceAsWritten());
    } else if (const auto* imported = dyn_cast<UsingDecl>(&decl)) {
      emit({.location = location}, llvm::SmallVector<const NamedDecl*>(imported->shadows()));
    } else if (const auto* unresolved = dyn_cast<UnresolvedUsingValueDecl>(&decl)) {
      emit({.location = location, .dependent = true}, resolver_.resolveUsingValueDecl(unresolved));
    } else if (const auto* guide = dyn_cast<CXXDeductionGuideDecl>(&decl)) {
      use(location, guide->getDeducedTemplate());
    } else if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&decl);
               instance != nullptr && !instance->isExplicitSpecialization()) {
      use(location, instance);
    } else if (!decl.getDeclName().isEmpty() &&
               !isa<RedeclarableTemplateDecl, UsingEnumDecl, LabelDecl>(decl)) {
      emit({.location = location,
            .role = isDefinition(decl) ? NameRole::Definition : NameRole::Declaration},
           &decl);
    }
    if (const auto* alias = dyn_cast<NamespaceAliasDecl>(&decl))
      use(alias->getTargetNameLoc(), alias->getAliasedNamespace());
  }

  ASTContext& context_;
  HeuristicResolver resolver_;
  const Region* region_;
  llvm::function_ref<void(const Name&)> report_;
  const NamedDecl* container_ = nullptr;
  /// The statements that are being traversed, outermost first.
  std::vector<const Stmt*> path_;
};

/// Joins the entries that give one token one meaning, as when a macro uses its argument twice.
void addOrMerge(std::vector<Name>& names, Name name) {
  for (Name& earlier : llvm::reverse(names)) {
    if (earlier.range != name.range)
      break;
    const bool same = earlier.decls == name.decls ||
                      (earlier.declares() && name.decl() != nullptr &&
                       earlier.decl()->getCanonicalDecl() == name.decl()->getCanonicalDecl());
    if (!same)
      continue;
    if (earlier.role == NameRole::Read)
      earlier = std::move(name);
    return;
  }
  names.push_back(std::move(name));
}

std::vector<Name> collect(const frontend::ParsedUnit& unit, const std::optional<Range>& range) {
  std::vector<Name> found;
  const auto keep = [&](const Name& name) {
    const std::optional<Range> spelled = unit.spelledRangeOf(name.location);
    if (!spelled || (range && (spelled->end < range->start || range->end < spelled->start)))
      return;
    // After a typo, Clang goes on with the name that was probably meant.
    const IdentifierInfo* meant = name.decl() != nullptr ? name.decl()->getIdentifier() : nullptr;
    if (meant != nullptr && !name.implicit &&
        meant->getName() != llvm::StringRef(unit.lines().slice(*spelled)))
      return;
    found.push_back(name);
    found.back().range = *spelled;
  };
  const std::optional<Region> region = range ? std::optional(Region(unit, *range)) : std::nullopt;
  NameVisitor visitor(unit.context(), region ? &*region : nullptr, keep);
  for (const Decl* decl : unit.topLevelDecls())
    visitor.traverseTopLevel(*decl);

  auto ordered = llvm::to_vector(llvm::make_pointer_range(found));
  std::ranges::sort(ordered, {}, [](const Name* name) {
    return std::tuple(name->range, name->implicit, !name->declares(), name);
  });
  std::vector<Name> names;
  for (Name* name : ordered)
    addOrMerge(names, std::move(*name));
  return names;
}

} // namespace

bool Name::dependsOnInstance() const {
  if (dependent || decl() == nullptr || decl()->isTemplateParameter() ||
      (expression != nullptr && expression->isInstantiationDependent()))
    return true;
  if (const auto* alias = dyn_cast<TypedefNameDecl>(decl()))
    return alias->getUnderlyingType()->isInstantiationDependentType();
  if (isa<FunctionDecl, TagDecl>(decl()))
    return !declares() && decl()->isTemplated();
  if (isa<EnumConstantDecl>(decl()))
    return decl()->isTemplated();
  const auto* value = dyn_cast<ValueDecl>(decl());
  if (value == nullptr)
    return false;
  const auto* variable = dyn_cast<VarDecl>(value);
  const Expr* first = variable != nullptr ? variable->getInit() : nullptr;
  return value->getType().isNull() || value->getType()->isInstantiationDependentType() ||
         value->getType()->isUndeducedType() ||
         (first != nullptr && first->isInstantiationDependent());
}

std::vector<Name> namesInFile(const frontend::ParsedUnit& unit) {
  return collect(unit, std::nullopt);
}

std::vector<Name> namesIn(const frontend::ParsedUnit& unit, const Range& range) {
  return collect(unit, range);
}

std::optional<Name> nameAt(const frontend::ParsedUnit& unit, Position position) {
  const std::vector<Name> names = namesIn(unit, {position, position});
  const auto best = std::ranges::min_element(names, {}, [&](const Name& name) {
    return std::pair(name.implicit, name.range.end == position);
  });
  return best == names.end() ? std::nullopt : std::optional(*best);
}

void forEachName(const Decl& decl, llvm::function_ref<void(const Name&)> report) {
  NameVisitor(decl.getASTContext(), nullptr, report).traverseTopLevel(decl);
}

} // namespace cudals::features
