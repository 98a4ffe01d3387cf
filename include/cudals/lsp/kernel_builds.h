#pragma once

#include "cudals/lsp/server.h"
#include "cudals/model/kernels.h"
#include "cudals/resources/compile.h"
#include "cudals/resources/kernel_costs.h"

#include <list>

namespace cudals::lsp {

/// Runs nvcc for the editor, and keeps the last figures of each open file. For the loop's thread.
class KernelBuilds {
public:
  using CompilationPtr = std::shared_ptr<const resources::Compilation>;

  /// One run of nvcc, finished.
  struct Build {
    scheduler::SourcePtr source;
    /// Null if it failed.
    CompilationPtr compilation;
    std::string error;
    /// Those of the reasons that lie in the code.
    std::vector<resources::Complaint> complaints;
    bool lacksNvcc = false;
  };

  /// What there is to show for one version of a file.
  struct Figures {
    struct Entry {
      CompilationPtr compilation;
      /// The text, the flags or a header has changed since.
      bool isStale = false;
    };
    /// The shown architecture first, if it has any.
    std::vector<Entry> entries;
    /// Why the last run for the shown architecture gave nothing.
    std::string error;
    /// What nvcc rejects in the present text, for any architecture.
    std::vector<resources::Complaint> complaints;
    /// Every architecture has been tried with the present text, flags and headers.
    bool isSettled = true;
    bool isCompiling = false;
  };

  explicit KernelBuilds(Server& server);

  /// Compiles for each architecture at a low priority, while nothing else is being compiled.
  /// It cancels what is under way for an older version.
  void compileInBackground(const scheduler::SourcePtr& source);
  /// Compiles ahead of that, and calls `done` with one build for each architecture, the shown one
  /// first; `withCode`, only that one. Cancelling `request` stops nvcc.
  void compileNow(const Request& request, const scheduler::SourcePtr& source, bool withCode,
                  std::function<void(std::vector<Build>)> done);

  Figures figuresOf(const model::Source& source) const;
  bool hasFigures(const std::string& path) const { return files_.contains(path); }
  /// Whether the last look for an nvcc found none.
  bool lacksNvcc() const { return lacksNvcc_; }

  /// The figures of the open file at this path have changed.
  Event<std::string> updated;

private:
  struct Job {
    scheduler::SourcePtr source;
    catalog::Architecture architecture;
    bool withCode = false;
    /// It is not for the shown architecture, and yields to those that are.
    bool isSecondary = false;
    bool isRunning = false;
    /// The requests that wait for it, each by a number of its own.
    std::map<std::uint64_t, std::function<void(const Build&)>> waiting;
    std::atomic<bool> cancelled = false;
  };
  using JobPtr = std::shared_ptr<Job>;

  struct Builds {
    /// The last that was tried, and the last that succeeded.
    Build tried, succeeded;
  };

  JobPtr enqueue(const scheduler::SourcePtr& source, catalog::Architecture architecture,
                 bool withCode);
  void cancelIf(const std::function<bool(const Job&)>& isUnwanted);
  void startJobs();
  void start(const JobPtr& job);
  void finish(const JobPtr& job, const Build& build);

  Server& server_;
  std::list<JobPtr> jobs_;
  std::map<std::string, std::map<catalog::Architecture, Builds>> files_;
  std::uint64_t requestCount_ = 0;
  bool lacksNvcc_ = false;
};

} // namespace cudals::lsp
