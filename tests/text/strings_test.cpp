#include "cudals/text/strings.h"
#include "helpers/catch.h"

namespace cudals::text {
namespace {

TEST_CASE("a text is shortened between characters") {
  CHECK(shortened("größe", 7) == "größe");
  CHECK(shortened("größe", 4) == "grö…");
  CHECK(shortened("größe", 3) == "gr…");
  CHECK(prefixWithin("ö", 1).empty());
}

TEST_CASE("a replacement is not itself replaced") {
  std::string path = "a/a";
  replaceAll(path, "a", "aa");
  CHECK(path == "aa/aa");
}

} // namespace
} // namespace cudals::text
