#include "cudals/scheduler/quarantine.h"
#include "cudals/scheduler/runner.h"
#include "cudals/scheduler/scheduler.h"
#include "cudals/support/files.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <csignal>
#include <set>
#include <thread>

namespace cudals::scheduler {
namespace {

using namespace std::chrono_literals;
using Cause = Failure::Cause;

/// What the mock worker says of itself.
struct Report {
  std::string text;
  int pid = 0, niceness = 0, files = 0, opens = 0;
  CUDALS_FIELDS(text, pid, niceness, files, opens)
};

struct ReportQuery {
  [[maybe_unused]] static constexpr std::string_view kName = "report";
  using Answer = Report;
  CUDALS_FIELDS()
};

WorkerOptions mockWorker() {
  return {.command = {.program = testing::buildPath("tests/mock-worker")}};
}

SourcePtr source(const std::string& path, const std::string& text) {
  return std::make_shared<const model::Source>(model::Source{.path = path, .text = text});
}

/// A scheduler of mock workers, whose outcomes are kept under labels.
struct Bench {
  std::uint64_t memoryBudget = defaultMemoryBudget();
  EventLoop loop;
  std::vector<std::string> order, deaths, lost;
  std::map<std::string, Outcome<Report>> outcomes;
  Scheduler scheduler{
      loop,
      {.worker = mockWorker(),
       .memoryBudget = memoryBudget,
       .cores = 2,
       .onDeath = [this](const Task& task, const Failure&) { deaths.push_back(task.path()); },
       .onLostAst = [this](const std::string& path) { lost.push_back(path); }}};

  Ticket ask(const std::string& label, const SourcePtr& source, Policy policy = {}) {
    return scheduler.ask(source, ReportQuery{}, policy, [this, label](Outcome<Report> outcome) {
      order.push_back(label);
      CHECK_FALSE(outcomes.contains(label));
      outcomes.emplace(label, std::move(outcome));
    });
  }

  /// Runs the loop at least once, so that what can start has started.
  void runUntil(const std::function<bool()>& done) {
    const Clock::time_point deadline = Clock::now() + 100s;
    Timer timer(loop);
    do {
      if (Clock::now() > deadline)
        FAIL("the scheduler is stuck");
      timer.start(2ms, [this] { loop.stop(); });
      loop.run();
    } while (!done());
  }
  void startTasks() {
    runUntil([] { return true; });
  }
  const Outcome<Report>& await(const std::string& label) {
    runUntil([&] { return outcomes.contains(label); });
    return outcomes.at(label);
  }
};

TEST_CASE("a runner names each way in which a worker fails, and goes on") {
  WorkerOptions options = mockWorker();
  options.memoryLimit = 100 << 20;
  Runner runner(options);
  auto failure = [&](const char* text) {
    return runner.ask(source("/a", text), ReportQuery{}).error();
  };
  CHECK(failure("crash").diagnostic().code == "worker-crash");
  CHECK(failure("babble").cause == Cause::Crashed);
  CHECK_CONTAINS(failure("grow").message, "memory limit of 100 MiB");
  CHECK(failure("refuse").message == "no, thanks");

  CHECK_CONTAINS(
      runner.ask(source("/a", std::string(kMaxFileBytes + 1, ' ')), ReportQuery{}).error().message,
      "64 MiB");

  const SourcePtr large = source("/b", std::string(1 << 20, 'x'));
  // A worker is kept only while it is far below the limit, which a sanitized one is not here.
  Runner roomy(mockWorker());
  REQUIRE(roomy.ask(source("/a", "text"), ReportQuery{}));
  const int opens = roomy.ask(large, ReportQuery{})->opens;
  const Outcome<Report> again = roomy.ask(large, ReportQuery{});
  CHECK(again->opens == opens);
  CHECK(again->files == 1);

  options.deadline = 100ms;
  CHECK(Runner(options).ask(source("/a", "hang"), ReportQuery{}).error().cause == Cause::TimedOut);
  options.command.program = "/no/such/worker";
  CHECK_CONTAINS(Runner(options).ask(large, ReportQuery{}).error().message, "/no/such/worker");
}

TEST_CASE("a worker that dies before it reads a query is no fault of that file") {
  Runner runner(mockWorker());
  const int first = runner.ask(source("/a", "one"), ReportQuery{})->pid;
  ::kill(first, SIGSTOP);
  const std::jthread killer([first] {
    std::this_thread::sleep_for(200ms);
    ::kill(first, SIGKILL);
  });
  const Outcome<Report> second = runner.ask(source("/a", "two"), ReportQuery{});
  REQUIRE(second);
  CHECK(second->text == "two");
  CHECK(second->pid != first);
}

TEST_CASE_METHOD(Bench, "a file's queries run in order on their own versions, urgent ones first") {
  const SourcePtr old = source("/a", "old"), current = source("/a", "new");
  ask("hover", old);
  ask("stale", old, {.expendable = true});
  const Ticket cancelled = ask("cancelled", old);
  scheduler.supersede("/a");
  ask("analysis", current, {.expendable = true});
  ask("completion", current, {Priority::Urgent});
  scheduler.cancel(cancelled);
  CHECK(await("analysis")->text == "new");
  CHECK(order == std::vector<std::string>{"stale", "cancelled", "completion", "hover", "analysis"});
  CHECK(await("hover")->text == "old");
  CHECK(await("stale").error().cause == Cause::Superseded);
  CHECK(await("cancelled").error().cause == Cause::Cancelled);
}

TEST_CASE_METHOD(Bench, "completion does not wait for a long parse of its file") {
  ask("first", source("/a", "one"));
  const int home = await("first")->pid;
  ask("analysis", source("/a", "hang"));
  startTasks();
  ask("hover", source("/a", "two"));
  ask("completion", source("/a", "two"), {Priority::Urgent});
  CHECK(await("completion")->text == "two");
  CHECK(await("completion")->pid != home);
  CHECK(order == std::vector<std::string>{"first", "completion"});
}

TEST_CASE_METHOD(Bench, "jobs run beside the interactive worker, at a lower priority, and exit") {
  const SourcePtr file = source("/a", "text");
  ask("interactive", file);
  ask("job", file, {Priority::Job});
  ask("background", file, {Priority::Background});
  CHECK(await("job")->pid != await("interactive")->pid);
  CHECK(await("job")->niceness == std::min(await("interactive")->niceness + 4, 19));
  CHECK(await("background")->niceness == 19);
  runUntil([&] { return ::kill(outcomes.at("job")->pid, 0) != 0; });
  CHECK(::kill(await("interactive")->pid, 0) == 0);
}

TEST_CASE_METHOD(Bench, "an edit kills what it makes useless, and lets other jobs finish") {
  const testing::TemporaryFolder folder;
  ask("complete", source("/a", "hang"), {Priority::Job, true});
  startTasks();
  ask("precompile", source("/a", "wait " + folder.path("go")), {Priority::Job});
  ask("quick", source("/a", "hang"), {Priority::Interactive, true});
  startTasks();
  scheduler.supersede("/a");
  ask("mended", source("/a", "text"));
  CHECK(await("mended"));
  CHECK(await("complete").error().cause == Cause::Superseded);
  CHECK(await("quick").error().cause == Cause::Superseded);
  folder.write("go", "");
  CHECK(await("precompile"));
  CHECK(deaths.empty());
}

TEST_CASE_METHOD(Bench, "hung files do not hold up another, even when they fill every worker") {
  ask("first", source("/good", "text"));
  await("first");
  for (int index = 0; index < 8; ++index)
    ask(fmt::format("hung {}", index), source(fmt::format("/{}", index), "hang"));
  runUntil([start = Clock::now()] { return Clock::now() > start + 1500ms; });
  ask("second", source("/good", "text"));
  CHECK(await("second"));
  CHECK(order.size() == 2);
}

TEST_CASE_METHOD(Bench,
                 "a crash is blamed on its file, and the worker's others are reported lost") {
  ask("good", source("/good", "text"));
  await("good");
  const SourcePtr bad = source("/bad", "crash");
  ask("crash", bad);
  ask("behind", bad);
  CHECK(await("behind").error().cause == Cause::Crashed);
  CHECK(deaths == std::vector<std::string>{"/bad"});
  CHECK(lost == std::vector<std::string>{"/good"});

  ask("again", source("/good", "text"));
  ::kill(await("again")->pid, SIGKILL);
  runUntil([&] { return lost.size() == 2; });
  CHECK(deaths.size() == 1);
}

TEST_CASE_METHOD(Bench, "a request goes before the analyses of other files") {
  Task hover = Scheduler::makeTask(
      source("/seen", "text"), ReportQuery{}, {},
      [this](Outcome<Report> outcome) { outcomes.emplace("hover", std::move(outcome)); });
  hover.requested = true;
  scheduler.submit(std::move(hover));
  for (int index = 0; index < 8; ++index)
    ask(std::to_string(index), source(fmt::format("/{}", index), "hang"));
  CHECK(await("hover"));
}

TEST_CASE_METHOD(Bench, "fifty files share a few workers and a few ASTs") {
  for (int index = 0; index < 50; ++index)
    ask(std::to_string(index), source(fmt::format("/{}", index), "text"));
  runUntil([&] { return outcomes.size() == 50; });
  std::set<int> workers;
  for (const auto& [label, outcome] : outcomes) {
    workers.insert(outcome->pid);
    CHECK(outcome->files <= 14);
  }
  CHECK(workers.size() <= 5);
}

TEST_CASE("over the memory budget, only the file used last keeps its AST") {
  Bench bench{.memoryBudget = 1};
  for (const char* path : {"/a", "/b", "/c", "/d"}) {
    bench.ask(path, source(path, "text"));
    CHECK(bench.await(path)->files <= 2);
  }
}

TEST_CASE("repeated deaths back off, until a success") {
  Quarantine quarantine;
  const Task same{.source = source("/a", "crash"), .name = "q"};
  const Task edited{.source = source("/a", "other"), .name = "q"};
  const Clock::time_point now;
  quarantine.recordDeath(same, {Cause::Crashed}, now);
  CHECK_FALSE(quarantine.refusal(same, now));
  CHECK_FALSE(quarantine.mustWait(edited, now));

  quarantine.recordDeath(same, {Cause::Crashed}, now);
  CHECK(quarantine.refusal(same, now + 1s));
  CHECK_FALSE(quarantine.refusal(edited, now));
  CHECK(quarantine.mustWait(edited, now));
  CHECK_FALSE(quarantine.mustWait(edited, now + 300ms));
  CHECK_FALSE(quarantine.mustWait({.source = same.source, .name = "other"}, now));

  quarantine.recordDeath(same, {Cause::Crashed}, now);
  CHECK(quarantine.mustWait(edited, now + 300ms));
  quarantine.recordSuccess(edited);
  CHECK_FALSE(quarantine.refusal(same, now));
}

} // namespace
} // namespace cudals::scheduler
