#include "support.h"

#include "helpers/encodings.h"

#include <filesystem>

namespace cudals::testing {
namespace {

/// One way to save a text, in which `~` marks where free words may stand.
struct Form {
  const char* name;
  std::string words = "plain";
  std::string lineEnd = "\n";
  Saved encoding = Saved::AsItIs;
  std::string indent = " ";
  bool endsWithLine = true;

  std::string save(std::string_view text) const {
    if (!endsWithLine)
      text.remove_suffix(1);
    std::string saved;
    for (const char c : text)
      saved += c == '~' ? words : c == '\n' ? lineEnd : c == '\t' ? indent : std::string(1, c);
    return testing::saved(saved, encoding);
  }
};

const std::vector<Form> kForms{
    {.name = "clean"},
    {.name = "BOM and CRLF", .lineEnd = "\r\n", .encoding = Saved::WithMark},
    {.name = "lone CR", .lineEnd = "\r"},
    {.name = "Latin-1",
     .words = "Gr\xF6\xDF"
              "e"},
    {.name = "GBK", .words = "\xBA\xCB\xBA\xAF\xCA\xFD"},
    {.name = "UTF-16", .words = "é😀", .lineEnd = "\r\n", .encoding = Saved::Utf16Little},
    {.name = "UTF-16, big-endian", .encoding = Saved::Utf16Big},
    {.name = "astral, tabs, no last line end",
     .words = "😀",
     .indent = "\t",
     .endsWithLine = false}};

TEST_CASE("saved files: sources, headers and configuration mean the same in every form") {
  const Form form = GENERATE(from_range(kForms));
  CAPTURE(form.name);
  const TemporaryFolder folder;
  const std::string home = "a b%20#é😀/";
  const auto write = [&](const std::string& name, std::string_view text) {
    folder.write(home + name, form.save(text));
  };
  write("compile_commands.json", R"([{"directory": ".", "output": "~",
	"file": "a.cu",
	"command": "nvcc -DDATABASE -optf flags.rsp -c a.cu"}]
)");
  write("flags.rsp", "-I\"my include\"\n-DWORDS=~\n\t-DOPTIONS\n");
  write(".clangd", "# ~\nCompileFlags:\n  Add:\n    - -DCLANGD\n");
  write(".cudals.json",
        "// ~\n{\n\t\"flags\": [\"-DSETTINGS\"],\n\"catalogs\": [\"words.txt\"]}\n");
  write("words.txt", "# ~\nhaloInit\n\thaloSend\n");
  // nvcc, too, refuses a header in UTF-16.
  const bool isWide = form.encoding == Saved::Utf16Little || form.encoding == Saved::Utf16Big;
  folder.write(home + "my include/a.h",
               (isWide ? kForms[0] : form).save("#pragma once\n// ~\n#define HEADER \\\n\t1\n"));
  write("a.cu",
        "#include \"a.h\"\n// ~\nint sum = DATABASE + OPTIONS + CLANGD + SETTINGS + HEADER;\n"
        "int a =\n\tmissing; // ~\n");
  std::filesystem::create_directory_symlink(home, folder.path("link"));

  const RunOutput run = runCudals(folder, {"check", "link/a.cu"});
  CAPTURE(run.errors);
  CHECK_CONTAINS(run.output, "a.cu:5:2: error: use of undeclared identifier 'missing'");
  CAPTURE(run.output);
  CHECK(run.output.find("error:") == run.output.rfind("error:"));
  CHECK((run.output + run.errors).find("warning:") == std::string::npos);

  const Result<RunOutput> explained = runCommand({.program = buildPath("cudals"),
                                                  .arguments = {"explain", "haloSend"},
                                                  .directory = folder.path(home)});
  CHECK(explained->termination.succeeded());
}

TEST_CASE("saved files: baselines and sanitizer reports mean the same in every form") {
  const TemporaryFolder folder;
  const std::string source = "a b%20#é😀/a.cpp";
  folder.write(source, "int a = known;\nint b = fresh;\n");
  for (const Form& form : kForms) {
    CAPTURE(form.name);
    folder.write("a b%20#é😀/known.json", form.save(R"({"version": 1, "note": "~",
	"findings": [{"file": "a.cpp", "code": "undeclared_var_use", "source": "int a = known;",
	"message": "use of undeclared identifier 'known'", "context": ""}]}
)"));
    const RunOutput checked =
        runCudals(folder, {"check", source, "--baseline", "a b%20#é😀/known.json"});
    CHECK_CONTAINS(checked.output, "a.cpp:2:9: error");
    CHECK_CONTAINS(checked.errors, "1 hidden by the baseline");

    for (const char* report : {"========= COMPUTE-SANITIZER\n~\n"
                               "========= Invalid __global__ write of size 4 bytes\n"
                               "=========     at k()+0x90 in /~/a.cpp:2\n=========\n"
                               "========= ERROR SUMMARY: 1 error\n",
                               "<ComputeSanitizerOutput>\n\t<record><level>Error</level>\n"
                               "\t<what><text>Invalid __global__ write</text></what>\n"
                               "\t<where><path>/~/a.cpp</path><line>2</line></where>\n"
                               "\t</record>\n</ComputeSanitizerOutput>\n"}) {
      folder.write("a b%20#é😀/report", form.save(report));
      const RunOutput run = runCudals(folder, {"check", "--sanitizer-report", "a b%20#é😀/report"});
      CHECK_CONTAINS(run.output, "a.cpp:2:1: error: Invalid __global__ write");
      CHECK(run.errors == "cudals: 1 error\n");
    }
  }
}

TEST_CASE("saved files: a header in UTF-16 is one error, until it is saved again") {
  const TemporaryFolder folder;
  const std::string header = testing::saved("int a;\n", Saved::Utf16Little);
  folder.write("wide.h", GENERATE(0, 2) == 0 ? header : header.substr(2));
  Editor editor(folder);
  editor.open("a.cpp", "#include \"wide.h\"\nint b = a;\n");
  const Json found = editor.diagnostics("a.cpp");
  CHECK(codesOf(found) == "cannot_open_file ");
  CHECK_CONTAINS(found.dump(), "which nvcc cannot read; save it as UTF-8");
  folder.write("wide.h", "int a;\n");
  CHECK(editor.diagnostics("a.cpp") == Json::array());
}

TEST_CASE("saved files: what cannot be read as text is refused with its cause") {
  const TemporaryFolder folder;
  using namespace std::string_literals;
  for (const std::string& bytes : {"\xFF\xFE\0\0;\0\0\0"s, "\0\0\xFE\xFF\0\0\0;"s})
    CHECK_CONTAINS(runCudals(folder, {"check", folder.write("a.cpp", bytes)}).errors, "UTF-32");

  folder.write("unmarked.cpp", saved("int a;\n", Saved::Utf16Little).substr(2));
  const RunOutput run = runCudals(folder, {"check", "unmarked.cpp"});
  CHECK_FALSE(run.termination.succeeded());
  CHECK_CONTAINS(run.output + run.errors, "UTF-16 without a byte order mark");
}

} // namespace
} // namespace cudals::testing
