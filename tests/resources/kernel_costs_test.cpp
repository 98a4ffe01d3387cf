#include "cudals/resources/kernel_report.h"
#include "helpers/catch.h"

namespace cudals::resources {
namespace {

/// A file whose one kernel is launched once, and what nvcc made of it.
struct Launched {
  Launched(const char* parsedSymbol, const char* compiledSymbol, std::int64_t threads) {
    file.kernels.push_back({.name = "k", .instances = {{"k", parsedSymbol}}});
    file.launches.push_back({.kernelIndex = 0,
                             .mangledName = parsedSymbol,
                             .block = {threads, 1, 1},
                             .dynamicSharedBytes = 0});
    compilation.kernels.push_back(namedKernel(compiledSymbol));
    figures().registers = 128;
  }
  explicit Launched(std::int64_t threads) : Launched("_Z1kv", "_Z1kv", threads) {}

  KernelFigures& figures() { return compilation.kernels.front(); }
  model::Launch& launch() { return file.launches.front(); }
  KernelCosts costs() const { return {"/p/a.cu", file, compilation}; }
  std::string summary() { return summarize(*costs().costOf(launch())); }
  std::size_t errors() const { return resourceDiagnostics(std::array{costs()}).size(); }

  model::FileKernels file;
  Compilation compilation{.architecture = {90}};
};

TEST_CASE("costs: a launch finds its figures although the compilers' symbols differ") {
  CHECK(Launched("_ZL1kv", "_Z1kv", 1024).errors() == 1);
  CHECK(Launched("_ZN12_GLOBAL__N_11kEv", "_ZN15_GLOBAL__N__a_b1kEv", 1024).errors() == 1);
  CHECK(Launched("_Z1kIZ4mainE3$_0EvT_", "_Z1kIZ4mainEUlvE_EvT_", 1024).errors() == 1);
  CHECK(namedKernel("_Z1kIXadL_ZN14_INTERNAL_a1_b1fEvEEEvv").signature ==
        namedKernel("_Z1kIXadL_ZL1fvEEEvv").signature);
  CHECK(namedKernel("_ZN13MY_INTERNAL_A1kEv").name == "MY_INTERNAL_A::k");
  CHECK(Launched("_Z1kv", "_Z5otherv", 1024).errors() == 0);
}

TEST_CASE("costs: only a lack of registers is launch-registers") {
  CHECK(Launched(512).errors() == 0);
  CHECK(Launched(513).errors() == 1);
  CHECK(Launched(2048).errors() == 0);
  CHECK_FALSE(mayLackRegisters(Launched(256).file));
  CHECK(mayLackRegisters(Launched(257).file));

  Launched bounded(1024);
  bounded.figures().mostThreads = 128;
  CHECK(bounded.errors() == 0);
  CHECK(bounded.summary() == "cannot run: too many threads");
  CHECK(adviceOn(*bounded.costs().costOf(bounded.launch())) == "128 threads would give 25%");
}

TEST_CASE("costs: dynamic shared memory counts, or makes the figure a bound") {
  Launched launched(128);
  launched.launch().dynamicSharedBytes = 100'000;
  CHECK(launched.summary() == "12.5% occupancy, 2 blocks per SM, limited by shared memory");
  launched.launch().dynamicSharedBytes = -1;
  CHECK(launched.summary() == "cannot run: too much shared memory");
  launched.launch().dynamicSharedBytes.reset();
  CHECK(launched.summary() == "at most 25% occupancy, 4 blocks per SM, limited by registers");
}

TEST_CASE("costs: an upper bound can fail the occupancy budget, and never meets it") {
  Launched launched(32);
  SECTION("block") {
    launched.launch().block.x.reset();
  }
  SECTION("dynamic shared memory") {
    launched.launch().dynamicSharedBytes.reset();
  }
  const std::array costs{launched.costs()};
  CHECK(overruns(kernelRows(costs, true), {.minOccupancy = 0.1}).at(0).isUndecided);
  CHECK_FALSE(overruns(kernelRows(costs, true), {.minOccupancy = 0.26}).at(0).isUndecided);
}

} // namespace
} // namespace cudals::resources
