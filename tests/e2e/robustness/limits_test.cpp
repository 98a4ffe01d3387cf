#include "support.h"

#include "helpers/sanitizers.h"

#include <filesystem>

namespace cudals::testing {
namespace {

constexpr std::size_t kMebibyte = 1 << 20;

/// What a command prints within 5 s of the processor and 256 MiB. A sanitizer reserves terabytes,
/// so it cannot run under a cap on memory.
std::string outputUnderCaps(const TemporaryFolder& folder, const std::string& arguments) {
  const std::string script = fmt::format(R"(ulimit -t {}; {} exec "$0" {} 2>&1)", 5 * kSlowdown,
                                         kIsSanitized ? "" : "ulimit -d 262144;", arguments);
  const Result<RunOutput> run = runCommand({.program = "/bin/sh",
                                            .arguments = {"-c", script, buildPath("cudals")},
                                            .directory = folder.root()});
  REQUIRE(run);
  CHECK(run->termination.signal == 0);
  return run->output;
}

/// The processor time that the server's own process has had.
double busySeconds(Editor& editor) {
  clockid_t clock{};
  timespec time{};
  REQUIRE(::clock_getcpuclockid(editor.process().pid(), &clock) == 0);
  REQUIRE(::clock_gettime(clock, &time) == 0);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

TEST_CASE("limits: a file one byte too large is refused with its limit") {
  const auto [name, mebibytes, arguments] = GENERATE(table<std::string, std::size_t, std::string>(
      {{"a.cpp", 64, "check a.cpp"},
       {"known.json", 64, "check a.cpp --baseline known.json"},
       {"report.log", 1024, "check --sanitizer-report report.log"},
       {"compile_commands.json", 512, "doctor a.cpp"},
       {"flags.rsp", 4, "doctor a.cpp -- -optf flags.rsp"},
       {"words.txt", 8, "doctor a.cpp"},
       {".cudals.json", 1, "doctor a.cpp"}}));
  CAPTURE(name);
  const TemporaryFolder folder;
  folder.write("a.cpp", "");
  folder.write("words.txt", "word");
  folder.write(".cudals.json", R"({"catalogs": ["words.txt"]})");
  std::filesystem::resize_file(folder.write(name, ""), mebibytes * kMebibyte + 1);
  const std::string output = outputUnderCaps(folder, arguments);
  CHECK_CONTAINS(output, name);
  CHECK_CONTAINS(output, fmt::format("over the limit of {} MiB", mebibytes));
}

TEST_CASE("limits: JSON that is nested too deeply is refused, in every kind of file") {
  const std::string name =
      GENERATE("compile_commands.json", ".cudals.json", "words.json", "known.json");
  CAPTURE(name);
  const TemporaryFolder folder;
  folder.write("a.cpp", "");
  folder.write("words.json", R"(["word"])");
  folder.write(".cudals.json", R"({"catalogs": ["words.json"]})");
  folder.write(name, std::string(kMebibyte / 2, '[') + std::string(kMebibyte / 2, ']'));
  CHECK_CONTAINS(outputUnderCaps(folder, name == "known.json" ? "check a.cpp --baseline known.json"
                                                              : "doctor a.cpp"),
                 "deeper than the limit of 64");
}

TEST_CASE("limits: a file within them takes time and memory in proportion to its size") {
  const TemporaryFolder folder;
  SECTION("a word pack of many objects") {
    folder.write(".cudals.json", R"({"catalogs": ["words.json"]})");
    folder.write("words.json",
                 "[" + times(100'000, R"({"name": "a"},)") + R"({"name": "lastWord"}])");
    CHECK_CONTAINS(outputUnderCaps(folder, "explain lastWord"), "From the word pack words");
  }
  SECTION("a preset whose folder multiplies its name") {
    folder.write("a.cpp", "");
    folder.write("CMakeLists.txt", "");
    const Json preset = {{"name", std::string(100'000, 'n')},
                         {"binaryDir", times(50'000, "${presetName}")}};
    folder.write("CMakePresets.json", Json{{"configurePresets", Json::array({preset})}}.dump());
    CHECK_CONTAINS(outputUnderCaps(folder, "doctor a.cpp"), "No problems found");
  }
}

TEST_CASE("limits: a buffer that is too large is refused at once, and slows no other") {
  const TemporaryFolder folder;
  Editor editor(
      folder, {.capabilities = {{"workspace", {{"semanticTokens", {{"refreshSupport", true}}}}}}});
  folder.write("a.h", "");
  editor.openUnsaved("a.h", times(65 * kMebibyte / 64, "int a[] = {" + times(25, "1,") + "};\n"));
  CHECK_CONTAINS(editor.diagnostics("a.h").dump(), "over the limit of 64 MiB");
  CHECK(busySeconds(editor) < 5 * kSlowdown);

  const double before = busySeconds(editor);
  CHECK(editor.request("textDocument/semanticTokens/full", editor.document("a.h")).at("data") ==
        Json::array());
  CHECK(editor.response(editor.send("textDocument/hover", editor.at("a.h", {}))).error);
  editor.open("other.cpp", "int a = b;");
  CHECK(codesOf(editor.diagnostics("other.cpp")) == "undeclared_var_use ");
  CHECK(busySeconds(editor) - before < 0.5 * kSlowdown);
  CHECK(peakMebibytes(editor) < 1000);
}

} // namespace
} // namespace cudals::testing
