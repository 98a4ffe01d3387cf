#include "editing_methods.h"

#include "cudals/catalog/documentation.h"
#include "cudals/lsp/server.h"
#include "cudals/model/completion.h"
#include "instances/suggestions.h"

#include <fmt/format.h>

namespace cudals::lsp {
namespace {

using model::CompletionKind;

constexpr int kTriggerCharacter = 2;
constexpr int kSnippetFormat = 2;
constexpr int kAdjustIndentation = 2;
constexpr int kDeprecatedTag = 1;

Json markup(const std::string& text, bool markdown) {
  return markdown ? Json{{"kind", "markdown"}, {"value", text}} : Json(text);
}

/// Renders completions as far as the editor understands them.
class CompletionRenderer {
public:
  explicit CompletionRenderer(const Client& client)
      : markdown(client.prefersMarkdown(item("documentationFormat"))),
        snippets_(client.supports(item("snippetSupport"))),
        labelDetails_(client.supports(item("labelDetailsSupport"))),
        insertOrReplace_(client.supports(item("insertReplaceSupport"))),
        deprecatedFlag_(client.supports(item("deprecatedSupport"))),
        deprecatedTag_(client.lists(item("tagSupport/valueSet"), kDeprecatedTag)),
        adjustsIndentation_(
            client.lists(item("insertTextModeSupport/valueSet"), kAdjustIndentation)),
        allKinds_(
            client.capability("/textDocument/completion/completionItemKind/valueSet").is_array()) {}

  Json render(const model::CompletionList& list, const Document& file) const {
    Json edit{{insertOrReplace_ ? "insert" : "range", file.toJson(list.typed)}};
    if (insertOrReplace_)
      edit["replace"] = file.toJson(Range{list.typed.start, list.wordEnd});
    Json items = Json::array();
    for (const model::CompletionItem& item : list.items) {
      Json rendered = render(item, edit, file);
      rendered["sortText"] = fmt::format("{:03}", items.size());
      items.push_back(std::move(rendered));
    }
    return {{"isIncomplete", list.incomplete}, {"items", std::move(items)}};
  }

  const bool markdown;

private:
  static std::string item(std::string_view capability) {
    return fmt::format("/textDocument/completion/completionItem/{}", capability);
  }

  /// An editor that lists no kinds knows those of the protocol's first version.
  CompletionKind kindOf(CompletionKind kind) const {
    if (allKinds_ || kind <= CompletionKind::File)
      return kind;
    if (kind == CompletionKind::Struct || kind == CompletionKind::TypeParameter)
      return CompletionKind::Class;
    return kind == CompletionKind::Folder ? CompletionKind::File : CompletionKind::Variable;
  }

  Json render(const model::CompletionItem& item, Json edit, const Document& file) const {
    Json out{{"label", item.name}, {"kind", kindOf(item.kind)}, {"filterText", item.name}};
    if (labelDetails_ && !item.signature.empty())
      out["labelDetails"]["detail"] = item.signature;
    if (labelDetails_ && !item.type.empty())
      out["labelDetails"]["description"] = item.type;
    if (!item.detail.empty())
      out["detail"] = item.detail;
    if (!item.documentation.empty())
      out["documentation"] = markup(item.documentation, markdown);

    if (!item.toolkitName.empty())
      out["data"] = {{"uri", file.uri}, {"name", item.toolkitName}};

    edit["newText"] = item.plainText.empty() ? item.name : item.plainText;
    if (snippets_ && !item.snippet.empty()) {
      edit["newText"] = item.snippet;
      out["insertTextFormat"] = kSnippetFormat;
      if (adjustsIndentation_)
        out["insertTextMode"] = kAdjustIndentation;
    }
    out["textEdit"] = std::move(edit);
    if (!item.otherEdits.empty())
      out["additionalTextEdits"] = file.toJson(item.otherEdits);
    if (item.deprecated && deprecatedTag_)
      out["tags"] = {kDeprecatedTag};
    else if (item.deprecated && deprecatedFlag_)
      out["deprecated"] = true;
    return out;
  }

  bool snippets_, labelDetails_, insertOrReplace_, deprecatedFlag_, deprecatedTag_,
      adjustsIndentation_, allKinds_;
};

/// Renders signatures as far as the editor understands them.
class SignatureRenderer {
public:
  explicit SignatureRenderer(const Client& client)
      : markdown(client.prefersMarkdown(information("documentationFormat"))),
        offsets_(client.supports(information("parameterInformation/labelOffsetSupport"))),
        ownActiveParameter_(client.supports(information("activeParameterSupport"))),
        encoding_(client.encoding()) {}

  Json render(const std::vector<model::Signature>& signatures) const {
    if (signatures.empty())
      return nullptr;
    Json rendered = Json::array();
    for (const model::Signature& signature : signatures)
      rendered.push_back(render(signature));
    return {{"signatures", std::move(rendered)},
            {"activeSignature", 0},
            {"activeParameter", signatures.front().activeParameter}};
  }

  const bool markdown;

private:
  static std::string information(std::string_view capability) {
    return fmt::format("/textDocument/signatureHelp/signatureInformation/{}", capability);
  }

  Json render(const model::Signature& signature) const {
    const text::Buffer label(signature.label);
    Json out{{"label", signature.label}, {"parameters", Json::array()}};
    for (const model::SignatureParameter& parameter : signature.parameters) {
      Json& added = out["parameters"].emplace_back();
      if (offsets_)
        added["label"] = {label.encode({0, parameter.begin}, encoding_).column,
                          label.encode({0, parameter.end}, encoding_).column};
      else
        added["label"] = signature.label.substr(parameter.begin, parameter.end - parameter.begin);
      if (!parameter.documentation.empty())
        added["documentation"] = markup(parameter.documentation, markdown);
    }
    if (!signature.documentation.empty())
      out["documentation"] = markup(signature.documentation, markdown);
    if (ownActiveParameter_)
      out["activeParameter"] = signature.activeParameter;
    return out;
  }

  bool offsets_, ownActiveParameter_;
  text::PositionEncoding encoding_;
};

/// Adds the toolkit's documentation to an item that was sent without.
void resolveCompletion(Server& server, const Request& request, bool markdown) {
  constexpr std::size_t kDetailBytes = 300;
  const Json data = request.params().value("data", Json());
  const DocumentPtr file =
      data.is_object() ? server.documents.find(pathOfDocument(data.value("uri", ""))) : nullptr;
  if (!file)
    return request.reply(request.params());
  server.documents.withSource(
      file, [=, name = data.value("name", "")](const scheduler::SourcePtr& source) {
        Json item = request.params();
        if (const std::optional<project::Toolkit>& toolkit = source->options.toolkit)
          if (auto found = catalog::findToolkitDocumentation(toolkit->includeDirectories, name)) {
            found->documentation.parameters.clear();
            item["documentation"] =
                markup(markdown ? catalog::toMarkdown(found->documentation, kDetailBytes)
                                : catalog::toPlainText(found->documentation, kDetailBytes),
                       markdown);
          }
        request.reply(std::move(item));
      });
}

} // namespace

void addCompletionMethods(Server& server) {
  server.methods.capabilities["completionProvider"] = {
      {"triggerCharacters", {".", ">", ":", "<", "\"", "/", "#"}},
      {"resolveProvider", true},
      {"completionItem", {{"labelDetailsSupport", true}}}};
  server.methods.onPositionRequest(
      "textDocument/completion",
      [&server, renderer = CompletionRenderer(server.client)](
          const Request& request, const DocumentPtr& file, Position position) {
        const Json context = request.params().value("context", Json());
        const bool triggered =
            context.is_object() && context.value("triggerKind", 0) == kTriggerCharacter;
        server.queries.ask(
            request, file, model::CompletionQuery{position, triggered, renderer.markdown},
            [=, &server](model::CompletionList own) {
              addMembersOfInstance(server, file, std::move(own), [=](const auto& list) {
                request.reply(renderer.render(list, *file));
              });
            });
      });

  server.methods.onRequest(
      "completionItem/resolve",
      [&server, markdown = CompletionRenderer(server.client).markdown](const Request& request) {
        resolveCompletion(server, request, markdown);
      });

  server.methods.capabilities["signatureHelpProvider"] = {
      {"triggerCharacters", {"(", ",", "<", "{"}}, {"retriggerCharacters", {")", ">", "}"}}};
  server.methods.onPositionRequest(
      "textDocument/signatureHelp",
      [&server, renderer = SignatureRenderer(server.client)](
          const Request& request, const DocumentPtr& file, Position position) {
        server.queries.ask(request, file, model::SignatureHelpQuery{position, renderer.markdown},
                           [=, &server](std::vector<model::Signature> own) {
                             addSignaturesOfInstance(server, file, position, std::move(own),
                                                     [=](const auto& signatures) {
                                                       request.reply(renderer.render(signatures));
                                                     });
                           });
      });
}

} // namespace cudals::lsp
