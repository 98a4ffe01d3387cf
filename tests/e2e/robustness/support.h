#pragma once

#include "helpers/catch.h"
#include "helpers/editor.h"

#include <fstream>

namespace cudals::testing {

inline std::string times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

/// The most memory that the server's own process has had.
inline int peakMebibytes(Editor& editor) {
  std::ifstream status(fmt::format("/proc/{}/status", editor.process().pid()));
  for (std::string word; status >> word;)
    if (int kibibytes = 0; word == "VmHWM:" && status >> kibibytes)
      return kibibytes / 1024;
  throw std::runtime_error("the server has no status");
}

/// The codes of the protocol's diagnostics, in order, each followed by a space.
inline std::string codesOf(const Json& diagnostics) {
  std::string codes;
  for (const Json& diagnostic : diagnostics)
    codes += diagnostic.value("code", "?") + " ";
  return codes;
}

/// Asks all that editors ask of a file, and expects a result each time.
inline void askEverything(Editor& editor, const std::string& file, Position position) {
  Json params = editor.at(file, position);
  params.update({{"positions", Json::array({toProtocol(position)})},
                 {"range", toProtocol(Range{{}, {1'000'000, 0}})},
                 {"context", {{"includeDeclaration", true}, {"diagnostics", Json::array()}}}});
  for (const std::string method :
       {"hover", "semanticTokens/full", "documentSymbol", "foldingRange", "selectionRange",
        "inlayHint", "codeLens", "codeAction", "documentLink", "documentHighlight", "definition",
        "completion", "signatureHelp"}) {
    const rpc::Message answer = editor.response(editor.send("textDocument/" + method, params));
    CAPTURE(file, method);
    CHECK(answer.error.value_or(rpc::ResponseError{}).message.empty());
  }
}

} // namespace cudals::testing
