#include "search.h"

#include "includer_choice.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using namespace std::chrono_literals;
using scheduler::Clock;

/// How long a request waits for a round.
constexpr Clock::duration kPatience = 8s;
/// While the units of a header take less than this together, any further includer is parsed. After
/// that, only one that is likely to have what is still missing.
constexpr Clock::duration kCheap = 3s;
constexpr std::size_t kMostUnits = 16;
constexpr std::size_t kMostCostlyUnits = 4;

/// A test of the text, which spares most headers and sources the parse.
bool isWorthSearching(const model::Source& source) {
  const llvm::StringRef text = source.text;
  return text.contains("template") || (!source.options.includers.empty() &&
                                       (text.contains("__global__") ||
                                        text.contains("__device__") || text.contains("threadIdx")));
}

bool isError(const model::Diagnostic& diagnostic) {
  return diagnostic.severity == model::Severity::Error;
}

bool showsWhole(const model::Instances& result, const std::string& id) {
  return llvm::any_of(result.templates, [&](const model::Template& each) {
    return each.id == id && !each.shown.empty() && !each.failed;
  });
}

void runAll(std::vector<std::function<void()>>& actions) {
  for (const std::function<void()>& action : std::exchange(actions, {}))
    action();
}

} // namespace

std::vector<Instances::Chain> Instances::Search::unparsed() const {
  std::vector<Chain> chains = includers_.value_or(std::vector<Chain>());
  std::erase_if(chains, [&](const Chain& chain) {
    return llvm::any_of(
        units_, [&](const Unit& unit) { return llvm::is_contained(unit.chain, chain.front()); });
  });
  return chains;
}

std::vector<Instances::Search::Shown> Instances::Search::shown() const {
  std::vector<Shown> all;
  std::map<std::string_view, bool> isWhole;
  const auto add = [&](std::optional<model::Instances> Unit::* result, const auto& isWanted) {
    for (const Unit& unit : units_)
      if (const std::optional<model::Instances>& known = unit.*result)
        for (const model::Template& each : known->templates)
          if (!each.shown.empty() && isWanted(each)) {
            isWhole[each.id] = !each.failed;
            all.push_back({&unit, &*known, &each});
          }
  };
  add(&Unit::found, [&](const model::Template& each) {
    const auto chosen = chosen_.find(each.id);
    return !isWhole.contains(each.id) && chosen != chosen_.end() && chosen->second == each.shown;
  });
  add(&Unit::found, [&](const model::Template& each) { return !isWhole.contains(each.id); });
  add(&Unit::whole, [&](const model::Template& each) { return !each.failed && !isWhole[each.id]; });
  return all;
}

void Instances::Search::outdate(const std::vector<text::Change>& changes) {
  ++round_;
  phase_ = Phase::Due;
  server_.scheduler.cancel(ticket_);
  for (Unit& unit : units_) {
    unit.isCurrent = false;
    for (std::optional<model::Instances>* result : {&unit.found, &unit.whole})
      for (const text::Change& change : changes)
        if (*result)
          (*result)->follow(path_, change);
  }
}

void Instances::Search::start() {
  if (phase_ != Phase::Due)
    return;
  phase_ = Phase::Running;
  startedAt_ = Clock::now();
  const DocumentPtr document = server_.documents.find(path_);
  server_.documents.withSource(document,
                               inThisRound([this, document](const auto&) { begin(document); }));
}

void Instances::Search::begin(const DocumentPtr& document) {
  const Chain& includers = document->source->options.includers;
  const bool isWanted = isWorthSearching(*document->source);
  if (!isWanted || primary_ != includers) {
    const bool hadResults = !std::exchange(units_, {}).empty();
    primary_.reset();
    givenUp_.reset();
    if (hadResults)
      publish();
  }
  if (!isWanted)
    return settle();
  if (std::exchange(primary_, includers) != includers)
    units_.push_back({includers});
  advance();
}

void Instances::Search::reviewIncluders() {
  includers_.reset();
  givenUp_.reset();
  if (phase_ != Phase::Settled || units_.empty())
    return;
  phase_ = Phase::Running;
  startedAt_ = Clock::now();
  advance();
}

bool Instances::Search::isWorthRepeating(const Unit& unit) const {
  return &unit == &units_.front() || unit.cost < kCheap ||
         (unit.found && (!unit.found->diagnostics.empty() || !unit.found->launches.empty())) ||
         llvm::any_of(shown(), [&](const Shown& each) { return each.unit == &unit; });
}

void Instances::Search::advance() {
  for (Unit& unit : units_) {
    if (!unit.isCurrent && isWorthRepeating(unit))
      return parse(unit);
  }
  // By itself, the file still tells which templates it has.
  if (llvm::none_of(units_, [](const Unit& unit) { return unit.found || unit.chain.empty(); }) &&
      givenUp_)
    return parse(units_.emplace_back());
  explore();
}

std::set<std::string> Instances::Search::wantedNames() const {
  const std::vector<Shown> all = shown();
  std::set<std::string> names;
  for (const Unit& unit : units_) {
    if (!unit.found)
      continue;
    for (const model::Template& each : unit.found->templates)
      if (llvm::none_of(all, [&](const Shown& one) { return one.described->id == each.id; }))
        names.insert(each.name);
    for (const std::string& kernel : unit.found->unlaunchedKernels)
      if (llvm::all_of(units_, [&](const Unit& other) {
            return !other.found || llvm::is_contained(other.found->unlaunchedKernels, kernel);
          }))
        names.insert(kernel);
  }
  return names;
}

void Instances::Search::explore() {
  std::set<std::string> wanted = wantedNames();
  if (primary_->empty() || (givenUp_ && std::ranges::includes(*givenUp_, wanted)))
    return settle();
  if (!includers_)
    return server_.inBackground(
        [project = server_.project(), path = path_] { return project->includersOf(path); },
        inThisRound([this](std::vector<Chain> chains) {
          includers_ = std::move(chains);
          explore();
        }));

  Clock::duration cost{};
  std::vector<Chain> parsed;
  for (const Unit& unit : units_) {
    cost += unit.cost;
    parsed.push_back(unit.chain);
  }
  const bool isCheap = cost < kCheap;
  const auto costly = llvm::count_if(units_, [](const Unit& unit) { return unit.cost >= kCheap; });
  std::vector<Chain> candidates = unparsed();
  if (units_.size() >= kMostUnits || std::cmp_greater_equal(costly, kMostCostlyUnits))
    candidates.clear();
  server_.inBackground([=] { return likeliestIncluder(candidates, parsed, wanted); },
                       inThisRound([=, this](std::optional<std::size_t> best) {
                         if (best || (isCheap && !candidates.empty()))
                           units_.push_back({candidates[best.value_or(0)]});
                         else
                           givenUp_ = wanted;
                         advance();
                       }));
}

void Instances::Search::parse(Unit& unit) {
  const project::CompileOptions& own = server_.documents.find(path_)->source->options;
  if (unit.chain.empty() || unit.chain == own.includers)
    return ask(unit, own);
  server_.inBackground([project = server_.project(),
                        path = unit.chain.front()] { return project->setupFor(path).options; },
                       inThisRound([this, &unit](project::CompileOptions options) {
                         ask(unit, std::move(options));
                       }));
}

void Instances::Search::ask(Unit& unit, project::CompileOptions options) {
  // A source of its own also keeps a worker's death from being reported as the file's.
  auto source = std::make_shared<model::Source>(*server_.documents.find(path_)->source);
  source->options = std::move(options);
  source->options.includers = unit.chain;
  for (const auto& [id, code] : written_)
    source->epilogue += code;
  unit.source = source;
  const Client& client = server_.client;
  model::InstancesQuery query{
      .chosen = chosen_,
      .markdownInCompletion =
          client.prefersMarkdown("/textDocument/completion/completionItem/documentationFormat"),
      .markdownInSignatures = client.prefersMarkdown(
          "/textDocument/signatureHelp/signatureInformation/documentationFormat")};
  ticket_ = server_.scheduler.ask(source, query, {scheduler::Priority::Job, true},
                                  inThisRound([this, &unit, asked = Clock::now()](
                                                  scheduler::Outcome<model::Instances> outcome) {
                                    unit.cost = Clock::now() - asked;
                                    receive(unit, std::move(outcome));
                                  }));
}

void Instances::Search::receive(Unit& unit, scheduler::Outcome<model::Instances> outcome) {
  unit.isCurrent = true;
  unit.failure = outcome ? "" : outcome.error().message;
  std::optional<model::Instances> before =
      std::exchange(unit.found, outcome ? std::optional(std::move(*outcome)) : std::nullopt);
  // While its user types, a template is broken more often than not.
  const auto isLost = [&](const model::Template& each) {
    return !each.shown.empty() && !each.failed && !showsWhole(*unit.found, each.id);
  };
  const bool isBroken =
      unit.found && (llvm::any_of(unit.found->templates, std::mem_fn(&model::Template::failed)) ||
                     llvm::any_of(server_.diagnostics.shown(path_), isError));
  if (!isBroken)
    unit.whole.reset();
  else if (before && llvm::any_of(before->templates, isLost))
    unit.whole = std::move(before);

  const std::uint64_t round = round_;
  publish();
  if (round != round_)
    return;
  runAll(awaitingChoice_);
  if (round == round_)
    advance();
}

void Instances::Search::publish() {
  std::vector<model::Diagnostic> diagnostics;
  std::set<std::pair<int, std::string_view>> reported;
  std::vector<model::Dependency> dependencies;
  for (const Unit& unit : units_) {
    if (!unit.found)
      continue;
    for (const model::Diagnostic& found : unit.found->diagnostics)
      if (reported.emplace(found.range.start.line, found.code).second)
        diagnostics.push_back(found);
    if (unit.isCurrent && !unit.chain.empty())
      llvm::append_range(dependencies, unit.found->dependencies);
  }
  const DocumentPtr document = server_.documents.find(path_);
  server_.diagnostics.set(kDiagnosticsOwner, path_, std::move(diagnostics));
  server_.instances.updated(document);
  server_.watcher.watchIncluders(path_, dependencies);
  // Only now is it known which of the unsaved files the includers read.
  if (!server_.documents.seesCurrentHeaders(document))
    server_.documents.invalidate(path_);
}

void Instances::Search::settle() {
  phase_ = Phase::Settled;
  isSlow_ = Clock::now() - startedAt_ > kPatience;
  if (!units_.empty() && !primary_->empty())
    server_.client.refresh(Refresh::CodeLenses);
  release();
}

void Instances::Search::release() {
  patience_.stop();
  runAll(awaitingChoice_);
  runAll(waiting_);
}

void Instances::Search::whenKnown(std::function<void()> action) {
  const DocumentPtr document = server_.documents.find(path_);
  if (phase_ == Phase::Settled || isSlow_ ||
      (units_.empty() && document->source && !isWorthSearching(*document->source)))
    return action();
  waiting_.push_back(std::move(action));
  if (!patience_.isRunning())
    patience_.start(kPatience, [this] {
      isSlow_ = true;
      runAll(waiting_);
    });
}

void Instances::Search::restart(std::function<void()> done) {
  awaitingChoice_.push_back(std::move(done));
  outdate({});
  // What stood in was of another instance.
  for (Unit& unit : units_)
    unit.whole.reset();
  start();
}

void Instances::Search::choose(const std::string& id, const std::string& instance,
                               std::function<void()> done) {
  chosen_[id] = instance;
  const auto owner = llvm::find_if(units_, [&](const Unit& unit) {
    return unit.found && llvm::any_of(unit.found->templates, [&](const model::Template& each) {
             if (each.id == id && each.isWritten && each.shown != instance)
               written_.erase(id);
             return each.id == id && llvm::is_contained(each.instances, instance);
           });
  });
  if (owner != units_.end())
    units_.splice(units_.begin(), units_, owner);
  restart(std::move(done));
}

void Instances::Search::write(const std::string& id, std::string code, std::function<void()> done) {
  chosen_.erase(id);
  written_[id] = std::move(code);
  restart(std::move(done));
}

void Instances::Search::lookIn(const std::string& includer, std::function<void()> done) {
  for (const Chain& chain : unparsed())
    if (chain.front() == includer)
      units_.push_front({chain});
  chosen_.clear();
  written_.clear();
  restart(std::move(done));
}

} // namespace cudals::lsp
