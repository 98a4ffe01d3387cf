#include "cudals/index/project_index.h"

#include "cudals/index/text_search.h"
#include "cudals/support/cache.h"
#include "cudals/text/decoding.h"
#include "cudals/text/lexer.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <future>
#include <mutex>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;
using Names = std::multiset<std::string>;
constexpr index::Lacking kOutdated = index::Lacking::MissingOrStale;

/// Gives the test a cache of its own.
class PrivateCache {
public:
  PrivateCache() {
    if (const char* value = std::getenv(kVariable))
      before_ = value;
    ::setenv(kVariable, folder_.root().c_str(), 1);
  }
  ~PrivateCache() { before_ ? ::setenv(kVariable, before_->c_str(), 1) : ::unsetenv(kVariable); }

  std::string path() const { return folder_.path("cudals"); }

private:
  static constexpr const char* kVariable = "XDG_CACHE_HOME";
  TemporaryFolder folder_;
  std::optional<std::string> before_;
};

/// An index over a stand-in for the parser, to which each identifier is a symbol.
class Server {
public:
  explicit Server(const TemporaryFolder& workspace, std::size_t limit = index::kMaxIndexWeight)
      : workspace_(workspace), project_({.roots = {workspace.root()}}),
        index_(project_,
               {.roots = {workspace.root()},
                .parse = [this](const model::Source& source, const auto& query,
                                index::Urgency urgency) { return parse(source, query, urgency); },
                .warn = [this](const std::string& text) { warned_.set_value(text); },
                .maxWeight = limit}) {}
  ~Server() {
    index_.stop();
    ended_.set_value();
  }

  /// Indexes everything, and returns the files whose names were collected for it.
  Names update() {
    left = index_.cover(kOutdated, [](const auto&, auto) { return 1; }, [] { return false; });
    return std::exchange(collected_, {});
  }

  /// The files in which the index has `word`.
  Names filesWith(const std::string& word) const {
    const index::Snapshot snapshot = index_.snapshot();
    Names files;
    for (const index::Hit& hit : index::mentionsOf(snapshot, {{.id = index::hashOf(word)}}))
      files.insert(fs::path(hit.file->path()).filename());
    return files;
  }

  index::ProjectIndex& index() { return index_; }
  project::Project& project() { return project_; }
  Names takeCollected() { return std::exchange(collected_, {}); }

  /// The one warning, which may come from the background's thread. Empty if none comes.
  std::string warning() {
    std::future<std::string> text = warned_.get_future();
    return text.wait_for(std::chrono::seconds(10)) == std::future_status::ready ? text.get() : "";
  }

  int left = 0;

private:
  Result<std::string> parse(const model::Source& source, const model::UnitIndexQuery& query,
                            index::Urgency urgency) {
    // The background never gets anywhere, as on a busy machine, which keeps the counts exact.
    if (urgency == index::Urgency::Background) {
      hasEnded_.wait();
      return Error{"ended"};
    }
    if (index::containsWord(source.text, "crash"))
      return Error{"the parser crashed"};
    index::UnitIndex unit;
    read(realPath(source.path), query, unit);
    return index::encodeAsText(unit);
  }

  void read(const std::string& path, const model::UnitIndexQuery& query, index::UnitIndex& unit) {
    const bool wanted =
        unit.inputs.empty() || !llvm::is_contained(query.indexed, index::hashOf(path));
    unit.inputs.push_back({path, stampOf(path)});
    const Result<std::string> text = text::readTextFile(path);
    if (!text)
      return;
    index::FileIndex file{.paths = {path}};
    for (const text::Token& token : text::lex(*text)) {
      if (token.kind == text::TokenKind::HeaderName)
        read(realPath(workspace_.path(std::string(token.text.substr(1, token.text.size() - 2)))),
             query, unit);
      else if (token.kind == text::TokenKind::Identifier)
        file.mentions.push_back({.symbol = {index::hashOf(token.text), std::string(token.text)},
                                 .occurrences = {{token.range}}});
    }
    std::ranges::sort(file.mentions, {}, [](const index::Mention& each) { return each.symbol.id; });
    if (wanted) {
      collected_.insert(fs::path(path).filename());
      unit.files.push_back(std::move(file));
    }
  }

  const TemporaryFolder& workspace_;
  Names collected_;
  std::promise<std::string> warned_;
  std::promise<void> ended_;
  std::future<void> hasEnded_ = ended_.get_future();
  project::Project project_;
  index::ProjectIndex index_;
};

struct Workspace : TemporaryFolder {
  Workspace() {
    write("shared.cuh", "common;");
    write("a.cu", "#include \"shared.cuh\"\nalpha; common;");
    write("b.cu", "#include \"shared.cuh\"\nbeta; common;");
  }
  PrivateCache cache;
};

const Names kEverything{"a.cu", "b.cu", "shared.cuh"};

TEST_CASE("a shared header is indexed once, and nothing again after a restart") {
  const Workspace workspace;
  CHECK(Server(workspace).update() == kEverything);
  Server restarted(workspace);
  CHECK(restarted.update().empty());
  CHECK(restarted.filesWith("common") == kEverything);
}

TEST_CASE("the index follows changed, new and deleted files") {
  const Workspace workspace;
  Server server(workspace);
  server.update();

  workspace.write("b.cu", "#include \"shared.cuh\"\ngamma;");
  CHECK(server.update() == Names{"b.cu"});
  CHECK(server.filesWith("beta").empty());

  workspace.write("shared.cuh", "common; more;");
  CHECK(server.update() == kEverything);
  CHECK(server.filesWith("more") == Names{"shared.cuh"});

  workspace.write("new/alone.h", "gamma;");
  CHECK(server.update() == Names{"alone.h"});

  // The header was indexed with this file.
  fs::remove(workspace.path("a.cu"));
  server.update();
  CHECK(server.filesWith("alpha").empty());
  CHECK(server.filesWith("common") == Names{"shared.cuh"});
}

TEST_CASE("what changed while no server ran is indexed again") {
  const Workspace workspace;
  Server(workspace).update();
  workspace.write("b.cu", "gamma;");
  Server server(workspace);
  CHECK(server.update() == Names{"b.cu"});
  CHECK(server.filesWith("beta").empty());
}

TEST_CASE("a header that appears, or other flags, have their files indexed again") {
  const Workspace workspace;
  workspace.write("c.cu", "#include \"generated.inc\"\n");
  Server server(workspace);
  server.update();
  workspace.write("generated.inc", "late;");
  CHECK(server.update() == Names{"c.cu", "generated.inc"});

  workspace.write(".cudals.json", R"({"flags": ["-DOTHER"]})");
  REQUIRE(server.project().refresh());
  server.index().reconfigure();
  CHECK(server.update().count("b.cu") == 1);
}

TEST_CASE("a request has the files that it needs indexed first, and only those") {
  const Workspace workspace;
  Server server(workspace);
  const auto rank = [](const std::string&, std::string_view text) {
    return static_cast<int>(index::containsWord(text, "beta"));
  };
  CHECK(server.index().cover(kOutdated, rank, [] { return true; }) == 1);
  CHECK(server.index().cover(kOutdated, rank, [] { return false; }) == 0);
  CHECK(server.takeCollected() == Names{"b.cu", "shared.cuh"});

  const std::string header = realPath(workspace.path("shared.cuh"));
  CHECK(server.index().isExact(realPath(workspace.path("b.cu")), {}));
  CHECK_FALSE(server.index().isExact(realPath(workspace.path("b.cu")), {header}));
}

TEST_CASE("a file that cannot be indexed is reported, and tried again once it changes") {
  const Workspace workspace;
  workspace.write("a.cu", "crash;");
  Server server(workspace);
  CHECK(server.update() == Names{"b.cu", "shared.cuh"});
  CHECK(server.left == 1);
  CHECK(server.index().failures().at(realPath(workspace.path("a.cu"))) == "the parser crashed");
  workspace.write("a.cu", "mended; now;");
  CHECK(server.update() == Names{"a.cu"});
  CHECK(server.index().failures().empty());
}

TEST_CASE("a request tries again what failed in the background") {
  const Workspace workspace;
  project::Project project({.roots = {workspace.root()}});
  std::promise<void> finished;
  std::atomic<int> awaited = 0;
  index::ProjectIndex index(
      project,
      {.roots = {workspace.root()},
       .parse = [&](const auto&, const auto&, index::Urgency urgency) -> Result<std::string> {
         awaited += static_cast<int>(urgency == index::Urgency::Awaited);
         return Error{"passed the deadline"};
       },
       .progress = [&](int done, int total) { done == total ? finished.set_value() : void(); }});
  index.wake();
  finished.get_future().wait();
  for (int request = 0; request < 2; ++request)
    CHECK(index.cover(kOutdated, [](const auto&, auto) { return 1; }, [] { return false; }) == 3);
  CHECK(awaited == 3);
}

TEST_CASE("the answers stay right whatever happens to the cache") {
  const Workspace workspace;
  Server(workspace).update();
  const std::string entry = GENERATE("corrupt", "truncated", "garbage", "deleted", "unusable");
  CAPTURE(entry);
  for (const fs::directory_entry& file : fs::directory_iterator(workspace.cache.path())) {
    if (!file.path().filename().native().starts_with("llvmcache-index"))
      continue;
    std::string bytes = *readFile(file.path());
    if (entry == "corrupt")
      bytes[bytes.size() / 3] ^= 1;
    else
      bytes = entry == "truncated" ? bytes.substr(0, bytes.size() / 2) : std::string(4096, '\xff');
    REQUIRE(writeFileAtomically(file.path(), bytes));
  }
  if (entry == "deleted" || entry == "unusable")
    fs::remove_all(workspace.cache.path());
  // No folder can be made where a file is, even by root, whom permissions would not stop.
  if (entry == "unusable")
    REQUIRE(writeFileAtomically(workspace.cache.path(), ""));

  Server server(workspace);
  CHECK(server.update() == kEverything);
  CHECK(server.filesWith("common") == kEverything);
  CHECK(server.update().empty());
}

TEST_CASE("two servers share a cache") {
  const Workspace workspace;
  Server first(workspace);
  Server second(workspace);
  auto concurrent = std::async(std::launch::async, [&] { second.update(); });
  first.update();
  concurrent.get();
  CHECK(first.filesWith("common") == kEverything);
  CHECK(second.filesWith("common") == kEverything);

  workspace.write("b.cu", "gamma;");
  first.update();
  CHECK_FALSE(second.update().contains("b.cu"));
  CHECK(second.filesWith("gamma") == Names{"b.cu"});
}

TEST_CASE("the index stops at its size limit, and says so") {
  const Workspace workspace;
  Server server(workspace, 2);
  CHECK(server.update() == Names{"a.cu", "shared.cuh"});
  CHECK(server.left == 1);
  CHECK_CONTAINS(server.warning(), "limit of 2 names");
}

TEST_CASE("an index that is cut short or inconsistent is not decoded") {
  index::UnitIndex unit{.files = {{.paths = {"/a.cu"},
                                   .mentions = {{.symbol = {~0ULL, "name"},
                                                 .definition = index::Place{0, {{1, 2}, {300, 4}}},
                                                 .occurrences = {{.container = -1}}}}}}};
  const std::string bytes = index::encode(unit);
  REQUIRE(index::decode(bytes));
  CHECK(index::decode(bytes)->files[0].find(~0ULL)->definition->range.end.line == 300);
  for (std::size_t length = 0; length < bytes.size(); ++length)
    CHECK_FALSE(index::decode(bytes.substr(0, length)));
  unit.files[0].mentions[0].definition->path = 1;
  CHECK_FALSE(index::decode(index::encode(unit)));
}

TEST_CASE("text tells where a definition may be") {
  CHECK(index::mayDefine("__global__ void k(float* p, int (*f)(int)) {}", "k", true));
  CHECK(index::mayDefine("template <> void k<int>() noexcept {}", "k", true));
  CHECK_FALSE(index::mayDefine("void k(); void f() { if (k(1)) { k<<<1, 1>>>(); } }", "k", true));
  CHECK(index::mayDefine("__constant__ float table[4];", "table", false));
  CHECK_FALSE(index::mayDefine("int f() { return table[0] + tables; }", "table", false));
}

} // namespace
} // namespace cudals::testing
