#include "cudals/model/tokens.h"
#include "helpers/catch.h"
#include "helpers/editor.h"

#include <random>

namespace cudals::testing {
namespace {

using Data = std::vector<int>;

const std::string kProgram = R"(__global__ void fill(int* p, int n) {
  /* 😀 */ int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = i;
}
void run(int* p) { fill<<<4, 64>>>(p, 256); }
)";

/// Each token as "line:column:length type".
std::vector<std::string> spell(const Data& data) {
  std::vector<std::string> tokens;
  int line = 0;
  int column = 0;
  for (std::size_t at = 0; at < data.size(); at += 5) {
    column = data[at + 1] + (data[at] == 0 ? column : 0);
    line += data[at];
    tokens.push_back(fmt::format("{}:{}:{} {}", line, column, data[at + 2],
                                 model::kTokenTypeNames.at(data[at + 3])));
  }
  return tokens;
}

Json fullTokens(Editor& editor) {
  return editor.request("textDocument/semanticTokens/full", editor.document("a.cu"));
}

TEST_CASE("tokens: columns are the editor's, and a range gets its own tokens") {
  const TemporaryFolder folder;
  Editor editor(folder, {.capabilities = Json::object()});
  editor.open("a.cu", kProgram);
  CHECK(std::ranges::count(spell(fullTokens(editor).at("data")), "1:15:1 variable") == 1);
  Json params = editor.document("a.cu");
  params["range"] = toProtocol(Range{{2, 0}, {2, 12}});
  CHECK(spell(editor.request("textDocument/semanticTokens/range", params).at("data")) ==
        std::vector<std::string>{"2:6:1 variable", "2:10:1 parameter"});
}

TEST_CASE("tokens: deltas rebuild the full list") {
  const TemporaryFolder folder;
  Editor editor(folder);
  editor.open("a.cu", kProgram);
  Json last = fullTokens(editor);
  Data data = last.at("data");
  const std::vector<std::string> pieces{
      "", "\n", " ", "int z;", "p[i] = n;", "é", "/*", "*/", "\nvoid g(int a) {}\n"};
  std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 12; ++round) {
    const Position start{below(6), below(2) * 200};
    editor.edit("a.cu", {start, {start.line + below(5) / 4, start.column}},
                pieces[below(pieces.size())]);
    Json params = editor.document("a.cu");
    params["previousResultId"] = last.at("resultId");
    const Json delta = editor.request("textDocument/semanticTokens/full/delta", params);
    for (const Json& edit : delta.at("edits")) {
      const auto first = data.begin() + edit.at("start").get<int>();
      const Data added = edit.at("data");
      data.insert(data.erase(first, first + edit.at("deleteCount").get<int>()), added.begin(),
                  added.end());
    }
    last = fullTokens(editor);
    REQUIRE(data == last.at("data").get<Data>());
  }
  Json params = editor.document("a.cu");
  params["previousResultId"] = "forgotten";
  CHECK(editor.request("textDocument/semanticTokens/full/delta", params).at("data") == data);
}

TEST_CASE("tokens: an editor that can refresh gets the text's first") {
  const TemporaryFolder folder;
  Editor editor(
      folder, {.capabilities = {{"workspace", {{"semanticTokens", {{"refreshSupport", true}}}}}}});
  editor.open("a.cu", kProgram);
  std::vector<std::string> tokens = spell(fullTokens(editor).at("data"));
  CHECK(std::ranges::count(tokens, "4:19:4 function") == 1);
  // On a very busy machine the parse may have ended before the request was read.
  if (std::ranges::count(tokens, "0:26:1 parameter") == 0) {
    editor.await("workspace/semanticTokens/refresh");
    tokens = spell(fullTokens(editor).at("data"));
  }
  CHECK(std::ranges::count(tokens, "0:26:1 parameter") == 1);
}

TEST_CASE("hover: it comes in the form that the editor asks for") {
  const std::string kind = GENERATE("markdown", "plaintext");
  const TemporaryFolder folder;
  Editor editor(folder,
                {.capabilities = {{"textDocument", {{"hover", {{"contentFormat", {kind}}}}}}}});
  editor.open("a.cu", kProgram);
  const Json hover = editor.request("textDocument/hover", editor.at("a.cu", {4, 24}));
  CHECK(hover.at("contents").at("kind") == kind);
  CHECK_CONTAINS(hover.at("contents").at("value").get<std::string>(),
                 kind == "markdown" ? "**Kernel launch** of `fill`" : "Kernel launch of fill");
  CHECK(rangeFromProtocol(hover.at("range")) == Range{{4, 23}, {4, 34}});
  CHECK(editor.request("textDocument/hover", editor.at("a.cu", {3, 0})).is_null());
}

TEST_CASE("label: text, JSON and failures") {
  const TemporaryFolder folder;
  folder.write("a.cu", kProgram);
  CHECK_CONTAINS(runCudals(folder, {"label", "a.cu"}).output,
                 "a.cu:3:3: bounds guard [Bounds Check");
  const Json index = Json::parse(runCudals(folder, {"label", "a.cu", "--format", "json"}).output)
                         .at("labels")
                         .at(3);
  CHECK(index.at("label") == "global thread index");
  CHECK(index.at("text") == "blockIdx.x * blockDim.x + threadIdx.x");
  CHECK(index.at("tags") == Json{"Thread Indexing"});
  CHECK(rangeFromProtocol(index.at("range")) == Range{{1, 19}, {1, 56}});

  const RunOutput missing = runCudals(folder, {"label", "missing.cu"});
  CHECK(missing.termination.status == 2);
  CHECK_CONTAINS(missing.errors, "missing.cu");
  folder.write("broken.cu", kProgram + "int x = y;");
  const RunOutput broken = runCudals(folder, {"label", "broken.cu"});
  CHECK_CONTAINS(broken.output, "kernel launch");
  CHECK_CONTAINS(broken.errors, "broken.cu:6: labels may be missing");
}

TEST_CASE("label: a mistake in a word pack is reported once") {
  const TemporaryFolder folder;
  folder.write(".cudals.json", R"({"catalogs": ["words.txt"]})");
  folder.write("words.txt", "good\n1bad\n");
  folder.write("a.cu", kProgram);
  const std::string errors = runCudals(folder, {"label", "a.cu"}).errors;
  CHECK_CONTAINS(errors, "words.txt:2: ");
  CHECK(errors.find("1bad") == errors.rfind("1bad"));
}

} // namespace
} // namespace cudals::testing
