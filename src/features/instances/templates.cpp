#include "templates.h"

#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/features/names.h"
#include "cudals/frontend/type_text.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

namespace cudals::features {
namespace {

using namespace clang;

/// More are of no use in a list to choose from.
constexpr std::size_t kMaxListed = 200;
constexpr std::size_t kMaxNameBytes = 2000;

const NamedDecl* patternOf(const Decl& instance) {
  if (const auto* function = dyn_cast<FunctionDecl>(&instance))
    return function->getTemplateInstantiationPattern();
  const auto* record = dyn_cast<CXXRecordDecl>(&instance);
  return record != nullptr ? record->getTemplateInstantiationPattern() : nullptr;
}

std::optional<std::string> namespacesAround(const NamedDecl& pattern) {
  std::string names;
  for (const DeclContext* scope = pattern.getDeclContext(); !scope->isTranslationUnit();
       scope = scope->getParent()) {
    if (isa<RecordDecl>(scope))
      return std::nullopt;
    if (const auto* space = dyn_cast<NamespaceDecl>(scope); space && !space->isAnonymousNamespace())
      names.insert(0, space->getNameAsString() + (names.empty() ? "" : "::"));
  }
  return names;
}

class TemplateLister {
public:
  explicit TemplateLister(const frontend::ParsedUnit& unit) : unit_(unit) {}

  void visit(const Decl& decl) {
    if (const auto* generic = dyn_cast<RedeclarableTemplateDecl>(&decl))
      return visit(*generic->getTemplatedDecl(), *generic);
    visit(decl, decl);
  }

  std::vector<FileTemplate> templates;

private:
  void visit(const Decl& decl, const Decl& whole) {
    const bool hasParameters = &decl != &whole || isa<ClassTemplatePartialSpecializationDecl>(decl);
    if (const auto* function = dyn_cast<FunctionDecl>(&decl)) {
      // A plain member belongs to the instance of its class, if the file has that.
      const auto* owner = dyn_cast<CXXRecordDecl>(function->getDeclContext());
      if (function->doesThisDeclarationHaveABody() && function->isTemplated() &&
          (hasParameters || (owner != nullptr && !unit_.isInFile(owner->getLocation()))))
        add(*function, whole);
      return;
    }
    const auto* record = dyn_cast<CXXRecordDecl>(&decl);
    if (record != nullptr &&
        (!record->isThisDeclarationADefinition() || patternOf(*record) != nullptr))
      return;
    if (record != nullptr && hasParameters)
      add(*record, whole);
    if (isa<CXXRecordDecl, NamespaceDecl, LinkageSpecDecl>(decl))
      for (const Decl* member : cast<DeclContext>(decl).noload_decls())
        if (!member->isImplicit())
          visit(*member);
  }

  void add(const NamedDecl& pattern, const Decl& whole) {
    const std::optional<Range> name = unit_.rangeOf(pattern.getLocation());
    const std::optional<Range> range = unit_.rangeOf(whole.getSourceRange());
    if (!name || !range || pattern.isInvalidDecl())
      return;
    const std::string qualified = pattern.getQualifiedNameAsString();
    templates.push_back({&pattern,
                         {.id = fmt::format("{}#{}", qualified, namesakes_[qualified]++),
                          .name = pattern.getNameAsString(),
                          .namespaces = namespacesAround(pattern),
                          .isClass = isa<CXXRecordDecl>(pattern),
                          .nameRange = *name,
                          .range = *range}});
  }

  const frontend::ParsedUnit& unit_;
  std::map<std::string, int> namesakes_;
};

const Decl* outermostTemplateOf(const NamedDecl& pattern) {
  const Decl* found = nullptr;
  for (const auto* scope = cast<DeclContext>(&pattern); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* partial = dyn_cast<ClassTemplatePartialSpecializationDecl>(scope))
      found = partial->getSpecializedTemplate();
    else if (const TemplateDecl* described = cast<Decl>(scope)->getDescribedTemplate())
      found = described;
  }
  return found != nullptr ? found->getCanonicalDecl() : nullptr;
}

std::string nameOf(const NamedDecl& instance) {
  return frontend::abbreviated(frontend::instanceName(instance), kMaxNameBytes);
}

class InstanceChooser {
public:
  InstanceChooser(std::vector<FileTemplate>& templates, cuda::InstanceSampler& sampler)
      : templates_(templates), sampler_(sampler) {
    for (FileTemplate& each : templates)
      byPattern_[each.pattern] = &each;
  }

  void listInstances() {
    llvm::SetVector<const Decl*> outermost;
    for (FileTemplate& each : templates_) {
      each.instances.clear();
      each.described.instances.clear();
      outermost.insert(outermostTemplateOf(*each.pattern));
    }
    for (const Decl* generic : outermost)
      if (generic != nullptr)
        addInstancesIn(*generic);
  }

  /// Shows `instance`, and then what it uses of the templates that show none yet.
  void show(const NamedDecl& instance) {
    FileTemplate* owner = byPattern_.lookup(patternOf(instance));
    if (owner == nullptr || owner->shown != nullptr || instance.isTemplated())
      return;
    owner->shown = &instance;
    if (const auto* function = dyn_cast<FunctionDecl>(&instance))
      sampler_.instantiate(*function);
    if (const auto* parent = dyn_cast<CXXRecordDecl>(instance.getDeclContext()))
      show(*parent);
    forEachPart(instance, [&](const Decl& part) { showWhatIsUsedBy(part); });
  }

  void showWhatIsUsedBy(const Decl& user) {
    llvm::SetVector<const NamedDecl*> used;
    forEachName(user, [&](const Name& name) {
      if (name.decl() == nullptr || name.dependent)
        return;
      used.insert(name.decl());
      if (const auto* owner = dyn_cast<CXXRecordDecl>(name.decl()->getDeclContext()))
        used.insert(owner);
    });
    for (const NamedDecl* decl : used)
      if (isInstance(*decl))
        show(*decl);
  }

  /// The first that belongs to the shown instance of its class, if it has one.
  const NamedDecl* defaultOf(const FileTemplate& each) const {
    for (const NamedDecl* instance : each.instances)
      if (const FileTemplate* owner =
              byPattern_.lookup(patternOf(*cast<Decl>(instance->getDeclContext())));
          owner == nullptr || owner->shown == cast<Decl>(instance->getDeclContext()))
        return instance;
    return each.instances.empty() ? nullptr : each.instances.front();
  }

private:
  /// Overload resolution also makes specializations, which nothing uses.
  static bool isInstance(const Decl& decl) {
    if (decl.isTemplated())
      return false;
    if (const auto* function = dyn_cast<FunctionDecl>(&decl))
      return function->isUsed() || function->isDefined() || function->isInvalidDecl();
    const auto* record = dyn_cast<CXXRecordDecl>(&decl);
    return record != nullptr && record->hasDefinition();
  }

  void addInstancesIn(const Decl& decl) {
    if (const auto* functions = dyn_cast<FunctionTemplateDecl>(&decl)) {
      for (const FunctionDecl* each : functions->specializations())
        addInstancesIn(*each);
    } else if (const auto* classes = dyn_cast<ClassTemplateDecl>(&decl)) {
      for (const ClassTemplateSpecializationDecl* each : classes->specializations())
        addInstancesIn(*each);
    } else if (isInstance(decl)) {
      if (FileTemplate* owner = byPattern_.lookup(patternOf(decl));
          owner != nullptr && owner->instances.size() < kMaxListed) {
        owner->instances.push_back(cast<NamedDecl>(&decl));
        owner->described.instances.push_back(nameOf(cast<NamedDecl>(decl)));
      }
      if (const auto* record = dyn_cast<CXXRecordDecl>(&decl))
        for (const Decl* member : record->getDefinition()->decls())
          if (!member->isImplicit())
            addInstancesIn(*member);
    }
  }

  std::vector<FileTemplate>& templates_;
  cuda::InstanceSampler& sampler_;
  llvm::DenseMap<const NamedDecl*, FileTemplate*> byPattern_;
};

} // namespace

std::vector<FileTemplate> templatesOf(const frontend::ParsedUnit& unit) {
  TemplateLister lister(unit);
  for (const Decl* decl : unit.topLevelDecls())
    lister.visit(*decl);
  return std::move(lister.templates);
}

void chooseInstances(std::vector<FileTemplate>& templates, const model::InstancesQuery& query,
                     const frontend::ParsedUnit& unit, cuda::InstanceSampler& sampler) {
  InstanceChooser chooser(templates, sampler);
  const SourceManager& sources = unit.sourceManager();
  const FileID main = sources.getMainFileID();
  for (const Decl* decl : unit.parsedDecls())
    if (const auto [file, offset] = sources.getDecomposedExpansionLoc(decl->getLocation());
        file == main &&
        offset + unit.source().epilogue.size() >= sources.getBufferData(main).size())
      chooser.showWhatIsUsedBy(*decl);
  for (FileTemplate& each : templates)
    each.described.isWritten = each.shown != nullptr;
  sampler.sample();
  chooser.listInstances();
  for (FileTemplate& each : llvm::reverse(templates))
    if (const auto chosen = query.chosen.find(each.described.id); chosen != query.chosen.end())
      for (const auto& [instance, name] : llvm::zip(each.instances, each.described.instances))
        if (name == chosen->second)
          chooser.show(*instance);
  // Users come after what they use.
  for (FileTemplate& each : llvm::reverse(templates))
    if (const NamedDecl* instance = chooser.defaultOf(each))
      chooser.show(*instance);

  sampler.sample();
  chooser.listInstances();
  for (FileTemplate& each : templates) {
    if (const NamedDecl* instance = chooser.defaultOf(each))
      chooser.show(*instance);
    if (each.shown == nullptr)
      continue;
    each.described.shown = nameOf(*each.shown);
    if (!llvm::is_contained(each.described.instances, each.described.shown))
      each.described.instances.push_back(each.described.shown);
  }
}

void forEachPart(const NamedDecl& instance, llvm::function_ref<void(const Decl&)> visit) {
  if (const auto* record = dyn_cast<CXXRecordDecl>(&instance)) {
    for (const Decl* member : record->getDefinition()->decls())
      if (isa<CXXRecordDecl, FunctionDecl>(member) && !member->isImplicit() &&
          (isa<FunctionDecl>(member) || cast<CXXRecordDecl>(member)->hasDefinition()))
        forEachPart(*cast<NamedDecl>(member), visit);
      else if (!member->isImplicit() && !isa<TemplateDecl>(member))
        visit(*member);
    return;
  }
  const auto* function = cast<FunctionDecl>(&instance);
  const bool hasBody = function->hasBody(function);
  visit(*function);
  // A failed instantiation leaves no body, but the declarations that came before the error.
  if (!hasBody)
    for (const Decl* local : function->decls())
      if (isa<VarDecl, TypedefNameDecl>(local) && !isa<ParmVarDecl>(local) &&
          !local->isInvalidDecl())
        visit(*local);
  cuda::evaluator::walk(function->getBody(), [&](const Stmt& part) {
    const auto* lambda = dyn_cast<LambdaExpr>(&part);
    if (lambda == nullptr || !lambda->isGenericLambda())
      return true;
    const auto calls = lambda->getDependentCallOperator()->specializations();
    if (const auto first =
            llvm::find_if(calls, [](const FunctionDecl* each) { return each->hasBody(); });
        first != calls.end())
      forEachPart(**first, visit);
    return false;
  });
}

} // namespace cudals::features
