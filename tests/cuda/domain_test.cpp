#include "helpers/catch.h"
#include "scenarios/input_choice.h"

namespace cudals::cuda::evaluator {
namespace {

using namespace clang;

constexpr NumberType kInt{NumberType::Kind::Signed, 4};
constexpr NumberType kUnsigned{NumberType::Kind::Unsigned, 4};

Scalar number(std::int64_t value) {
  return Scalar::integer(value);
}

/// Computes as the host run does, with one input `n`.
struct Host {
  ExpressionGraph graph{3072};
  const Scalar n = Scalar::unknown(0x9e3779b97f4a7c15, 0);
  PathConditions conditions;

  Scalar compute(BinaryOperatorKind op, const Scalar& left, std::int64_t right) {
    const Scalar result = apply(op, left, number(right), kInt);
    graph.record(op, left, number(right), result);
    return result;
  }
  void assume(const Scalar& condition, bool holds) {
    const auto node = graph.nodeOf(condition);
    REQUIRE(node);
    conditions.push_back({node.value_or(0), holds});
  }
  std::optional<std::int64_t> chosen(const Scalar& value) {
    const auto choice = InputChoice(graph, conditions).valueOf(value);
    return choice ? std::optional(choice->value) : std::nullopt;
  }
};

TEST_CASE("arithmetic is that of the type") {
  CHECK(apply(BO_Sub, number(0), number(1), kUnsigned).known() == 0xffffffff);
  CHECK(apply(BO_Div, number(-7), number(2), kInt).known() == -3);
  CHECK(convert(number(0x1ff), kInt, {NumberType::Kind::Signed, 1}).known() == -1);
  CHECK(convert(Scalar::real(2.9), {NumberType::Kind::Float, 8}, kInt).known() == 2);
  CHECK_FALSE(apply(BO_Div, number(1), number(0), kInt).known());
}

TEST_CASE_METHOD(Host, "an unknown keeps its identity through sums") {
  const Scalar later = apply(BO_Add, n, number(5), kInt);
  CHECK_FALSE(later.known());
  CHECK(apply(BO_Sub, later, n, kInt).known() == 5);
}

TEST_CASE_METHOD(Host, "an equality on the way fixes the input and what is computed from it") {
  const Scalar blocks = compute(BO_Div, compute(BO_Add, n, 255), 256);
  assume(compute(BO_EQ, n, 257), true);
  CHECK(chosen(n) == 257);
  CHECK(chosen(blocks) == 2);
}

TEST_CASE_METHOD(Host, "an early return gives the nearest input that gets past it") {
  assume(compute(BO_GT, n, 32), false);
  CHECK(chosen(n) == 32);
}

TEST_CASE_METHOD(Host, "an input stays free where its stand-in meets the conditions") {
  assume(compute(BO_GT, n, 0), true);
  CHECK_FALSE(chosen(n));
}

} // namespace
} // namespace cudals::cuda::evaluator
