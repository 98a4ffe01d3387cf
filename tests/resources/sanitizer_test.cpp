#include "cudals/resources/sanitizer.h"
#include "helpers/catch.h"
#include "helpers/encodings.h"
#include "helpers/paths.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::resources {
namespace {

/// A workspace with `src/blur.cu` and `include/tile.cuh`, of 60 lines each.
struct Workspace : testing::TemporaryFolder {
  Workspace() {
    addSource("src/blur.cu");
    addSource("include/tile.cuh");
  }

  void addSource(const std::string& name, const std::string& line = "  work();") const {
    write(name, llvm::join(std::vector(60, line), "\n") + "\n");
  }

  SanitizerFindings load(const std::string& report) const {
    Result<SanitizerFindings> findings = loadSanitizerReport(write("report.log", report), {root()});
    REQUIRE(findings);
    return std::move(*findings);
  }

  /// One line for each diagnostic and for each of its notes, then the remarks.
  std::string show(const std::string& report) const {
    const SanitizerFindings findings = load(report);
    const auto place = [&](const std::string& file, const Range& range) {
      return fmt::format("{}:{}", file.substr(root().size() + 1), range.start.line + 1);
    };
    std::string text;
    for (const auto& [file, diagnostics] : findings.diagnostics) {
      for (const model::Diagnostic& found : diagnostics) {
        text += fmt::format("{} {} {}: {}\n", place(file, found.range),
                            found.severity == model::Severity::Error ? "error" : "warning",
                            found.code, found.message);
        for (const model::Note& note : found.notes)
          text += fmt::format("  {} {}\n", place(note.location.path, note.location.range),
                              note.message);
      }
    }
    return text + llvm::join(findings.remarks, "\n") + llvm::join(findings.gaps, "\n");
  }
};

/// `lines` as the tool prints them, with its banner and its summary.
std::string report(llvm::StringRef lines, const std::string& margin = "") {
  std::string text = margin + "========= COMPUTE-SANITIZER\n";
  for (const llvm::StringRef line : llvm::split(lines, '\n'))
    text += margin + "========= " + line.str() + "\n";
  return text + margin + "========= ERROR SUMMARY: " + (lines.empty() ? "0 errors\n" : "1 error\n");
}

std::string invalidWrite(const std::string& place, int thread = 0) {
  return fmt::format("Invalid __global__ write of size 4 bytes\n    at {}\n"
                     "    by thread ({},0,0) in block (3,0,0)\n"
                     "    Address {:#x} is out of bounds\n    and is {} bytes after the nearest "
                     "allocation at 0x1000 of size 1,024 bytes\n",
                     place, thread, 0x1400 + 4 * thread, 1 + 4 * thread);
}

TEST_CASE("sanitizer: a record has its thread, its callers and its launch") {
  CHECK(Workspace().show(report(R"(Invalid __global__ read of size 4 bytes
    at load(const float *, int)+0x90 in /ci/app/include/tile.cuh:12
    by thread (5,1,0) in block (2,0,0)
    Access to 0x7f00 is out of bounds
    Device Frame: blur(float *)+0x40 in /ci/app/src/blur.cu:20
    Saved host backtrace up to driver entry point at kernel launch time
        Host Frame: cudaLaunchKernel [0x7a1] in app
        Host Frame: main in blur.cu:51 [0x8b2] in app)")) ==
        "include/tile.cuh:12 error sanitizer-memcheck: Invalid __global__ read of size 4 bytes by "
        "thread (5,1,0) in block (2,0,0). Access to 0x7f00 is out of bounds\n"
        "  include/tile.cuh:12 reached by thread (5,1,0) in block (2,0,0), in load(const float *, "
        "int)\n"
        "  src/blur.cu:20 called from blur(float *)\n"
        "  src/blur.cu:51 on the host at kernel launch time, in main\n");
}

TEST_CASE("sanitizer: every version's way to write a place") {
  const std::string place = GENERATE(
      as<std::string>(), "blur(float *)+0x70 in /ci/src/blur.cu:7",
      "blur(float *)+0x70 in blur.cu:7", "blur():0x70 in blur.cu:7",
      "0x70 in /ci/src/blur.cu:7:blur(float *)",
      "0x00000070 in /ci/build/../src/blur.cu:7:ns::blur<(int)4>(float*)",
      R"(blur(float *)+0x70 in C:\Work in progress\Src\Blur.cu:7)",
      R"(0x70 in d:\\work\\src\/blur.cu:7:blur(float))",
      "void ns::each<main::[lambda(int) (instance 1)], ns::Tile<ns::Pair<int, int>, (int)15, "
      "(int)32>>(T1 (&)[15], T2)+0x2b80 in /ci/src/blur.cu:7");
  CAPTURE(place);
  CHECK_CONTAINS(Workspace().show(report(invalidWrite(place))), "src/blur.cu:7 error");
}

TEST_CASE("sanitizer: each tool's records") {
  const Workspace workspace;
  CHECK(workspace.show(
            report(R"(Warning: Race reported between Write access at blur(int *)+0x90 in blur.cu:10
    and Read access at blur(int *)+0x100 in blur.cu:14 [500 hazards]
    and Read access at blur(int *)+0x110 in blur.cu:14 [8 hazards])")) ==
        "src/blur.cu:10 warning sanitizer-racecheck: Race reported between write at blur.cu:10 and "
        "read at blur.cu:14 (508 hazards)\n"
        "  src/blur.cu:10 write, in blur(int *)\n"
        "  src/blur.cu:14 conflicting read, in blur(int *)\n");
  CHECK_CONTAINS(
      workspace.show(
          report(R"(ERROR: Potential RAW hazard detected at __shared__ 0x8c in block (4, 0, 0) :
    Write Thread (35, 0, 0) at 0x00001ab0 in /ci/src/blur.cu:10:_Z4blurPi
    Read Thread (32, 0, 0) at 0x00001ac0 in /ci/src/blur.cu:14:_Z4blurPi
    Current Value : 35)")),
      "  src/blur.cu:14 conflicting read by thread (32,0,0) in block (4,0,0), in blur(int*)");
  CHECK_CONTAINS(workspace.show(report(R"(Uninitialized __global__ memory read of size 4 bytes
    at blur(int *)+0x70 in blur.cu:9
    by thread (31,0,0) in block (1,0,0)
    Address 0x7f00)")),
                 "src/blur.cu:9 error sanitizer-initcheck: Uninitialized");
  CHECK_CONTAINS(workspace.show(report(R"(Barrier error detected. Invalid arguments
    at __cuda_sm70_warpsync+0x30
    by thread (0,0,0) in block (0,0,0)
    Device Frame:__syncwarp(unsigned int)+0xf0 in /opt/kit/include/sm_30_intrinsics.hpp:110
    Device Frame:/ci/src/blur.cu:48:blur(int *) [0x100])")),
                 "src/blur.cu:48 error sanitizer-synccheck: Barrier error detected");
  CHECK_CONTAINS(workspace.show(report(R"(Leaked 1,024 bytes at 0x7f00
    Saved host backtrace up to driver entry point at allocation time
    Host Frame:cudaMalloc [0x4f]
               in /ci/app
    Host Frame:main in /ci/src/blur.cu:33 [0x8b2]
               in /ci/app)")),
                 "src/blur.cu:33 error sanitizer-memcheck: Leaked 1,024 bytes at 0x7f00\n");
}

TEST_CASE("sanitizer: repeats fold, and other faults on the line do not") {
  std::string lines;
  for (int thread = 0; thread < 3000; ++thread)
    lines += invalidWrite("blur()+0x70 in blur.cu:7", thread) +
             fmt::format("    Host Frame: main in blur.cu:{} [0x1] in app\n\n", 40 + thread % 2);
  lines += "Invalid __global__ read of size 4 bytes\n    at blur()+0x60 in blur.cu:7\n\n"
           "Program hit cudaErrorLaunchFailure (error 719) on CUDA API call to cudaFree.";
  const Workspace workspace;
  const SanitizerFindings findings = workspace.load(report(lines));
  REQUIRE(findings.diagnostics.size() == 1);
  const std::vector<model::Diagnostic>& found =
      findings.diagnostics.at(workspace.path("src/blur.cu"));
  REQUIRE(found.size() == 2);
  CHECK_CONTAINS(found[1].message, "(reported 3000 times)");
  CHECK(found[1].range == Range{{6, 2}, {6, 9}});
}

TEST_CASE("sanitizer: logs and the program's output change nothing") {
  const Workspace workspace;
  const std::string lines = invalidWrite("blur()+0x70 in blur.cu:7");
  const std::string expected = workspace.show(report(lines));
  for (const char* margin : {"  ", "12: ", "2025-01-01T10:00:00.1Z \x1b[31m", "no line end...",
                             "[==========] 2 tests\n========= Results =========\nerror: x.cu:3\n"})
    CHECK(workspace.show(report(lines, margin)) == expected);
  CHECK(workspace.show(report(llvm::join(llvm::split(lines, "\n    "), "\nStep 2\n    "))) ==
        expected);
  CHECK(workspace.show(std::string("\0\xff\n", 3) + report(lines)) == expected);
  CHECK(workspace.show(testing::saved(report(lines), testing::Saved::Utf16Little)) == expected);
  for (const char* lineEnd : {"\r\n", "\r"})
    CHECK(workspace.show(llvm::join(llvm::split(report(lines), '\n'), lineEnd)) == expected);
  CHECK(workspace.show(llvm::join(llvm::split(report(lines), "========="), "[san]")) == expected);
}

TEST_CASE("sanitizer: paths go to the file that shares the most") {
  const Workspace workspace;
  workspace.addSource("old/blur.cu", "void sharpen();");
  const auto show = [&](const char* place) { return workspace.show(report(invalidWrite(place))); };
  CHECK_CONTAINS(show("f()+0x1 in /ci/old/blur.cu:7"), "old/blur.cu:7 error");
  CHECK_CONTAINS(show("f()+0x1 in /ci/src/blur.cu:7"), "src/blur.cu:7 error");
  CHECK_CONTAINS(show("sharpen()+0x1 in blur.cu:7"), "old/blur.cu:7 error");
  CHECK_CONTAINS(show("f()+0x1 in blur.cu:7"), "At blur.cu:7, which matches several files");
  CHECK_CONTAINS(show("f()+0x1 in /usr/local/cuda-9/cub/tile.cuh:7"), "matches no file");
  CHECK_CONTAINS(show("f()+0x1 in /ci/src/blur.cu:900"), "src/blur.cu:61 error");
}

TEST_CASE("sanitizer: a report without lines says how to get them") {
  const std::string shown = Workspace().show(report(invalidWrite("blur(float *)+0x70")));
  CHECK_CONTAINS(shown, "report.log:2 error");
  CHECK_CONTAINS(shown, "In blur(float *); build with -lineinfo");
}

constexpr const char* kXml = R"(<?xml version="1.0" encoding="utf-8"?>
<ComputeSanitizerOutput>
  <record>
    <kind>Precise</kind><level>Error</level>
    <who><threadIdx><x>9</x><y>0</y><z>0</z></threadIdx><blockIdx><x>1</x><y>0</y><z>0</z></blockIdx></who>
    <what><text>Invalid __global__ write of size 4 bytes</text><direction>write</direction>
      <error>misaligned</error><address>0x7f01</address></what>
    <where><func>put&lt;int&gt;(int &amp;)</func><path>/ci/include/tile.cuh</path><line>12</line><pc/></where>
    <deviceStack><frame><func>blur</func><path>/ci/src/blur.cu</path><line>20</line></frame></deviceStack>
    <hostStack><saveLocation>kernel launch time</saveLocation>
      <frame><module>libcuda.so.1</module></frame>
      <frame><func>main</func><path>/ci/src/blur.cu</path><line>51</line></frame></hostStack>
  </record>
  <record>
    <kind>Analysis</kind><level>Warning</level>
    <what><text>Race condition</text>
      <source><direction>Write</direction><where><func>blur</func><path>blur.cu</path><line>26</line></where></source>
      <destination><direction>Read</direction><where><func>blur</func><path>blur.cu</path><line>28</line></where>
        <count>64</count></destination></what>
  </record>
</ComputeSanitizerOutput>
)";

TEST_CASE("sanitizer: XML") {
  CHECK(
      Workspace().show(kXml) ==
      "include/tile.cuh:12 error sanitizer-memcheck: Invalid __global__ write of size 4 bytes by "
      "thread (9,0,0) in block (1,0,0). Address 0x7f01 is misaligned\n"
      "  include/tile.cuh:12 reached by thread (9,0,0) in block (1,0,0), in put<int>(int &)\n"
      "  src/blur.cu:20 called from blur\n"
      "  src/blur.cu:51 on the host at kernel launch time, in main\n"
      "src/blur.cu:26 warning sanitizer-racecheck: Race condition between write at blur.cu:26 and "
      "read at blur.cu:28 (64 hazards)\n"
      "  src/blur.cu:26 write, in blur\n"
      "  src/blur.cu:28 conflicting read, in blur\n");
}

TEST_CASE("sanitizer: a report cut anywhere keeps its first record, and invents no line") {
  const Workspace workspace;
  const std::string text =
      report(invalidWrite("f()+0x1 in tile.cuh:12") + "\n" + invalidWrite("f()+0x1 in blur.cu:26"));
  for (const std::string& whole : {text, std::string(kXml)}) {
    const std::size_t end = whole.rfind(whole == text ? "SUMMARY" : "Output>");
    for (std::size_t size = whole.find("12") + 10; size < end; ++size) {
      const std::string shown = workspace.show(whole.substr(0, size));
      if (!shown.starts_with("include/tile.cuh:12 error") &&
          shown.find("\ninclude/tile.cuh:12 error") == std::string::npos)
        FAIL(shown);
      if (shown.find("blur.cu:2 ") != std::string::npos ||
          shown.find("cut off") == std::string::npos)
        FAIL(shown);
    }
  }
}

TEST_CASE("sanitizer: what is no report is an error, and a clean one is silent") {
  const Workspace workspace;
  CHECK_FALSE(loadSanitizerReport(workspace.path("absent.log"), {}));
  CHECK_CONTAINS(loadSanitizerReport(workspace.path("src/blur.cu"), {}).error().message,
                 "is not a report of Compute Sanitizer");
  const std::string wide = testing::saved(report("") + "😀", testing::Saved::Utf16Little);
  for (const std::string& bytes : {wide.substr(2), report("") + wide})
    CHECK_CONTAINS(loadSanitizerReport(workspace.write("wide.log", bytes), {}).error().message,
                   "UTF-16 without a byte order mark");
  CHECK(workspace.show(wide).empty());
  CHECK(workspace.show(report("")).empty());
  CHECK(workspace.show("") == "the report is empty");
}

TEST_CASE("sanitizer: records of streams, of unified memory and of unknown kinds are findings") {
  const std::string stack = "\n    Saved host backtrace up to driver entry point at cudaMemcpy time"
                            "\n        Host Frame: main in blur.cu:6 [0x8a12] in app";
  for (const std::string heading :
       {"Use-before-alloc on allocation of size 64 bytes at 0x30\n    Address 0x30 is potentially "
        "accessed before it is allocated\n",
        "Use-after-free on allocation of size 64 bytes at 0x30\n",
        "CUDA API Error: Grid dimensions are too large", "A kind of fault from a later version"}) {
    const std::string shown = Workspace().show(report(heading + stack));
    CHECK_CONTAINS(shown, "src/blur.cu:6 error sanitizer-memcheck");
    CHECK(shown.find("summary") == std::string::npos);
  }
  CHECK_CONTAINS(
      Workspace().show(report(
          "Fatal UVM GPU fault of type invalid pde\n    during write access to address 0x20")),
      "report.log:2 error");
}

TEST_CASE("sanitizer: a run that may have missed errors has a gap") {
  const Workspace workspace;
  const std::string banner = "========= COMPUTE-SANITIZER\n";
  const auto run = [&](const std::string& line, const char* summary = "ERROR SUMMARY: 0 errors") {
    return fmt::format("{}========= {}\n=========\n========= {}\n", banner, line, summary);
  };
  for (const std::string& text : {
           run("Error: process didn't terminate successfully"),
           run("Target application returned an error"),
           run("Error: Target application terminated before first instrumented API call"),
           run("Error: No attachable process found. compute-sanitizer timed-out."),
           run("Warning: Device not supported"),
           run("Internal Sanitizer Error: a launch was not tracked"),
           run("Warning: too many barriers. Results might be incorrect"),
           run("Something that nobody knows", "ERROR SUMMARY: 1,024 errors"),
           run("", "RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)"),
           run("", "LEAK SUMMARY: 0 bytes leaked in 0 allocations"),
           banner + run(""),
           std::string("<ComputeSanitizerOutput><record><kind>New</kind></record></"
                       "ComputeSanitizerOutput>"),
           std::string("<ComputeSanitizerOutput><record><kind>Sanitizer</kind><level>Error</"
                       "level><what><text>No GPU</text></what></record></ComputeSanitizerOutput>"),
       }) {
    CAPTURE(text);
    CHECK(workspace.load(text).gaps.size() == 1);
  }
  CHECK(
      workspace
          .load(run("") + run("", "RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"))
          .gaps.empty());
  CHECK(workspace.load(run("Warning: an option is ignored")).gaps.empty());
}

} // namespace
} // namespace cudals::resources
