#include "cudals/cuda/instance_sampler.h"

#include "cudals/cuda/attributes.h"
#include "rules/uses.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SetVector.h>

#include <list>

namespace cudals::cuda {
namespace {

using namespace clang;
using Functions = std::vector<const FunctionDecl*>;

/// For each template. Clang makes about 50 MB of AST in a second.
constexpr std::size_t kBytesPerTemplate = 12 << 20;
constexpr int kInstancesPerTemplate = 64;
/// For all that the checks follow. A function that is left out counts as unknown to them.
constexpr std::size_t kBytesForCallees = 150 << 20;
/// Ends templates that instantiate each other for ever.
constexpr int kMostInstantiations = 20'000;
/// Of the instances that asked for one, as many as an error's notes have room for.
constexpr std::size_t kLongestBacktrace = 12;

bool lacksBody(const FunctionDecl& function) {
  return function.isImplicitlyInstantiable() && !function.isDefined() && !function.isTemplated();
}

/// The project's functions that have bodies and are no templates.
class FunctionLister : public ConstDynamicRecursiveASTVisitor {
public:
  explicit FunctionLister(const frontend::ParsedUnit& unit) : unit_(unit) {
    ShouldVisitTemplateInstantiations = true;
    for (const Decl* decl : unit.parsedDecls())
      TraverseDecl(decl);
  }

  bool TraverseDecl(const Decl* decl) override {
    return decl == nullptr || unit_.isInThirdParty(decl->getLocation()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(decl);
  }
  bool TraverseStmt(const Stmt*) override { return true; }
  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }
  bool TraverseType(QualType, bool) override { return true; }

  bool VisitFunctionDecl(const FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody() && !function->isTemplated())
      functions.insert(function);
    return true;
  }

  llvm::SetVector<const FunctionDecl*> functions;

private:
  const frontend::ParsedUnit& unit_;
};

} // namespace

InstanceSampler::InstanceSampler(frontend::ParsedUnit& unit, Scope scope)
    : unit_(unit), scope_(scope) {
  takeRequests(nullptr);
}

void InstanceSampler::takeRequests(const FunctionDecl* asker) {
  for (const auto& [decl, place] : std::exchange(unit_.sema().PendingInstantiations, {}))
    if (const auto* function = dyn_cast<FunctionDecl>(decl);
        function != nullptr && requests_.try_emplace(function, Request{place, asker}).second)
      waiting_.push_back(function);
}

bool InstanceSampler::isOwn(SourceLocation place) const {
  if (unit_.isInFile(place))
    return true;
  const SourceManager& sources = unit_.sourceManager();
  return scope_ != Scope::File && place.isValid() && !unit_.isInThirdParty(place) &&
         (scope_ == Scope::Project ||
          sources.isBeforeInTranslationUnit(sources.getLocForStartOfFile(unit_.file()), place));
}

bool InstanceSampler::isOwn(const TemplateArgument& argument) {
  switch (argument.getKind()) {
  case TemplateArgument::Type: {
    const QualType type = argument.getAsType().getNonReferenceType();
    const TagDecl* tag = type->getPointeeOrArrayElementType()->getAsTagDecl();
    return tag != nullptr && isOwn(*tag);
  }
  case TemplateArgument::Declaration:
    return isOwn(*argument.getAsDecl());
  case TemplateArgument::Template:
    return argument.getAsTemplate().getAsTemplateDecl() != nullptr &&
           isOwn(*argument.getAsTemplate().getAsTemplateDecl());
  case TemplateArgument::Pack:
    return llvm::any_of(argument.pack_elements(),
                        [&](const TemplateArgument& each) { return isOwn(each); });
  default:
    return false;
  }
}

bool InstanceSampler::isOwn(const Decl& decl) {
  if (const auto [known, isNew] = ownership_.try_emplace(&decl); !isNew)
    return known->second;
  const auto* function = dyn_cast<FunctionDecl>(&decl);
  const FunctionDecl* pattern = function ? function->getTemplateInstantiationPattern() : nullptr;
  ArrayRef<TemplateArgument> arguments;
  if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(&decl))
    arguments = record->getTemplateArgs().asArray();
  else if (function != nullptr && function->getTemplateSpecializationArgs() != nullptr)
    arguments = function->getTemplateSpecializationArgs()->asArray();
  const DeclContext* parent = decl.getDeclContext();
  const bool own = isOwn((pattern != nullptr ? *pattern : decl).getLocation()) ||
                   llvm::any_of(arguments, [&](const auto& each) { return isOwn(each); }) ||
                   (isa<TagDecl, FunctionDecl>(parent) && isOwn(*cast<Decl>(parent)));
  return ownership_[&decl] = own;
}

bool InstanceSampler::canAfford(const FunctionDecl& function) const {
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  const bool isFree = scope_ == Scope::Project && pattern != nullptr &&
                      unit_.sourceManager().isInMainFile(pattern->getLocation());
  const Spent spent = isFree ? Spent() : spent_.lookup(pattern);
  return count_ < kMostInstantiations && spent.instances < kInstancesPerTemplate &&
         spent.bytes < kBytesPerTemplate;
}

void InstanceSampler::instantiate(const FunctionDecl& function) {
  if (!lacksBody(function) || function.isInvalidDecl())
    return;
  Sema& sema = unit_.sema();
  const auto requestOf = [&](const FunctionDecl* each) {
    const auto found = requests_.find(each);
    return found != requests_.end() ? found->second : Request{each->getPointOfInstantiation()};
  };
  Functions askers;
  for (const FunctionDecl* asker = requestOf(&function).asker;
       asker != nullptr && askers.size() < kLongestBacktrace; asker = requestOf(asker).asker)
    askers.push_back(asker);
  // Errors find their way to the user's line through these, as if the instantiations were nested.
  std::list<Sema::InstantiatingTemplate> backtrace;
  for (const FunctionDecl* asker : llvm::reverse(askers))
    backtrace.emplace_front(sema, requestOf(asker).place, const_cast<FunctionDecl*>(asker));

  const llvm::BumpPtrAllocator& memory = unit_.context().getAllocator();
  const std::size_t before = memory.getBytesAllocated();
  sema.InstantiateFunctionDefinition(requestOf(&function).place,
                                     const_cast<FunctionDecl*>(&function), /*Recursive=*/false,
                                     /*DefinitionRequired=*/false, /*AtEndOfTU=*/true);
  while (!backtrace.empty())
    backtrace.pop_front();
  Spent& spent = spent_[function.getTemplateInstantiationPattern()];
  ++spent.instances;
  spent.bytes += memory.getBytesAllocated() - before;
  ++count_;
  takeRequests(&function);
}

void InstanceSampler::sample() {
  for (; !waiting_.empty(); waiting_.pop_front())
    if (const FunctionDecl& function = *waiting_.front(); isOwn(function) && canAfford(function))
      instantiate(function);
}

Functions InstanceSampler::functionsLeadingToFile() const {
  llvm::SetVector<const FunctionDecl*> all = FunctionLister(unit_).functions;
  llvm::DenseMap<const FunctionDecl*, Functions> users;
  for (std::size_t next = 0; next < all.size();) {
    const FunctionDecl* user = all[next++];
    rules::forEachFunctionUse(*user, [&](const rules::FunctionUse& use) {
      const FunctionDecl* used = use.function->getDefinition();
      // A library's function is on the way only if the sample has it.
      if (used == nullptr ||
          (unit_.isInThirdParty(used->getLocation()) && !requests_.contains(used)))
        return;
      users[used].push_back(user);
      all.insert(used);
    });
  }
  llvm::SetVector<const FunctionDecl*> leading;
  for (const FunctionDecl* function : all)
    if (unit_.isInFile(function->getLocation()))
      leading.insert(function);
  for (std::size_t next = 0; next < leading.size();)
    leading.insert_range(users[leading[next++]]);
  Functions ordered;
  for (const FunctionDecl* function : all)
    if (leading.contains(function) && !unit_.isInThirdParty(function->getLocation()))
      ordered.push_back(function);
  return ordered;
}

void InstanceSampler::completeCallees(Functions functions) {
  llvm::DenseSet<const FunctionDecl*> seen(functions.begin(), functions.end());
  const llvm::BumpPtrAllocator& memory = unit_.context().getAllocator();
  const std::size_t limit = memory.getBytesAllocated() + kBytesForCallees;
  for (std::size_t next = 0; next < functions.size() && memory.getBytesAllocated() < limit;) {
    Functions callees;
    rules::forEachFunctionUse(*functions[next++], [&](const rules::FunctionUse& use) {
      if (seen.insert(use.function).second)
        callees.push_back(use.function);
    });
    for (const FunctionDecl* callee : callees) {
      const ExecutionSpace space = executionSpaceOf(*callee);
      const bool isLibrarys = unit_.isInThirdParty(callee->getLocation());
      if (isLibrarys && (space == ExecutionSpace::Kernel ||
                         (space == ExecutionSpace::Host && !callee->isConstexpr())))
        continue;
      if (isOwn(*callee) ? canAfford(*callee) : count_ < kMostInstantiations)
        instantiate(*callee);
      if (const FunctionDecl* definition = callee->getDefinition())
        functions.push_back(definition);
    }
  }
}

} // namespace cudals::cuda
