#include "support.h"

#include "helpers/sanitizers.h"

#include <filesystem>
#include <sys/stat.h>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

void checkServesOthers(Editor& editor) {
  editor.open("good.cpp", "int a = b;");
  CHECK(codesOf(editor.diagnostics("good.cpp")) == "undeclared_var_use ");
}

TEST_CASE("hostile: a kernel that is 200,000 terms or 10,000 branches deep is served") {
  const TemporaryFolder folder;
  Editor editor(folder,
                {.initializationOptions = {
                     {"nvcc", "/none"}, {"backgroundIndex", false}, {"parseDeadline", 10000}}});
  constexpr int kBranches = kIsSanitized ? 1'000 : 10'000;
  const std::string body =
      GENERATE("x = x" + times(kDeepestCode, "+x") + ";",
               "if (x == 1) x++;" + times(kBranches, "\nelse if (x == 2) x--;"));
  editor.open("a.cu", "__global__ void k(int x, int* out) {\n" + body + "\n*out = x + y; }");
  CHECK(codesOf(editor.diagnostics("a.cu")) == "undeclared_var_use ");
  askEverything(editor, "a.cu", {1, 4});
  const Position middle =
      body.starts_with("x") ? Position{1, kDeepestCode} : Position{kBranches / 2, 9};
  CHECK_CONTAINS(editor.request("textDocument/hover", editor.at("a.cu", middle)).dump(), "int x");
}

TEST_CASE("hostile: nesting past Clang's limits is an error of the file") {
  const TemporaryFolder folder;
  Editor editor(folder);
  const std::string code =
      GENERATE("int a = " + times(5'000, "(") + "1" + times(5'000, ")") + ";",
               "void f() " + times(5'000, "{\n") + times(5'000, "}\n"),
               times(300, "namespace n {\n") + "int a = b;" + times(300, "}\n"),
               std::string("template <int N> struct A : A<N + 1> {}; A<0> a;"),
               std::string("constexpr int f(int n) { while (true) ++n; } constexpr int a = f(0);"));
  editor.open("a.cpp", code);
  const Json found = editor.diagnostics("a.cpp");
  REQUIRE_FALSE(found.empty());
  CHECK(found[0].at("message").get<std::string>().find("could not analyse") == std::string::npos);
  askEverything(editor, "a.cpp", {0, 8});
}

TEST_CASE("hostile: a template or macro that doubles at each level meets a limit") {
  const TemporaryFolder folder;
  Editor editor(folder, {.initializationOptions = {{"parseDeadline", 1}, {"memoryLimit", 500}}});
  editor.open(
      "bomb.cpp",
      GENERATE("#define T(x) x, x\nint a[] = {" + times(40, "T((") + "1" + times(40, "))") + "};",
               std::string("template <int N, long I> struct A : A<N - 1, 2 * I>, A<N - 1, "
                           "2 * I + 1> {};\ntemplate <long I> struct A<0, I> {};\n"
                           "A<40, 1> a;")));
  const std::string codes = codesOf(editor.diagnostics("bomb.cpp"));
  CAPTURE(codes);
  CHECK((codes == "parse-deadline " || codes == "memory-limit "));
  CHECK(editor.quit() == 0);
}

TEST_CASE("hostile: the scan for includes passes over what would stop or swell the server") {
  const TemporaryFolder folder;
  REQUIRE(::mkfifo(folder.path("pipe.cu").c_str(), 0600) == 0);
  fs::create_symlink("/dev/zero", folder.path("zero.cu"));
  fs::create_symlink("knot.cu", folder.path("knot.cu"));
  fs::create_directory_symlink(".", folder.path("again"));
  fs::resize_file(folder.write("huge.h", ""), std::uint64_t{8} << 30);
  folder.write("swell.h", "#if 0\n#else\n#if " + std::string(100'000, 'M') + "\n" +
                              times(20'000, "#include \"a\"\n") + "#endif\n#endif\n");
  folder.write("ring.h", "#include \"again/ring.h\"\n#include \"pipe.cu\"\n#include \"zero.cu\"\n");

  Editor editor(folder);
  editor.open("a.h", "#include \"swell.h\"\n#include \"huge.h\"\n");
  CHECK_CONTAINS(editor.diagnostics("a.h").dump(), "larger than the limit of 64 MiB");
  editor.open("b.cpp", "#include \"ring.h\"\n");
  CHECK_CONTAINS(editor.diagnostics("b.cpp").dump(), "nested too deeply");
  checkServesOthers(editor);
  CHECK(peakMebibytes(editor) < 1000);
}

} // namespace
} // namespace cudals::testing
