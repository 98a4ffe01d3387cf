#include "cudals/support/files.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <filesystem>

namespace cudals::testing {
namespace {

TEST_CASE("an absolute path has one spelling") {
  for (const char* path : {"/a/b", "//a/b", "///a//b/", "/a/./b/.", "//x/../a/b", "/../a/c/../b"})
    CHECK(absolutePath(path, "/elsewhere") == "/a/b");
  for (const char* path : {"/", "//", "//x/..", "//x/../.."})
    CHECK(absolutePath(path) == "/");
}

TEST_CASE("a relative path starts at its base, and that at the current folder") {
  CHECK(absolutePath("../b", "/a/c") == "/a/b");
  CHECK(absolutePath("b", "//a") == "/a/b");
  CHECK(absolutePath("", "/a/") == "/a");
  CHECK(absolutePath("b") == (std::filesystem::current_path() / "b").string());
  CHECK(absolutePath("b", "a") == (std::filesystem::current_path() / "a/b").string());
}

TEST_CASE("a link stays in a path, unless `..` follows it") {
  const TemporaryFolder folder;
  const std::string root = realPath(folder.root());
  std::filesystem::create_directories(root + "/deep/er");
  std::filesystem::create_directory_symlink("deep/er", root + "/link");
  CHECK(absolutePath("link/a", root) == root + "/link/a");
  CHECK(absolutePath("link/../a", root) == root + "/deep/a");
}

} // namespace
} // namespace cudals::testing
