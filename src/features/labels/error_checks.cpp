#include "cudals/cuda/status_types.h"
#include "cudals/features/labels/labeller.h"

namespace cudals::features::labels {
namespace {

using namespace clang;

/// `cudaError_t`, `CUresult`, `cublasStatus_t` and their kin.
bool isStatus(const Labeller& labeller, QualType type) {
  const EnumDecl* enumeration = cuda::asStatus(type);
  return enumeration != nullptr && labeller.names.isCudas(*enumeration);
}

/// The status that a condition tests, without the constant that it is compared with.
const Expr* testedStatus(const Labeller& labeller, const Expr* condition) {
  if (condition == nullptr)
    return nullptr;
  condition = condition->IgnoreParenCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(condition);
      name != nullptr && isa<EnumConstantDecl>(name->getDecl()))
    return nullptr;
  if (const auto* binary = dyn_cast<BinaryOperator>(condition)) {
    if (binary->getOpcode() == BO_Assign)
      return testedStatus(labeller, binary->getRHS());
    if (!binary->isEqualityOp() && !binary->isLogicalOp())
      return nullptr;
    const Expr* left = testedStatus(labeller, binary->getLHS());
    return left != nullptr ? left : testedStatus(labeller, binary->getRHS());
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(condition);
      unary != nullptr && unary->getOpcode() == UO_LNot)
    return testedStatus(labeller, unary->getSubExpr());
  return isStatus(labeller, condition->getType()) ? condition : nullptr;
}

bool fetchesLastError(const Labeller& labeller, const Stmt& statement) {
  const std::optional<CudaCall> call = asCudaCall(labeller, statement);
  return call && (call->name == "cudaGetLastError" || call->name == "cudaPeekAtLastError");
}

std::string subjectOf(Labeller& labeller, const Expr& status) {
  const Expr* source = status.IgnoreParenCasts();
  if (const VarDecl* variable = variableOf(source))
    if (const Expr* value = labeller.values.onlyValueOf(*variable))
      source = value->IgnoreParenCasts();
  if (fetchesLastError(labeller, *source))
    return "an earlier launch or runtime call has failed";
  if (const auto* call = dyn_cast<CallExpr>(source);
      call != nullptr && call->getDirectCallee() != nullptr)
    return model::asCode(catalogName(*call->getDirectCallee())) + " has failed";
  return labeller.code(status) + " holds an error";
}

void addCheck(Labeller& labeller, const std::string& subject, SourceRange whole, SourceRange head) {
  labeller.add({"error check", {Tag::ErrorHandling}, fmt::format("Checks whether {}.", subject)},
               whole, head);
}

/// A call of the user's own function that takes a status, or that fetches the last one itself.
void labelCheckingCall(Labeller& labeller, const CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr || isa<CXXOperatorCallExpr>(call) ||
      !(call.getType()->isVoidType() || call.getType()->isBooleanType() ||
        isStatus(labeller, call.getType())) ||
      labeller.names.isLibrarys(*callee))
    return;
  const SourceRange head = call.getCallee()->getSourceRange();
  for (const Expr* argument : call.arguments())
    if (const Expr* status = testedStatus(labeller, argument))
      return addCheck(labeller, subjectOf(labeller, *status), call.getSourceRange(), head);

  const auto* body = dyn_cast_if_present<CompoundStmt>(callee->getBody());
  if (body != nullptr && !body->body_empty() && body->size() <= 2 &&
      findIn(body->body_front(),
             [&](const Stmt& part) { return fetchesLastError(labeller, part); }))
    addCheck(labeller, "an earlier launch or runtime call has failed", call.getSourceRange(), head);
}

} // namespace

void labelErrorCheck(Labeller& labeller, const Stmt& statement) {
  if (const auto* branch = dyn_cast<IfStmt>(&statement)) {
    if (const Expr* status = testedStatus(labeller, branch->getCond()))
      addCheck(labeller, subjectOf(labeller, *status), branch->getSourceRange(),
               {branch->getIfLoc(), branch->getRParenLoc()});
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&statement)) {
    if (const Expr* status = testedStatus(labeller, choice->getCond()))
      addCheck(labeller, subjectOf(labeller, *status), choice->getSourceRange(), {});
  } else if (const auto* call = dyn_cast<CallExpr>(&statement)) {
    labelCheckingCall(labeller, *call);
  }
}

} // namespace cudals::features::labels
