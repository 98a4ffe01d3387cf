// The suite `agreement-cute` compares the notation with what a compiled `cute::print` gives.

#include "cudals/cute/notation.h"
#include "helpers/catch.h"

namespace cudals::cute {
namespace {

std::string tuple(const std::string& first, const std::string& second) {
  return fmt::format("cute::tuple<{}, {}>", first, second);
}

std::string staticTuple(int first, int second) {
  return tuple(fmt::format("cute::C<{}>", first), fmt::format("cute::C<{}>", second));
}

std::string layout(const std::string& shape, const std::string& stride) {
  return fmt::format("cute::Layout<{}, {}>", shape, stride);
}

Description described(const std::string& type) {
  const std::optional<Description> description =
      describe(type, [](std::string_view) { return std::string(); });
  REQUIRE(description);
  return description.value_or(Description());
}

TEST_CASE("a message keeps all but CuTe's types") {
  const std::string rows = layout(staticTuple(4, 2), staticTuple(2, 1));
  CHECK(inNotation("cannot convert 'const " + rows + "' to 'std::vector<int>'") ==
        "cannot convert 'const (_4,_2):(_2,_1)' to 'std::vector<int>'");
  CHECK(inNotation(tuple("int", "cute::C<1>")) == "(?,_1)");
  for (const char* other : {"std::tuple<int, int>", "cute::tuple<Mine, int>", "a < b", "cute::C<4",
                            "cute::tuple<int>::type"})
    CHECK(inNotation(other) == other);
}

TEST_CASE("a small layout is drawn by its offsets") {
  const Description description = described(layout(staticTuple(2, 3), staticTuple(4, 1)));
  CHECK(description.size == 6);
  CHECK(description.cosize == 7);
  CHECK(description.drawing == "  | 0 1 2\n0 | 0 1 2\n1 | 4 5 6");
}

TEST_CASE("a tensor in shared memory is drawn by its banks") {
  const auto drawing = [](int rowStride) {
    return described(fmt::format("cute::Tensor<cute::ViewEngine<cute::smem_ptr<float *>>, {}>",
                                 layout(staticTuple(3, 2), staticTuple(rowStride, 1))))
        .drawing;
  };
  CHECK(drawing(32) == "  | 0 1\n0 | 0 1\n1 | 0 1\n2 | 0 1");
  CHECK(drawing(33) == "  | 0 1\n0 | 0 1\n1 | 1 2\n2 | 2 3");
}

TEST_CASE("what is not static, or is huge, is not drawn") {
  const Description open = described(layout(tuple("int", "cute::C<4>"), staticTuple(4, 1)));
  CHECK(open.printed == "(?,_4):(_4,_1)");
  CHECK_FALSE(open.size);
  CHECK(open.drawing.empty());
  CHECK(described(layout(staticTuple(1 << 30, 1 << 30), staticTuple(1, 1 << 30))).drawing.empty());

  std::string deep = "cute::C<1>";
  for (int level = 0; level < 5000; ++level)
    deep = "cute::tuple<" + deep + ">";
  CHECK_FALSE(notationOf(deep));
}

} // namespace
} // namespace cudals::cute
