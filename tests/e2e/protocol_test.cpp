#include "helpers/catch.h"
#include "helpers/editor.h"

#include <csignal>
#include <fstream>
#include <thread>
#include <unistd.h>

namespace cudals::testing {
namespace {

using rpc::ErrorCode;

std::string framed(const std::string& body) {
  return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

std::optional<ErrorCode> errorOf(const rpc::Message& response) {
  return response.error ? std::optional(response.error->code) : std::nullopt;
}

std::optional<ErrorCode> errorOf(Editor& editor, const std::string& method, Json params = nullptr) {
  return errorOf(editor.response(editor.send(method, std::move(params))));
}

/// An orphan may stay a zombie, where nothing reaps it.
void awaitEnd(int process) {
  for (int tries = 0; tries < 6000; ++tries) {
    std::string pid, name, state;
    if (!(std::ifstream(fmt::format("/proc/{}/stat", process)) >> pid >> name >> state) ||
        state == "Z")
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  FAIL("process " << process << " is still running");
}

TEST_CASE("an initialization option of the wrong type gets a warning") {
  const std::string option = GENERATE("nvcc", "parseDeadline", "backgroundIndex");
  const TemporaryFolder folder;
  Editor editor(folder, {.initializationOptions = {{option, Json::array({"no"})}}});
  CHECK_CONTAINS(editor.await("window/showMessage").at("message").get<std::string>(),
                 option + " is ignored");
}

TEST_CASE("the life cycle admits each request only in its time") {
  const TemporaryFolder folder;
  Editor editor(folder, {.arguments = {"--stdio"}, .initialize = false});
  editor.open("early.cu", "dropped");
  CHECK(errorOf(editor, "shutdown") == ErrorCode::ServerNotInitialized);
  CHECK(errorOf(editor, "initialize", 4) == ErrorCode::InvalidParams);
  editor.initialize();
  CHECK(editor.serverCapabilities().at("textDocumentSync").at("change") == 2);
  CHECK(editor.diagnostics("early.cu").empty());
  CHECK(errorOf(editor, "initialize", Json::object()) == ErrorCode::InvalidRequest);
  CHECK(errorOf(editor, "no/such") == ErrorCode::MethodNotFound);
  CHECK(errorOf(editor, "$/no") == ErrorCode::MethodNotFound);
  editor.notify("$/no");
  CHECK(editor.request("shutdown").is_null());
  CHECK(errorOf(editor, "textDocument/hover", editor.at("a.cu", {})) == ErrorCode::InvalidRequest);
  editor.notify("exit");
  CHECK(editor.process().wait().status == 0);

  Editor abrupt(folder);
  abrupt.notify("exit");
  CHECK(abrupt.process().wait().status == 1);
}

TEST_CASE("capabilities and options of any shape are tolerated") {
  const TemporaryFolder folder;
  Editor editor(folder,
                {.capabilities = {{"general", {{"positionEncodings", 3}}}, {"textDocument", "all"}},
                 .initializationOptions = {{"parseDeadline", "soon"}}});
  CHECK(editor.serverCapabilities().at("positionEncoding") == "utf-16");
  CHECK_CONTAINS(editor.await("window/showMessage").at("message").get<std::string>(),
                 "parseDeadline");
  editor.open("a.cu", "int a = b;");
  CHECK(editor.pushedDiagnostics("a.cu").size() == 1);
}

TEST_CASE("a bad message gets its error, and the server goes on") {
  const TemporaryFolder folder;
  Editor editor(folder);
  editor.open("a.cu", "int a = b;");

  editor.sendBytes(framed("{\"id\":"));
  CHECK(errorOf(editor.response(nullptr)) == ErrorCode::ParseError);
  editor.sendBytes(framed("[1]"));
  CHECK(errorOf(editor.response(nullptr)) == ErrorCode::InvalidRequest);
  editor.sendBytes(framed(R"({"id":"deep","method":"shutdown","params":)" +
                          std::string(500'000, '[') + std::string(500'000, ']') + "}"));
  CHECK_CONTAINS(editor.response("deep").error.value().message, "256 levels");
  editor.sendBytes("Content-Length: 99999999999\r\n\r\n");
  CHECK_CONTAINS(editor.response(nullptr).error.value().message, "128 MiB");
  for (const char byte :
       "content-length: 26\r\n\r\n" + std::string(R"({"id":"slow","method":"x"})"))
    editor.sendBytes({&byte, 1});
  CHECK(errorOf(editor.response("slow")) == ErrorCode::MethodNotFound);

  for (const Json& params : {Json(), Json(7), Json::object(), editor.document("a.cu"),
                             editor.at("a.cu", {-1, 0}), editor.at("absent.cu", {})})
    CHECK(errorOf(editor, "textDocument/hover", params) == ErrorCode::InvalidParams);
  CHECK_FALSE(errorOf(editor, "textDocument/hover", editor.at("a.cu", {INT_MAX, INT_MAX})));
  CHECK(errorOf(editor, "workspace/executeCommand", {{"command", "rm"}}) ==
        ErrorCode::InvalidParams);

  editor.change("unopened.cu", "x");
  editor.close("unopened.cu");
  for (const char* method :
       {"textDocument/didOpen", "textDocument/didChange", "textDocument/didSave", "$/cancelRequest",
        "workspace/didChangeWatchedFiles"})
    for (const Json& params : {Json(), Json("x"), editor.document("a.cu")})
      editor.notify(method, params);
  editor.sendBytes(rpc::frame(rpc::makeReply(12345, "unasked")));
  CHECK(editor.diagnostics("a.cu").size() == 1);
  CHECK(editor.quit() == 0);
}

TEST_CASE("no request makes the server fall over, whatever its parameters") {
  const TemporaryFolder folder;
  Editor editor(folder);
  editor.open("a.cu", "__global__ void k() {}");
  const Json file = editor.document("a.cu").at("textDocument");
  const Json far = toProtocol(Range{{9, 9}, {INT_MAX, INT_MAX}});
  const std::vector<Json> shapes = {Json(),
                                    Json::array({1}),
                                    Json::object(),
                                    editor.document("a.cu"),
                                    editor.at("a.cu", {0, 17}),
                                    {{"textDocument", file},
                                     {"position", far.at("end")},
                                     {"range", far},
                                     {"positions", 1},
                                     {"context", 1},
                                     {"options", 1},
                                     {"newName", 1},
                                     {"item", {{"data", 1}}},
                                     {"query", 1},
                                     {"data", 1},
                                     {"ch", 1}}};
  std::vector<std::string> methods = {"workspace/symbol",
                                      "completionItem/resolve",
                                      "codeAction/resolve",
                                      "callHierarchy/incomingCalls",
                                      "callHierarchy/outgoingCalls",
                                      "typeHierarchy/supertypes",
                                      "typeHierarchy/subtypes"};
  for (const char* name : {"codeAction",
                           "codeLens",
                           "completion",
                           "declaration",
                           "definition",
                           "diagnostic",
                           "documentHighlight",
                           "documentLink",
                           "documentSymbol",
                           "foldingRange",
                           "formatting",
                           "hover",
                           "implementation",
                           "inlayHint",
                           "onTypeFormatting",
                           "prepareCallHierarchy",
                           "prepareRename",
                           "prepareTypeHierarchy",
                           "rangeFormatting",
                           "references",
                           "rename",
                           "selectionRange",
                           "semanticTokens/full",
                           "semanticTokens/full/delta",
                           "semanticTokens/range",
                           "signatureHelp",
                           "switchSourceHeader",
                           "typeDefinition"})
    methods.push_back(std::string("textDocument/") + name);
  for (const std::string& method : methods) {
    for (const Json& params : shapes) {
      CAPTURE(method, params.dump());
      CHECK(errorOf(editor, method, params) != ErrorCode::InternalError);
    }
  }
  CHECK(editor.diagnostics("a.cu").empty());
  CHECK(editor.quit() == 0);
}

TEST_CASE("edits and diagnostics use the encoding that the editor prefers") {
  const TemporaryFolder folder;
  for (const auto& [encoding, column] : {std::pair("utf-8", 19), {"utf-16", 16}, {"utf-32", 15}}) {
    CAPTURE(encoding);
    Editor editor(
        folder,
        {.capabilities = {{"general", {{"positionEncodings", {"other", encoding, "utf-16"}}}}}});
    CHECK(editor.serverCapabilities().at("positionEncoding") == encoding);
    editor.open("a.cu", "int x;\r\nint y;\r/*é😀*/ int a = 1;");
    editor.edit("a.cu", {{2, column}, {2, column + 1}}, "nope");
    const Json found = editor.diagnostics("a.cu");
    REQUIRE(found.size() == 1);
    CHECK(rangeFromProtocol(found[0].at("range")) == Range{{2, column}, {2, column + 4}});
  }
}

TEST_CASE("a request is answered once, when it is cancelled and at shutdown") {
  const TemporaryFolder folder;
  Editor editor(folder);
  editor.open("a.cu", "int a;");
  editor.diagnostics("a.cu");
  const std::vector<int> workers = editor.workers();
  for (const int worker : workers)
    ::kill(worker, SIGSTOP);
  editor.change("a.cu", "int b;");
  // Both messages are in one write, so the cancellation cannot come too late.
  editor.sendBytes(
      rpc::frame(rpc::makeRequest("pull", "textDocument/diagnostic", editor.document("a.cu"))) +
      rpc::frame(rpc::makeNotification("$/cancelRequest", {{"id", "pull"}})));
  CHECK(errorOf(editor.response("pull")) == ErrorCode::RequestCancelled);
  const int pending = editor.send("textDocument/hover", editor.at("a.cu", {0, 4}));
  editor.request("shutdown");
  editor.response(pending);
  CHECK(editor.received("").empty());
  editor.notify("exit");
  CHECK(editor.process().wait().status == 0);
}

TEST_CASE("nothing but the protocol reaches standard output") {
  const TemporaryFolder folder;
  Editor editor(folder, {.arguments = {"--log-level", "debug", "--nvcc", "/none"}});
  editor.open("a.cpp",
              "#pragma message \"hello\"\nstruct S { int a; };\n"
              "#pragma clang __debug dump S\n#pragma clang __debug sloc_usage\nint a = b;");
  // The editor throws at any byte that is outside a message.
  CHECK(editor.diagnostics("a.cpp").size() == 1);
  CHECK(editor.quit() == 0);
  char rest = 0;
  CHECK(::read(editor.process().output().number(), &rest, 1) == 0);
}

TEST_CASE("no process is left when the editor or the server dies") {
  const TemporaryFolder folder;
  Editor editor(folder, {.initialize = false});
  const auto parent = Subprocess::start({.program = "/bin/sleep", .arguments = {"1000"}});
  editor.request("initialize", {{"processId", (*parent)->pid()}, {"capabilities", Json::object()}});
  editor.open("a.cu", "int a;");
  editor.diagnostics("a.cu");
  const std::vector<int> workers = editor.workers();
  REQUIRE_FALSE(workers.empty());
  ::kill(workers.front(), SIGSTOP);

  SECTION("its input closes") {
    editor.process().input().close();
  }
  SECTION("the editor's process ends") {
    (*parent)->kill();
  }
  SECTION("it is killed") {
    ::kill(editor.process().pid(), SIGKILL);
  }
  awaitEnd(editor.process().pid());
  for (const int worker : workers)
    awaitEnd(worker);
}

} // namespace
} // namespace cudals::testing
