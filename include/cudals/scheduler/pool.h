#pragma once

#include "cudals/scheduler/task.h"
#include "cudals/scheduler/worker_thread.h"

#include <list>

namespace cudals::scheduler {

struct PoolOptions {
  WorkerOptions worker;
  /// How many tasks run at once. One that has run for `slowAfter` no longer counts, so that slow
  /// files do not hold up the others, but the processes never number more than `maxWorkers`.
  int concurrency = 1;
  Clock::duration slowAfter = std::chrono::seconds(1);
  int maxWorkers = 1;
  /// How many files keep their ASTs, in how many bytes in all. With 0, a worker exits once idle.
  std::size_t keptFiles = 0;
  std::uint64_t memoryBudget = 0;
};

/// Workers of one priority: which of them runs a task, and which ASTs and processes stay.
class Pool {
public:
  /// A task in progress.
  struct Run {
    Task task;
    Clock::time_point started;
    /// Why it is being killed, if it is.
    std::optional<Failure> abandoned;
    /// Whether it should be run again, from the start.
    bool retry = false;
    /// Whether its asker has already been told that it is cancelled.
    bool cancelled = false;
    std::atomic<bool> kill = false;
  };

  struct Observer {
    /// `deliver` hands the outcome to the asker.
    std::function<void(Run& run, const std::optional<Failure>& failure,
                       const std::function<void()>& deliver)>
        finished;
    /// A worker died with the AST of a file that was not to blame.
    std::function<void(const std::string& path)> lostFile;
  };

  Pool(EventLoop& loop, PoolOptions options, Observer observer);
  ~Pool();

  /// Starts a worker ahead of its first task.
  void warmUp();
  /// Takes `task` if a worker can be had. The worker that has the file's AST is waited for until
  /// it has spent `patience` on another file.
  bool tryStart(Task& task, Clock::duration patience);
  /// Takes `task` if a worker is free, and leaves the file's AST where it is.
  bool tryStartAside(Task& task);
  /// If slow tasks that began before `waiting` was asked hold every worker, sends one of them back.
  void makeRoomFor(const Task& waiting);
  std::vector<Run*> runs();
  void close(const std::string& path);
  /// Ends the workers that are not needed, and says whether to call it again later.
  bool retireIdleWorkers();

private:
  struct Worker {
    std::shared_ptr<Run> run;
    bool alive = false;
    /// Whether its last task was started aside, as the next keystroke's may well be.
    bool servedAside = false;
    std::uint64_t bytes = 0;
    Clock::time_point idleSince;
    std::unique_ptr<WorkerThread> thread;
  };

  Worker* homeOf(const std::string& path);
  Worker* freeWorker();
  Worker& addWorker();
  std::size_t fileCount(const Worker& worker) const;
  void start(Worker& worker, Task task, bool aside);
  void finish(Worker& worker, std::uint64_t bytes, const std::optional<Failure>& failure,
              const std::function<void()>& deliver);
  void retire(Worker& worker);
  void loseFiles(Worker& worker, const std::string& culprit);
  void keepWithinBudget();

  EventLoop& loop_;
  PoolOptions options_;
  Observer observer_;
  /// The files whose ASTs are kept, the least recently used first.
  std::vector<std::pair<std::string, Worker*>> files_;
  std::list<Worker> workers_;
};

} // namespace cudals::scheduler
