#include "support.h"

#include "cudals/support/cache.h"
#include "cudals/support/files.h"

#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

const std::string kCode =
    "__global__ void k(float4* p) { p[threadIdx.x].x = missing; }\ncudaDeviceProp properties;\n";

/// A workspace with a cache of its own.
struct CacheFixture {
  TemporaryFolder folder;
  TemporaryFolder home;
  std::string cache = home.path("cudals");
  EditorOptions options{.arguments = {"--nvcc", "/none", "--log-file", home.path("log")},
                        .environment = {"XDG_CACHE_HOME=" + home.root()}};

  CacheFixture() { folder.write("a.cu", kCode); }

  std::vector<std::string> entries(const std::string& kind = "") const {
    std::vector<std::string> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(cache))
      if (entry.path().filename().string().starts_with("llvmcache-" + kind))
        paths.push_back(entry.path());
    return paths;
  }

  /// Runs `cudals check` after the shell commands `setup`, through `launcher`.
  void checkIsRight(const std::string& setup = ":", const std::string& launcher = "") const {
    const Result<RunOutput> run = runCommand(
        {.program = "/bin/sh",
         .arguments = {"-c",
                       fmt::format(R"(export XDG_CACHE_HOME="$1"; {}; {} "$0" check a.cu)", setup,
                                   launcher),
                       buildPath("cudals"), home.root()},
         .directory = folder.root()});
    REQUIRE(run);
    CHECK(run->termination.status == 1);
    CHECK_CONTAINS(run->output, "a.cu:1:51: error: use of undeclared identifier 'missing'");
    CHECK(run->output.find("error:") == run->output.rfind("error:"));
  }
};

void checkAnswers(Editor& editor) {
  Json params = editor.at("a.cu", {1, 3});
  CHECK_CONTAINS(editor.request("textDocument/hover", params).dump(), "cudaDeviceProp");
  askEverything(editor, "a.cu", {0, 46});
  CHECK(codesOf(editor.diagnostics("a.cu")) == "undeclared_var_use ");
}

TEST_CASE_METHOD(CacheFixture, "cache: it is private, bounded, and outlives damage") {
  fs::resize_file(home.write("cudals/llvmcache-pch-old", ""), std::uint64_t{5} << 30);
  fs::permissions(cache, fs::perms::all);
  checkIsRight();
  CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
  CHECK(entries("pch-old").empty());
  REQUIRE(entries("pch").size() >= 2);

  for (const std::string& path : entries("pch"))
    if (const auto size = fs::file_size(path); size > 500'000)
      std::fstream(path).seekp(size / 2) << std::string(size / 4, '\xFF');
  checkIsRight();
}

TEST_CASE_METHOD(CacheFixture, "cache: the answers are right where nothing can be stored") {
  SECTION("full") {
    checkIsRight("trap '' XFSZ; ulimit -f 8");
    for (const std::string& path : entries())
      CHECK_FALSE(path.ends_with(".tmp"));
  }
  SECTION("killed while it writes") {
    checkIsRight(R"((ulimit -c 0; ulimit -f 8; "$0" check a.cu) > /dev/null 2>&1)");
    // Where the file system has no files without a name, the half-written ones wait for the pruner.
    if (Descriptor(::open(cache.c_str(), O_WRONLY | O_TMPFILE, 0600)))
      for (const std::string& path : entries())
        CHECK_FALSE(path.ends_with(".tmp"));
  }
  SECTION("read-only") {
    // Permissions stop root only once it has given up the right to pass over them.
    const bool isRoot = ::geteuid() == 0;
    checkIsRight(R"(mkdir -m 500 "$1/cudals")",
                 isRoot ? "setpriv --bounding-set -dac_override --inh-caps -dac_override" : "");
    CHECK(fs::is_empty(cache));
  }
  SECTION("no folder") {
    checkIsRight(R"(: > "$1/cudals")");
  }
}

TEST_CASE_METHOD(CacheFixture, "cache: two servers share it while it is cut short and removed") {
  Editor first(folder, options);
  Editor second(folder, options);
  const auto onBoth = [&](const std::function<void(Editor&)>& step) {
    step(first);
    step(second);
  };
  onBoth([](Editor& editor) { editor.openUnsaved("a.cu", kCode); });
  onBoth([](Editor& editor) { editor.diagnostics("a.cu"); });
  // From this version on, the trees that the workers keep read from a precompiled header.
  onBoth([](Editor& editor) { editor.change("a.cu", kCode + "\n"); });
  onBoth([](Editor& editor) {
    editor.request("textDocument/documentSymbol", editor.document("a.cu"));
    editor.diagnostics("a.cu");
  });

  std::error_code gone;
  for (const std::string& path : entries())
    fs::resize_file(path, 100, gone);
  onBoth(checkAnswers);

  fs::remove_all(cache, gone);
  onBoth(checkAnswers);
  first.change("a.cu", kCode);
  checkAnswers(first);
  CHECK(readFile(home.path("log"))->find("crashed") == std::string::npos);
}

TEST_CASE_METHOD(CacheFixture, "cache: another build of cudals keeps entries of its own") {
  checkIsRight();
  const std::size_t count = entries("pch").size();
  fs::copy_file(buildPath("cudals"), home.path("other"));
  checkIsRight(R"("$1/other" check a.cu > /dev/null)");
  CHECK(entries("pch").size() == 2 * count);
}

TEST_CASE("cache: an entry does not pass for another") {
  const TemporaryFolder unique;
  const std::string& key = unique.root();
  REQUIRE(cache::store("test", key + "a", "bytes"));
  CHECK(cache::load("test", key + "a") == "bytes");
  fs::rename(*cache::entryPath("test", key + "a"), *cache::entryPath("test", key + "b"));
  CHECK_FALSE(cache::load("test", key + "b"));
}

} // namespace
} // namespace cudals::testing
