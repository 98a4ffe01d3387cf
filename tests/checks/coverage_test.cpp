#include "findings.h"
#include "helpers/catch.h"
#include "helpers/test_source.h"

#include <chrono>

namespace cudals::testing {
namespace {

using State = model::KernelCoverage::State;

constexpr const char* kRacy = R"(
__global__ void racy(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[63 - threadIdx.x]; // expect: shared-race
}
void launchRacy(int* out) { racy<<<1, 64>>>(out); }
)";

constexpr const char* kEndless = R"(
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__global__ void slow(int* out) { out[threadIdx.x] = fib(threadIdx.x % 3 + 9); })";

model::KernelCoverage onlyKernel(const std::string& code, bool mayBeBroken = false) {
  const checks::Results results = resultsOf(cudaSource(code), mayBeBroken);
  REQUIRE(results.coverage.size() == 1);
  return results.coverage.front();
}

TEST_CASE("the last of 2,000 kernels is checked like the first") {
  std::string code;
  for (int number = 0; number < 2000; ++number)
    code += fmt::format(
        "__global__ void k{}(int* p) {{ p[blockIdx.x * blockDim.x + threadIdx.x] += 1; }}\n",
        number);
  checkMarkedFindings(code + kRacy);
}

TEST_CASE("neither comments nor other kernels change what is seen of a kernel") {
  const auto seen = [](const std::string& code) {
    const checks::Results results = resultsOf(cudaSource(code));
    const model::KernelCoverage& first = results.coverage.at(0);
    return std::tuple(first.state, first.reason, results.findings.size());
  };
  CHECK(seen(kEndless) == seen(kEndless + ("\n// " + std::string(200'000, '-'))));
  CHECK(seen(kRacy) == seen(std::string(kRacy) + kEndless));
}

TEST_CASE("a kernel that is not wholly checked says why") {
  const auto [code, state, reason] = GENERATE(table<std::string, State, std::string>({
      {"__global__ void k(int* p) { p[threadIdx.x] = 1; }", State::Checked, "in likely blocks"},
      {"template <class T> __global__ void k(T* p) { p[threadIdx.x] = 1; }", State::Checked,
       "as a likely instance"},
      {"__device__ void f(int*);\n__global__ void k(int* p) { f(p); }", State::Partly,
       "the call of `f`"},
      {"__global__ void k(int* p) { asm volatile(\"red.global.add.u32 [%0], 1;\" :: \"l\"(p)); }",
       State::Partly, "inline PTX"},
      {"__global__ void k(int* p) { again: if (--p[threadIdx.x]) goto again; }", State::Partly,
       "backward `goto`"},
      {"template <class Op> __global__ void k(Op op) { op.run(typename Op::Tag()); }",
       State::Unchecked, "instan"},
      {"__global__ void k(int* p) { p[0] = missing; }", State::Unchecked, "does not compile"},
      {"#include \"absent.h\"\n__global__ void k(int* p) { p[0] = fromAbsent(); }",
       State::Unchecked, "header was not found"},
      {"#include \"absent.h\"\n__global__ void k() {}", State::Checked, ""},
  }));
  CAPTURE(code);
  const model::KernelCoverage kernel = onlyKernel(code, true);
  CHECK(nameOf(kernel.state) == nameOf(state));
  CHECK_CONTAINS(kernel.reason, reason);
}

TEST_CASE("a launched kernel is checked with nothing guessed") {
  const model::KernelCoverage kernel = onlyKernel(kRacy);
  CHECK(kernel.state == State::Checked);
  CHECK(kernel.reason.empty());
}

TEST_CASE("conditions that Z3 cannot decide do not hold a file up") {
  std::string code = "__global__ void wide() {}\nvoid tooWide() { wide<<<1, 2048>>>(); }\n"
                     "__global__ void touch(float* data) { data[blockIdx.x] = 0; }\n";
  for (int number = 0; number < 400; ++number)
    code += fmt::format(R"(
void convolve{0}(float* data, int a, int b, int c, int e, int pad, int k, int step, int gap) {{
  const int rows = (a + 2 * pad - ((k - 1) * gap + 1)) / step + 1;
  const int columns = (b + 2 * pad - ((k - 1) * gap + 1)) / step + 1;
  if (rows * columns * c != e * e * e + {0} || rows < 2 || columns < 2 || a % k != 1 ||
      (a * b) / (c * step) != pad * gap)
    return;
  touch<<<rows * columns, 1>>>(data);
}})",
                        number + 2);
  const auto start = std::chrono::steady_clock::now();
  const std::vector<model::Diagnostic> findings = findingsIn(cudaSource(code));
  CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(60));
  CHECK(llvm::is_contained(llvm::map_range(findings, std::mem_fn(&model::Diagnostic::code)),
                           "launch-block-size"));
}

} // namespace
} // namespace cudals::testing
