#pragma once

#include "cudals/rpc/message.h"
#include "cudals/scheduler/event_loop.h"
#include "cudals/support/result.h"
#include "cudals/text/buffer.h"

#include <deque>
#include <memory>
#include <set>
#include <thread>

namespace cudals::lsp {

/// The numbers are LSP's.
enum class MessageType { Error = 1, Warning = 2, Information = 3, Log = 4 };

/// What an editor can be told to ask for again.
enum class Refresh { Diagnostics, SemanticTokens, CodeLenses, InlayHints };

/// The editor: what it can do, and what is sent to it. Any thread may use it, and none waits for
/// the editor to read. Callbacks run on the loop.
class Client {
public:
  Client(scheduler::EventLoop& loop, int output);
  /// Writes what is still queued.
  ~Client();

  /// Called once, at `initialize`.
  void setCapabilities(Json capabilities);
  /// The capability at a JSON pointer such as "/window/showDocument/support"; null if absent.
  const Json& capability(std::string_view pointer) const;
  /// Whether it is `true` or an object.
  bool supports(std::string_view pointer) const;
  /// Whether it is a list that has `value`.
  bool lists(std::string_view pointer, const Json& value) const;
  /// Whether a list of markup kinds, as at "/textDocument/hover/contentFormat", prefers Markdown.
  bool prefersMarkdown(std::string_view pointer) const;
  text::PositionEncoding encoding() const { return encoding_; }

  void send(Json message);
  void notify(std::string_view method, Json params);
  void request(std::string_view method, Json params, std::function<void(Result<Json>)> done = {});
  /// Hands the editor's response to the callback of its request.
  void receive(rpc::Message response);
  /// Gives up on the responses that have not come.
  void dropCallbacks();

  void showMessage(MessageType type, const std::string& message);
  /// Does nothing if the same has been shown this way before.
  void showMessageOnce(MessageType type, const std::string& message);

  bool canRefresh(Refresh what) const;
  /// Does nothing if the editor cannot refresh. Calls in a row make one request.
  void refresh(Refresh what);

private:
  void writeQueued();

  scheduler::EventLoop& loop_;
  int output_;
  Json capabilities_;
  text::PositionEncoding encoding_ = text::PositionEncoding::Utf16;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Json> queued_;
  bool closing_ = false;
  std::int64_t lastId_ = 0;
  std::map<std::int64_t, std::function<void(Result<Json>)>> awaited_;
  std::set<std::string> shown_;
  std::set<Refresh> refreshing_;
  std::thread writer_;
};

/// Shows long work in the editor, if that can, for as long as it lives. For any thread.
class Progress {
public:
  Progress(Client& client, const std::string& title);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void report(const std::string& message, std::optional<int> percentage = std::nullopt);

private:
  struct State;
  std::shared_ptr<State> state_;
};

} // namespace cudals::lsp
