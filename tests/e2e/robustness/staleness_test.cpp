#include "support.h"

#include "cudals/support/files.h"

#include <llvm/ADT/StringRef.h>

#include <filesystem>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("staleness: a header is read again though its size and time are the same") {
  const TemporaryFolder folder;
  const std::string header = folder.write("a.h", "int one;\n");
  Editor editor(folder);
  editor.open("a.cpp", "#include \"a.h\"\nint b = one;\n");
  REQUIRE(editor.diagnostics("a.cpp").empty());
  const fs::file_time_type time = fs::last_write_time(header);
  folder.write("a.h", "int two;\n");
  fs::last_write_time(header, time);
  CHECK(editor.diagnostics("a.cpp").size() == 1);
}

TEST_CASE("staleness: a new header is noticed if it hides one, or if the code asks for it") {
  const TemporaryFolder folder;
  folder.write("compile_flags.txt", "-Ifirst\n-Isecond\n");
  folder.write("second/lib/a.h", "int one;\n");
  Editor editor(folder);
  editor.open(
      "a.cpp",
      "#include <lib/a.h>\nint b = one;\n#if __has_include(\"extra.h\")\n#error found\n#endif\n");
  REQUIRE(editor.diagnostics("a.cpp").empty());
  folder.write("first/lib/a.h", "");
  CHECK(codesOf(editor.diagnostics("a.cpp")) == "undeclared_var_use ");
  folder.write("extra.h", "");
  CHECK(codesOf(editor.diagnostics("a.cpp")) == "undeclared_var_use pp_hash_error ");
}

TEST_CASE("staleness: an editor that pulls and cannot refresh is pushed what comes later, once") {
  const TemporaryFolder folder;
  EditorOptions options;
  options.capabilities["textDocument"]["diagnostic"] = Json::object();
  Editor editor(folder, options);
  editor.open("a.cpp", "int a = missing;\nint b;\n");
  REQUIRE(editor.diagnostics("a.cpp").size() == 1);
  editor.command(
      "cudals.loadSanitizerReport",
      {{"path", folder.write("run.log", "========= Invalid __global__ write of size 4 bytes\n"
                                        "=========     at k()+0x90 in a.cpp:2\n")}});
  CHECK(codesOf(editor.pushedDiagnostics("a.cpp")) == "sanitizer-memcheck ");
  CHECK(editor.diagnostics("a.cpp").size() == 2);
  CHECK(editor.pushedDiagnostics("a.cpp").empty());
}

TEST_CASE("staleness: comments among the includes are edited without a new preamble") {
  const TemporaryFolder folder;
  const TemporaryFolder home;
  folder.write("a.h", "int fromHeader[SIZE];\nint wrong = missing;\n");
  folder.write("b.h", "");
  Editor editor(folder, {.arguments = {"--log-level", "debug", "--log-file", home.path("log")},
                         .environment = {"XDG_CACHE_HOME=" + home.root()}});
  const auto text = [](int comments) {
    const std::string lines = times(comments, "// a comment\n");
    return lines + "#ifndef GUARD\n#define GUARD\n#define SIZE 12\n#define ADD(x, ...) (x + 30)\n" +
           lines + "#include \"a.h\"\n#include \"b.h\"\nstatic_assert(ADD(SIZE) == 42);\n#endif\n";
  };
  const auto builds = [&] {
    return llvm::StringRef(*readFile(home.path("log"))).count("precompiled ");
  };
  editor.open("a.cpp", text(1));
  editor.diagnostics("a.cpp");
  REQUIRE(builds() == 1);
  for (const int comments : {0, 7, 2}) {
    editor.change("a.cpp", text(comments));
    const int include = 2 * comments + 4;
    const Json found = editor.diagnostics("a.cpp");
    REQUIRE(found.size() == 1);
    CHECK(rangeFromProtocol(found[0]["range"]) == Range{{include, 9}, {include, 14}});
    const Json use = editor.at("a.cpp", {include + 2, 19});
    CHECK_CONTAINS(editor.request("textDocument/hover", use).dump(), "#define SIZE 12");
    CHECK(rangeFromProtocol(editor.request("textDocument/definition", use)[0]["range"]) ==
          Range{{comments + 2, 8}, {comments + 2, 12}});
    CHECK(rangeFromProtocol(editor.request("textDocument/documentLink", use)[0]["range"])
              .start.line == include);
  }
  CHECK(builds() == 1);
}

TEST_CASE("staleness: the count of launches follows edits, and other files when they change") {
  const TemporaryFolder folder;
  folder.write("b.cu", "__global__ void k();\nvoid g() { k<<<1, 1>>>(); }\n");
  Editor editor(folder);
  const std::string kernel = "__global__ void k() {}\n";
  const auto lenses = [&] {
    return editor.request("textDocument/codeLens", editor.document("a.cu")).dump();
  };
  editor.open("a.cu", kernel);
  CHECK_CONTAINS(lenses(), "\"1 launch\"");
  editor.change("a.cu", kernel + "void f() { k<<<1, 1>>>(); }\n");
  CHECK_CONTAINS(lenses(), "\"2 launches\"");
  folder.write("b.cu", "");
  editor.notify("workspace/didChangeWatchedFiles",
                {{"changes", {{{"uri", editor.uri("b.cu")}, {"type", 2}}}}});
  CHECK_CONTAINS(lenses(), "\"1 launch\"");
}

} // namespace
} // namespace cudals::testing
