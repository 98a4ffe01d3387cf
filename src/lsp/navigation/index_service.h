#pragma once

#include "cudals/index/project_index.h"
#include "cudals/lsp/server.h"

#include <llvm/Support/ThreadPool.h>

#include <atomic>
#include <mutex>

namespace cudals::lsp {

/// A project with its index.
struct IndexedProject {
  IndexedProject(std::shared_ptr<project::Project> indexed, index::IndexOptions options)
      : project(std::move(indexed)), roots(options.roots), index(*project, std::move(options)) {}

  const std::shared_ptr<project::Project> project;
  const std::vector<std::string> roots;
  index::ProjectIndex index;
};

/// The part of the project's index that mentions the kernels of one open file.
struct KernelUsers {
  /// That of the file when they were found.
  std::optional<std::int64_t> version;
  std::set<model::SymbolId> kernels;
  index::Snapshot files;
};

/// Keeps the project's index in step with the editor, and the indexes of open files.
class IndexService {
public:
  explicit IndexService(Server& server);

  Server& server() const { return server_; }
  /// For the loop. Its last owner waits for a parse, so let go of it on another thread.
  const std::shared_ptr<IndexedProject>& current() const { return current_; }

  /// Each request in progress has a thread, and another for the parses that it waits for. These are
  /// not the server's threads, since what they wait for may need those.
  llvm::ThreadPoolInterface& requestThreads() { return requestThreads_; }
  llvm::ThreadPoolInterface& parseThreads() { return parseThreads_; }

  /// These two are for any thread. Null unless it is of this very version.
  std::shared_ptr<const index::FileIndex> indexOf(const DocumentPtr& document) const;
  void remember(const DocumentPtr& document, std::shared_ptr<const index::FileIndex> index);

  /// For any thread. The slot for a file's users, which is replaced by an empty one whenever other
  /// files may have changed.
  using UsersSlot = std::atomic<std::shared_ptr<const KernelUsers>>;
  std::shared_ptr<UsersSlot> usersOf(const std::string& path);

private:
  void forgetUsers();
  void createIndex();
  void start();
  void wake();

  Server& server_;
  std::shared_ptr<IndexedProject> current_;
  bool started_ = false;
  scheduler::Timer idleStart_;

  mutable std::mutex mutex_;
  std::map<std::string,
           std::pair<std::weak_ptr<const Document>, std::shared_ptr<const index::FileIndex>>>
      documents_;
  std::map<std::string, std::shared_ptr<UsersSlot>> users_;

  /// Threads start as they are needed.
  static constexpr unsigned kThreads = 32;
  llvm::StdThreadPool parseThreads_{llvm::hardware_concurrency(kThreads)};
  llvm::StdThreadPool requestThreads_{llvm::hardware_concurrency(kThreads)};
};

} // namespace cudals::lsp
