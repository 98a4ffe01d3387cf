#include "cudals/cuda/evaluator/syntax.h"

#include "cudals/frontend/parsed_unit.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>
#include <clang/AST/Attr.h>

namespace cudals::cuda::evaluator {

using namespace clang;

StringRef identifierOf(const NamedDecl* decl) {
  return decl && decl->getIdentifier() ? decl->getName() : StringRef();
}

std::string plainNameOf(const NamedDecl* decl) {
  std::string name = identifierOf(decl).lower();
  std::erase(name, '_');
  return name;
}

const ValueDecl* holderNamedBy(const Stmt& code) {
  const auto* member = dyn_cast<MemberExpr>(&code);
  return member != nullptr ? member->getMemberDecl() : variableNamedBy(code);
}

StringRef outermostNamespace(const Decl& decl) {
  StringRef name;
  for (const DeclContext* scope = decl.getDeclContext(); scope; scope = scope->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(scope))
      name = space->getName();
  return name;
}

void walk(const Stmt* root, llvm::function_ref<bool(const Stmt&)> visit) {
  SmallVector<const Stmt*, 32> waiting{root};
  while (!waiting.empty()) {
    const Stmt* statement = waiting.pop_back_val();
    if (!statement || !visit(*statement))
      continue;
    const std::size_t first = waiting.size();
    for (const Stmt* child : statement->children())
      waiting.push_back(child);
    std::reverse(waiting.begin() + first, waiting.end());
  }
}

bool hasPart(const Stmt* root, llvm::function_ref<bool(const Stmt&)> isWanted) {
  bool found = false;
  walk(root, [&](const Stmt& part) {
    found = found || isWanted(part);
    return !found;
  });
  return found;
}

std::optional<std::int64_t> unrollingOf(const AttributedStmt* attributes,
                                        const ASTContext& context) {
  const auto* hint =
      attributes != nullptr ? getSpecificAttr<LoopHintAttr>(attributes->getAttrs()) : nullptr;
  if (hint == nullptr)
    return std::nullopt;
  const Expr* count = hint->getValue();
  return hint->getState() == LoopHintAttr::Disable ? 1
         : count != nullptr && !count->isValueDependent()
             ? count->EvaluateKnownConstInt(context).getExtValue()
             : 0;
}

bool isDataOfHostVector(const Expr* pointer) {
  const auto* call =
      dyn_cast_or_null<CXXMemberCallExpr>(pointer ? pointer->IgnoreParenCasts() : nullptr);
  const auto* vector =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(call ? call->getRecordDecl() : nullptr);
  const auto isStandard = [](const NamedDecl* decl, StringRef name) {
    return identifierOf(decl) == name && decl->isInStdNamespace();
  };
  return isStandard(vector, "vector") && vector->getTemplateArgs().size() == 2 &&
         identifierOf(call->getMethodDecl()) == "data" &&
         isStandard(vector->getTemplateArgs()[1].getAsType()->getAsRecordDecl(), "allocator");
}

const VarDecl* variableNamedBy(const Stmt& code) {
  const auto* name = dyn_cast<DeclRefExpr>(&code);
  return name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

bool isSameCode(const Stmt& one, const Stmt& other, const ASTContext& context) {
  if (one.getStmtClass() != other.getStmtClass())
    return false;
  std::array<llvm::FoldingSetNodeID, 2> profiles;
  one.Profile(profiles[0], context, true);
  other.Profile(profiles[1], context, true);
  return profiles[0] == profiles[1];
}

bool hasWord(StringRef name, std::initializer_list<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) { return name.contains(word); });
}

std::string signatureOf(const FunctionDecl& function) {
  std::string signature = function.getQualifiedNameAsString();
  for (const TemplateArgument& argument : function.getTemplateSpecializationArgs()
                                              ? function.getTemplateSpecializationArgs()->asArray()
                                              : ArrayRef<TemplateArgument>()) {
    llvm::raw_string_ostream stream(signature);
    argument.print(function.getASTContext().getPrintingPolicy(), stream << ' ', false);
  }
  for (const ParmVarDecl* parameter : function.parameters())
    signature += ", " + parameter->getType().getCanonicalType().getUnqualifiedType().getAsString();
  return signature;
}

bool isOnlyRead(const VarDecl& variable, const FunctionDecl& function) {
  bool isOnlyRead = true;
  walk(function.getBody(), [&](const Stmt& part) {
    const auto* load = dyn_cast<ImplicitCastExpr>(&part);
    isOnlyRead &= variableNamedBy(part) != &variable;
    return !load || load->getCastKind() != CK_LValueToRValue ||
           !isa<DeclRefExpr>(load->getSubExpr()->IgnoreParens());
  });
  return isOnlyRead || variable.getType().isConstQualified();
}

std::optional<int> axisOf(const Expr& written, Builtin variable) {
  const Expr* expression = written.IgnoreParenCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(expression))
    if (const auto* local = dyn_cast<VarDecl>(name->getDecl()); local && local->getInit())
      expression = local->getInit()->IgnoreParenCasts();
  const auto* member = dyn_cast<MemberExpr>(expression);
  const std::optional<BuiltinComponent> component =
      member != nullptr ? builtinComponentOf(*member) : std::nullopt;
  return component && component->variable == variable ? std::optional(component->axis)
                                                      : std::nullopt;
}

bool isStream(QualType type) {
  return type->isPointerType() &&
         identifierOf(type->getPointeeType()->getAsRecordDecl()) == "CUstream_st";
}

bool isTensor(QualType type) {
  const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  const StringRef name = identifierOf(record);
  return (name == "Tensor" || name == "TensorBase") && outermostNamespace(*record) == "at";
}

bool takesTensor(const FunctionDecl& function) {
  return llvm::any_of(function.parameters(),
                      [](const ParmVarDecl* parameter) { return isTensor(parameter->getType()); });
}

bool hasErrors(const FunctionDecl& function, const frontend::ParsedUnit& unit) {
  if (function.isInvalidDecl())
    return true;
  const auto isError = [](const model::Diagnostic& diagnostic) {
    return diagnostic.severity == model::Severity::Error;
  };
  if (std::ranges::none_of(unit.diagnostics(), isError))
    return false;
  const std::optional<Location> location = unit.locationOf(function.getSourceRange());
  if (!location)
    return false;
  if (unit.hasUnshownErrorIn(*location))
    return true;
  const auto isInside = [&](const model::Note& note) {
    return note.location.path == location->path &&
           location->range.touches(note.location.range.start);
  };
  const bool isInFile = unit.isInFile(function.getLocation());
  return std::ranges::any_of(unit.diagnostics(), [&](const model::Diagnostic& diagnostic) {
    return isError(diagnostic) && (isInFile ? location->range.touches(diagnostic.range.start)
                                            : std::ranges::any_of(diagnostic.notes, isInside));
  });
}

} // namespace cudals::cuda::evaluator
