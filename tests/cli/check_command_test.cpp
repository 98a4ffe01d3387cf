#include "cudals/support/files.h"
#include "cudals/support/json.h"

#include "shell.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace cudals::testing {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

/// The files with findings, in the order of the output.
Words faultyFiles(const TemporaryFolder& folder, const std::string& arguments) {
  const Json report = Json::parse(shell(folder, "cudals check --format json " + arguments).output);
  Words files;
  for (const Json& diagnostic : report.at("diagnostics"))
    files.push_back(diagnostic.at("file").get<std::string>().substr(folder.root().size() + 1));
  return files;
}

// Plain C++ needs no CUDA header, which keeps these tests quick.
constexpr const char* kFaulty = "int value = missing;\n";

TEST_CASE("check finds a folder's files, in order, and deals them out to shards") {
  const TemporaryFolder folder;
  for (const char* name : {"z.cpp", "a/x.h", "a/b.c", "vendor/v.cc", "build/g.cpp", ".git/h.cpp",
                           "out/g.cpp", "out/CMakeCache.txt", "notes.txt"})
    folder.write(name, kFaulty);
  std::filesystem::create_directory_symlink(folder.root(), folder.path("a/loop"));
  CHECK(faultyFiles(folder, "-j4") == Words{"a/b.c", "a/x.h", "vendor/v.cc", "z.cpp"});
  CHECK(faultyFiles(folder, "z.cpp a z.cpp") == Words{"a/b.c", "a/x.h", "z.cpp"});
  CHECK(faultyFiles(folder, "--exclude vendor --exclude 'a/*.h'") == Words{"a/b.c", "z.cpp"});
  CHECK(faultyFiles(folder, "--shard 1/3") == Words{"a/b.c", "z.cpp"});
  CHECK(faultyFiles(folder, "--shard 3/3") == Words{"vendor/v.cc"});
  CHECK(shell(folder, "cudals check --shard 9/9").termination.status == 0);

  folder.write(
      "compile_commands.json",
      dumpJson(Json::array(
          {{{"directory", folder.root()}, {"file", "z.cpp"}, {"command", "c++ -c z.cpp"}}})));
  CHECK(faultyFiles(folder, "") == Words{"z.cpp"});
}

TEST_CASE("check says why it cannot run") {
  const TemporaryFolder folder;
  folder.write("broken/compile_commands.json", "[{");
  const std::pair<const char*, const char*> cases[] = {
      {"", "found no C, C++ or CUDA files"}, {"--shard 0/2", "such as 2/4"},
      {"-p .", "no compile_commands.json"},  {"-p broken", "compile_commands.json:1:"},
      {"--fix -", "standard input"},         {"--baseline known.json", "add --write-baseline"},
      {"--write-baseline", "--baseline"},    {"--exclude '['", "--exclude '['"}};
  for (const auto& [arguments, message] : cases) {
    const RunOutput run = shell(folder, fmt::format("cudals check {}", arguments));
    CHECK(run.termination.status == 2);
    CHECK_CONTAINS(run.errors, message);
  }
}

TEST_CASE("one file's trouble costs only that file") {
  const TemporaryFolder folder;
  folder.write("a.cpp", std::string(8, '\0'));
  folder.write("b.cpp", "#define A(x) x x x x x x x x x x\n"
                        "int b[] = {A(A(A(A(A(A(A(A(A(A(+1))))))))))};\n");
  folder.write("c.cpp", kFaulty);
  const RunOutput run = shell(folder, "cudals check -j1 --memory-limit 100");
  CHECK(run.termination.status == 2);
  CHECK_CONTAINS(run.errors, "a.cpp': it holds NUL bytes");
  CHECK_CONTAINS(run.output, "b.cpp:1:1: error: cudals could not analyse");
  CHECK_CONTAINS(run.output, "c.cpp:1:13: error: use of undeclared");
}

TEST_CASE("every format places a finding, and keeps users' text as text") {
  const TemporaryFolder folder;
  folder.write("a b,%é.cpp", "/* 😀 */ int count, b = countr;\r\n"
                             "#error 100% {0} [a](b) \x1b[2J\r\n"
                             "char count;\r\n");
  const auto output = [&](const std::string& format) {
    const RunOutput run = shell(folder, "cudals check --format " + format);
    CHECK(run.termination.status == 1);
    CHECK(run.output.find('\x1b') == std::string::npos);
    return run.output;
  };
  CHECK_CONTAINS(output("text"), "a b,%é.cpp:1:27: error: use of undeclared identifier 'countr'");

  const std::string github = output("github");
  CHECK_CONTAINS(github, "::error file=a b%2C%25é.cpp,line=1,endLine=1,col=25,endColumn=31,title=");
  CHECK_CONTAINS(github, "100%25 {0}");
  CHECK_CONTAINS(github, "%0Aa b,%25é.cpp:1: note: ");

  Json first = Json::parse(output("json"))["diagnostics"][0];
  CHECK(first["line"] == 1);
  CHECK(first["column"] == 25);
  CHECK(first["range"]["end"] == Json{{"line", 0}, {"character", 30}});
  CHECK(first["fixes"][0]["edits"][0]["newText"] == "count");

  Json run = Json::parse(output("sarif"))["runs"][0];
  Json result = run["results"][0];
  Json place = result["locations"][0]["physicalLocation"];
  CHECK(run["tool"]["driver"]["rules"][result["ruleIndex"].get<int>()]["id"] == result["ruleId"]);
  CHECK(place["artifactLocation"]["uri"] == "a%20b%2C%25%C3%A9.cpp");
  CHECK(place["region"]["startColumn"] == 25);
  CHECK(result["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"] ==
        place["region"]);
  CHECK_CONTAINS(run["results"][1]["message"]["text"].get<std::string>(), R"({{0}} \[a\](b))");
  CHECK(run["results"][2]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 1);
}

TEST_CASE("standard input stands in for a file") {
  const TemporaryFolder folder;
  folder.write("src/a.h", "int known;");
  folder.write("src/a.cpp", "");
  folder.write("input", "#include \"a.h\"\nint a = known + missing;\n");
  const RunOutput run = shell(folder, "cudals check - --stdin-filename src/a.cpp < input");
  CHECK_CONTAINS(run.output, "src/a.cpp:2:17: error: use of undeclared identifier 'missing'");
  CHECK_CONTAINS(run.errors, "1 error in 1 file");
}

TEST_CASE("a second run starts no worker, until a header changes") {
  const TemporaryFolder folder;
  folder.write("a.h", "int missing;");
  folder.write("a.cpp", std::string("#include \"a.h\"\n") + kFaulty);
  const auto parses = [&](const std::string& arguments, int status) {
    const RunOutput run = shell(folder, "cudals check a.cpp --log-level debug " + arguments);
    CHECK(run.termination.status == status);
    return StringRef(run.errors).contains("started worker");
  };
  CHECK(parses("", 0));
  CHECK_FALSE(parses("", 0));
  CHECK(parses("--no-cache", 0));
  folder.write("a.h", "int another;");
  CHECK(parses("", 1));
  CHECK_FALSE(parses("", 1));
}

TEST_CASE("with a baseline, only new findings fail") {
  const TemporaryFolder folder;
  const auto check = [&](const std::string& arguments) {
    return shell(folder, "cudals check --baseline known.json " + arguments);
  };
  folder.write("a.cpp", kFaulty);
  CHECK(check("--write-baseline").termination.status == 0);
  folder.write("a.cpp", std::string("\n\n") + kFaulty);
  CHECK(check("").termination.status == 0);
  folder.write("a.cpp", std::string("int next = absent;\n") + kFaulty);
  CHECK(faultyFiles(folder, "--baseline known.json") == Words{"a.cpp"});

  const std::string newer = R"({"version": 2})";
  folder.write("known.json", newer);
  CHECK(check("--write-baseline").termination.status == 2);
  CHECK(*readFile(folder.path("known.json")) == newer);
}

TEST_CASE("--fix applies what is certain, and reports what remains") {
  const TemporaryFolder folder;
  const auto program = [](const char* literal) {
    return fmt::format("// \xE9\r\n__global__ void k(float* p) {{ *p = *p * {}; }}\r\n", literal);
  };
  const std::string fixable = folder.write("a.cu", program("0.9"));
  const std::string typo = folder.write("b.cpp", "int count, b = countr;");
  const RunOutput run = shell(folder, "cudals check --fix");
  CHECK(run.termination.status == 1);
  CHECK(*readFile(fixable) == program("0.9f"));
  CHECK(*readFile(typo) == "int count, b = countr;");
  CHECK_CONTAINS(run.errors, "fixed 1 finding in a.cu");
  CHECK_CONTAINS(run.output, "b.cpp:1:16: error");
  CHECK_FALSE(StringRef(run.output).contains("double-precision-literal"));
}

TEST_CASE("a write that fails halfway loses nothing, and leaves nothing") {
  const TemporaryFolder folder;
  const std::string program = "__global__ void k(float* p) { *p = *p * 0.9; }\n";
  const std::string baseline = R"({"version": 1, "findings": []})";
  folder.write("a.cu", program);
  folder.write("known.json", baseline);
  for (const std::string arguments : {"--fix", "--baseline known.json --write-baseline"}) {
    const RunOutput run = shell(folder, "ulimit -f 0; cudals check " + arguments);
    CHECK(run.termination.status == 2);
    CHECK_CONTAINS(run.errors, "File too large");
  }
  CHECK(*readFile(folder.path("a.cu")) == program);
  CHECK(*readFile(folder.path("known.json")) == baseline);
  CHECK(shell(folder, "ls -A").output == "a.cu\nknown.json\n");
}

TEST_CASE("the installed program checks the installed example") {
  const TemporaryFolder folder;
  // Naming the component keeps the manifest of the developer's own installation.
  const RunOutput run = shell(
      folder, R"(cmake --install "${0%/*}" --component Unspecified --prefix "$PWD/a b" && )"
              "cd 'a b' && test -f share/man/man1/cudals.1 && "
              "ls share/emacs/site-lisp/cudals-words.el share/cudals/neovim/lsp/cudals.lua && "
              "bin/cudals check share/doc/cudals/docs/examples/saxpy.cu");
  CHECK(run.termination.status == 0);
  CHECK_CONTAINS(run.errors, "in 1 file");
}

TEST_CASE("a mistake in the configuration is a warning on its line, once") {
  const TemporaryFolder folder;
  folder.write(".cudals.json", "{\n  \"checks\": {\"shared-rase\": \"off\"}\n}\n");
  folder.write("a.cpp", "");
  folder.write("b.cpp", "");
  const RunOutput run = shell(folder, "cudals check");
  CHECK(run.termination.status == 0);
  CHECK_CONTAINS(run.output, ".cudals.json:2:3: warning: ");
  CHECK(StringRef(run.output).count("[configuration]") == 1);
  CHECK(shell(folder, "cudals check --fail-on warning").termination.status == 1);
}

TEST_CASE("a home folder is not a workspace") {
  const TemporaryFolder folder;
  std::filesystem::permissions(folder.write("tools/nvcc", ""), std::filesystem::perms::owner_all);
  folder.write("a.cpp", "");
  folder.write("project/b.cpp", kFaulty);
  const std::string command = "cudals check --nvcc tools/nvcc";
  CHECK_CONTAINS(shell(folder, command).errors, "inside the workspace");
  CHECK(shell(folder, "export HOME=$PWD; " + command).errors == "cudals: no findings in 1 file\n");
}

/// The first word of each line of `help` that stands under `heading`, split at commas.
Words namesUnder(StringRef help, StringRef heading) {
  Words names;
  for (const StringRef line : llvm::split(help.split(heading).second.split("\n\n").first, '\n'))
    if (line.starts_with("  ") && !line.starts_with("   "))
      for (const StringRef name : llvm::split(line.ltrim().split(' ').first, ','))
        names.push_back(name.str());
  return names;
}

TEST_CASE("the man page names every command and option, and each command has examples") {
  const TemporaryFolder folder;
  std::string page = *readFile(sourcePath("docs/cudals.1"));
  for (const std::string markup : {"\\fB", "\\fR", "\\"})
    for (std::size_t at = 0; (at = page.find(markup, at)) != std::string::npos;)
      page.erase(at, markup.size());
  const auto checkOptions = [&](const std::string& help, const std::string& heading) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(StringRef(page).split(heading + "\n").second.split("\n.S").first, words,
                      " ,\n");
    for (const std::string& option : namesUnder(help, "Options:\n")) {
      CAPTURE(heading, option);
      CHECK((llvm::is_contained(words, option) || option == "-h" || option == "--help"));
    }
  };
  const std::string help = runCudals(folder, {"--help"}).output;
  REQUIRE(namesUnder(help, "Options:\n").size() > 5);
  checkOptions(help, ".SH OPTIONS");
  const Words commands = namesUnder(StringRef(help).lower(), "subcommands:\n");
  REQUIRE(commands.size() > 5);
  for (const std::string& command : commands) {
    const std::string own = runCudals(folder, {command, "--help"}).output;
    CHECK_CONTAINS(page, ".SS " + command + "\n");
    CHECK_CONTAINS(own, "Examples:\n  cudals " + command);
    checkOptions(own, ".SS " + command);
  }
}

} // namespace
} // namespace cudals::testing
