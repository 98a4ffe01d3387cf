#include "cudals/cuda/known_values.h"

#include "cudals/catalog/limits.h"
#include "cudals/cuda/attributes.h"
#include "cudals/cuda/known_values/flow.h"
#include "cudals/cuda/written_code_visitor.h"
#include "cudals/frontend/parsed_unit.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

namespace cudals::cuda {
namespace {

using namespace clang;
using known::Value;

constexpr int kStepsPerQuestion = 20000;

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

model::Extent extentOf(const Value& value) {
  if (value.integer)
    return {value.asInt64(), 1, 1};
  return {value.field("x").asInt64(), value.field("y").asInt64(), value.field("z").asInt64()};
}

} // namespace

class KnownValues::Solver : public known::Flow::Surroundings {
public:
  explicit Solver(const frontend::ParsedUnit& unit) : unit_(unit) {}

  Value ask(const Expr& expression) {
    stepsLeft = kStepsPerQuestion;
    return evaluate(&expression);
  }

  Value askField(const Expr& object, llvm::StringRef field) {
    const auto* address = dyn_cast<UnaryOperator>(object.IgnoreParenImpCasts());
    const bool isAddress = address != nullptr && address->getOpcode() == UO_AddrOf;
    return ask(isAddress ? *address->getSubExpr() : object).field(field);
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

  Value valueOf(const DeclRefExpr& use) override {
    const auto& variable = *cast<VarDecl>(use.getDecl());
    if (!variable.hasLocalStorage())
      return valueOfGlobal(variable);
    if (const FunctionDecl* function = outermostFunctionOf(variable);
        function != nullptr && surveyed_.insert(function).second)
      flow().survey(*function, argumentsOf(*function), uses_);
    return uses_.lookup(&use);
  }

private:
  known::Flow flow() { return {unit_.context(), *this}; }
  Value evaluate(const Expr* expression) { return flow().evaluate(expression); }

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

  Value valueOfGlobal(const VarDecl& variable) {
    if (builtinOf(variable) == Builtin::WarpSize)
      return {.integer = llvm::APSInt(llvm::APInt(32, catalog::kWarpSize), false)};
    if (const auto [known, isNew] = globals_.try_emplace(&variable); !isNew)
      return known->second;
    const Expr* initializer = variable.getAnyInitializer();
    const QualType type = variable.getType();
    if (initializer == nullptr || type.isVolatileQualified() || type->isReferenceType() ||
        memorySpaceOf(variable) != MemorySpace::None ||
        (!type.isConstQualified() && (!isPrivate(variable) || changesInFile().contains(variable))))
      return {};
    Value value = evaluate(initializer);
    globals_[&variable] = value;
    return value;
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
  std::vector<Value> argumentsOf(const FunctionDecl& function) {
    if (function.param_empty() || isa<CXXMethodDecl>(function) || function.isOverloadedOperator() ||
        isKernel(function) || !isPrivate(function))
      return {};
    const std::vector<const CallExpr*> calls = fileUses().calls.lookup(function.getCanonicalDecl());
    if (calls.size() != fileUses().mentions.lookup(function.getCanonicalDecl()))
      return {};
    std::vector<Value> arguments;
    for (const CallExpr* call : calls) {
      arguments.resize(function.getNumParams());
      for (unsigned index = 0; index < arguments.size(); ++index) {
        const Value value = index < call->getNumArgs() ? evaluate(call->getArg(index)) : Value{};
        arguments[index] = call == calls.front() ? value : known::common(arguments[index], value);
      }
    }
    return arguments;
  }

  const frontend::ParsedUnit& unit_;
  known::UseValues uses_;
  llvm::DenseSet<const FunctionDecl*> surveyed_;
  llvm::DenseMap<const VarDecl*, Value> globals_;
  llvm::DenseMap<const FunctionDecl*, known::Changes> changes_;
  std::optional<FileUses> fileUses_;
  std::optional<known::Changes> changesInFile_;
};

KnownValues::KnownValues(const frontend::ParsedUnit& unit)
    : solver_(std::make_unique<Solver>(unit)) {}

KnownValues::~KnownValues() = default;

std::optional<std::int64_t> KnownValues::integer(const Expr& expression) {
  return solver_->ask(expression).asInt64();
}

model::Extent KnownValues::extent(const Expr& expression) {
  // In a template, an integer has not been converted yet.
  const Value value = solver_->ask(expression);
  const bool isCount = !expression.getType().isNull() && expression.getType()->isIntegerType();
  return isCount ? model::Extent{value.asInt64(), 1, 1} : extentOf(value);
}

std::optional<std::int64_t> KnownValues::integer(const Expr& object, llvm::StringRef field) {
  return solver_->askField(object, field).asInt64();
}

model::Extent KnownValues::extent(const Expr& object, llvm::StringRef field) {
  return extentOf(solver_->askField(object, field));
}

const Expr* KnownValues::onlyValueOf(const VarDecl& variable) {
  return variable.isLocalVarDecl() && variable.hasLocalStorage() && !solver_->isChanged(variable)
             ? variable.getInit()
             : nullptr;
}

} // namespace cudals::cuda
