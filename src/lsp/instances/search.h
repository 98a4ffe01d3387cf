#pragma once

#include "cudals/lsp/server.h"

#include <list>

namespace cudals::lsp {

inline constexpr const char* kDiagnosticsOwner = "includers";

/// The search in one open file. Callbacks hold it weakly, and count only in the round that made
/// them.
class Instances::Search : public std::enable_shared_from_this<Search> {
public:
  struct Unit {
    Chain chain;
    /// What it was last parsed with.
    scheduler::SourcePtr source;
    std::optional<model::Instances> found;
    /// The result from before an error, which stands in for what the error hides.
    std::optional<model::Instances> whole;
    std::string failure;
    scheduler::Clock::duration cost{};
    bool isCurrent = false;
  };

  struct Shown {
    const Unit* unit;
    const model::Instances* result;
    const model::Template* described;
  };

  Search(Server& server, std::string path)
      : server_(server), path_(std::move(path)), patience_(server.loop) {}

  /// The best first.
  const std::list<Unit>& units() const { return units_; }
  /// The includers that are not among `units`.
  std::vector<Chain> unparsed() const;
  bool isSettled() const { return phase_ == Phase::Settled; }
  bool isChosen(const std::string& id) const {
    return chosen_.contains(id) || written_.contains(id);
  }
  /// One for each template that has an instance, and then the stand-ins.
  std::vector<Shown> shown() const;

  /// The text or the headers have changed, so that another round is due.
  void outdate(const std::vector<text::Change>& changes);
  /// Starts the round, if one is due.
  void start();
  /// Other files may include it now.
  void reviewIncluders();
  /// Lets all that waits go on.
  void release();

  void whenKnown(std::function<void()> action);
  void choose(const std::string& id, const std::string& instance, std::function<void()> done);
  void write(const std::string& id, std::string code, std::function<void()> done);
  void lookIn(const std::string& includer, std::function<void()> done);

private:
  enum class Phase { Due, Running, Settled };

  template <class Action>
  auto inThisRound(Action action) {
    return [weak = weak_from_this(), round = round_, action = std::move(action)](auto&& value) {
      if (const std::shared_ptr<Search> self = weak.lock(); self && self->round_ == round)
        action(std::forward<decltype(value)>(value));
    };
  }

  void begin(const DocumentPtr& document);
  void restart(std::function<void()> done);
  void advance();
  bool isWorthRepeating(const Unit& unit) const;
  std::set<std::string> wantedNames() const;
  void explore();
  void parse(Unit& unit);
  void ask(Unit& unit, project::CompileOptions options);
  void receive(Unit& unit, scheduler::Outcome<model::Instances> outcome);
  void publish();
  void settle();

  Server& server_;
  std::string path_;
  std::list<Unit> units_;
  /// The includer that the file itself is parsed with.
  std::optional<Chain> primary_;
  /// All that the project knows, once it has been asked.
  std::optional<std::vector<Chain>> includers_;
  /// The names for which no further includer is worth a parse. Nothing until that has been weighed.
  std::optional<std::set<std::string>> givenUp_;
  /// By `Template::id`: an instance's name, and code that makes an instance.
  std::map<std::string, std::string> chosen_, written_;

  Phase phase_ = Phase::Due;
  std::uint64_t round_ = 0;
  scheduler::Ticket ticket_ = 0;
  scheduler::Clock::time_point startedAt_;
  /// Whether a round is expected to outlast a request's patience.
  bool isSlow_ = false;
  scheduler::Timer patience_;
  /// Requests, which wait only so long; and choices, which wait for the best unit.
  std::vector<std::function<void()>> waiting_, awaitingChoice_;
};

} // namespace cudals::lsp
