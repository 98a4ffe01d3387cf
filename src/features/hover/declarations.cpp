#include "cudals/cuda/attributes.h"
#include "cudals/cuda/source_text.h"
#include "cudals/features/hover/parts.h"
#include "cudals/text/strings.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/Support/Path.h>

namespace cudals::features::hover {
namespace {

using namespace clang;
using model::asCode;
using model::Passage;
using Facts = std::vector<std::string>;

constexpr std::size_t kMaxCandidates = 5;
constexpr std::size_t kMaxMembers = 8;

std::string kindOf(const NamedDecl& decl) {
  const char* generic = decl.getDescribedTemplate() != nullptr ? " template" : "";
  if (const auto* function = dyn_cast<FunctionDecl>(&decl)) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    const char* kind = cuda::isKernel(*function)       ? "Kernel"
                       : method == nullptr             ? "Function"
                       : isa<CXXConstructorDecl>(decl) ? "Constructor"
                       : isa<CXXDestructorDecl>(decl)  ? "Destructor"
                       : method->isStatic()            ? "Static method"
                                                       : "Method";
    return std::string(kind) + generic;
  }
  if (const auto* tag = dyn_cast<TagDecl>(&decl)) {
    std::string kind = tag->getKindName().str() + generic;
    kind.front() = llvm::toUpper(kind.front());
    return kind;
  }
  if (decl.isTemplateParameter())
    return "Template parameter";
  if (isa<ParmVarDecl>(decl))
    return "Parameter";
  if (const auto* variable = dyn_cast<VarDecl>(&decl))
    return std::string(cuda::builtinOf(*variable)       ? "Built-in variable"
                       : variable->isStaticDataMember() ? "Static field"
                                                        : "Variable") +
           generic;
  if (isa<TypeDecl>(decl))
    return std::string("Type alias") + generic;
  return isa<FieldDecl, IndirectFieldDecl>(decl) ? "Field"
         : isa<EnumConstantDecl>(decl)           ? "Enumerator"
         : isa<NamespaceBaseDecl>(decl)          ? "Namespace"
         : isa<ConceptDecl>(decl)                ? "Concept"
         : isa<LabelDecl>(decl)                  ? "Label"
         : isa<BindingDecl>(decl)                ? "Variable"
                                                 : "Name";
}

std::string placeOf(const FunctionDecl& function) {
  switch (cuda::executionSpaceOf(function)) {
  case cuda::ExecutionSpace::Kernel:
    return "Runs on the device, once for each thread of a launch.";
  case cuda::ExecutionSpace::Device:
    return "Runs on the device.";
  case cuda::ExecutionSpace::HostDevice:
    return "Runs on the host and on the device.";
  default:
    return function.isConstexpr()
               ? "Runs on the host, and with `--expt-relaxed-constexpr` on the device too."
               : "Runs on the host.";
  }
}

std::string placeOf(const VarDecl& variable) {
  switch (cuda::memorySpaceOf(variable)) {
  case cuda::MemorySpace::Shared:
    return variable.getType()->isIncompleteArrayType()
               ? "In dynamic shared memory: each block has one copy, sized by the launch's third "
                 "slot."
               : "In shared memory: each block has one copy, which all its threads use.";
  case cuda::MemorySpace::Constant:
    return "In constant memory: the host sets it, and all threads read it through a cache.";
  case cuda::MemorySpace::Managed:
    return "In managed memory: both the host and the device can read and write it.";
  case cuda::MemorySpace::Device:
    return "In the device's global memory: all threads share it, and it outlives each launch.";
  default:
    break;
  }
  const auto* function = dyn_cast_if_present<FunctionDecl>(variable.getParentFunctionOrMethod());
  const cuda::ExecutionSpace space =
      function != nullptr ? cuda::executionSpaceOf(*function) : cuda::ExecutionSpace::Host;
  if (variable.isConstexpr() || (function == nullptr && (variable.getType().isConstQualified() ||
                                                         isa<ParmVarDecl>(variable))))
    return {};
  // A layout takes no memory, and a tensor tells where its elements are.
  if (cuteNotationOf(variable.getType(), variable.getASTContext()))
    return {};
  if (space == cuda::ExecutionSpace::Host)
    return variable.getType()->isPointerType() ? "The pointer itself is in host memory."
                                               : "In host memory.";
  if (variable.isStaticLocal())
    return "In the device's global memory: all threads share it.";
  if (space == cuda::ExecutionSpace::Kernel && isa<ParmVarDecl>(variable))
    return variable.getType()->isPointerType()
               ? "A kernel parameter: every thread gets the same pointer, which must lead to "
                 "memory that the device can reach."
               : "A kernel parameter: the launch copies it to the device, the same for every "
                 "thread.";
  if (space == cuda::ExecutionSpace::HostDevice)
    return "Private to each thread, on the host or on the device.";
  return variable.getType()->isArrayType()
             ? "Private to each thread: in registers, or in local memory if it is large or its "
               "indices are not constant."
             : "Private to each thread: in a register, or in local memory if those run out.";
}

bool hasLayout(QualType type) {
  if (type.isNull() || type->isDependentType() || type->isIncompleteType() ||
      type->isFunctionType() || type->isUndeducedType() || type->containsErrors() ||
      !type->isConstantSizeType())
    return false;
  const TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
  return tag == nullptr || !tag->isInvalidDecl();
}

void addFieldLayout(const FieldDecl& field, Facts& facts) {
  const ASTContext& context = field.getASTContext();
  const RecordDecl& record = *field.getParent();
  if (field.isInvalidDecl() || record.isDependentType() ||
      !hasLayout(context.getCanonicalTagType(&record)) || !hasLayout(field.getType()))
    return;
  const ASTRecordLayout& layout = context.getASTRecordLayout(&record);
  const auto offset = static_cast<std::int64_t>(layout.getFieldOffset(field.getFieldIndex()));
  if (field.isBitField()) {
    facts.push_back(fmt::format("Offset: {} and {}", text::counted(offset / 8, "byte"),
                                text::counted(offset % 8, "bit")));
    facts.push_back("Size: " + text::counted(field.getBitWidthValue(), "bit"));
    return;
  }
  const unsigned next = field.getFieldIndex() + 1;
  const auto end = record.isUnion() || next == layout.getFieldCount()
                       ? context.toBits(layout.getSize())
                       : static_cast<std::int64_t>(layout.getFieldOffset(next));
  const auto padding =
      (end - offset - static_cast<std::int64_t>(context.getTypeSize(field.getType()))) / 8;
  facts.push_back("Offset: " + text::counted(offset / 8, "byte"));
  facts.push_back(describeLayout(field.getType(), context) +
                  (padding > 0 ? ", then " + text::counted(padding, "byte") + " of padding" : ""));
}

/// A constant's value, or the one that the variable is known to have where it is named.
std::string valueOf(Context& context, const VarDecl& variable, const Name* use) {
  const Expr* value = use != nullptr ? use->expression : nullptr;
  if (value == nullptr && !isa<ParmVarDecl>(variable))
    value = variable.getInit();
  if (value == nullptr || (use != nullptr && use->role == NameRole::Write))
    return {};
  const bool isFixed =
      variable.getType().isConstQualified() || context.values.onlyValueOf(variable) != nullptr;
  const char* heading = isFixed                       ? "Value"
                        : value == variable.getInit() ? "First value"
                                                      : "Value here";
  if (const std::string constant = constantValueOf(*value, context.unit.context());
      !constant.empty())
    return fmt::format("{}: {}", heading, asCode(constant));
  if (variable.getType()->isIntegerType()) {
    const std::optional<std::int64_t> number = context.values.integer(*value);
    return number ? fmt::format("{}: `{}`", heading, *number) : "";
  }
  const CXXRecordDecl* record = variable.getType()->getAsCXXRecordDecl();
  const std::string extent =
      record != nullptr && record->getName() == "dim3" ? context.values.extent(*value).text() : "";
  return extent.empty() ? "" : fmt::format("{}: {}", heading, extent);
}

void addFunctionFacts(const FunctionDecl& function, Facts& facts) {
  const ASTContext& context = function.getASTContext();
  // The signature has the written types; only what they stand for is news.
  const auto add = [&](const std::string& heading, QualType type) {
    if (const std::optional<std::string> notation = cuteNotationOf(type, context))
      facts.push_back(heading + ": " + asCode(*notation));
    else if (const std::string text = describeType(type, context); text.ends_with(")"))
      facts.push_back(heading + ": " + text);
  };
  add("Returns", function.getReturnType());
  for (const ParmVarDecl* parameter : function.parameters())
    if (!parameter->getName().empty())
      add(asCode(parameter->getName()), parameter->getType());
}

/// The first public fields, or enumerators.
std::string describeMembers(const TagDecl& tag) {
  std::vector<std::string> names;
  for (const Decl* member : tag.decls())
    if (isa<FieldDecl, EnumConstantDecl>(member) &&
        (tag.isEnum() || member->getAccess() == AS_public) &&
        cast<NamedDecl>(member)->getIdentifier() != nullptr)
      names.push_back(asCode(cast<NamedDecl>(member)->getName()));
  if (const std::size_t count = names.size(); count > kMaxMembers) {
    names.resize(kMaxMembers);
    names.push_back(fmt::format("and {} more", count - kMaxMembers));
  }
  return names.empty() ? ""
                       : (tag.isEnum() ? "Enumerators: " : "Fields: ") + llvm::join(names, ", ");
}

/// The type that a variable has, or that a name for a type stands for.
QualType typeBehind(const NamedDecl& decl) {
  if (decl.isInvalidDecl())
    return {};
  if (const auto* value = dyn_cast<ValueDecl>(&decl))
    return value->getType();
  if (const auto* alias = dyn_cast<TypedefNameDecl>(&decl))
    return alias->getUnderlyingType();
  const auto* tag = dyn_cast<TagDecl>(&decl);
  return tag != nullptr ? QualType(decl.getASTContext().getCanonicalTagType(tag)) : QualType();
}

Facts factsOf(Context& context, const NamedDecl& decl, const Name* use) {
  const ASTContext& ast = context.unit.context();
  Facts facts;
  if (const auto* function = dyn_cast<FunctionDecl>(&decl)) {
    if (cuda::isKernel(*function))
      facts = kernelFacts(context, *function);
    else if (!context.names.isCudas(decl))
      addFunctionFacts(*function, facts);
  } else if (const auto* value = dyn_cast<ValueDecl>(&decl);
             value != nullptr && !value->getType().isNull() && !decl.isInvalidDecl()) {
    facts.push_back("Type: " + describeType(value->getType(), ast));
  }
  if (const auto* variable = dyn_cast<VarDecl>(&decl);
      variable != nullptr && !decl.isInvalidDecl()) {
    facts.push_back(valueOf(context, *variable, use));
    if (const CXXRecordDecl* closure = variable->getType()->getAsCXXRecordDecl();
        closure != nullptr && closure->isLambda())
      facts.push_back("Called as " +
                      asCode(cuda::onOneLine(signatureOf(*closure->getLambdaCallOperator()))));
    if (variable->getType()->isArrayType() ||
        cuda::memorySpaceOf(*variable) == cuda::MemorySpace::Shared)
      facts.push_back(describeLayout(variable->getType(), ast));
  } else if (const auto* field = dyn_cast<FieldDecl>(&decl)) {
    if (use != nullptr && use->expression != nullptr && use->role == NameRole::Read)
      if (const auto number = context.values.integer(*use->expression))
        facts.push_back(fmt::format("Value here: `{}`", *number));
    addFieldLayout(*field, facts);
  } else if (const auto* enumerator = dyn_cast<EnumConstantDecl>(&decl)) {
    if (!enumerator->getDeclContext()->isDependentContext())
      facts.push_back(fmt::format("Value: `{}`", llvm::toString(enumerator->getInitVal(), 10)));
  } else if (const auto* alias = dyn_cast<TypedefNameDecl>(&decl)) {
    facts.push_back("Stands for " + describeType(alias->getUnderlyingType(), ast));
    facts.push_back(describeLayout(alias->getUnderlyingType(), ast));
  } else if (const auto* tag = dyn_cast<TagDecl>(&decl)) {
    facts.push_back(describeMembers(*tag));
    facts.push_back(describeLayout(ast.getCanonicalTagType(tag), ast));
  }
  if (std::string reason; decl.isDeprecated(&reason))
    facts.push_back(reason.empty() ? "Deprecated" : "Deprecated: " + reason);
  if (!context.unit.isInFile(decl.getLocation()) && !isa<NamespaceDecl>(decl) &&
      !context.names.isCudas(decl))
    if (const std::optional<Location> place = context.unit.locationOf(decl.getLocation()))
      facts.push_back("Declared in " + asCode(llvm::sys::path::filename(place->path)));
  std::erase(facts, "");
  return facts;
}

catalog::Documentation documentationOf(const NamedDecl& decl) {
  catalog::Documentation documentation = catalog::parseComment(commentOf(decl));
  const auto* function = dyn_cast<FunctionDecl>(decl.getDeclContext());
  if (documentation.empty() && function != nullptr &&
      (isa<ParmVarDecl>(decl) || decl.isTemplateParameter()))
    for (const auto& parameter : catalog::parseComment(commentOf(*function)).parameters)
      if (parameter.name == decl.getName())
        documentation.summary = parameter.text;
  return documentation;
}

void addDocumentation(Context& context, const NamedDecl& decl, model::Hover& hover) {
  const catalog::Entry* entry = context.names.entryOf(decl);
  const bool isCudas = context.names.isCudas(decl);
  const std::size_t before = hover.passages.size();
  if (entry != nullptr || isCudas)
    model::addCudaDocumentation(hover, context.unit.source(), catalogName(decl), entry);
  // Near the toolkit's global names, comments are often banners that belong to others.
  const bool isGlobal = decl.getDeclContext()->getRedeclContext()->isTranslationUnit();
  if (isCudas ? !isGlobal && hover.passages.size() == before
              : entry == nullptr || entry->api == catalog::Api::Pack)
    hover.add(Passage::of(documentationOf(decl)));
}

/// The declaration that says most: a definition has its parameters' names, and a class its bases.
const NamedDecl* fullest(Context& context, const NamedDecl& decl) {
  if (const auto* alias = dyn_cast<TypedefDecl>(&decl);
      alias != nullptr && context.names.isCudas(decl))
    if (const TagDecl* tag = alias->getUnderlyingType()->getAsTagDecl();
        tag != nullptr && tag->getName() == decl.getName())
      return fullest(context, *tag);
  if (const auto* tag = dyn_cast<TagDecl>(&decl); tag != nullptr && tag->getDefinition() != nullptr)
    return tag->getDefinition();
  if (const auto* function = dyn_cast<FunctionDecl>(&decl);
      function != nullptr && function->getDefinition() != nullptr &&
      !context.names.isLibrarys(decl) && !isa<CXXMethodDecl>(decl))
    return function->getDefinition();
  return &decl;
}

model::Hover describeComponent(Context& context, const cuda::BuiltinComponent& component) {
  static constexpr std::array<std::pair<const char*, const char*>, 4> kMeanings{
      {{"threadIdx", "The thread's index in its block"},
       {"blockIdx", "The block's index in the grid"},
       {"blockDim", "The number of threads in a block"},
       {"gridDim", "The number of blocks in the grid"}}};
  const auto& [variable, meaning] = kMeanings.at(static_cast<std::size_t>(component.variable));
  const char axis = "xyz"[component.axis];
  model::Hover hover;
  hover.add(Passage::titled("Built-in variable", fmt::format("`{}.{}`", variable, axis)));
  hover.add(Passage::code(fmt::format("const unsigned int {}.{}", variable, axis)));
  hover.add(Passage::prose(fmt::format("{}, along {}.", meaning, axis)));
  if (const catalog::Entry* entry = context.names.catalog().find(variable))
    hover.add(Passage::prose(entry->pitfall));
  return hover;
}

} // namespace

std::string describeLayout(QualType type, const ASTContext& context) {
  if (!hasLayout(type))
    return {};
  return fmt::format("Size: {}, aligned to {}",
                     model::byteSize(context.getTypeSizeInChars(type).getQuantity()),
                     context.getTypeAlignInChars(type).getQuantity());
}

model::Hover describeDecl(Context& context, const NamedDecl& named, const Name* use) {
  const NamedDecl& decl = *fullest(context, named);
  const std::string qualified = catalogName(decl);
  const std::string name = isa<CXXConversionDecl>(decl)
                               ? qualified.substr(qualified.find("operator"))
                           : decl.getDeclContext()->getRedeclContext()->isTranslationUnit() &&
                                   context.names.isCudas(decl)
                               ? qualified
                               : decl.getNameAsString();
  model::Hover hover;
  hover.add(Passage::titled(kindOf(decl), asCode(name)));
  const auto* function = dyn_cast<FunctionDecl>(&decl);
  const auto* variable = dyn_cast<VarDecl>(&decl);
  hover.add(Passage::code(signatureOf(decl)));
  const bool isBuiltin = variable != nullptr && cuda::builtinOf(*variable);
  const catalog::Entry* entry = context.names.entryOf(decl);
  if (context.isCuda() && !isBuiltin &&
      (entry == nullptr || entry->runsOn == catalog::RunsOn::Unstated))
    hover.add(Passage::prose(function != nullptr   ? placeOf(*function)
                             : variable != nullptr ? placeOf(*variable)
                                                   : ""));
  // An alias for a namespace, such as `cg`, is explained by its target.
  const auto* alias = dyn_cast<NamespaceAliasDecl>(&decl);
  addDocumentation(context, alias != nullptr ? *alias->getNamespace() : decl, hover);
  const ASTContext& ast = context.unit.context();
  if (!isBuiltin && !addCuteType(typeBehind(decl), ast, hover))
    hover.add(Passage::list(factsOf(context, decl, use)));
  return hover;
}

model::Hover describeName(Context& context, const Name& name) {
  if (isa_and_present<MemberExpr>(name.expression))
    if (const auto component = cuda::builtinComponentOf(*name.expression))
      return describeComponent(context, *component);
  model::Hover hover;
  if (name.decls.empty()) {
    hover.add(Passage::titled(name.namesType ? "Dependent type" : "Dependent name",
                              asCode(context.unit.lines().slice(name.range))));
    hover.add(Passage::prose("What it means depends on the template's arguments."));
    return hover;
  }
  // Of CUDA's overloads, one for plain numbers is the best example.
  const NamedDecl* shown = *std::ranges::min_element(name.decls, {}, [&](const NamedDecl* decl) {
    const FunctionDecl* function = decl->getAsFunction();
    const QualType result = function != nullptr ? function->getReturnType() : QualType();
    return std::tuple(!context.names.isCudas(*decl),
                      result.isNull() || !result->isSpecificBuiltinType(BuiltinType::Float),
                      result.isNull() || !result->isArithmeticType());
  });
  hover = describeDecl(context, *shown, &name);
  if (name.decls.size() > 1 && context.names.isLibrarys(*shown)) {
    hover.add(Passage::prose(fmt::format("It has {} overloads here.", name.decls.size())));
    return hover;
  }
  if (name.decls.size() > 1) {
    std::string others;
    for (const NamedDecl* candidate : llvm::ArrayRef(name.decls).take_front(kMaxCandidates))
      if (candidate != shown)
        others += (others.empty() ? "" : "\n") + signatureOf(*candidate);
    hover.add(Passage::prose(fmt::format("One of {} overloads, such as:", name.decls.size())));
    hover.add(Passage::code(others));
  }
  return hover;
}

} // namespace cudals::features::hover
