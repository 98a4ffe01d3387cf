#include "cudals/lsp/client.h"

#include "cudals/rpc/framing.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <atomic>

namespace cudals::lsp {
namespace {

/// Its name in methods, and in capabilities.
std::pair<std::string_view, std::string_view> namesOf(Refresh what) {
  switch (what) {
  case Refresh::Diagnostics:
    return {"diagnostic", "diagnostics"};
  case Refresh::SemanticTokens:
    return {"semanticTokens", "semanticTokens"};
  case Refresh::CodeLenses:
    return {"codeLens", "codeLens"};
  case Refresh::InlayHints:
    break;
  }
  return {"inlayHint", "inlayHint"};
}

} // namespace

Client::Client(scheduler::EventLoop& loop, int output)
    : loop_(loop), output_(output), writer_([this] { writeQueued(); }) {}

Client::~Client() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  writer_.join();
}

void Client::writeQueued() {
  for (;;) {
    std::deque<Json> batch;
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return closing_ || !queued_.empty(); });
      if (queued_.empty())
        return;
      batch.swap(queued_);
    }
    for (const Json& message : batch)
      rpc::send(output_, message);
  }
}

void Client::setCapabilities(Json capabilities) {
  capabilities_ = std::move(capabilities);
  const Json& offered = capability("/general/positionEncodings");
  for (const Json& name : offered) {
    if (name != "utf-8" && name != "utf-16" && name != "utf-32")
      continue;
    encoding_ = name == "utf-8"    ? text::PositionEncoding::Utf8
                : name == "utf-16" ? text::PositionEncoding::Utf16
                                   : text::PositionEncoding::Utf32;
    break;
  }
}

const Json& Client::capability(std::string_view pointer) const {
  static const Json absent;
  const Json* value = &capabilities_;
  for (const llvm::StringRef key : llvm::split(pointer.substr(1), '/')) {
    const auto member = value->find(key.str());
    if (member == value->end())
      return absent;
    value = &*member;
  }
  return *value;
}

bool Client::supports(std::string_view pointer) const {
  const Json& value = capability(pointer);
  return value.is_object() || value == true;
}

bool Client::lists(std::string_view pointer, const Json& value) const {
  const Json& list = capability(pointer);
  return list.is_array() && std::find(list.begin(), list.end(), value) != list.end();
}

bool Client::prefersMarkdown(std::string_view pointer) const {
  for (const Json& kind : capability(pointer))
    if (kind == "markdown" || kind == "plaintext")
      return kind == "markdown";
  return false;
}

void Client::send(Json message) {
  {
    const std::lock_guard lock(mutex_);
    queued_.push_back(std::move(message));
  }
  wake_.notify_one();
}

void Client::notify(std::string_view method, Json params) {
  send(rpc::makeNotification(method, std::move(params)));
}

void Client::request(std::string_view method, Json params, std::function<void(Result<Json>)> done) {
  std::unique_lock lock(mutex_);
  const std::int64_t id = ++lastId_;
  if (done)
    awaited_.emplace(id, std::move(done));
  lock.unlock();
  send(rpc::makeRequest(id, method, std::move(params)));
}

void Client::receive(rpc::Message response) {
  if (!response.id.is_number_integer())
    return;
  std::unique_lock lock(mutex_);
  const auto awaited = awaited_.extract(response.id.get<std::int64_t>());
  lock.unlock();
  if (awaited && response.error)
    awaited.mapped()(Error{response.error->message});
  else if (awaited)
    awaited.mapped()(std::move(response.result));
}

void Client::dropCallbacks() {
  std::unique_lock lock(mutex_);
  const auto dropped = std::exchange(awaited_, {});
  lock.unlock(); // A request that a callback holds answers as it goes.
}

void Client::showMessage(MessageType type, const std::string& message) {
  notify("window/showMessage", {{"type", static_cast<int>(type)}, {"message", message}});
}

void Client::showMessageOnce(MessageType type, const std::string& message) {
  if (const std::lock_guard lock(mutex_); !shown_.insert(message).second)
    return;
  showMessage(type, message);
}

bool Client::canRefresh(Refresh what) const {
  // The specification's text and its model disagree on the plural of "diagnostic".
  const auto [method, capability] = namesOf(what);
  return supports(fmt::format("/workspace/{}/refreshSupport", capability)) ||
         supports(fmt::format("/workspace/{}/refreshSupport", method));
}

void Client::refresh(Refresh what) {
  if (const std::lock_guard lock(mutex_); !canRefresh(what) || !refreshing_.insert(what).second)
    return;
  loop_.post([this, what] {
    {
      const std::lock_guard lock(mutex_);
      refreshing_.erase(what);
    }
    request(fmt::format("workspace/{}/refresh", namesOf(what).first), nullptr);
  });
}

/// A token may be used only once the editor has accepted it. Until then the last report is held.
struct Progress::State {
  Client& client;
  std::string token;
  std::mutex mutex;
  bool begun = false, ended = false;
  Json held;

  void send(Json value) {
    client.notify("$/progress", {{"token", token}, {"value", std::move(value)}});
  }
};

Progress::Progress(Client& client, const std::string& title) {
  static std::atomic<int> count;
  state_ = std::make_shared<State>(client, fmt::format("cudals/{}", ++count));
  if (!client.supports("/window/workDoneProgress"))
    return;
  client.request("window/workDoneProgress/create", {{"token", state_->token}},
                 [state = state_, title](const Result<Json>& created) {
                   if (!created)
                     return;
                   const std::lock_guard lock(state->mutex);
                   state->begun = true;
                   state->send({{"kind", "begin"}, {"title", title}, {"percentage", 0}});
                   if (!state->held.is_null())
                     state->send(state->held);
                   if (state->ended)
                     state->send({{"kind", "end"}});
                 });
}

Progress::~Progress() {
  const std::lock_guard lock(state_->mutex);
  state_->ended = true;
  if (state_->begun)
    state_->send({{"kind", "end"}});
}

void Progress::report(const std::string& message, std::optional<int> percentage) {
  const std::lock_guard lock(state_->mutex);
  state_->held = {{"kind", "report"}, {"message", message}};
  if (percentage)
    state_->held["percentage"] = std::clamp(*percentage, 0, 100);
  if (state_->begun)
    state_->send(state_->held);
}

} // namespace cudals::lsp
