#include "rules.h"
#include "uses.h"

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

namespace cudals::cuda::rules {
namespace {

using namespace clang;

/// A kind of PTX register, by its letter in a constraint.
struct Register {
  char letter;
  int bytes;
  bool isFloating;
};

constexpr std::array<Register, 6> kRegisters{{{'h', 2, false},
                                              {'r', 4, false},
                                              {'l', 8, false},
                                              {'q', 16, false},
                                              {'f', 4, true},
                                              {'d', 8, true}}};

std::optional<std::string> faultOf(StringRef constraint, const Expr& operand,
                                   const ASTContext& context) {
  constraint = constraint.ltrim("=+&");
  if (constraint.empty() || llvm::isDigit(constraint.front()) || constraint.front() == '[' ||
      constraint == "C")
    return std::nullopt;
  if (constraint == "n")
    return operand.isEvaluatable(context)
               ? std::nullopt
               : std::optional<std::string>("the operand of constraint 'n' must be a constant");
  const auto* kind = llvm::find_if(kRegisters, [&](const Register& candidate) {
    return constraint == StringRef(&candidate.letter, 1);
  });
  if (kind == kRegisters.end())
    return fmt::format("'{}' is not a constraint of PTX; those are h, r, l, q, f, d, n and C",
                       constraint.str());

  QualType type = operand.getType().getUnqualifiedType();
  if (type->isArrayType())
    type = context.getArrayDecayedType(type);
  if (type->isRecordType())
    return fmt::format("an operand of PTX must be a number or a pointer, not '{}'",
                       type.getAsString(context.getPrintingPolicy()));
  if (!type->isScalarType() || (context.getTypeSizeInChars(type).getQuantity() == kind->bytes &&
                                type->isRealFloatingType() == kind->isFloating))
    return std::nullopt;
  return fmt::format("constraint '{}' takes {} of {} bytes, not '{}'", kind->letter,
                     kind->isFloating ? "a floating-point value" : "an integer", kind->bytes,
                     type.getAsString(context.getPrintingPolicy()));
}

} // namespace

void checkAssembly(const Definitions& definitions, Report& report) {
  if (!report.sides().device || !report.options().isBuiltWithNvcc())
    return;
  for (const FunctionDecl* function : definitions.functions) {
    if (!runsOnDevice(*function) || function->isDependentContext())
      continue;
    const auto check = [&](StringRef constraint, const Expr* operand) {
      if (operand->isValueDependent() || operand->containsErrors())
        return;
      if (std::optional<std::string> fault =
              faultOf(constraint, *operand, function->getASTContext()))
        report.error(operand->getSourceRange(), "invalid-ptx-operand", std::move(*fault));
    };
    forEachEvaluated(*function, [&](const Stmt& node) {
      const auto* statement = dyn_cast<GCCAsmStmt>(&node);
      if (statement == nullptr)
        return;
      for (unsigned index = 0; index < statement->getNumClobbers(); ++index)
        if (statement->getClobber(index) == "cc")
          report.error(statement->getClobberExpr(index)->getSourceRange(), "invalid-ptx-operand",
                       "PTX has no \"cc\" to clobber");
      for (unsigned index = 0; index < statement->getNumOutputs(); ++index)
        check(statement->getOutputConstraint(index), statement->getOutputExpr(index));
      for (unsigned index = 0; index < statement->getNumInputs(); ++index)
        check(statement->getInputConstraint(index), statement->getInputExpr(index));
    });
  }
}

} // namespace cudals::cuda::rules
