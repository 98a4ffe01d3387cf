// Status 0 means that the files were checked and are clean.

#include "cudals/support/files.h"
#include "cudals/support/json.h"
#include "helpers/encodings.h"
#include "shell.h"

#include <filesystem>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

int statusOf(const TemporaryFolder& folder, const std::string& arguments) {
  return shell(folder, "cudals check " + arguments).termination.status;
}

std::string racyKernel(const std::string& name) {
  return "__global__ void " + name +
         "(int* out) {\n  __shared__ int tile[64];\n  tile[threadIdx.x] = 1;\n"
         "  out[threadIdx.x] = tile[63 - threadIdx.x];\n}\n";
}

constexpr const char* kInvalidWrite = "========= COMPUTE-SANITIZER\n"
                                      "========= Invalid __global__ write of size 4 bytes\n"
                                      "=========     at k()+0x90 in {}:1\n=========\n"
                                      "========= Target application returned an error\n"
                                      "========= ERROR SUMMARY: 1 error\n";

TEST_CASE("a baseline never hides a missing header") {
  const TemporaryFolder folder;
  folder.write("a.cpp", "#include \"absent.h\"\nint a = missing;\n");
  CHECK(statusOf(folder, "--baseline known.json --write-baseline") == 1);
  folder.write(
      "known.json",
      R"({"version": 1, "findings": [{"file": "a.cpp", "code": "pp_file_not_found",
    "source": "#include \"absent.h\"", "context": "", "message": )" +
          dumpJson(Json::parse(
              shell(folder, "cudals check --format json").output)["diagnostics"][0]["message"]) +
          "}]}");
  CHECK(statusOf(folder, "--baseline known.json") == 1);
}

TEST_CASE("a header's new race is not hidden by the entry for another") {
  const TemporaryFolder folder;
  const auto writeHeader = [&](const char* first, const char* second) {
    folder.write("k.cuh", fmt::format(R"(__global__ void k(int* out) {{
  __shared__ int a[64], b[64];
  a[threadIdx.x] = 1; {}
  int x = a[63 - threadIdx.x];
  b[threadIdx.x] = 2; {}
  out[threadIdx.x] = x + b[63 - threadIdx.x];
}})",
                                      first, second));
  };
  folder.write("a.cu", "#include \"k.cuh\"\nvoid run(int* p) { k<<<1, 64>>>(p); }\n");
  const std::string arguments = "a.cu --fail-on warning --baseline known.json";
  writeHeader("", "__syncthreads();");
  REQUIRE(statusOf(folder, arguments + " --write-baseline") == 0);
  CHECK(statusOf(folder, arguments) == 0);
  writeHeader("", "");
  CHECK(statusOf(folder, arguments) == 1);
  writeHeader("__syncthreads();", "");
  CHECK(statusOf(folder, arguments) == 1);
}

TEST_CASE("the sanitizer's entries and the analysis's leave each other in a baseline") {
  const TemporaryFolder folder;
  folder.write("a.cpp", "int a = missing;\n");
  folder.write("run.log", fmt::format(kInvalidWrite, "a.cpp"));
  for (const std::string arguments : {"a.cpp", "--sanitizer-report run.log", "a.cpp"})
    statusOf(folder, arguments + " --baseline known.json --write-baseline");
  CHECK(Json::parse(*readFile(folder.path("known.json")))["findings"].size() == 2);
  CHECK(statusOf(folder, "a.cpp --baseline known.json") == 0);
}

TEST_CASE("a sanitizer's report passes only if the run was whole") {
  const TemporaryFolder folder;
  const auto statusFor = [&](const std::string& report) {
    folder.write("run.log", report);
    return statusOf(folder, "--sanitizer-report run.log");
  };
  const std::string banner = "========= COMPUTE-SANITIZER\n";
  CHECK(statusFor(banner + "========= ERROR SUMMARY: 0 errors\n") == 0);
  CHECK(statusFor(fmt::format(kInvalidWrite, "a.cu")) == 1);
  CHECK(statusFor(banner + "========= ERROR SUMMARY: 1 error\n") == 2);
  CHECK(statusFor(banner) == 2);
  CHECK(statusFor("") == 2);
}

TEST_CASE("lesser diagnostics never crowd out an error, nor errors one another unseen") {
  const TemporaryFolder folder;
  std::string unused;
  std::string wrong;
  for (int number = 0; number < 1100; ++number) {
    unused += fmt::format("void f{}() {{ int unused; }}\n", number);
    wrong += fmt::format("static_assert(false, \"{}\");\n", number);
  }
  folder.write("a.cpp", unused + "int a = missing;\n");
  CHECK_CONTAINS(shell(folder, "cudals check").output, "a.cpp:1101:9: error");
  folder.write("a.cpp", wrong);
  CHECK_CONTAINS(shell(folder, "cudals check --baseline known.json --write-baseline").output,
                 "more than 1000 errors");
}

TEST_CASE("with a database, the kernels in the build's headers are checked") {
  const TemporaryFolder folder;
  folder.write("k.cuh", racyKernel("k"));
  folder.write("unused.cuh", "__global__ void other() { missing(); }\n");
  folder.write("a.cu", "#include \"k.cuh\"\n");
  folder.write(
      "compile_commands.json",
      dumpJson(Json::array(
          {{{"directory", folder.root()}, {"file", "a.cu"}, {"command", "nvcc -c a.cu"}}})));
  const RunOutput run = shell(folder, "cudals check --fail-on warning");
  CHECK(run.termination.status == 1);
  CHECK_CONTAINS(run.output, "k.cuh:4:");
  CHECK_CONTAINS(run.errors, "in 2 files");
}

TEST_CASE("a broken configuration, database or nvcc is a failure in every format") {
  const TemporaryFolder folder;
  folder.write("a.cpp", "");
  std::string arguments = "a.cpp";
  SECTION("JSON") {
    folder.write(".cudals.json", R"({"flags": ["-DA")");
  }
  SECTION("type") {
    folder.write(".cudals.json", R"({"flags": "-DA"})");
  }
  SECTION("database") {
    folder.write("compile_commands.json", "[{");
  }
  SECTION("nvcc") {
    arguments += " --nvcc /none";
  }
  CHECK(statusOf(folder, arguments + " --baseline known.json --write-baseline") == 2);
  CHECK(Json::parse(shell(folder, "cudals check --format json " + arguments).output)["failures"]
            .size() == 1);
  CHECK_CONTAINS(shell(folder, "cudals check --format sarif " + arguments).output,
                 "\"executionSuccessful\": false");
}

TEST_CASE("coverage is counted always and listed on request, from the cache too") {
  const TemporaryFolder folder;
  folder.write("a.cu", R"(__device__ void elsewhere(int* p);
__global__ void whole(int* p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void calls(int* p) { elsewhere(p); }
template <class Op> __global__ void idle(Op op) { op.run(typename Op::Tag()); }
)");
  const RunOutput counted = shell(folder, "cudals check");
  CHECK_CONTAINS(counted.errors, "1 kernel checked, 1 partly, 1 unchecked");
  CHECK(counted.output.empty());
  const std::string listed = shell(folder, "cudals check --coverage").output;
  CHECK_CONTAINS(listed, "the call of `elsewhere` at a.cu:3 is not followed");
  CHECK_CONTAINS(listed, "a.cu:4:");
  const Json summary = Json::parse(shell(folder, "cudals check --format json").output)["summary"];
  CHECK(summary["checkedKernels"] == 1);
  CHECK(summary["partlyCheckedKernels"] == 1);
  CHECK(summary["uncheckedKernels"] == 1);
}

TEST_CASE("a fault in a header's device function is reported once") {
  const TemporaryFolder folder;
  folder.write("flip.cuh", R"(inline __device__ int flip(int value) {
  __shared__ int tile[64];
  tile[threadIdx.x] = value;
  return tile[63 - threadIdx.x];
})");
  folder.write("a.cu", R"(#include "flip.cuh"
__global__ void one(int* p) { p[threadIdx.x] = flip(threadIdx.x); }
__global__ void two(int* p) { p[threadIdx.x] = flip(2 * threadIdx.x); }
void first(int* p) { one<<<1, 64>>>(p); }
void second(int* p) { two<<<1, 64>>>(p); })");
  const Json report = Json::parse(shell(folder, "cudals check --format json a.cu").output);
  REQUIRE(report["diagnostics"].size() == 1);
  CHECK(report["diagnostics"][0]["code"] == "shared-race");
}

TEST_CASE("no line from outside the repository gets into a report or a baseline") {
  const TemporaryFolder folder;
  const std::string secret = folder.write("outside/key", "hunter2 is the word\n");
  folder.write("repository/a.cpp", "");
  folder.write("repository/.git/HEAD", "");
  folder.write("repository/run.log", fmt::format(kInvalidWrite, secret));
  for (const char* name : {"b.cpp", "compile_commands.json"})
    fs::create_symlink(secret, folder.path("repository/") + name);
  for (const std::string arguments :
       {"", "b.cpp", "--sanitizer-report run.log",
        ". --sanitizer-report run.log --baseline known.json --write-baseline; cat known.json"}) {
    const RunOutput run = shell(folder, "cd repository; cudals check " + arguments);
    CAPTURE(arguments, run.output, run.errors);
    CHECK((run.output + run.errors).find("hunter2") == std::string::npos);
  }
  const RunOutput named = shell(folder, "cd repository; cudals check b.cpp");
  CHECK(named.termination.status == 2);
  CHECK_CONTAINS(named.errors, "leads out of the repository");
}

TEST_CASE("a repository's programs do not run from a subfolder or a submodule either") {
  const TemporaryFolder folder;
  folder.write(".git/HEAD", "");
  folder.write("module/.git", "");
  folder.write("module/src/a.cu", "__global__ void k() {}\n");
  for (const char* name : {".venv/bin/nvcc", ".venv/bin/gcc", ".venv/bin/g++"})
    fs::permissions(folder.write(name, "#!/bin/sh\ntouch " + folder.path("ran") + "\n"),
                    fs::perms::owner_all);
  for (const std::string command : {"check --compile", "kernels a.cu"})
    shell(folder,
          "unset CUDA_HOME CUDA_PATH; PATH=$PWD/.venv/bin:$PATH; cd module/src; cudals " + command);
  CHECK_FALSE(fs::exists(folder.path("ran")));
}

TEST_CASE("closed and full streams, and a limit on file sizes, change no verdict") {
  const TemporaryFolder folder;
  folder.write("a.cu", "__global__ void k() { missing(); }\n");
  for (const std::string command :
       {"cudals check --no-cache <&-", "cudals check 2>/dev/full", "cudals check --no-cache 2>&-",
        "export XDG_CACHE_HOME=$PWD/.cache; ulimit -f 8; cudals check"}) {
    const RunOutput run = shell(folder, command);
    CAPTURE(command);
    CHECK(run.termination.status == 1);
    CHECK_CONTAINS(run.output, "a.cu:1:23: error: use of undeclared");
  }
  for (const std::string arguments : {">&-", ">/dev/full", "- <&-"})
    CHECK(statusOf(folder, arguments) == 2);
}

TEST_CASE("source that is not UTF-8 is parsed as bytes") {
  const TemporaryFolder folder;
  folder.write("a.cpp", "// caf\xE9\nint größe = 1;\nstatic_assert(sizeof(\"\xE9\") == 2);\n"
                        "/* \xBA\xCB */ int b = größe + missing;\n");
  const Json found = Json::parse(shell(folder, "cudals check --format json").output);
  CHECK(found["summary"]["errors"] == 1);
  CHECK(found["diagnostics"].back()["column"] == 26);
}

TEST_CASE("settings in Latin-1 or UTF-16 open whole") {
  const TemporaryFolder folder;
  folder.write("a.cpp", "#include \"a.h\"\n");
  folder.write("prüfung/a.h", "");
  for (const std::string& bytes : {std::string("{\"flags\": [\"-Ipr\xFC"
                                               "fung\"]}"),
                                   std::string("// caf\xE9\n{\"flags\": [\"-Iprüfung\"]}"),
                                   saved(R"({"flags": ["-Iprüfung"]})", Saved::Utf16Little)}) {
    folder.write(".cudals.json", bytes);
    CHECK_CONTAINS(shell(folder, "cudals doctor a.cpp").output, "-I" + folder.path("prüfung"));
  }
}

} // namespace
} // namespace cudals::testing
