#include "cudals/scheduler/pool.h"

#include <llvm/ADT/STLExtras.h>
#include <spdlog/spdlog.h>

namespace cudals::scheduler {
namespace {

using namespace std::chrono_literals;

/// Starting a worker costs some 40 ms, and an idle one holds all that its last parse allocated.
constexpr Clock::duration kIdleLifeWithoutAsts = 700ms;
constexpr Clock::duration kIdleLifeOfSurplus = 10s;
constexpr Clock::duration kRunBeforeMakingRoom = 2s;

} // namespace

Pool::Pool(EventLoop& loop, PoolOptions options, Observer observer)
    : loop_(loop), options_(std::move(options)), observer_(std::move(observer)) {}

Pool::~Pool() {
  for (Run* run : runs())
    run->kill = true;
}

Pool::Worker& Pool::addWorker() {
  Worker& worker = workers_.emplace_back();
  worker.thread = std::make_unique<WorkerThread>(options_.worker, [this, &worker] {
    loop_.post([this, &worker] {
      spdlog::warn("an idle worker died");
      worker.alive = worker.run != nullptr;
      worker.bytes = 0;
      loseFiles(worker, worker.run ? worker.run->task.path() : "");
    });
  });
  return worker;
}

void Pool::warmUp() {
  Worker& worker = addWorker();
  worker.alive = true;
  // If it cannot start, the first query says why.
  worker.thread->post([](WorkerProcess& process) { static_cast<void>(process.start()); });
}

std::vector<Pool::Run*> Pool::runs() {
  std::vector<Run*> runs;
  for (const Worker& worker : workers_)
    if (worker.run)
      runs.push_back(worker.run.get());
  return runs;
}

Pool::Worker* Pool::homeOf(const std::string& path) {
  const auto file = llvm::find_if(files_, [&](const auto& kept) { return kept.first == path; });
  return file == files_.end() ? nullptr : file->second;
}

std::size_t Pool::fileCount(const Worker& worker) const {
  return llvm::count_if(files_, [&](const auto& kept) { return kept.second == &worker; });
}

Pool::Worker* Pool::freeWorker() {
  const Clock::time_point slowBefore = Clock::now() - options_.slowAfter;
  const std::vector<Run*> running = runs();
  if (std::ssize(running) >= options_.maxWorkers ||
      llvm::count_if(running, [&](Run* run) { return run->started > slowBefore && !run->kill; }) >=
          options_.concurrency)
    return nullptr;
  Worker* best = nullptr;
  auto rank = [&](const Worker& worker) { return std::pair(!worker.alive, fileCount(worker)); };
  for (Worker& worker : workers_)
    if (!worker.run && (best == nullptr || rank(worker) < rank(*best)))
      best = &worker;
  return best != nullptr ? best : &addWorker();
}

bool Pool::tryStart(Task& task, Clock::duration patience) {
  Worker* worker = homeOf(task.path());
  if (worker != nullptr && worker->run && Clock::now() - worker->run->started < patience)
    return false;
  if (worker == nullptr || worker->run)
    worker = freeWorker();
  if (worker == nullptr)
    return false;
  start(*worker, std::move(task), false);
  return true;
}

bool Pool::tryStartAside(Task& task) {
  Worker* worker = freeWorker();
  if (worker != nullptr)
    start(*worker, std::move(task), true);
  return worker != nullptr;
}

void Pool::makeRoomFor(const Task& waiting) {
  const std::vector<Run*> running = runs();
  if (std::ssize(running) < options_.maxWorkers ||
      llvm::any_of(running, [](Run* run) { return run->kill.load(); }))
    return;
  // The youngest loses the least work, and the others still reach their deadlines.
  Run* youngest = *std::ranges::max_element(running, {}, &Run::started);
  if (youngest->task.ticket < waiting.ticket && youngest->task.path() != waiting.path() &&
      youngest->started < waiting.askedAt + options_.slowAfter &&
      Clock::now() - youngest->started > std::max(kRunBeforeMakingRoom, options_.slowAfter)) {
    youngest->retry = true;
    youngest->kill = true;
  }
}

void Pool::start(Worker& worker, Task task, bool aside) {
  if (task.isolated)
    retire(worker);
  const bool keepsAsts = options_.keptFiles > 0;
  if (keepsAsts && !aside) {
    if (homeOf(task.path()) != &worker)
      close(task.path());
    std::erase_if(files_, [&](const auto& kept) { return kept.first == task.path(); });
    files_.emplace_back(task.path(), &worker);
  }
  worker.alive = true;
  worker.servedAside = aside;
  worker.run = std::make_shared<Run>();
  worker.run->task = std::move(task);
  worker.run->started = Clock::now();

  // The run is freed on the loop, since what its task holds may belong there.
  worker.thread->post(
      [this, &worker, &run = *worker.run, keepsAsts, aside](WorkerProcess& process) {
        if (!keepsAsts)
          process.closeAllBut(run.task.path());
        const Outcome<Json> outcome =
            process.ask(run.task.source, run.task.name, run.task.query, &run.kill);
        if (aside)
          process.close(run.task.path());
        loop_.post([this, &worker, alive = process.isRunning(), bytes = process.privateBytes(),
                    failure = outcome ? std::nullopt : std::optional(outcome.error()),
                    deliver = run.task.finish(outcome)] {
          worker.alive = alive;
          finish(worker, bytes, failure, deliver);
        });
      });
}

void Pool::finish(Worker& worker, std::uint64_t bytes, const std::optional<Failure>& failure,
                  const std::function<void()>& deliver) {
  const std::shared_ptr<Run> run = std::move(worker.run);
  const bool wasUsed = std::exchange(worker.bytes, bytes) != 0;
  worker.idleSince = Clock::now();
  if (failure && failure->cause == Failure::Cause::OutOfMemory && wasUsed && !run->task.isolated)
    run->retry = run->task.isolated = true;
  if (!worker.alive)
    loseFiles(worker, run->task.path());
  else if (options_.keptFiles == 0 && bytes > options_.worker.memoryLimit / 4)
    retire(worker);
  keepWithinBudget();
  observer_.finished(*run, failure, deliver);
}

void Pool::loseFiles(Worker& worker, const std::string& culprit) {
  std::vector<std::string> lost;
  for (const auto& [path, home] : files_)
    if (home == &worker && path != culprit)
      lost.push_back(path);
  std::erase_if(files_, [&](const auto& kept) { return kept.second == &worker; });
  for (const std::string& path : lost)
    observer_.lostFile(path);
}

void Pool::retire(Worker& worker) {
  std::erase_if(files_, [&](const auto& kept) { return kept.second == &worker; });
  worker.alive = false;
  worker.bytes = 0;
  worker.thread->post([](WorkerProcess& process) { process.stop(); });
}

void Pool::close(const std::string& path) {
  if (Worker* home = homeOf(path)) {
    home->thread->post([path](WorkerProcess& process) { process.close(path); });
    // An estimate, until the worker's next answer. An empty worker keeps what it cannot return.
    if (const std::size_t files = fileCount(*home); files > 1)
      home->bytes -= home->bytes / files;
  }
  std::erase_if(files_, [&](const auto& kept) { return kept.first == path; });
}

void Pool::keepWithinBudget() {
  auto bytesOfAsts = [&] {
    std::uint64_t bytes = 0;
    for (const Worker& worker : workers_)
      bytes += fileCount(worker) > 0 ? worker.bytes : 0;
    return bytes;
  };
  while (files_.size() > options_.keptFiles ||
         (files_.size() > 1 && bytesOfAsts() > options_.memoryBudget))
    close(std::string(files_.front().first));
}

bool Pool::retireIdleWorkers() {
  const bool keepsAsts = options_.keptFiles > 0;
  auto alive = llvm::count_if(workers_, [](const Worker& worker) { return worker.alive; });
  bool again = false;
  for (Worker& worker : workers_) {
    if (!worker.alive || worker.run)
      continue;
    const bool empty = fileCount(worker) == 0;
    // One worker stays ready, unless it has grown and has nothing to show for it.
    const bool needed = keepsAsts && (empty ? alive == 1 && worker.bytes < options_.memoryBudget / 8
                                            : alive <= options_.concurrency);
    if (needed)
      continue;
    if (Clock::now() - worker.idleSince >
        (empty && !worker.servedAside ? kIdleLifeWithoutAsts : kIdleLifeOfSurplus)) {
      retire(worker);
      --alive;
    } else {
      again = true;
    }
  }
  return again;
}

} // namespace cudals::scheduler
