// The catalog against an installed CUDA 13 toolkit.

#include "cudals/catalog/catalog.h"
#include "cudals/catalog/documentation.h"
#include "cudals/support/files.h"
#include "cudals/support/subprocess.h"

#include "helpers/catch.h"
#include "helpers/paths.h"
#include "helpers/skip.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>
#include <map>
#include <set>

namespace cudals::catalog {
namespace {

using llvm::StringRef;

std::string toolkitRoot() {
  const char* home = std::getenv("CUDA_HOME");
  return home != nullptr ? home : "/usr/local/cuda";
}

std::string header(const std::string& name) {
  const Result<std::string> text = readFile(toolkitRoot() + "/include/" + name);
  return text ? *text : "";
}

void needToolkit() {
  testing::skipUnless(
      stampOf(toolkitRoot() + "/bin/nvcc") &&
          llvm::Regex("define CUDART_VERSION +13[0-9]{3}").match(header("cuda_runtime_api.h")),
      "CUDA 13");
}

/// The identifiers of `code`, outside comments and directives, that a parenthesis follows.
std::set<std::string> calledNames(StringRef code) {
  std::set<std::string> names;
  while (!code.empty()) {
    const StringRef word = code.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (code.starts_with("/*"))
      code = code.split("*/").second;
    else if (code.starts_with("//") || code.starts_with("#"))
      code = code.split('\n').second;
    else if (code = code.drop_front(std::max<std::size_t>(word.size(), 1));
             !word.empty() && code.starts_with("("))
      names.insert(word.str());
  }
  return names;
}

/// What nvcc prints for `source`.
std::string compile(const std::string& source, int architecture) {
  const testing::TemporaryFolder folder;
  folder.write("GL/gl.h", "typedef unsigned GLuint; typedef unsigned GLenum;");
  folder.write("probe.cu", source);
  const Result<RunOutput> run =
      runCommand({.program = toolkitRoot() + "/bin/nvcc",
                  .arguments = {"-cubin", fmt::format("-arch=sm_{}", architecture), "-w", "-I.",
                                "-Xcudafe", "--error_limit=9999", "probe.cu"},
                  .directory = folder.root()});
  REQUIRE(run);
  return run->output + run->errors;
}

/// The compiler itself knows these, so no `using` can name them.
bool isCompilerBuiltIn(const Entry& entry) {
  const StringRef name = entry.name;
  return entry.kind == Kind::Operator || entry.kind == Kind::Macro || name == "__restrict__" ||
         name == "__noinline__" || name.starts_with("__builtin_") ||
         name.starts_with("__nv_is_extended");
}

/// Members of a class are listed in its namespace, where `using` does not find them.
bool isGroupMember(const Entry& entry) {
  static const std::set<std::string> names =
      calledNames(header("cooperative_groups.h") + header("cooperative_groups/details/info.h"));
  return entry.name.starts_with("cooperative_groups::") && entry.kind == Kind::Function &&
         !entry.name.starts_with("cooperative_groups::this_") &&
         names.contains(std::string(entry.unqualifiedName()));
}

/// Names that nvcc declares for every architecture, and refuses only once they are used.
const std::map<std::string, std::string> kUses = {
    {"__cluster_dims__", "__global__ void __cluster_dims__(2, 1, 1) a() {}"},
    {"__block_size__", "__global__ void __block_size__((32, 1, 1)) b() {}"},
    {"cudaGridDependencySynchronize", "__global__ void c() { cudaGridDependencySynchronize(); }"},
    {"cudaTriggerProgrammaticLaunchCompletion",
     "__global__ void d() { cudaTriggerProgrammaticLaunchCompletion(); }"},
};
const std::set<std::string> kMasklessVotes = {"__all", "__any", "__ballot"};
constexpr const char* kQuadrupleHeader = "crt/device_fp128_functions.h";

/// Checks that nvcc declares just those of `entries` that exist on the architecture.
void checkDeclarations(const std::vector<const Entry*>& entries, int architecture) {
  std::set<std::string> headers;
  std::string probes;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = *entries[i];
    if (!entry.header.empty())
      headers.insert(fmt::format("#include <{}>\n", entry.header));
    probes += fmt::format(
        "#ifndef {}\n#line {} \"name\"\nnamespace probe{} {{ using {}::{}; }}\n#endif\n",
        entry.name == entry.unqualifiedName() ? entry.name : "QUALIFIED", i + 1, i,
        entry.kind == Kind::Namespace ? "namespace " : "", entry.name);
  }
  const std::string output = compile(llvm::join(headers, "") + probes, architecture);
  std::set<std::size_t> refused;
  for (StringRef line : llvm::split(output, '\n')) {
    if (std::size_t number = 0; line.consume_front("name(") && !line.consumeInteger(10, number))
      refused.insert(number - 1);
    else if (line.contains("error:"))
      FAIL(line.str());
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const bool expected = entries[i]->exists() && entries[i]->oldestArchitecture <= architecture;
    if (expected == refused.contains(i))
      FAIL_CHECK(entries[i]->name << (expected ? " is not" : " is") << " declared for sm_"
                                  << architecture);
  }
}

TEST_CASE("nvcc declares each name from its stated architecture on, and no false one",
          "[toolkit]") {
  needToolkit();
  std::vector<const Entry*> entries = Catalog::builtin().entries();
  std::erase_if(entries, [](const Entry* entry) {
    return isCompilerBuiltIn(*entry) || isGroupMember(*entry) || kUses.contains(entry->name) ||
           kMasklessVotes.contains(entry->name) ||
           (entry->api == Api::Library && header(entry->header).empty());
  });
  checkDeclarations(entries, 100);
  // Before sm_100, this header itself is an error.
  std::erase_if(entries, [](const Entry* entry) { return entry->header == kQuadrupleHeader; });
  for (const int architecture : {75, 80, 90})
    checkDeclarations(entries, architecture);
  // A name that states no header must need none.
  std::erase_if(entries, [](const Entry* entry) { return !entry->header.empty(); });
  checkDeclarations(entries, 100);
}

TEST_CASE("nvcc accepts a use of a name only from its stated architecture on", "[toolkit]") {
  needToolkit();
  std::string all;
  for (const auto& [name, use] : kUses) {
    CAPTURE(name);
    CHECK(Catalog::builtin().find(name)->oldestArchitecture == 90);
    CHECK_CONTAINS(compile(use, 89), "error");
    all += use;
  }
  CHECK(compile(all, 90).empty());
  CHECK_CONTAINS(compile("__global__ void k(int* p) { *p = __all(*p); }", 75), "'vote' without");
}

TEST_CASE("every public device function of the toolkit has an entry", "[toolkit]") {
  needToolkit();
  // Internals, C++ itself, and aliases that no manual lists.
  const llvm::Regex unlisted(
      "^(_?_?[A-Z]|__(cuda|u128|nv_tex_surf|is_|has_|builtin_|attribute|declspec|x$)|_byteswap|"
      "(awbarrier|pipeline)_|syncthreads_|[a-z]+2[a-z]+$|d(add|sub|mul)$|"
      "(if|sizeof|switch|return|move|defined|requires|asm|x|y|float|char|short|int|long|bool|any|"
      "all|ballot|fdivide)$)|_impl$");
  std::size_t count = 0;
  for (const char* name : {"crt/device_functions.h",
                           "crt/device_double_functions.h",
                           "crt/device_fp128_functions.h",
                           "crt/sm_70_rt.h",
                           "crt/sm_80_rt.h",
                           "crt/sm_90_rt.h",
                           "crt/sm_100_rt.h",
                           "sm_20_intrinsics.h",
                           "sm_30_intrinsics.h",
                           "sm_32_intrinsics.h",
                           "sm_61_intrinsics.h",
                           "sm_60_atomic_functions.h",
                           "device_atomic_functions.h",
                           "texture_indirect_functions.h",
                           "surface_indirect_functions.h",
                           "vector_functions.h",
                           "cuda_fp16.h",
                           "cuda_bf16.h",
                           "cuda_fp8.h",
                           "cuda_fp6.h",
                           "cuda_fp4.h",
                           "cuda_pipeline_primitives.h",
                           "cuda_awbarrier_primitives.h",
                           "cuComplex.h"}) {
    for (const std::string& function : calledNames(header(name))) {
      ++count;
      if (Catalog::builtin().find(function) == nullptr && !unlisted.match(function))
        FAIL_CHECK(function << " of " << name << " has no entry");
    }
  }
  CHECK(count > 1000);
}

TEST_CASE("the toolkit's comments are found, and no Doxygen is left in them", "[toolkit]") {
  needToolkit();
  const std::vector<std::string> folders = {toolkitRoot() + "/include"};
  const llvm::Regex raw(R"(\\[a-z][a-z ]|(^|[ (])::[a-zA-Z]|@[{}]|</[a-z]+>|/\*\*)");
  for (const char* name :
       {"cuda_runtime_api.h", "cuda.h", "crt/device_functions.h", "cuda_fp8.h"}) {
    const std::set<std::string> functions = calledNames(header(name));
    std::size_t documented = 0;
    for (const std::string& function : functions) {
      std::optional<ToolkitDocumentation> found = findToolkitDocumentation(folders, function);
      if (!found)
        continue;
      ++documented;
      std::erase_if(found->documentation.details, [](const Documentation::Block& block) {
        return block.kind == Documentation::Block::Kind::Code;
      });
      const std::string text = toPlainText(found->documentation, SIZE_MAX);
      if (llvm::SmallVector<StringRef> match; raw.match(text, &match))
        FAIL_CHECK(function << " keeps " << text.substr(match[0].begin() - text.data(), 60));
    }
    CAPTURE(name);
    CHECK(documented > functions.size() * 3 / 4);
  }
  const auto summary = [&](const char* name) {
    const auto found = findToolkitDocumentation(folders, name);
    return found ? found->documentation.summary : "none";
  };
  CHECK_CONTAINS(summary("cudaMalloc"), "Allocate");
  CHECK_CONTAINS(summary("cuMemAlloc_v2"), "Allocate");
  CHECK_CONTAINS(summary("cudaDeviceProp::warpSize"), "Warp");
  CHECK_CONTAINS(summary("sinf"), "sine");
}

} // namespace
} // namespace cudals::catalog
