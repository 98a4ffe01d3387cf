#include "cudals/lsp/kernel_builds.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::lsp {
namespace {

using namespace resources;

/// nvcc takes up to gigabytes, so the runs that the user asks for are limited too.
constexpr int kMostRuns = 2;

bool compilesAlike(const model::Source& a, const model::Source& b) {
  return a.path == b.path && a.text == b.text && a.options == b.options && a.epilogue == b.epilogue;
}

/// Tells whether builds still describe a source. It looks at each file on disk only once.
class Freshness {
public:
  Freshness(const model::Source& source, bool isUnsaved) : source_(source), isUnsaved_(isUnsaved) {}

  /// Whether compiling again would give the same.
  bool isRepeatable(const KernelBuilds::Build& build) {
    return build.source && compilesAlike(*build.source, source_) &&
           (!build.compilation || llvm::all_of(build.compilation->inputs, [&](const Input& input) {
             return !input.inProject || stamp(input.path) == input.stamp;
           }));
  }

  /// Whether the editor shows other text than nvcc reads from disk.
  bool missesEdits(const Compilation& compilation) const {
    return (isUnsaved_ || !source_.unsavedFiles.empty()) &&
           llvm::any_of(compilation.inputs, [&](const Input& input) {
             return source_.unsavedFiles.contains(input.path) ||
                    (isUnsaved_ && input.path == source_.path);
           });
  }

  /// The same for a run that failed, which does not tell what it read.
  bool mayMissEdits() const {
    return !source_.unsavedFiles.empty() || (isUnsaved_ && !source_.options.includers.empty());
  }

private:
  const std::optional<FileStamp>& stamp(const std::string& path) {
    const auto [known, isNew] = stamps_.try_emplace(path);
    if (isNew)
      known->second = stampOf(path);
    return known->second;
  }

  const model::Source& source_;
  bool isUnsaved_;
  std::map<std::string_view, std::optional<FileStamp>> stamps_;
};

KernelBuilds::Build runNvcc(Server& server, const scheduler::SourcePtr& source,
                            catalog::Architecture architecture, const CompileMode& mode) {
  const Result<Toolchain> toolchain = toolchainFor(*server.project(), server.roots(), source->path);
  if (!toolchain)
    return {.source = source, .error = toolchain.error().message, .lacksNvcc = true};
  std::optional<Progress> progress;
  if (!mode.inBackground)
    progress.emplace(server.client, fmt::format("Compiling {} for {}",
                                                llvm::sys::path::filename(source->path).str(),
                                                architecture.name()));
  const Unit unit = unitFor(*source, architecture);
  const Input includer{unit.path, stampOf(unit.path), true};
  std::vector<Complaint> complaints;
  Result<Compilation> compilation = compile(*toolchain, unit, mode, &complaints);
  if (!compilation)
    return {.source = source, .error = compilation.error().message, .complaints = complaints};
  std::erase_if(compilation->inputs, [](const Input& input) { return !input.inProject; });
  if (unit.path != source->path)
    compilation->inputs.push_back(includer);
  return {source, std::make_shared<const Compilation>(std::move(*compilation))};
}

} // namespace

KernelBuilds::KernelBuilds(Server& server) : server_(server) {
  server.events.closed.observe([this](const DocumentPtr& document) {
    files_.erase(document->path);
    cancelIf([&](const Job& job) { return job.source->path == document->path; });
  });
  // A failure does not tell which files it depended on.
  server.events.invalidated.observe([this](const DocumentPtr& document) {
    if (const auto found = files_.find(document->path); found != files_.end())
      for (auto& [architecture, builds] : found->second)
        builds.tried = builds.succeeded;
  });
}

void KernelBuilds::compileInBackground(const scheduler::SourcePtr& source) {
  cancelIf([&](const Job& job) {
    return job.source->path == source->path && !compilesAlike(*job.source, *source);
  });
  const std::vector<catalog::Architecture> architectures = architecturesOf(*source);
  for (const catalog::Architecture& architecture : architectures)
    enqueue(source, architecture, false)->isSecondary = architecture != architectures.front();
  startJobs();
}

void KernelBuilds::compileNow(const Request& request, const scheduler::SourcePtr& source,
                              bool withCode, std::function<void(std::vector<Build>)> done) {
  if (request.isCancelled())
    return;
  std::vector<catalog::Architecture> architectures = architecturesOf(*source);
  if (withCode)
    architectures.resize(1);
  const std::uint64_t number = ++requestCount_;
  const auto builds = std::make_shared<std::vector<Build>>(architectures.size());
  const auto finishAll = std::make_shared<decltype(done)>(std::move(done));
  for (std::size_t index = 0; index < architectures.size(); ++index) {
    enqueue(source, architectures[index], withCode)->waiting[number] = [=](const Build& build) {
      builds->at(index) = build;
      if (llvm::all_of(*builds, [](const Build& one) { return one.source != nullptr; }))
        request.guard([&] { (*finishAll)(std::move(*builds)); });
    };
  }
  request.onCancel([this, number] {
    std::set<const Job*> awaited;
    for (const JobPtr& job : jobs_)
      if (job->waiting.erase(number) != 0)
        awaited.insert(job.get());
    cancelIf([&](const Job& job) { return awaited.contains(&job); });
    server_.client.refresh(Refresh::CodeLenses);
  });
  startJobs();
}

KernelBuilds::Figures KernelBuilds::figuresOf(const model::Source& source) const {
  Figures figures;
  figures.isCompiling = llvm::any_of(jobs_, [&](const JobPtr& job) {
    return job->source->path == source.path && !job->cancelled;
  });
  const auto file = files_.find(source.path);
  Freshness freshness(source, server_.documents.isUnsaved(source.path));
  const std::vector<catalog::Architecture> architectures = architecturesOf(source);
  for (const catalog::Architecture& architecture : architectures) {
    if (file == files_.end() || !file->second.contains(architecture)) {
      figures.isSettled = false;
      continue;
    }
    const auto& [tried, succeeded] = file->second.at(architecture);
    const bool isTried = freshness.isRepeatable(tried);
    figures.isSettled = figures.isSettled && isTried;
    if (isTried && architecture == architectures.front())
      figures.error = tried.error;
    if (isTried && !freshness.mayMissEdits())
      llvm::append_range(figures.complaints, tried.complaints);
    if (succeeded.compilation)
      figures.entries.push_back(
          {succeeded.compilation,
           !freshness.isRepeatable(succeeded) || freshness.missesEdits(*succeeded.compilation)});
  }
  return figures;
}

KernelBuilds::JobPtr KernelBuilds::enqueue(const scheduler::SourcePtr& source,
                                           catalog::Architecture architecture, bool withCode) {
  for (const JobPtr& job : jobs_)
    if (!job->cancelled && job->architecture == architecture && job->withCode == withCode &&
        compilesAlike(*job->source, *source))
      return job;
  return jobs_.emplace_back(std::make_shared<Job>(source, architecture, withCode));
}

/// Spares the jobs that a request waits for.
void KernelBuilds::cancelIf(const std::function<bool(const Job&)>& isUnwanted) {
  for (const JobPtr& job : jobs_)
    if (job->waiting.empty() && isUnwanted(*job))
      job->cancelled = true;
  jobs_.remove_if([](const JobPtr& job) { return job->cancelled && !job->isRunning; });
}

void KernelBuilds::startJobs() {
  const auto rank = [](const JobPtr& job) {
    return std::tuple(job->isRunning, job->waiting.empty(), !job->withCode, job->isSecondary);
  };
  while (!jobs_.empty() && !server_.stopping) {
    const JobPtr next = *std::ranges::min_element(jobs_, {}, rank);
    const auto running = llvm::count_if(jobs_, [](const JobPtr& job) { return job->isRunning; });
    if (next->isRunning || running >= (next->waiting.empty() ? 1 : kMostRuns))
      return;
    start(next);
  }
}

void KernelBuilds::start(const JobPtr& job) {
  job->isRunning = true;
  const CompileMode mode{.withCode = job->withCode,
                         .inBackground = job->waiting.empty(),
                         .isCancelled = [&server = server_, &cancelled = job->cancelled] {
                           return cancelled || server.stopping;
                         }};
  server_.inBackground(
      [&server = server_, job, mode]() -> Build {
        try {
          return runNvcc(server, job->source, job->architecture, mode);
        } catch (const std::exception& error) {
          return {.source = job->source, .error = error.what()}; // The queue must move on.
        }
      },
      [this, job](const Build& build) { finish(job, build); });
}

void KernelBuilds::finish(const JobPtr& job, const Build& build) {
  jobs_.remove(job);
  lacksNvcc_ = build.lacksNvcc;
  if (lacksNvcc_)
    server_.client.showMessageOnce(MessageType::Information, "cudals: " + build.error);
  const std::string& path = job->source->path;
  if (!job->cancelled && !job->withCode && server_.documents.find(path)) {
    Builds& builds = files_[path][job->architecture];
    builds.tried = build;
    if (build.compilation)
      builds.succeeded = build;
    updated(path);
  }
  for (const auto& [number, resume] : std::exchange(job->waiting, {}))
    resume(build);
  startJobs();
}

} // namespace cudals::lsp
