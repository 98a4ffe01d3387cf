#include "cudals/cuda/known_values.h"

#include "cudals/cuda/attributes.h"
#include "cudals/cuda/known_values/changes.h"
#include "cudals/cuda/written_code_visitor.h"
#include "cudals/frontend/parsed_unit.h"
#include "survey.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::cuda {
namespace {

using namespace clang;
using known::Constant;

/// How the file uses its functions and its global variables.
struct FileUses : WrittenCodeVisitor {
  llvm::DenseMap<const FunctionDecl*, std::vector<const CallExpr*>> calls;
  llvm::DenseMap<const Decl*, std::size_t> mentions;
  std::vector<const Stmt*> code;
  bool definesMain = false;

  explicit FileUses(const frontend::ParsedUnit& unit) {
    ShouldVisitTemplateInstantiations = true;
    for (const Decl* decl : unit.topLevelDecls())
      TraverseDecl(decl);
  }

  bool VisitCallExpr(const CallExpr* call) override {
    if (const FunctionDecl* callee = call->getDirectCallee())
      calls[callee->getCanonicalDecl()].push_back(call);
    return true;
  }
  bool VisitDeclRefExpr(const DeclRefExpr* name) override {
    if (isa<FunctionDecl>(name->getDecl()))
      ++mentions[name->getDecl()->getCanonicalDecl()];
    return true;
  }
  bool VisitOverloadExpr(const OverloadExpr* name) override {
    for (const NamedDecl* candidate : name->decls())
      ++mentions[candidate->getCanonicalDecl()];
    return true;
  }
  bool VisitFunctionDecl(const FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody()) {
      definesMain = definesMain || function->isMain();
      code.push_back(function->getBody());
    }
    return true;
  }
  bool VisitVarDecl(const VarDecl* variable) override {
    if (variable->isFileVarDecl())
      code.push_back(variable->getInit());
    return true;
  }
  bool TraverseConstructorInitializer(const CXXCtorInitializer* initializer) override {
    code.push_back(initializer->getInit());
    return WrittenCodeVisitor::TraverseConstructorInitializer(initializer);
  }
};

/// The function that declares `variable`, or that holds the lambda which does.
const FunctionDecl* outermostFunctionOf(const VarDecl& variable) {
  const auto* function = dyn_cast_if_present<FunctionDecl>(variable.getParentFunctionOrMethod());
  while (function != nullptr && isLambdaCallOperator(function)) {
    const auto* outer = dyn_cast_if_present<FunctionDecl>(function->getParentFunctionOrMethod());
    if (outer == nullptr)
      break;
    function = outer;
  }
  return function;
}

/// Of a `dim3` that lies `offset` bytes into `value`.
model::Extent extentAt(const Constant& value, std::int64_t offset) {
  return {value.integerAt(offset), value.integerAt(offset + 4), value.integerAt(offset + 8)};
}

} // namespace

class KnownValues::Solver : public known::ConstantEvaluator::Surroundings {
public:
  explicit Solver(const frontend::ParsedUnit& unit) : unit_(unit), evaluator_(unit) {}

  Constant ask(const Expr& expression) {
    evaluator_.startQuestion();
    return evaluate(expression);
  }

  /// The struct's value, and the field's offset in it.
  std::pair<Constant, std::int64_t> askField(const Expr& object, llvm::StringRef name) {
    const auto* address = dyn_cast<UnaryOperator>(object.IgnoreParenImpCasts());
    const Expr& whole =
        address != nullptr && address->getOpcode() == UO_AddrOf ? *address->getSubExpr() : object;
    Constant value = ask(whole);
    if (const RecordDecl* record = value.isKnown() ? whole.getType()->getAsRecordDecl() : nullptr)
      for (const FieldDecl* field : record->fields())
        if (field->getName() == name)
          return {std::move(value), unit_.context().getFieldOffset(field) / CHAR_BIT};
    return {};
  }

  bool isChanged(const VarDecl& local) {
    const FunctionDecl* function = outermostFunctionOf(local);
    if (function == nullptr)
      return true;
    const auto [changes, isNew] = changes_.try_emplace(function);
    if (isNew)
      changes->second.add(function->getBody());
    return changes->second.contains(local);
  }

  Constant valueOfLocal(const DeclRefExpr& use) override {
    if (const FunctionDecl* function = outermostFunctionOf(*cast<VarDecl>(use.getDecl()));
        function != nullptr && surveyed_.insert(function).second)
      known::survey(*function, argumentsOf(*function), uses_,
                    [&](const Expr& expression) { return evaluator_.evaluate(expression, *this); });
    return uses_.lookup(&use);
  }

  bool keepsFirstValue(const VarDecl& variable) override {
    return variable.getAnyInitializer() != nullptr && !variable.getType()->isReferenceType() &&
           isPrivate(variable) && !changesInFile().contains(variable);
  }

private:
  Constant evaluate(const Expr& expression) { return evaluator_.evaluate(expression, *this).value; }

  FileUses& fileUses() {
    if (!fileUses_)
      fileUses_.emplace(unit_);
    return *fileUses_;
  }

  /// Whether the file's own code is all that uses `decl`. A program's main file is taken to keep to
  /// itself what no header declares.
  bool isPrivate(const NamedDecl& decl) {
    return unit_.isInFile(decl.getCanonicalDecl()->getLocation()) &&
           (!decl.isExternallyVisible() || fileUses().definesMain);
  }

  const known::Changes& changesInFile() {
    if (!changesInFile_) {
      changesInFile_.emplace();
      for (const Stmt* code : fileUses().code)
        changesInFile_->add(code);
    }
    return *changesInFile_;
  }

  /// What all calls of `function` agree on.
  std::vector<Constant> argumentsOf(const FunctionDecl& function) {
    if (function.param_empty() || isa<CXXMethodDecl>(function) || function.isOverloadedOperator() ||
        isKernel(function) || !isPrivate(function))
      return {};
    const std::vector<const CallExpr*> calls = fileUses().calls.lookup(function.getCanonicalDecl());
    if (calls.size() != fileUses().mentions.lookup(function.getCanonicalDecl()))
      return {};
    std::vector<Constant> arguments;
    for (const CallExpr* call : calls) {
      arguments.resize(function.getNumParams());
      for (unsigned index = 0; index < arguments.size(); ++index) {
        const Constant value =
            index < call->getNumArgs() ? evaluate(*call->getArg(index)) : Constant();
        arguments[index] = call == calls.front() ? value : value.commonWith(arguments[index]);
      }
    }
    return arguments;
  }

  const frontend::ParsedUnit& unit_;
  known::ConstantEvaluator evaluator_;
  known::UseValues uses_;
  llvm::DenseSet<const FunctionDecl*> surveyed_;
  llvm::DenseMap<const FunctionDecl*, known::Changes> changes_;
  std::optional<FileUses> fileUses_;
  std::optional<known::Changes> changesInFile_;
};

KnownValues::KnownValues(const frontend::ParsedUnit& unit)
    : solver_(std::make_unique<Solver>(unit)) {}

KnownValues::~KnownValues() = default;

std::optional<std::int64_t> KnownValues::integer(const Expr& expression) {
  const QualType type = expression.getType();
  if (type.isNull() || !type->isIntegralOrEnumerationType())
    return std::nullopt;
  const std::optional<std::int64_t> value = solver_->ask(expression).integerAt();
  return value < 0 && type->isUnsignedIntegerType() ? std::nullopt : value;
}

model::Extent KnownValues::extent(const Expr& expression) {
  // In a template, an integer has not been converted yet.
  const QualType type = expression.getType();
  if (!type.isNull() && type->isIntegerType())
    return {integer(expression), 1, 1};
  const RecordDecl* record = type.isNull() ? nullptr : type->getAsRecordDecl();
  const bool isShape =
      record != nullptr && llvm::is_contained({"dim3", "uint3"}, record->getName());
  return extentAt(isShape ? solver_->ask(expression) : Constant(), 0);
}

std::optional<std::int64_t> KnownValues::integer(const Expr& object, llvm::StringRef field) {
  const auto [value, offset] = solver_->askField(object, field);
  return value.integerAt(offset);
}

model::Extent KnownValues::extent(const Expr& object, llvm::StringRef field) {
  const auto [value, offset] = solver_->askField(object, field);
  return extentAt(value, offset);
}

const Expr* KnownValues::onlyValueOf(const VarDecl& variable) {
  return variable.isLocalVarDecl() && variable.hasLocalStorage() && !solver_->isChanged(variable)
             ? variable.getInit()
             : nullptr;
}

} // namespace cudals::cuda
