#include "trial.h"

#include "cudals/support/files.h"
#include "helpers/editor.h"

namespace cudals::testing {
namespace {

TEST_CASE("check adds the error that only nvcc can show", "[figures]") {
  systemNvcc();
  const TemporaryFolder folder;
  const std::string page = *readFile(sourcePath("docs/checks/launch-registers.md"));
  folder.write("a.cu", llvm::StringRef(page).split("```cuda\n").second.split("```").first.str());
  const RunOutput run = runCudals(folder, {"check"});
  CHECK(run.termination.status == 1);
  CHECK_CONTAINS(run.output, "[launch-registers]");
}

TEST_CASE("--no-spills follows the calls of relocatable code", "[figures]") {
  systemNvcc();
  const TemporaryFolder folder;
  folder.write("a.cu", R"(__noinline__ __device__ void mix(volatile float* p) {
  float v[100];
  _Pragma("unroll") for (int i = 0; i < 100; ++i) v[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < 100; ++i) p[i] = v[99 - i];
}
__noinline__ __device__ void middle(float* p) { mix(p); }
__global__ void caller(float* p) { middle(p); }
__global__ void apart(float* p) { printf("%f", *p); }
)");
  folder.write("b.cu", "__device__ void elsewhere();\n__global__ void k() { elsewhere(); }\n");
  const auto budget = [&](const char* file) {
    return runCudals(folder, {"kernels", file, "--no-spills", "--", "-rdc=true", "-maxrregcount=32",
                              "-include", "cstdio"});
  };
  const RunOutput spilling = budget("a.cu");
  CHECK(spilling.termination.status == 1);
  CHECK_CONTAINS(spilling.output, "a.cu:7: error: 'caller'");
  CHECK(spilling.output.find("a.cu:8:") == std::string::npos);
  const RunOutput open = budget("b.cu");
  CHECK(open.termination.status == 2);
  CHECK_CONTAINS(open.output, "it calls 'elsewhere', which another file defines");
}

} // namespace
} // namespace cudals::testing
