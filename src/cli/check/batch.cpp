#include "batch.h"

#include "cudals/cli/commands.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringRef.h>

#include <condition_variable>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace cudals::cli::check {
namespace {

/// One line on standard error, narrow enough for any terminal.
class ProgressBar {
public:
  explicit ProgressBar(std::size_t total)
      : total_(total), enabled_(total > 1 && ::isatty(STDERR_FILENO) != 0 &&
                                llvm::StringRef(std::getenv("TERM")) != "dumb") {}
  ~ProgressBar() { hide(); }

  void show(std::size_t done) {
    constexpr std::size_t kWidth = 20;
    if (!enabled_)
      return;
    printAside(fmt::format("\r[{:<{}}] {}/{} files", std::string(done * kWidth / total_, '#'),
                           kWidth, done, total_));
    visible_ = true;
  }

  void hide() {
    if (std::exchange(visible_, false))
      printAside("\r\x1b[K");
  }

private:
  std::size_t total_;
  bool enabled_;
  bool visible_ = false;
};

FileFindings checkOrFail(Checker& checker, const Input& input) {
  try {
    return checker.check(input);
  } catch (const std::exception& error) {
    return {.path = input.path,
            .readError = fmt::format("cannot check '{}': {}", input.path, error.what()),
            .isComplete = false};
  }
}

} // namespace

void checkAll(Checker& checker, std::span<const Input> inputs, int jobs,
              const std::function<void(FileFindings)>& take) {
  std::vector<std::optional<FileFindings>> results(inputs.size());
  std::atomic<std::size_t> next = 0;
  std::size_t done = 0;
  std::mutex mutex;
  std::condition_variable progressed;
  const auto work = [&] {
    for (std::size_t index = next++; index < inputs.size(); index = next++) {
      FileFindings findings = checkOrFail(checker, inputs[index]);
      const std::scoped_lock lock(mutex);
      results[index] = std::move(findings);
      ++done;
      progressed.notify_one();
    }
  };
  std::vector<std::jthread> threads;
  // If `take` throws, the threads begin no further file.
  const llvm::scope_exit stop([&] { next = inputs.size(); });
  while (threads.size() < std::min<std::size_t>(jobs, inputs.size()))
    threads.emplace_back(work);

  ProgressBar bar(inputs.size());
  for (std::optional<FileFindings>& result : results) {
    std::unique_lock lock(mutex);
    while (!result) {
      bar.show(done);
      progressed.wait(lock);
    }
    lock.unlock();
    bar.hide();
    take(std::move(*result));
    result.reset();
  }
}

} // namespace cudals::cli::check
