#include "program.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/AST/Stmt.h>
#include <clang/Lex/Lexer.h>

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;

bool hasLayout(const RecordDecl* record) {
  record = record ? record->getDefinition() : nullptr;
  return record && !record->isInvalidDecl() && record->isCompleteDefinition() &&
         !record->isDependentType();
}

bool hasFixedSize(QualType type) {
  if (type.isNull() || type->isDependentType() || type->containsErrors() ||
      type->isUndeducedType() || type->isPlaceholderType() || type->isFunctionType() ||
      type->isIncompleteType() || type->isVariablyModifiedType())
    return false;
  const RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return !record || hasLayout(record);
}

bool isEmptyClass(QualType type) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && record->isEmpty();
}

/// Most of CuTe's calls are such: static layouts and shapes are empty classes, and what gives one
/// changes nothing.
bool isAllInTypes(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const bool isConstructor = isa<CXXConstructorDecl>(function);
  if (!function.isConstexpr() ||
      !(isConstructor ? method->getParent()->isEmpty() : isEmptyClass(function.getReturnType())) ||
      function.getReturnType()->isReferenceType())
    return false;
  return outermostNamespace(function) == "cute";
}

} // namespace

Program::Program(const frontend::ParsedUnit& unit) : unit_(unit), context_(unit.context()) {}

Origin Program::originOf(const FunctionDecl& function) const {
  const StringRef space = outermostNamespace(function);
  if (space == "std" || space == "__gnu_cxx")
    return Origin::Standard;
  const SourceLocation location = function.getFirstDecl()->getLocation();
  const bool isToolkit = location.isValid() && unit_.isInToolkit(location);
  const bool isSystem = unit_.sourceManager().isInSystemHeader(location) ||
                        (function.getBuiltinID() != 0 && !function.hasBody());
  if (space == "cooperative_groups")
    return Origin::CooperativeGroups;
  if (space == "thrust")
    return Origin::Thrust;
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if ((space == "at" || space == "torch") && isSystem &&
      (isTensor(function.getReturnType()) || takesTensor(function) ||
       (method && isTensor(context_.getCanonicalTagType(method->getParent())))))
    return Origin::PyTorch;
  if (space == "detail" && isSystem && identifierOf(&function) == "scalar_type" &&
      function.getNumParams() == 1 && function.getParamDecl(0)->getType()->isEnumeralType())
    return Origin::PyTorch;
  if (space == "c10" && isSystem &&
      identifierOf(method ? method->getParent() : function.getReturnType()->getAsRecordDecl()) ==
          "TensorOptions")
    return Origin::PyTorch;
  if (space == "c10" && isSystem &&
      llvm::is_contained({"size_to_dim_", "size_from_dim_", "multiply_integers"},
                         identifierOf(&function)))
    return Origin::PyTorch;
  if (space == "cub" || (isToolkit && !space.empty()))
    return Origin::DeviceLibrary;
  if (isToolkit)
    return Origin::Toolkit;
  return isSystem ? Origin::System : Origin::User;
}

const FunctionFacts& Program::factsOf(const FunctionDecl& function) {
  const auto [entry, isNew] = functions_.try_emplace(&function);
  FunctionFacts& facts = entry->second;
  if (!isNew)
    return facts;
  facts.origin = originOf(function);
  facts.name = identifierOf(&function);
  if (const auto* method = dyn_cast<CXXMethodDecl>(&function))
    facts.className = identifierOf(method->getParent());
  else if (facts.origin == Origin::Toolkit || facts.origin == Origin::System)
    facts.known = findCall(facts.name);
  const FunctionDecl* definition = nullptr;
  if (!function.hasBody(definition) || definition->isDependentContext() ||
      (facts.origin == Origin::User && hasErrors(*definition, unit_)))
    return facts;
  facts.definition = definition;
  facts.isAllInTypes = isAllInTypes(*definition);
  if (facts.origin == Origin::User && unit_.pass().isDevice() &&
      executionSpaceOf(function) == ExecutionSpace::HostDevice) {
    const SourceManager& sources = unit_.sourceManager();
    facts.differsOnHost =
        Lexer::getSourceText(sources.getExpansionRange(definition->getSourceRange()), sources,
                             context_.getLangOpts())
            .contains("__CUDA_ARCH__");
  }
  return facts;
}

bool Program::jumps(const Stmt* statement) {
  if (!statement)
    return false;
  const auto [entry, isNew] = jumps_.try_emplace(statement, false);
  if (isNew)
    walk(statement, [&found = entry->second](const Stmt& part) {
      found |= isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(part);
      return !found && !isa<Expr>(part);
    });
  return entry->second;
}

bool Program::readsItsTarget(const BinaryOperator& assignment) {
  const auto [entry, isNew] = updates_.try_emplace(&assignment, false);
  if (isNew)
    walk(assignment.getRHS(), [&, &found = entry->second](const Stmt& part) {
      found |= isSameCode(part, *assignment.getLHS()->IgnoreParens(), context_);
      // What only picks another element is not carried on.
      return !found && !isa<ArraySubscriptExpr>(part);
    });
  return entry->second;
}

std::int64_t Program::sizeOf(QualType type) const {
  if (!type.isNull() && (type->isReferenceType() || type->isPointerType()))
    return 8;
  return hasFixedSize(type) ? context_.getTypeSizeInChars(type).getQuantity() : 0;
}

std::int64_t Program::alignmentOf(QualType type) const {
  return hasFixedSize(type) ? context_.getTypeAlignInChars(type).getQuantity() : 1;
}

std::int64_t Program::offsetOf(const ValueDecl& field) const {
  if (const auto* indirect = dyn_cast<IndirectFieldDecl>(&field)) {
    std::int64_t offset = 0;
    for (const NamedDecl* link : indirect->chain())
      if (const auto* step = dyn_cast<FieldDecl>(link))
        offset += offsetOf(*step);
    return offset;
  }
  const auto& direct = cast<FieldDecl>(field);
  if (!hasLayout(direct.getParent()))
    return 0;
  return context_.getASTRecordLayout(direct.getParent()).getFieldOffset(direct.getFieldIndex()) / 8;
}

std::int64_t Program::offsetOfBase(const CXXRecordDecl& derived,
                                   const CXXBaseSpecifier& base) const {
  const CXXRecordDecl* record = base.getType()->getAsCXXRecordDecl();
  if (!hasLayout(&derived) || !hasLayout(record))
    return 0;
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&derived);
  return (base.isVirtual() ? layout.getVBaseClassOffset(record) : layout.getBaseClassOffset(record))
      .getQuantity();
}

bool Program::leavesOf(QualType type, SmallVectorImpl<Leaf>& leaves, std::size_t limit,
                       std::int64_t offset) const {
  if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    if (array->getZExtSize() > limit)
      return false;
    const std::int64_t stride = sizeOf(array->getElementType());
    for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
      if (!leavesOf(array->getElementType(), leaves, limit, offset + index * stride))
        return false;
    return true;
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record) {
    leaves.push_back({offset, type});
    return leaves.size() <= limit && !type->isArrayType();
  }
  if (!hasLayout(record) || record->isUnion())
    return false;
  return llvm::all_of(record->bases(),
                      [&](const CXXBaseSpecifier& base) {
                        return leavesOf(base.getType(), leaves, limit,
                                        offset + offsetOfBase(*record, base));
                      }) &&
         llvm::all_of(record->fields(), [&](const FieldDecl* field) {
           return !field->isBitField() &&
                  leavesOf(field->getType(), leaves, limit, offset + offsetOf(*field));
         });
}

} // namespace cudals::cuda::evaluator
