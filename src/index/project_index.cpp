#include "cudals/index/project_index.h"

#include "cudals/project/file_kinds.h"
#include "cudals/support/cache.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"
#include "cudals/text/decoding.h"
#include "source_tree.h"
#include "store.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Path.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace cudals::index {
namespace {

constexpr std::string_view kCacheKind = "index";

std::string cacheKey(const std::string& path) {
  return buildFingerprint() + '\n' + path;
}

std::uint64_t hashOfOptions(const project::CompileOptions& options) {
  return hashOf(dumpJson(options));
}

} // namespace

FileKind kindOf(std::string_view path) {
  const std::string name = llvm::sys::path::filename(path).lower();
  if (const std::optional<project::Language> language = project::sourceLanguage(name))
    return language == project::Language::Cuda ? FileKind::CudaSource : FileKind::Source;
  return project::isHeaderName(name) ? FileKind::Header : FileKind::Other;
}

class ProjectIndex::State {
public:
  State(project::Project& project, IndexOptions options)
      : project_(project), options_(std::move(options)), tree_(options_.roots) {}

  ~State() { join(); }

  void join() {
    stop();
    if (thread_.joinable())
      thread_.join();
  }

  void wake() {
    const std::lock_guard lock(signalMutex_);
    woken_ = true;
    if (!stopped_ && options_.background && !thread_.joinable())
      thread_ = std::thread([this] { work(); });
    signal_.notify_all();
  }

  void stop() {
    const std::lock_guard lock(signalMutex_);
    stopped_ = true;
    signal_.notify_all();
  }

  void reconfigure() { reconfigured_ = true; }

  void include(const std::string& path) {
    const std::lock_guard lock(signalMutex_);
    newFiles_.push_back(path);
  }

  /// Gives `reader` the store while no other thread changes it.
  template <class Reader>
  auto read(Reader reader) const {
    const std::lock_guard lock(mutex_);
    return reader(store_);
  }

  /// The first time, it loads the cache.
  void refresh() {
    const std::lock_guard refreshing(refreshMutex_);
    std::vector<std::string> added;
    {
      const std::lock_guard lock(signalMutex_);
      added.swap(newFiles_);
    }
    const bool reconfigured = reconfigured_.exchange(false);
    bool relist = tree_.refresh() || reconfigured;
    for (const std::string& path : added)
      relist = included_.insert(realPath(path)).second || relist;
    bool changed = false;
    {
      const std::lock_guard lock(mutex_);
      changed = store_.refresh();
    }
    if (relist)
      listFiles();
    if (reconfigured) {
      for (const auto& [path, options] : read(std::mem_fn(&Store::units))) {
        if (options != hashOfOptions(project_.setupFor(spellingOf(path)).options)) {
          const std::lock_guard lock(mutex_);
          store_.markStale(path);
        }
      }
    }
    if (relist)
      for (const std::string& path : unsettled())
        restore(path);
    if ((relist || changed) && backgroundThread_ != std::this_thread::get_id())
      wake();
  }

  int cover(Lacking lacking, const Rank& rank, const std::function<bool()>& enough) {
    refresh();
    std::multimap<int, std::string, std::greater<>> needed;
    std::vector<std::string> paths = unsettled();
    for (const auto& failure : read(std::mem_fn(&Store::failures)))
      paths.push_back(failure.first);
    for (std::string& path : paths) {
      if (lacking == Lacking::Missing && read([&](const Store& store) { return store.has(path); }))
        continue;
      if (const Result<std::string> text = text::readTextFile(path))
        if (const int order = rank(path, *text); order > 0)
          needed.emplace(order, std::move(path));
    }

    // The background waits for a busy machine; a second parse at full priority does not.
    for (const auto& file : needed) {
      if (stopped_ || enough())
        break;
      retryIfStarved(file.second);
      settle(file.second, Urgency::Awaited);
    }
    const std::lock_guard lock(mutex_);
    return static_cast<int>(llvm::count_if(needed, [&](const auto& file) {
      return !isSettled(file.second) || !store_.has(file.second);
    }));
  }

  /// The build's sources come first, so that a header is indexed with a real command; among them
  /// those in CUDA, which see the most of it.
  std::vector<std::string> files() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> paths = ordered_;
    std::vector<std::string> others = store_.inputs();
    std::erase_if(others, [&](const std::string& path) { return listed_.contains(path); });
    llvm::sort(others);
    llvm::append_range(paths, others);
    return paths;
  }

  std::vector<std::string> foreignFiles() {
    const std::lock_guard lock(refreshMutex_);
    return tree_.foreignFiles();
  }

  model::Source sourceOf(const std::string& path, std::string text) const {
    const std::string spelling = spellingOf(path);
    project::FileSetup setup = project_.setupFor(spelling);
    return model::Source{spelling, std::move(text), std::move(setup.options),
                         std::move(setup.settings)};
  }

private:
  void work() {
    backgroundThread_ = std::this_thread::get_id();
    for (bool first = true;; first = false) {
      {
        std::unique_lock lock(signalMutex_);
        signal_.wait(lock, [&] { return woken_ || stopped_; });
        if (stopped_)
          return;
        woken_ = false;
      }
      try {
        refresh();
        indexInBackground(first);
      } catch (const std::exception& error) {
        spdlog::error("indexing failed: {}", error.what());
      }
    }
  }

  void indexInBackground(bool first) {
    const std::vector<std::string> pending = unsettled();
    const int total = static_cast<int>(pending.size());
    bool reported = first;
    for (int done = 0; done < total && !stopped_ && !isFull(); ++done) {
      if (read([&](const Store&) { return isSettled(pending[done]); }))
        continue;
      options_.progress(done, total);
      reported = true;
      settle(pending[done], Urgency::Background);
    }
    if (reported)
      options_.progress(total, total);
  }

  void listFiles() {
    std::map<std::string, std::string> sources;
    for (std::string& path : project_.sourceFiles())
      sources.emplace(realPath(path), std::move(path));
    std::set<std::string> listed = included_;
    for (std::string& path : tree_.files())
      listed.insert(std::move(path));
    for (const auto& source : sources)
      listed.insert(source.first);

    std::vector<std::tuple<bool, FileKind, std::string>> keys;
    keys.reserve(listed.size());
    for (const std::string& path : listed)
      keys.emplace_back(!sources.contains(path), kindOf(path), path);
    llvm::sort(keys);

    const std::lock_guard lock(mutex_);
    ordered_.clear();
    for (auto& key : keys)
      ordered_.push_back(std::move(std::get<std::string>(key)));
    sources_ = std::move(sources);
    listed_ = std::move(listed);
  }

  /// The path by which the build knows the file, which is not always the real one.
  std::string spellingOf(const std::string& path) const {
    const std::lock_guard lock(mutex_);
    const auto source = sources_.find(path);
    return source == sources_.end() ? path : source->second;
  }

  /// The caller holds `mutex_`.
  bool isSettled(const std::string& path) const {
    return store_.isSettled(path, sources_.contains(path));
  }

  std::vector<std::string> unsettled() const {
    std::vector<std::string> paths = files();
    {
      const std::lock_guard lock(mutex_);
      std::erase_if(paths, [&](const std::string& path) { return isSettled(path); });
    }
    std::erase_if(paths, [](const std::string& path) { return !stampOf(path); });
    return paths;
  }

  bool isFull() {
    if (read(std::mem_fn(&Store::weight)) < options_.maxWeight)
      return false;
    if (!warnedOfSize_.exchange(true))
      options_.warn(fmt::format("The index has reached its limit of {} names, so references and "
                                "symbols in the remaining files are not found. Open a smaller "
                                "folder as the workspace.",
                                options_.maxWeight));
    return true;
  }

  /// Loads the unit `path` from the cache, if it is there and up to date.
  bool restore(const std::string& path) {
    if (stopped_ || isFull())
      return false;
    const std::optional<std::string> bytes = cache::load(kCacheKind, cacheKey(path));
    std::optional<UnitIndex> unit = bytes ? decode(*bytes) : std::nullopt;
    if (!unit ||
        llvm::any_of(unit->inputs, [](const Input& in) { return stampOf(in.path) != in.stamp; }) ||
        unit->options != hashOfOptions(project_.setupFor(spellingOf(path)).options))
      return false;
    const std::lock_guard lock(mutex_);
    store_.commit(path, std::move(*unit));
    return true;
  }

  /// At the lowest priority, a parse can pass its deadline only because the machine is busy.
  void retryIfStarved(const std::string& unit) {
    const std::lock_guard lock(mutex_);
    if (failedInBackground_.erase(unit) != 0)
      store_.markStale(unit);
  }

  /// Indexes the unit that owned `path`, and then `path` itself if that unit has let go of it.
  void settle(const std::string& path, Urgency urgency) {
    const std::string owner = read(
        [&](const Store& store) { return sources_.contains(path) ? path : store.unitFor(path); });
    if (owner != path)
      index(owner, path, urgency);
    index(path, path, urgency);
  }

  /// Indexes `unit`, unless `wanted` needs it no longer.
  void index(const std::string& unit, const std::string& wanted, Urgency urgency) {
    model::UnitIndexQuery query;
    {
      std::unique_lock lock(mutex_);
      finished_.wait(lock, [&] { return !awaited_.contains(unit); });
      if (isSettled(wanted))
        return;
      if (urgency == Urgency::Awaited)
        awaited_.insert(unit);
      query.indexed = store_.ownedByOthers(unit);
    }
    const llvm::scope_exit release([&] {
      const std::lock_guard lock(mutex_);
      if (urgency == Urgency::Awaited)
        awaited_.erase(unit);
      finished_.notify_all();
    });
    // Another server may have indexed it meanwhile.
    if (stopped_ || isFull() ||
        (restore(unit) && read([&](const Store&) { return isSettled(wanted); })))
      return;

    const Input own{unit, stampOf(unit)};
    Result<std::string> text = text::readTextFile(unit);
    const model::Source source = sourceOf(unit, text ? std::move(*text) : "");
    Result<UnitIndex> result = text ? parse(source, query, urgency) : text.error();
    if (stopped_)
      return;
    UnitIndex index = result ? std::move(*result) : UnitIndex{};
    index.inputs.push_back(own);
    index.options = hashOfOptions(source.options);
    if (result)
      cache::store(kCacheKind, cacheKey(unit), encode(index));
    else
      spdlog::warn("cannot index {}: {}", unit, result.error().message);
    const std::lock_guard lock(mutex_);
    if (!result && urgency == Urgency::Background) {
      // A request may have indexed it meanwhile.
      if (store_.isSettled(unit, true))
        return;
      failedInBackground_.insert(unit);
    }
    store_.commit(unit, std::move(index), result ? "" : result.error().message);
  }

  Result<UnitIndex> parse(const model::Source& source, const model::UnitIndexQuery& query,
                          Urgency urgency) const {
    const Result<std::string> answer = options_.parse(source, query, urgency);
    if (!answer)
      return answer.error();
    if (std::optional<UnitIndex> unit = decodeText(*answer))
      return std::move(*unit);
    return Error{"the worker's index cannot be read"};
  }

  project::Project& project_;
  const IndexOptions options_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> reconfigured_ = true;
  std::atomic<bool> warnedOfSize_ = false;
  std::atomic<std::thread::id> backgroundThread_;

  /// Guards the next four, and is never held for long.
  std::mutex signalMutex_;
  std::condition_variable signal_;
  bool woken_ = false;
  std::vector<std::string> newFiles_;
  std::thread thread_;

  /// Guards the next two, and is taken before `mutex_`.
  std::mutex refreshMutex_;
  SourceTree tree_;
  std::set<std::string> included_;

  /// Guards the rest.
  mutable std::mutex mutex_;
  std::condition_variable finished_;
  Store store_;
  /// From the real path of each source of the build to the path that the build uses.
  std::map<std::string, std::string> sources_;
  std::set<std::string> listed_;
  std::vector<std::string> ordered_;
  /// The units that a request is indexing.
  std::set<std::string> awaited_;
  std::set<std::string> failedInBackground_;
};

ProjectIndex::ProjectIndex(project::Project& project, IndexOptions options)
    : state_(std::make_unique<State>(project, std::move(options))) {}

ProjectIndex::~ProjectIndex() = default;

void ProjectIndex::wake() {
  state_->wake();
}

void ProjectIndex::reconfigure() {
  state_->reconfigure();
}

void ProjectIndex::include(const std::string& path) {
  state_->include(path);
}

void ProjectIndex::stop() {
  state_->stop();
}

void ProjectIndex::join() {
  state_->join();
}

void ProjectIndex::refresh() {
  state_->refresh();
}

int ProjectIndex::cover(Lacking lacking, const Rank& rank, const std::function<bool()>& enough) {
  return state_->cover(lacking, rank, enough);
}

Snapshot ProjectIndex::snapshot() const {
  return state_->read(std::mem_fn(&Store::snapshot));
}

std::vector<std::string> ProjectIndex::files() const {
  return state_->files();
}

std::vector<std::string> ProjectIndex::foreignFiles() const {
  return state_->foreignFiles();
}

bool ProjectIndex::isExact(const std::string& path, const std::set<std::string>& changed) const {
  return state_->read([&](const Store& store) { return store.isExact(path, changed); });
}

bool ProjectIndex::mayInclude(const std::string& unit, const std::string& header) const {
  return state_->read([&](const Store& store) { return store.mayRead(unit, header); });
}

std::map<std::string, std::string> ProjectIndex::failures() const {
  return state_->read(std::mem_fn(&Store::failures));
}

model::Source ProjectIndex::sourceOf(const std::string& path, std::string text) const {
  return state_->sourceOf(path, std::move(text));
}

} // namespace cudals::index
