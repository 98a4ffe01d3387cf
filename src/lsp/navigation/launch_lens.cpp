#include "navigation.h"

#include "cudals/index/text_search.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

constexpr std::string_view kCommand = "cudals.showLaunches";
/// Editors ask for lenses by themselves, and again when the index is complete.
constexpr navigation::Seconds kPatienceForLens(5);
constexpr std::size_t kMaxChoices = 30;

std::string titleOf(std::size_t launches, bool complete) {
  const char* const suffix = complete ? "" : " so far";
  if (launches == 0)
    return fmt::format("no launches{}", suffix);
  return fmt::format("{} launch{}{}", launches, launches == 1 ? "" : "es", suffix);
}

/// The definitions of a kernel in its file; or, if there are none, its declarations.
std::vector<Range> lensPlaces(const index::Mention& mention) {
  std::vector<Range> places;
  if (mention.symbol.specifier == model::Specifier::Kernel)
    for (const index::Role role : {index::Role::Definition, index::Role::Declaration}) {
      for (const index::Occurrence& occurrence : mention.occurrences)
        if (occurrence.role == role && occurrence.form == index::Form::Spelled)
          places.push_back(occurrence.range);
      if (!places.empty())
        break;
    }
  return places;
}

/// The files that may launch the kernels, and whether those are all. Typing in this file changes no
/// other, so after an edit the last search of the workspace still holds.
std::pair<index::Snapshot, bool> findUsers(Inquiry& inquiry, const Document& document,
                                           const std::map<Range, const index::Mention*>& kernels) {
  KernelUsers users{.version = document.version};
  std::vector<std::string> names;
  for (const auto& [place, kernel] : kernels) {
    users.kernels.insert(kernel->symbol.id);
    names.push_back(kernel->symbol.name);
  }
  const auto slot = inquiry.service().usersOf(document.path);
  const std::shared_ptr<const KernelUsers> known = slot->load();
  if (known && known->version != users.version &&
      std::ranges::includes(known->kernels, users.kernels))
    return {known->files, true};

  const bool complete = inquiry.cover(
      [names](const std::string&, std::string_view text) {
        return llvm::any_of(
            names, [&](const std::string& name) { return index::containsWord(text, name); });
      },
      kPatienceForLens, {});
  std::vector<std::shared_ptr<const index::FileIndex>> files =
      inquiry.project().index.snapshot().files();
  std::erase_if(files, [&](const auto& file) {
    return llvm::none_of(users.kernels, [&](model::SymbolId id) { return file->find(id); });
  });
  users.files = index::Snapshot(std::move(files));
  if (complete)
    slot->store(std::make_shared<const KernelUsers>(users));
  return {std::move(users.files), complete};
}

Json lensesOf(Inquiry& inquiry, const DocumentPtr& document) {
  const std::shared_ptr<const index::FileIndex> file = inquiry.indexOf(document);
  std::map<Range, const index::Mention*> kernels;
  for (const index::Mention& mention : file->mentions)
    for (const Range& place : lensPlaces(mention))
      kernels.emplace(place, &mention);
  Json lenses = Json::array();
  if (kernels.empty())
    return lenses;

  inquiry.focus(document);
  const auto [users, complete] = findUsers(inquiry, *document, kernels);
  const index::Snapshot snapshot = inquiry.withEdits(users);
  for (const auto& [place, kernel] : kernels) {
    const std::size_t count =
        index::launchesOf(snapshot, index::Hit{file.get(), kernel}.target()).size();
    const Json argument{{"uri", document->uri}, {"position", document->toJson(place.start)}};
    lenses.push_back({{"range", document->toJson(place)},
                      {"command",
                       {{"title", titleOf(count, complete)},
                        {"command", kCommand},
                        {"arguments", Json::array({argument})}}}});
  }
  return lenses;
}

/// "src/main.cu:12".
std::string labelOf(const Inquiry& inquiry, const Location& launch) {
  std::string path = inquiry.shownPath(launch.path);
  for (const std::string& root : inquiry.project().roots)
    if (isWithin(path, root))
      path = llvm::StringRef(path).drop_front(root.size()).ltrim('/').str();
  return fmt::format("{}:{}", path, launch.range.start.line + 1);
}

/// With nothing but the protocol's own means: goes to the one launch, or lets the user choose.
void present(Inquiry& inquiry, const std::string& kernel, const std::vector<Location>& launches) {
  Client& client = inquiry.server().client;
  if (launches.empty())
    return client.showMessage(MessageType::Information,
                              fmt::format("No launch of {} was found.", kernel));
  std::map<std::string, Json> places;
  Json choices = Json::array();
  std::string list;
  for (const Location& launch : llvm::ArrayRef(launches).take_front(kMaxChoices)) {
    const std::string label = labelOf(inquiry, launch);
    const Json place{{"uri", inquiry.uriOf(launch.path)},
                     {"selection", inquiry.toJson(launch.path, launch.range)},
                     {"takeFocus", true}};
    if (places.emplace(label, place).second) {
      choices.push_back({{"title", label}});
      list += (list.empty() ? "" : ", ") + label;
    }
  }
  const std::string heading = fmt::format("{} of {}", titleOf(launches.size(), true), kernel);
  if (!client.supports("/window/showDocument/support"))
    return client.showMessage(MessageType::Information, heading + ": " + list);
  if (places.size() == 1)
    return client.request("window/showDocument", places.begin()->second);
  client.request("window/showMessageRequest",
                 {{"type", static_cast<int>(MessageType::Information)},
                  {"message", heading},
                  {"actions", choices}},
                 [&client, places](const Result<Json>& choice) {
                   if (choice && choice->is_object())
                     if (const auto place = places.find(choice->value("title", ""));
                         place != places.end())
                       client.request("window/showDocument", place->second);
                 });
}

Json showLaunches(Inquiry& inquiry, const DocumentPtr& document, Position position) {
  std::vector<model::Target> kernels = inquiry.ask(document, model::TargetsQuery{position}).targets;
  std::erase_if(kernels, [](const model::Target& target) {
    return target.symbol.specifier != model::Specifier::Kernel;
  });
  if (kernels.empty())
    inquiry.fail("There is no kernel's name at this position.");
  inquiry.focus(document);
  navigation::coverUses(inquiry, kernels);
  const index::Snapshot snapshot = inquiry.snapshot();
  std::set<Location> found;
  for (const model::Target& kernel : kernels)
    for (Location& launch : index::launchesOf(snapshot, kernel))
      found.insert(std::move(launch));
  const std::vector<Location> launches(found.begin(), found.end());
  if (!inquiry.server().client.supports("/experimental/cudals/showLaunches"))
    present(inquiry, kernels.front().symbol.name, launches);
  return inquiry.toJson(launches);
}

} // namespace

void addLaunchLens(const IndexServicePtr& service) {
  Methods& methods = service->server().methods;
  methods.addLensProvider(
      [service](const Request& request, const DocumentPtr& document, const Methods::AddLens& add) {
        Inquiry::start(
            *service, request, [document](Inquiry& inquiry) { return lensesOf(inquiry, document); },
            [add](const Json& lenses) { std::ranges::for_each(lenses, add); });
      });
  methods.onCommand(std::string(kCommand), [service](const Request& request, const Json& argument) {
    const DocumentPtr document = service->server().documents.getFor(request, argument);
    if (!document)
      return;
    const Position position = document->toPosition(argument.at("position"));
    Inquiry::start(*service, request, [document, position](Inquiry& inquiry) {
      return showLaunches(inquiry, document, position);
    });
  });
}

} // namespace cudals::lsp
