#include "cudals/lsp/server.h"
#include "cudals/project/file_kinds.h"
#include "cudals/support/hash.h"
#include "cudals/text/strings.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::lsp {
namespace {

using llvm::StringRef;
using State = Instances::State;

constexpr const char* kCommand = "cudals.selectInstance";
constexpr std::size_t kMaxTitleBytes = 140;
constexpr std::size_t kMaxChoices = 30;
constexpr std::size_t kMaxWrittenBytes = 4000;

std::string whyNoInstance(const State& state, const std::string& path) {
  if (state.isSearching && !state.parsed.empty())
    return "looking for an instance…";
  if (!state.problem.empty())
    return "no instance was found: " + text::shortened(state.problem, kMaxTitleBytes);
  if (state.parsed.empty())
    return project::sourceLanguage(path)
               ? "no instance: nothing in this file uses the template"
               : "no instance: nothing here uses the template, and no source includes this file";
  const std::string users = state.parsed.size() == 1
                                ? llvm::sys::path::filename(state.parsed.front()).str()
                                : text::counted(std::ssize(state.parsed), "includer");
  return state.unparsed.empty()
             ? fmt::format("no instance: nothing here or in {} uses the template", users)
             : fmt::format("no instance in {}; choose one of {} more to look in", users,
                           state.unparsed.size());
}

std::string titleOf(const model::Template& described) {
  std::string title = "shown as " + text::shortened(described.shown, kMaxTitleBytes);
  if (described.failed)
    title += ", which does not compile";
  if (described.instances.size() > 1)
    title += fmt::format(" · one of {} instances", described.instances.size());
  return title;
}

void addLenses(Server& server, const DocumentPtr& document, const Methods::AddLens& add) {
  const State state = server.instances.stateOf(document);
  for (const auto& [described, isChosen] : state.templates) {
    const Json argument{{"uri", document->uri},
                        {"position", document->toJson(described.nameRange.start)}};
    add({{"range", document->toJson(described.nameRange)},
         {"command",
          {{"title",
            described.shown.empty() ? whyNoInstance(state, document->path) : titleOf(described)},
           {"command", kCommand},
           {"arguments", Json::array({argument})}}}});
  }
}

std::string withoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// One run of the command, on one template.
class Selection {
public:
  Selection(Server& server, Request request, std::string path, std::string id)
      : server_(&server), request_(std::move(request)), path_(std::move(path)), id_(std::move(id)) {
  }

  void run(const Json& argument) const {
    const Json instance = argument.value("instance", Json());
    const Json includer = argument.value("includer", Json());
    withTemplate([&](const State& state, const model::Template& described) {
      if (!includer.is_null())
        lookIn(state, includer.get<std::string>());
      else if (!instance.is_null())
        choose(described, instance.get<std::string>());
      else if (server_->client.supports("/experimental/cudals/selectInstance"))
        reply();
      else
        askUser(state, described);
    });
  }

private:
  /// The file may have changed, or been closed, while something was awaited.
  void withTemplate(llvm::function_ref<void(const State&, const model::Template&)> use) const {
    const DocumentPtr document = server_->documents.find(path_);
    const State state = document ? server_->instances.stateOf(document) : State();
    for (const Instances::Overview& each : state.templates)
      if (each.described.id == id_)
        return request_.guard([&] { use(state, each.described); });
    request_.fail("The template is no longer there.");
  }

  void reply() const {
    withTemplate([&](const State& state, const model::Template& described) {
      request_.reply({{"template", described.name},
                      {"shown", described.shown.empty() ? Json() : Json(described.shown)},
                      {"instances", described.instances},
                      {"includers", state.unparsed}});
    });
  }

  void lookIn(const State& state, const std::string& includer) const {
    if (!llvm::is_contained(state.unparsed, includer))
      return request_.fail(includer + " is not among the includers that are still to be parsed.",
                           rpc::ErrorCode::InvalidParams);
    server_->instances.lookIn(path_, includer, [*this] { reply(); });
  }

  /// `wanted` may be any part of a name that only one instance has.
  void choose(const model::Template& described, const std::string& wanted) const {
    const std::string key = withoutSpaces(wanted);
    std::vector<std::string> matches;
    for (const std::string& instance : described.instances) {
      const std::string name = withoutSpaces(instance);
      if (name == key || name == described.name + key) {
        matches = {instance};
        break;
      }
      if (StringRef(name).contains(key))
        matches.push_back(instance);
    }
    StringRef arguments = StringRef(wanted).trim();
    arguments.consume_front(described.name);
    const bool isWhole = arguments.ltrim().starts_with('<') && arguments.ends_with('>');
    if (matches.size() == 1 && (!isWhole || withoutSpaces(matches.front()).ends_with(key)))
      server_->instances.choose(path_, id_, matches.front(), [*this] { reply(); });
    else if (isWhole && described.namespaces && wanted.size() <= kMaxWrittenBytes)
      write(described, described.name + arguments.str());
    else
      request_.fail(fmt::format("'{}' names {} instances of {}.{}",
                                text::shortened(wanted, kMaxTitleBytes),
                                matches.empty() ? "none of the" : "several", described.name,
                                described.namespaces
                                    ? fmt::format(" For a new one, write {}<…> with its arguments.",
                                                  described.name)
                                    : ""),
                    rpc::ErrorCode::InvalidParams);
  }

  void write(const model::Template& described, const std::string& instance) const {
    const std::string use = described.isClass
                                ? fmt::format("static_assert(sizeof({}) > 0, \"\");", instance)
                                : fmt::format("auto __cudals_{} = &{};", hashHex(id_), instance);
    server_->instances.write(
        path_, id_, fmt::format("\nnamespace {} {{ {} }}\n", *described.namespaces, use),
        [*this, instance] {
          withTemplate([&](const State&, const model::Template& now) {
            if (now.isWritten)
              reply();
            else
              request_.fail(fmt::format("The arguments of {} do not fit the template.",
                                        text::shortened(instance, kMaxTitleBytes)));
          });
        });
  }

  /// With nothing but the protocol's own means.
  void askUser(const State& state, const model::Template& described) const {
    std::map<std::string, Json> answers;
    Json choices = Json::array();
    const auto offer = [&](const std::string& title, Json answer) {
      if (choices.size() < kMaxChoices && answers.emplace(title, std::move(answer)).second)
        choices.push_back({{"title", title}});
    };
    for (const std::string& instance : described.instances)
      offer(instance, {{"instance", instance}});
    for (const std::string& path : state.unparsed)
      offer("Look in " + llvm::sys::path::filename(path).str(), {{"includer", path}});
    if (choices.empty()) {
      server_->client.showMessage(MessageType::Information,
                                  fmt::format("Nothing makes an instance of {}.", described.name));
      return reply();
    }
    server_->client.request("window/showMessageRequest",
                            {{"type", static_cast<int>(MessageType::Information)},
                             {"message", fmt::format("Show {} as", described.name)},
                             {"actions", choices}},
                            [*this, answers](const Result<Json>& choice) {
                              const Json title = choice && choice->is_object()
                                                     ? choice->value("title", Json())
                                                     : Json();
                              if (title.is_string() && answers.contains(title))
                                run(answers.at(title));
                              else
                                reply();
                            });
  }

  Server* server_;
  Request request_;
  std::string path_, id_;
};

void selectInstance(Server& server, const Request& request, const Json& argument) {
  const DocumentPtr document = server.documents.getFor(request, argument);
  if (!document)
    return;
  const Position position = document->toPosition(argument.at("position"));
  server.instances.hurry(document->path);
  server.instances.whenKnown(document->path, [=, &server] {
    const State state = server.instances.stateOf(document);
    for (const Instances::Overview& each : llvm::reverse(state.templates))
      if (const Range& range = each.described.range;
          range.start.line <= position.line && position.line <= range.end.line)
        return request.guard(
            [&] { Selection(server, request, document->path, each.described.id).run(argument); });
    request.fail(state.isSearching ? "The search for instances is still under way."
                                   : "There is no template here: put the cursor in a function or "
                                     "class template of an open file.");
  });
}

} // namespace

void addInstanceMethods(Server& server) {
  server.methods.addLensProvider(
      [&server](const Request&, const DocumentPtr& document, const Methods::AddLens& add) {
        server.instances.beforeAnswering(document, Refresh::CodeLenses,
                                         [=, &server] { addLenses(server, document, add); });
      });
  server.methods.onCommand(kCommand, std::bind_front(selectInstance, std::ref(server)));
  server.instances.updated.observe([&server](const DocumentPtr&) {
    server.client.refresh(Refresh::CodeLenses);
    server.client.refresh(Refresh::InlayHints);
  });
}

} // namespace cudals::lsp
