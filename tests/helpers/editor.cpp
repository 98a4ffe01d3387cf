#include "helpers/editor.h"

#include "cudals/text/uri.h"
#include "helpers/sanitizers.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <poll.h>
#include <unistd.h>

namespace cudals::testing {
namespace {

using Kind = rpc::Message::Kind;

std::unique_ptr<Subprocess> startServer(const TemporaryFolder& folder,
                                        const EditorOptions& options) {
  // Of two variables with one name, the first counts.
  std::vector<std::string> environment = options.environment;
  for (char** variable = environ; *variable != nullptr; ++variable)
    environment.emplace_back(*variable);
  auto started = Subprocess::start({.program = buildPath("cudals"),
                                    .arguments = options.arguments,
                                    .environment = environment,
                                    .directory = folder.root()});
  if (!started)
    throw std::runtime_error(started.error().message);
  return std::move(*started);
}

} // namespace

Json toProtocol(Position position) {
  return {{"line", position.line}, {"character", position.column}};
}

Json toProtocol(const Range& range) {
  return {{"start", toProtocol(range.start)}, {"end", toProtocol(range.end)}};
}

Range rangeFromProtocol(const Json& range) {
  auto position = [](const Json& json) {
    return Position{json.at("line").get<int>(), json.at("character").get<int>()};
  };
  return {position(range.at("start")), position(range.at("end"))};
}

Editor::Editor(const TemporaryFolder& folder, EditorOptions options)
    : folder_(folder), options_(std::move(options)), process_(startServer(folder, options_)),
      reader_(process_->output().number()) {
  if (options_.initialize)
    initialize();
}

void Editor::initialize() {
  capabilities_ = request("initialize", {{"processId", ::getpid()},
                                         {"rootUri", text::uriFromPath(folder_.root())},
                                         {"capabilities", options_.capabilities},
                                         {"initializationOptions", options_.initializationOptions}})
                      .at("capabilities");
  notify("initialized", Json::object());
}

std::vector<int> Editor::workers() const {
  std::vector<int> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream status(entry.path() / "stat");
    int pid = 0, parent = 0;
    std::string name, state;
    if (status >> pid >> name >> state >> parent && parent == process_->pid() && state != "Z")
      children.push_back(pid);
  }
  return children;
}

std::string Editor::uri(const std::string& file) const {
  return text::uriFromPath(folder_.path(file));
}

Json Editor::document(const std::string& file) const {
  return {{"textDocument", {{"uri", uri(file)}}}};
}

Json Editor::at(const std::string& file, Position position) const {
  Json params = document(file);
  params["position"] = toProtocol(position);
  return params;
}

void Editor::open(const std::string& file, const std::string& text) {
  folder_.write(file, text);
  openUnsaved(file, text);
}

void Editor::openUnsaved(const std::string& file, const std::string& text) {
  Json params = document(file);
  params["textDocument"].update(
      {{"languageId", "cuda"}, {"version", versions_[file] = 1}, {"text", text}});
  notify("textDocument/didOpen", std::move(params));
}

void Editor::sendChange(const std::string& file, Json change) {
  Json params = document(file);
  params["textDocument"]["version"] = ++versions_[file];
  params["contentChanges"].push_back(std::move(change));
  notify("textDocument/didChange", std::move(params));
}

void Editor::change(const std::string& file, const std::string& text) {
  sendChange(file, {{"text", text}});
}

void Editor::edit(const std::string& file, const Range& range, const std::string& text) {
  sendChange(file, {{"range", toProtocol(range)}, {"text", text}});
}

void Editor::save(const std::string& file, const std::string& text) {
  folder_.write(file, text);
  notify("textDocument/didSave", document(file));
}

void Editor::close(const std::string& file) {
  versions_.erase(file);
  notify("textDocument/didClose", document(file));
}

Json Editor::request(const std::string& method, Json params) {
  rpc::Message answer = response(send(method, std::move(params)));
  if (answer.error)
    throw std::runtime_error(method + " failed: " + answer.error->message);
  return std::move(answer.result);
}

Json Editor::command(const std::string& name, const Json& argument) {
  return request("workspace/executeCommand",
                 {{"command", name}, {"arguments", Json::array({argument})}});
}

int Editor::send(const std::string& method, Json params) {
  sendBytes(rpc::frame(rpc::makeRequest(++lastId_, method, std::move(params))));
  return lastId_;
}

rpc::Message Editor::response(const Json& id) {
  return take("response " + id.dump(), [&](const rpc::Message& message) {
    return message.kind == Kind::Response && message.id == id;
  });
}

void Editor::notify(const std::string& method, Json params) {
  sendBytes(rpc::frame(rpc::makeNotification(method, std::move(params))));
}

void Editor::sendBytes(std::string_view bytes) {
  if (!writeFully(process_->input().number(), bytes))
    throw std::runtime_error("the server ended with " + process_->wait().describe());
}

Json Editor::await(const std::string& method, const std::function<bool(const Json&)>& accept) {
  auto matches = [&](const rpc::Message& message) {
    return message.method == method && (!accept || accept(message.params));
  };
  return take(method, matches).params;
}

std::vector<Json> Editor::received(const std::string& method) const {
  std::vector<Json> found;
  for (const rpc::Message& message : inbox_)
    if (message.method == method)
      found.push_back(message.params);
  return found;
}

Json Editor::diagnostics(const std::string& file) {
  return request("textDocument/diagnostic", document(file)).at("items");
}

Json Editor::pushedDiagnostics(const std::string& file,
                               const std::function<bool(const Json&)>& accept) {
  auto matches = [&](const Json& params) {
    return params.at("uri") == uri(file) &&
           (!versions_.contains(file) || params.value("version", 0) == versions_[file]) &&
           (!accept || accept(params.at("diagnostics")));
  };
  return await("textDocument/publishDiagnostics", matches).at("diagnostics");
}

int Editor::quit() {
  request("shutdown");
  notify("exit");
  return process_->wait().status;
}

rpc::Message Editor::take(const std::string& awaited,
                          const std::function<bool(const rpc::Message&)>& accept) {
  for (std::size_t index = 0;; ++index) {
    while (index == inbox_.size())
      readMore(awaited);
    if (accept(inbox_[index])) {
      rpc::Message message = std::move(inbox_[index]);
      inbox_.erase(inbox_.begin() + static_cast<std::ptrdiff_t>(index));
      return message;
    }
  }
}

void Editor::readMore(const std::string& awaited) {
  constexpr int kPatienceMilliseconds = kIsSanitized ? 900'000 : 180'000;
  pollfd output{process_->output().number(), POLLIN};
  if (::poll(&output, 1, kPatienceMilliseconds) == 0)
    throw std::runtime_error(fmt::format(
        "the server is silent, but owes {}; its last message was {}", awaited,
        inbox_.empty() ? "expected" : inbox_.back().method + inbox_.back().params.dump()));
  if (!reader_.fill())
    throw std::runtime_error(
        fmt::format("the server ended with {}, but owes {}", process_->wait().describe(), awaited));
  while (std::optional<rpc::Message> message = reader_.buffered()) {
    if (message->kind == Kind::Invalid)
      throw std::runtime_error("the server broke the protocol: " + message->error->message);
    if (message->kind == Kind::Request) {
      const bool shows = message->method == "window/showDocument";
      rpc::send(process_->input().number(),
                rpc::makeReply(message->id, shows ? Json{{"success", true}} : Json()));
    }
    inbox_.push_back(std::move(*message));
  }
}

RunOutput runCudals(const TemporaryFolder& folder, std::vector<std::string> arguments) {
  Result<RunOutput> run = runCommand({.program = buildPath("cudals"),
                                      .arguments = std::move(arguments),
                                      .directory = folder.root()});
  if (!run)
    throw std::runtime_error(run.error().message);
  return std::move(*run);
}

} // namespace cudals::testing
