// memcpy-direction and memcpy-size.

#include "checks.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/source_text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>

namespace cudals::checks {
namespace {

using namespace clang;
using eval::Scalar;
using eval::Space;
using End = eval::Transfer::End;
using Side = eval::Transfer::Side;

/// Whether `whole` is `part` times `factor`, whatever their unknowns are.
bool isMultiple(const Scalar& whole, const Scalar& part, std::uint64_t factor) {
  return !whole.is(Scalar::Varies) && !part.is(Scalar::Varies) &&
         static_cast<std::uint64_t>(whole.bits) == part.bits * factor &&
         whole.term == part.term * factor;
}

/// Whether `pointer` is `data()` of a `std::vector` that has the standard allocator.
bool isDataOfHostVector(const Expr* pointer) {
  const auto* call =
      dyn_cast_or_null<CXXMemberCallExpr>(pointer ? pointer->IgnoreParenCasts() : nullptr);
  const auto* vector =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(call ? call->getRecordDecl() : nullptr);
  const auto isStandard = [](const NamedDecl* decl, StringRef name) {
    return eval::identifierOf(decl) == name && decl->isInStdNamespace();
  };
  return isStandard(vector, "vector") && vector->getTemplateArgs().size() == 2 &&
         eval::identifierOf(call->getMethodDecl()) == "data" &&
         isStandard(vector->getTemplateArgs()[1].getAsType()->getAsRecordDecl(), "allocator");
}

class Transfers : public Check {
public:
  using Check::Check;

  void transfer(const eval::Transfer& transfer) override {
    if (!transfer.isByHost && !checkDirection(transfer)) {
      reporter.blame(transfer.destination.pointer.object);
      reporter.blame(transfer.source.pointer.object);
      return;
    }
    if (sureLanes().none() || reporter.hasReported("memcpy-size", transfer.site))
      return;
    if (checkOverrun(transfer, transfer.destination, "destination") &&
        checkOverrun(transfer, transfer.source, "source") && transfer.countExpression &&
        !transfer.isByHost && checkUnit(transfer, transfer.destination, transfer.source))
      checkUnit(transfer, transfer.source, transfer.destination);
    if (reporter.hasReported("memcpy-size", transfer.site))
      reporter.blame(transfer.destination.pointer.object);
  }

private:
  Space spaceOf(const End& end) const {
    const Space space = evaluation.object(end.pointer.object).space;
    return space == Space::Foreign && isDataOfHostVector(end.expression) ? Space::Host : space;
  }

  /// Managed memory is on both sides, and the device reaches pinned memory too.
  Side sideOf(const End& end) const {
    const Space space = spaceOf(end);
    return space == Space::Host || space == Space::Pinned       ? Side::Host
           : space == Space::Device || space == Space::Constant ? Side::Device
                                                                : Side::Unstated;
  }

  bool contradicts(const End& end) const {
    return end.side != Side::Unstated && sideOf(end) != Side::Unstated && sideOf(end) != end.side;
  }

  bool checkDirection(const eval::Transfer& transfer) {
    const End& to = transfer.destination;
    const End& from = transfer.source;
    const auto isWrong = [&](const End& end, const End& other) {
      return contradicts(end) && (spaceOf(end) != Space::Pinned || contradicts(other));
    };
    const bool blamesDestination = isWrong(to, from);
    if (!blamesDestination && !isWrong(from, to))
      return true;
    const End& wrong = blamesDestination ? to : from;
    model::Diagnostic* finding =
        reporter.report("memcpy-direction", transfer.site,
                        fmt::format("the {} {} is {}, but {} wants it on the {}",
                                    blamesDestination ? "destination" : "source",
                                    reporter.quoted(wrong.expression), describe(spaceOf(wrong)),
                                    reporter.spelledRange(transfer.kindExpression)
                                        ? reporter.quoted(transfer.kindExpression)
                                        : "this call",
                                    wrong.side == Side::Host ? "host" : "device"));
    reporter.noteObject(finding, evaluation.object(wrong.pointer.object));
    if (sideOf(to) == Side::Unstated || sideOf(from) == Side::Unstated)
      return false;
    const auto word = [&](const End& end) { return sideOf(end) == Side::Host ? "Host" : "Device"; };
    const std::string kind = fmt::format("cudaMemcpy{}To{}", word(from), word(to));
    // The pointers may be what is the wrong way round, so this is not certain.
    reporter.offer(finding, "Use " + kind, transfer.kindExpression, kind, false);
    return false;
  }

  bool checkOverrun(const eval::Transfer& transfer, const End& end, std::string_view role) {
    const eval::Object& object = evaluation.object(end.pointer.object);
    const Scalar& size = object.size;
    if (!end.pointer.object ||
        ((size.flags | end.span.flags | end.pointer.flags) & Scalar::Varies) ||
        object.isReleased() || end.span.isNull())
      return true;
    const bool isKnown = size.isKnown() && end.span.isKnown() && end.pointer.isKnown();
    const bool isComparable =
        isKnown || (size.term != 0 && size.term == end.span.term + end.pointer.term);
    const auto excess = static_cast<std::int64_t>(static_cast<std::uint64_t>(end.pointer.bits) +
                                                  end.span.bits - size.bits);
    std::string problem;
    if (isKnown && excess > 0)
      problem =
          fmt::format("this touches {}{}, but the {} {} has {}", counted(end.span.bits, "byte"),
                      end.pointer.bits ? fmt::format(" from offset {}", end.pointer.bits) : "",
                      role, reporter.quoted(end.expression), size.bits);
    else if (isComparable && excess > 0)
      problem = fmt::format("this runs {} past the {} {}", counted(excess, "byte"), role,
                            reporter.quoted(end.expression));
    for (const std::uint64_t factor : {2, 4, 8, 16})
      if (size.term != 0 && isMultiple(end.span, size, factor))
        problem = fmt::format("this touches {} times as many bytes as the {} {} has", factor, role,
                              reporter.quoted(end.expression));
    if (!problem.empty())
      reporter.noteObject(reporter.report("memcpy-size", transfer.site, problem), object);
    return problem.empty();
  }

  QualType elementOf(const End& end) const {
    const QualType type =
        end.expression ? end.expression->IgnoreParenCasts()->getType() : QualType();
    if (type.isNull() || (!type->isPointerType() && !type->isArrayType()))
      return {};
    const QualType element = reporter.unit().context().getBaseElementType(
        type->isPointerType() ? type->getPointeeType() : type);
    return element->isIncompleteType() || element->isFunctionType() ? QualType()
                                                                    : element.getUnqualifiedType();
  }

  std::int64_t elementSize(const End& end) const {
    const QualType element = elementOf(end);
    return element.isNull() ? 0
                            : reporter.unit().context().getTypeSizeInChars(element).getQuantity();
  }

  /// Whether the count is `sizeof` of the very pointer that is passed.
  bool measuresPointer(const Expr& count, const End& end) const {
    const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(count.IgnoreParenImpCasts());
    return size && !size->isArgumentType() && size->getTypeOfArgument()->isPointerType() &&
           !elementOf(end)->isPointerType() &&
           cuda::sourceText(reporter.unit(), *size->getArgumentExpr()->IgnoreParens()) ==
               cuda::sourceText(reporter.unit(), *end.expression->IgnoreParenCasts());
  }

  bool checkUnit(const eval::Transfer& transfer, const End& end, const End& other) {
    const std::int64_t unit = elementSize(end);
    const eval::Object& object = evaluation.object(end.pointer.object);
    const Expr& count = *transfer.countExpression;
    if (unit > 0 && measuresPointer(count, end) && object.size.known() != end.span.bits) {
      reporter.report("memcpy-size", transfer.site,
                      fmt::format("{} is the size of the pointer, not of what it points to",
                                  reporter.quoted(&count)));
      return false;
    }
    const Scalar& given = end.span;
    if (unit <= 1 || elementSize(other) == 1 || given.countsBytes || given.isNull() ||
        (evaluation.object(other.pointer.object).size.sameAs(given)))
      return true;
    const bool wasMeasured = object.size.countsBytes ||
                             object.allocator == eval::Allocator::Variable ||
                             object.allocator == eval::Allocator::Container ||
                             object.allocator == eval::Allocator::NewArray;
    const bool isElementCount =
        wasMeasured && end.pointer.bits == 0 && isMultiple(object.size, given, unit);
    if (!isElementCount &&
        (!given.isKnown() || given.bits % unit == 0 ||
         isa<IntegerLiteral>(count.IgnoreParenImpCasts()) || !elementOf(end)->isArithmeticType()))
      return true;
    const std::string type =
        elementOf(end).getAsString(reporter.unit().context().getPrintingPolicy());
    model::Diagnostic* finding = reporter.report(
        "memcpy-size", transfer.site,
        fmt::format("{} counts elements where bytes are meant: each `{}` of {} takes {}",
                    reporter.quoted(&count), type, reporter.quoted(end.expression), unit));
    reporter.noteObject(finding, object);
    const auto* binary = dyn_cast<BinaryOperator>(count.IgnoreImpCasts());
    const bool needsParentheses = (binary && binary->getOpcode() != BO_Mul) ||
                                  isa<ConditionalOperator>(count.IgnoreImpCasts());
    const std::string text = cuda::sourceText(reporter.unit(), count);
    reporter.offer(finding, fmt::format("Multiply by sizeof({})", type), &count,
                   fmt::format("{} * sizeof({})", needsParentheses ? "(" + text + ")" : text, type),
                   isElementCount && transfer.site.call == 0);
    return false;
  }
};

} // namespace

std::unique_ptr<Check> checkTransfers(Reporter& reporter) {
  return std::make_unique<Transfers>(reporter);
}

} // namespace cudals::checks
