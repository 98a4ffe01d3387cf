#pragma once

#include "findings.h"
#include "result_cache.h"

#include "cudals/scheduler/runner.h"

#include <memory>

namespace cudals::cli::check {

/// A file to check.
struct Input {
  /// Absolute.
  std::string path;
  /// Stands in for the file's text on disk.
  std::optional<std::string> text;
};

/// Finds all that the editor would show for a file. Threads may share it.
class Checker {
public:
  struct Mode {
    bool useCache = true;
    /// Whether nvcc gives its verdict on every CUDA file.
    bool compiles = false;
  };

  Checker(const project::ProjectOptions& options, scheduler::WorkerOptions workers, Mode mode);

  project::Project& project() { return project_; }
  FileFindings check(const Input& input);
  /// For after files have been written, while no check runs.
  void forgetFiles();

private:
  /// Adds the findings that take a run of nvcc. False if that should have worked and did not.
  bool addResourceFindings(const scheduler::SourcePtr& source, model::Analysis& analysis);
  Status addVerdict(const model::Source& source, bool isOnDisk, model::Analysis& analysis);
  const std::string& nvccFor(const std::string& root);

  bool compiles_;
  std::vector<std::string> roots_;
  project::Project project_;
  scheduler::Runner runner_;
  std::unique_ptr<ResultCache> cache_;
  std::mutex mutex_;
  std::map<std::string, std::string> nvccByRoot_;
};

} // namespace cudals::cli::check
