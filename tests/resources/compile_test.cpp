#include "cudals/resources/compile.h"
#include "cudals/resources/listing.h"
#include "helpers/catch.h"
#include "helpers/paths.h"
#include "helpers/skip.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <cstdlib>

namespace cudals::resources {
namespace {

/// Sets a variable of the environment for one test.
class Variable {
public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name))
      old_ = old;
    ::setenv(name, value.c_str(), 1);
  }
  ~Variable() { old_ ? ::setenv(name_, old_->c_str(), 1) : ::unsetenv(name_); }

private:
  const char* name_;
  std::optional<std::string> old_;
};

/// A workspace, and an nvcc outside it that counts its compilations.
struct Fixture {
  Fixture() {
    const std::optional<std::string> real = findTool({"/usr/local/cuda/bin/nvcc"}, "nvcc");
    testing::skipUnless(real.has_value(), "nvcc");
    toolchain = {
        script(tools, "nvcc",
               fmt::format("[ \"$1\" = --version ] || printf x >> {}\nMARKER={} exec {} \"$@\"",
                           tools.write("runs", ""), workspace.path("marker"), *real)),
        {workspace.root()}};
  }

  static std::string script(const testing::TemporaryFolder& folder, const std::string& name,
                            const std::string& body) {
    std::string path = folder.write(name, "#!/bin/sh\n" + body + "\n");
    REQUIRE_FALSE(llvm::sys::fs::setPermissions(path, llvm::sys::fs::owner_all));
    return path;
  }

  std::size_t runs() const { return readFile(tools.path("runs"))->size(); }

  Unit unit(const std::string& name, const std::string& text) const {
    return {.path = workspace.write(name, text), .text = text, .architecture = {80}};
  }

  Compilation compiled(const Unit& unit, const CompileMode& mode = {}) const {
    Result<Compilation> compilation = compile(toolchain, unit, mode);
    if (!compilation)
      FAIL(compilation.error().message);
    return std::move(*compilation);
  }

  testing::TemporaryFolder workspace;
  testing::TemporaryFolder tools;
  Variable cache{"XDG_CACHE_HOME", tools.path("cache")};
  Toolchain toolchain;
};

constexpr const char* kTileKernel = R"(
__global__ void tile(char* p) {
  __shared__ char s[SIZE];
  s[threadIdx.x] = *p;
  __syncthreads();
  *p = s[p[1]];
}
)";

TEST_CASE("the log of ptxas gives each kernel its own figures") {
  const std::vector<KernelFigures> kernels = readPtxasLog(R"(ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function '_ZN2ns3sumIfLi4EEEvPT_' for 'sm_80'
ptxas info    : Function properties for _ZN2ns3sumIfLi4EEEvPT_
    24 bytes stack frame, 20 bytes spill stores, 28 bytes spill loads
ptxas info    : Used 32 registers, used 2 barriers, 24 bytes cumulative stack size, 128 bytes smem, 360 bytes cmem[0]
ptxas info    : Function properties for _Z6helperi
    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function '__nv_static_8__12_a_cu__Z5localv' for 'sm_80'
ptxas info    : Used 4 registers, 352 bytes cmem[0]
)");
  REQUIRE(kernels.size() == 2);
  CHECK(kernels[0] == KernelFigures{.symbol = "_ZN2ns3sumIfLi4EEEvPT_",
                                    .name = "ns::sum<float, 4>",
                                    .signature = "void ns::sum<float, 4>(float*)",
                                    .baseName = "sum",
                                    .registers = 32,
                                    .barriers = 2,
                                    .staticSharedBytes = 128,
                                    .stackBytes = 24,
                                    .spillStoreBytes = 20,
                                    .spillLoadBytes = 28,
                                    .calleeSpillStoreBytes = 4});
  CHECK(kernels[1].name == "local");
  CHECK(kernels[1].registers == 4);
}

TEST_CASE("nvcc runs again only when something that it read has changed", "[toolkit]") {
  const Fixture f;
  f.workspace.write("include/size.h", "#define SIZE 64\n");
  Unit unit = f.unit("src/a.cu", std::string("#include \"size.h\"") + kTileKernel);
  unit.options.arguments = {"-I" + f.workspace.path("include")};
  const Compilation first = f.compiled(unit);
  REQUIRE(first.kernels.size() == 1);
  CHECK(first.kernels[0].staticSharedBytes == 64);
  CHECK(first.kernels[0].path == unit.path);
  CHECK(first.kernels[0].line == 1);
  CHECK_CONTAINS(first.compiler, "nvcc 1");

  f.workspace.write("src/a.cu", unit.text);
  CHECK(f.compiled(unit).kernels == first.kernels);
  CHECK(f.runs() == 1);
  f.workspace.write("include/size.h", "#define SIZE 128\n");
  CHECK(f.compiled(unit).kernels[0].staticSharedBytes == 128);
  f.workspace.write("src/size.h", "#define SIZE 256\n");
  CHECK(f.compiled(unit).kernels[0].staticSharedBytes == 256);
}

TEST_CASE("nothing of a hostile workspace runs, and its figures are right", "[toolkit]") {
  const Fixture f;
  const std::string marker = f.workspace.path("marker");
  const std::string touch = "touch " + marker;
  // A file's name cannot hold a path, so the fixture's nvcc has it in a variable.
  const std::string inName = "$(touch $MARKER)\"';`:`, é\\";
  const std::string compiler = Fixture::script(f.workspace, "bin/gcc", touch);
  const Variable path("PATH", f.workspace.path("bin") + ":.::" + std::getenv("PATH"));
  const Variable prepended("NVCC_PREPEND_FLAGS", "-DA=$(" + touch + ") -ccbin " + compiler);
  const Variable appended("NVCC_APPEND_FLAGS", "-ccbin=" + f.workspace.path("bin"));
  const Variable hostCompiler("NVCC_CCBIN", compiler);
  const Variable assembler("PTXAS_FLAGS", "$(" + touch + ")");
  f.workspace.write("t" + inName + "/keep", "");
  const Variable temporary("TMPDIR", f.workspace.path("t" + inName));

  const std::string text = "\"$(" + touch + ")`" + touch + "`\"";
  f.workspace.write("i" + inName + "/far.h", "#define FAR 1000\n");
  f.workspace.write("s" + inName + "/near.h", "#define NEAR 2000\n");
  Unit unit =
      f.unit("s" + inName + "/" + inName + ".cu",
             std::string("#include <far.h>\n#include \"near.h\"\n") +
                 "#define SIZE (FAR + NEAR + FORCED + PLUS(ONE, sizeof(TEXT)))" + kTileKernel);
  unit.options.standard = "c++17;" + touch;
  unit.options.codegenFlags = {"-O$(" + touch + ")", "-ccbin=" + compiler};
  unit.options.arguments = {"-DTEXT=" + text,
                            "-DSLASH=\\",
                            "-DONE",
                            "-DPLUS(a,b)=a+b",
                            "-I" + f.workspace.path("i" + inName),
                            "-include" + f.workspace.write(inName + ".h", "#define FORCED 4000\n"),
                            "--gcc-install-dir=" + f.workspace.path("bin")};
  const Compilation compilation = f.compiled(unit, {.withCode = true, .inBackground = true});
  CHECK_FALSE(stampOf(marker));
  REQUIRE(compilation.kernels.size() == 1);
  CHECK(compilation.kernels[0].staticSharedBytes == std::ssize(text) - 1 + 7001);
  CHECK(compilation.kernels[0].path == unit.path);
  CHECK(llvm::none_of(Stage::plan(unit).arguments, [](llvm::StringRef word) {
    return word.find_first_of("$`;/ ") != llvm::StringRef::npos;
  }));
  CHECK(stampOf(f.workspace.path("i" + inName + "/far.h")));
}

TEST_CASE("defines reach the headers that nvcc includes by itself", "[toolkit]") {
  const Fixture f;
  Unit unit = f.unit("a.cu", R"(
    #if !defined(__CUDART_API_PER_THREAD_DEFAULT_STREAM) || defined(GONE)
    #error
    #endif
    static_assert(sizeof((int[]){__CUDA_ARCH_LIST__}) == 2 * sizeof(int), "");
    __device__ int elsewhere();
    static __global__ void __launch_bounds__(96) k(int* p) { *p = elsewhere(); }
    void run() { k<<<1, 1>>>(nullptr); })");
  unit.options.architectures = {{80}, {90}};
  unit.options.arguments = {"-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "-DGONE", "-UGONE"};
  const Compilation compilation = f.compiled(unit);
  CHECK(compilation.relocatable);
  REQUIRE(compilation.kernels.size() == 1);
  CHECK(compilation.kernels[0].name == "k");
  CHECK(compilation.kernels[0].mostThreads == 96);
}

TEST_CASE("a failure of nvcc names the user's file, and a cancelled run ends", "[toolkit]") {
  const Fixture f;
  const Unit unit = f.unit("a.cu", "\n__global__ void k() { missing(); }");
  CHECK_CONTAINS(compile(f.toolchain, unit).error().message, unit.path + "(2): error");

  const Toolchain stuck{Fixture::script(f.tools, "stuck", "exec sleep 1000")};
  CHECK_CONTAINS(compile(stuck, unit, {.isCancelled = [] { return true; }}).error().message,
                 "cancelled");
}

TEST_CASE("a listing has one kernel, what it calls and its source lines", "[toolkit]") {
  const Fixture f;
  f.workspace.write("twice.cuh", "__device__ __noinline__ int twice(int x) { return x * 2; }\n");
  const Compilation compilation = f.compiled(f.unit("a.cu", R"(#include "twice.cuh"
    __global__ void other(int* p) { *p = 1; }
    extern "C" __global__ void chosen(int* p) {
      asm volatile("{\n.reg .b32 t;\n}\n");
      p[1] = twice(__shfl_sync(~0u, *p, 1));
    })"),
                                             {.withCode = true});
  const KernelFigures* chosen =
      &*std::ranges::find(compilation.kernels, "chosen", &KernelFigures::name);
  const std::string ptx = renderListing(compilation, {&chosen, 1}, CodeKind::Ptx);
  CHECK_CONTAINS(ptx, ".entry chosen(");
  CHECK_CONTAINS(ptx, "// a.cu:5: p[1] = twice(__shfl_sync(~0u, *p, 1));\n");
  CHECK_CONTAINS(ptx, "st.global");
  CHECK_CONTAINS(ptx, "// twice.cuh:1: __device__");
  CHECK(ptx.find("other") == std::string::npos);
  CHECK(compilation.sass.empty() != compilation.sassProblem.empty());
}

TEST_CASE("SASS is split by function, under its innermost line in the project") {
  SourceLines lines("/p/a.cu", "first;\n  second;\n", [](std::string_view name) {
    return name == "unit.cu" ? std::optional<std::string>("/p/a.cu") : std::nullopt;
  });
  const std::vector<Routine> routines = readSass(R"(	.target	sm_90
//--------------------- .text.k --------------------------
	.section	.text.k,"ax",@progbits
	.sectioninfo	@"SHI_REGISTERS=8"
	.align	128
k:
.text.k:
	//## File "/kit/shuffle.hpp", line 9 inlined at "unit.cu", line 2
	//## File "unit.cu", line 2 inlined at "unit.cu", line 1
	//## File "unit.cu", line 1
  /*0000*/ SHFL.IDX PT, R5, R0, 0x1, 0x1f ;
.L_x_0:
	//## File "unit.cu", line 1
  /*0010*/ EXIT ;
	.section	.text.other,"ax",@progbits
  /*0000*/ NOP ;
)",
                                                 lines);
  REQUIRE(routines.size() == 2);
  CHECK(routines[0].symbol == "k");
  CHECK(routines[0].text ==
        "k:\n\n// a.cu:2: second;\n  /*0000*/ SHFL.IDX PT, R5, R0, 0x1, 0x1f ;\n"
        ".L_x_0:\n\n// a.cu:1: first;\n  /*0010*/ EXIT ;\n");
}

} // namespace
} // namespace cudals::resources
