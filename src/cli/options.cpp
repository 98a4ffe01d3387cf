#include "cudals/cli/options.h"

#include "cudals/checks/registry.h"
#include "cudals/project/shared_folder.h"
#include "cudals/support/files.h"

namespace cudals::cli {

scheduler::WorkerOptions workerOptions(const Invocation& invocation) {
  scheduler::WorkerOptions options;
  if (invocation.parseDeadline > 0)
    options.deadline = std::chrono::seconds(invocation.parseDeadline);
  if (invocation.memoryLimit > 0)
    options.memoryLimit = static_cast<std::uint64_t>(invocation.memoryLimit) << 20;
  if (!invocation.logLevel.empty())
    options.command.arguments.push_back("--log-level=" + invocation.logLevel);
  if (!invocation.logFile.empty())
    options.command.arguments.push_back("--log-file=" + invocation.logFile);
  return options;
}

project::ProjectOptions projectOptions(const Invocation& invocation,
                                       const std::string& buildDirectory) {
  project::ProjectOptions options{.roots = {absolutePath(".")},
                                  .buildDirectory =
                                      buildDirectory.empty() ? "" : absolutePath(buildDirectory),
                                  .nvcc = invocation.nvcc,
                                  .extraFlags = invocation.extraFlags};
  // A home folder is no workspace: it may well hold the user's own nvcc.
  std::erase_if(options.roots, project::isSharedFolder);
  for (const checks::CheckInfo& check : checks::allChecks())
    options.checkIds.emplace_back(check.id);
  return options;
}

} // namespace cudals::cli
