// Whatever cudals does to a program that nvcc compiles, nvcc still compiles it.

#include "trial.h"

#include "cudals/support/files.h"
#include "cudals/text/lexer.h"
#include "cudals/text/line_index.h"
#include "helpers/editor.h"
#include "helpers/marked_text.h"

#include <filesystem>
#include <random>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

/// nvcc's complaints, or nothing if it compiles `text`.
std::string complaintsAbout(const TemporaryFolder& folder, const std::string& text) {
  const Result<RunOutput> run = runCommand(
      {.program = systemNvcc(),
       .arguments = {"-cuda", "-w", "-arch=sm_90", "--extended-lambda", "--expt-relaxed-constexpr",
                     "-rdc=true", folder.write("edited.cu", text)},
       .directory = folder.root()});
  REQUIRE(run);
  fs::remove(folder.path("edited.cu"));
  return run->termination.succeeded() ? "" : run->errors;
}

std::string applied(std::string text, const Json& edits) {
  const std::string before = text;
  const text::LineIndex lines(before);
  for (const Json& edit : llvm::reverse(edits)) {
    const Range range = rangeFromProtocol(edit.at("range"));
    text.replace(lines.offsetOf(range.start), lines.slice(range).size(),
                 edit.at("newText").get<std::string>());
  }
  return text;
}

/// Renames random names, half of them to another word of the program. Counts those not refused.
int renameAtRandom(Editor& editor, std::string& text, std::mt19937& random) {
  constexpr int kTries = 12;
  int renamed = 0;
  for (int number = 0; number < kTries; ++number) {
    std::vector<text::Token> words = text::lex(text);
    std::erase_if(
        words, [](const text::Token& token) { return token.kind != text::TokenKind::Identifier; });
    Json params = editor.at("a.cu", words.at(random() % words.size()).range.start);
    params["newName"] = number % 2 == 0 ? fmt::format("fresh{}", number)
                                        : std::string(words.at(random() % words.size()).text);
    const rpc::Message answer = editor.response(editor.send("textDocument/rename", params));
    if (answer.error || answer.result.at("changes").empty())
      continue;
    text = applied(text, answer.result.at("changes").at(editor.uri("a.cu")));
    editor.change("a.cu", text);
    ++renamed;
  }
  return renamed;
}

TEST_CASE("the test programs compile after every certain fix and random renames", "[edits]") {
  systemNvcc();
  std::set<fs::path> programs;
  for (const std::string cases : {"pairs", "styles", "toolkit"})
    for (const auto& entry :
         fs::recursive_directory_iterator(sourcePath("tests/checks/cases/" + cases)))
      if (entry.path().extension() == ".cu")
        programs.insert(entry.path());
  const TemporaryFolder folder;
  Editor editor(folder, {.initializationOptions = {{"backgroundIndex", false}}});
  std::mt19937 random(Catch::rngSeed());
  int fixed = 0;
  int renamed = 0;
  for (const fs::path& program : programs) {
    const std::string original = *readFile(program);
    folder.write("a.cu", original);
    runCudals(folder, {"check", "--fix", "a.cu"});
    std::string text = *readFile(folder.path("a.cu"));
    fixed += text != original ? 1 : 0;
    editor.openUnsaved("a.cu", text);
    renamed += renameAtRandom(editor, text, random);
    editor.close("a.cu");
    CAPTURE(program, text);
    CHECK(complaintsAbout(folder, text).empty());
  }
  CHECK(fixed > 0);
  CHECK(renamed > std::ssize(programs));
}

TEST_CASE("a call is wrapped in a checking macro only where that is right", "[edits]") {
  systemNvcc();
  const TemporaryFolder folder;
  folder.write("check.h",
               "#define CUDA_CHECK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n");
  Editor editor(folder);
  const auto wrapped = [&](const std::string& marked) -> std::string {
    const MarkedText code(marked);
    editor.open("a.cu", code.text());
    Json params = editor.document("a.cu");
    params.update({{"range", toProtocol(Range{code.point(), code.point()})},
                   {"context", {{"diagnostics", Json::array()}}}});
    const Json actions = editor.request("textDocument/codeAction", params);
    editor.close("a.cu");
    for (const Json& action : actions) {
      if (!action.at("title").get<std::string>().starts_with("Wrap"))
        continue;
      const Json& edit = action.contains("edit") ? action.at("edit") : action.at("arguments").at(0);
      std::string text = applied(code.text(), edit.at("changes").at(editor.uri("a.cu")));
      CHECK(complaintsAbout(folder, text).empty());
      return text;
    }
    return "";
  };
  const std::string braced = "void die(cudaError_t);\n#define gpuErrchk(x) { die((x)); }\n";
  CHECK_CONTAINS(wrapped(braced + "void f(int* p) { if (p) ^cudaFree(p); else abort(); }"),
                 "if (p) { gpuErrchk(cudaFree(p)); } else");
  CHECK_CONTAINS(
      wrapped("#include \"check.h\"\nvoid f(int* p) { if (p) ^cudaFree(p); else abort(); }"),
      "if (p) CUDA_CHECK(cudaFree(p)); else");
  const std::string returning =
      "#define TRY(x) do { cudaError_t err = (x); if (err) return err; } while (0)\n";
  CHECK_CONTAINS(wrapped(returning + "int f(int* p) { ^cudaFree(p); return 0; }"),
                 "TRY(cudaFree(p));");
  CHECK(wrapped(returning + "void f(int* p) { ^cudaFree(p); }").empty());
  CHECK(wrapped(returning + "int f(int* err) { ^cudaFree(err); return 0; }").empty());
  CHECK(wrapped(returning + "int f(int err) { ^cudaSetDevice(err); return 0; }").empty());
  CHECK(wrapped("void f(int* p) { ^cudaFree(p); }\n#include \"check.h\"\n").empty());
}

} // namespace
} // namespace cudals::testing
