#include "instance_facts.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/features/hover/parts.h"
#include "cudals/features/inlay_hints.h"
#include "cudals/frontend/type_text.h"
#include "cudals/support/sorting.h"
#include "member_tables.h"
#include "navigation/symbols.h"
#include "navigation/type_decls.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/Template.h>

namespace cudals::features {
namespace {

using namespace clang;
using model::Passage;

constexpr std::size_t kMaxArgumentBytes = 600;

/// Where an instance's code has the parameter's argument, it keeps no name for it.
std::optional<TemplateArgument> argumentFor(const NamedDecl& parameter,
                                            const MultiLevelTemplateArgumentList& arguments) {
  const auto at = [&](const auto* known) -> std::optional<TemplateArgument> {
    const unsigned depth = known->getDepth();
    if (depth >= arguments.getNumLevels() || depth < arguments.getNumRetainedOuterLevels() ||
        !arguments.hasTemplateArgument(depth, known->getIndex()))
      return std::nullopt;
    return arguments(depth, known->getIndex());
  };
  if (const auto* type = dyn_cast<TemplateTypeParmDecl>(&parameter))
    return at(type);
  if (const auto* value = dyn_cast<NonTypeTemplateParmDecl>(&parameter))
    return at(value);
  return at(cast<TemplateTemplateParmDecl>(&parameter));
}

/// The lines inside an arm's braces, or else all of the arm.
std::optional<Range> rangeOfArm(const Stmt& arm, const frontend::ParsedUnit& unit) {
  const std::optional<Range> first = unit.spelledRangeOf(arm.getBeginLoc());
  const std::optional<Range> last = unit.rangeOf(arm.getEndLoc());
  const std::optional<Range> whole = unit.rangeOf(arm.getSourceRange());
  if (!first || !last || !whole)
    return std::nullopt;
  if (unit.lines().slice(*first) != "{" || whole->end.line - whole->start.line < 2)
    return whole;
  const int end = whole->end.line - 1;
  return Range{{whole->start.line + 1, 0}, {end, static_cast<int>(unit.lines().line(end).size())}};
}

class Describer {
public:
  Describer(const frontend::ParsedUnit& unit, const model::InstancesQuery& query,
            model::Instances& instances)
      : unit_(unit), instances_(instances), context_(unit), symbols_(unit),
        members_(unit, query, instances.scopes), written_(namesInFile(unit)) {
    std::erase_if(written_,
                  [](const Name& name) { return name.implicit || !name.dependsOnInstance(); });
    for (const Name& name : written_)
      places_.try_emplace(name.location, name.range);
  }

  void describe(const NamedDecl& instance, model::Template& shown) {
    meanings_.clear();
    declared_.clear();
    std::vector<const Decl*> parts;
    forEachPart(instance, [&](const Decl& part) { parts.push_back(&part); });
    for (const Decl* part : parts) {
      if (const auto* constant = dyn_cast<VarDecl>(part))
        instantiateValue(*constant, unit_);
      forEachName(*part, [&](const Name& name) { add(name); });
      llvm::append_range(shown.hints, inlayHintsInInstance(unit_, *part));
      // Each instance of a generic lambda may take another arm.
      if (const auto* function = dyn_cast<FunctionDecl>(part);
          function && !isLambdaCallOperator(function))
        addDiscardedArms(*function, shown.discarded);
    }
    addWhatTheCodeLacks(instance, shown.range);
    for (const auto& [range, meaning] : meanings_)
      shown.names.push_back({range, meaning});
    sortAndDeduplicate(shown.hints);
    sortAndDeduplicate(shown.discarded);
    shown.failed = instance.isInvalidDecl();
    if (const auto* function = dyn_cast<FunctionDecl>(&instance);
        function && cuda::isKernel(*function))
      shown.mangledName = cuda::mangledName(*function);
  }

private:
  void add(const Name& name) {
    const auto place = places_.find(name.location);
    if (name.implicit || name.dependent || name.decl() == nullptr || name.decl()->isInvalidDecl() ||
        name.decl()->isTemplateParameter() || place == places_.end())
      return;
    // The name of an alias template stands for no one type.
    if (name.decl()->isTemplated())
      return;
    const int meaning = meaningOf(*name.decl());
    meanings_.try_emplace(place->second, meaning);
    if (!name.declares())
      return;
    declared_.try_emplace(name.location, meaning);
    if (const auto* variable = dyn_cast<VarDecl>(name.decl());
        variable != nullptr && variable->getTypeSourceInfo() != nullptr)
      if (const AutoTypeLoc word =
              variable->getTypeSourceInfo()->getTypeLoc().getContainedAutoTypeLoc())
        if (const std::optional<Range> range = unit_.spelledRangeOf(word.getNameLoc()))
          meanings_.try_emplace(*range, meaning);
  }

  /// Template parameters, and the uses of locals in code that is discarded or has failed.
  void addWhatTheCodeLacks(const NamedDecl& instance, const Range& range) {
    const MultiLevelTemplateArgumentList arguments =
        unit_.sema().getTemplateInstantiationArgs(&instance, instance.getLexicalDeclContext());
    const auto first = std::ranges::lower_bound(written_, range.start, {},
                                                [](const Name& name) { return name.range.start; });
    for (auto name = first; name != written_.end() && name->range.start < range.end; ++name) {
      const NamedDecl* decl = name->decl();
      if (decl == nullptr || name->dependent)
        continue;
      if (decl->isTemplateParameter() && !declared_.contains(decl->getLocation()))
        if (const std::optional<TemplateArgument> argument = argumentFor(*decl, arguments))
          declared_[decl->getLocation()] = meaningOf(*decl, *argument);
      if (const auto meaning = declared_.find(decl->getLocation()); meaning != declared_.end())
        meanings_.try_emplace(name->range, meaning->second);
    }
  }

  void addDiscardedArms(const FunctionDecl& function, std::vector<Range>& arms) const {
    cuda::evaluator::walk(function.getBody(), [&](const Stmt& part) {
      const auto* choice = dyn_cast<IfStmt>(&part);
      if (choice == nullptr || !choice->isConstexpr())
        return true;
      if (const std::optional<const Stmt*> taken = choice->getNondiscardedCase(unit_.context()))
        if (const Stmt* other = *taken == choice->getThen() ? choice->getElse() : choice->getThen())
          if (const std::optional<Range> range = rangeOfArm(*other, unit_))
            arms.push_back(*range);
      return true;
    });
  }

  std::vector<model::Target> targetsOf(const Decls& decls) {
    std::vector<model::Target> targets;
    for (const NamedDecl* decl : decls)
      targets.push_back(symbols_.targetOf(*decl));
    return targets;
  }

  int keep(model::Meaning meaning) {
    instances_.meanings.push_back(std::move(meaning));
    return static_cast<int>(instances_.meanings.size()) - 1;
  }

  int meaningOf(const NamedDecl& decl) {
    if (const auto known = byDecl_.find(&decl); known != byDecl_.end())
      return known->second;
    if (const auto* constant = dyn_cast<VarDecl>(&decl))
      instantiateValue(*constant, unit_);
    // Making the table instantiates the class, of which the hover then knows more.
    model::Meaning meaning{.scope = members_.scopeOf(decl)};
    meaning.hover = hover::describeDecl(context_, decl).passages;
    if (!isLocal(decl))
      meaning.targets = targetsOf({&decl});
    if (const auto* function = dyn_cast<FunctionDecl>(&decl))
      meaning.signatures.push_back(members_.signatureOf(*function));
    else
      meaning.types = targetsOf(typesOf({&decl}, unit_.context()));
    return byDecl_[&decl] = keep(std::move(meaning));
  }

  int meaningOf(const NamedDecl& parameter, const TemplateArgument& argument) {
    ASTContext& ast = unit_.context();
    std::string value;
    llvm::raw_string_ostream out(value);
    argument.print(hover::policyOf(ast), out, /*IncludeType=*/false);
    model::Meaning meaning;
    model::Hover hover;
    hover.add(Passage::titled("Template parameter", model::asCode(parameter.getName())));
    hover.add(Passage::code(
        fmt::format("{} = {}", StringRef(hover::signatureOf(parameter)).split(" = ").first.str(),
                    frontend::abbreviated(frontend::readable(value, ast), kMaxArgumentBytes))));
    if (argument.getKind() == TemplateArgument::Type) {
      meaning.scope = members_.scopeOf(argument.getAsType());
      hover::addCuteType(argument.getAsType(), ast, hover);
      Decls types;
      addTypeDecls(argument.getAsType(), ast, types);
      meaning.types = targetsOf(types);
    }
    meaning.hover = std::move(hover.passages);
    return keep(std::move(meaning));
  }

  const frontend::ParsedUnit& unit_;
  model::Instances& instances_;
  hover::Context context_;
  Symbols symbols_;
  MemberTables members_;
  /// The names in the templates as they are written, as far as instances tell more of them.
  std::vector<Name> written_;
  llvm::DenseMap<SourceLocation, Range> places_;
  llvm::DenseMap<const NamedDecl*, int> byDecl_;
  /// Of the instance in hand: by the name's place, and by that of its declaration.
  std::map<Range, int> meanings_;
  llvm::DenseMap<SourceLocation, int> declared_;
};

} // namespace

void describeInstances(const std::vector<FileTemplate>& templates, const frontend::ParsedUnit& unit,
                       const model::InstancesQuery& query, model::Instances& instances) {
  std::optional<Describer> describer;
  for (const FileTemplate& each : templates) {
    model::Template described = each.described;
    if (each.shown != nullptr)
      (describer ? *describer : describer.emplace(unit, query, instances))
          .describe(*each.shown, described);
    instances.templates.push_back(std::move(described));
  }
}

} // namespace cudals::features
