#include "cudals/checks/registry.h"
#include "cudals/support/files.h"
#include "findings.h"
#include "helpers/catch.h"
#include "helpers/paths.h"
#include "helpers/skip.h"
#include "helpers/test_source.h"

#include <filesystem>

namespace cudals::testing {
namespace {

/// These rest on nvcc's figures or on PyTorch, and are tested beside the real installations.
bool needsInstallation(std::string_view id) {
  return id == "register-spill" || id == "launch-registers" || id.starts_with("torch-");
}

TEST_CASE("each page's faulty example is reported, and its correct one is not") {
  for (const checks::CheckInfo& check : checks::allChecks()) {
    if (needsInstallation(check.id))
      continue;
    CAPTURE(std::string(check.id));
    CHECK_CONTAINS(check.faultyExample, fmt::format("// <- {}\n", check.id));
    // What inline PTX does to memory leaves a kernel partly checked.
    const auto marked = [](std::string_view example) {
      std::string code(example);
      return code.find("asm ") == std::string::npos ? code
                                                    : code.insert(code.find('\n'), " // partly");
    };
    checkMarkedFindings(marked(check.faultyExample));
    checkMarkedFindings(marked(check.correctExample), std::string(check.id));
  }
}

TEST_CASE("a faulty program is reported, and its correct near miss is not") {
  for (const auto& folder :
       std::filesystem::directory_iterator(sourcePath("tests/checks/cases/pairs")))
    for (const char* name : {"bad.cu", "good.cu"}) {
      CAPTURE(folder.path(), name);
      const Result<std::string> code = readFile(folder.path() / name);
      REQUIRE(code);
      checkMarkedFindings(*code, folder.path().filename());
    }
}

void checkFolder(const std::string& name) {
  for (const auto& file :
       std::filesystem::directory_iterator(sourcePath("tests/checks/cases/" + name))) {
    CAPTURE(file.path());
    checkMarkedFindings(*readFile(file.path()));
  }
}

TEST_CASE("programs in many styles have the findings that they mark") {
  checkFolder("styles");
}

TEST_CASE("programs that use the toolkit's libraries have the findings that they mark",
          "[toolkit]") {
  skipUnless(cudaSource("").options.toolkit.has_value(), "CUDA");
  checkFolder("toolkit");
}

TEST_CASE("programs that use cuRAND have the findings that they mark", "[toolkit]") {
  const std::optional<project::Toolkit> toolkit = cudaSource("").options.toolkit;
  skipUnless(toolkit &&
                 std::filesystem::exists(toolkit->includeDirectories.front() + "/curand_kernel.h"),
             "cuRAND");
  checkFolder("curand");
}

TEST_CASE("correct programs that are easy to mistake are checked and silent", "[toolkit]") {
  skipUnless(cudaSource("").options.toolkit.has_value(), "CUDA");
  checkFolder("quiet");
}

} // namespace
} // namespace cudals::testing
