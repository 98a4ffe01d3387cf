#include "fixture.h"

#include "cudals/support/files.h"

namespace cudals::testing {
namespace {

using project::Language;
using project::Switch;

/// The text of the header `name` that the include path of `options` leads to.
std::string headerOn(const project::CompileOptions& options, const std::string& name) {
  for (const std::string& argument : options.arguments)
    if (argument.starts_with("-I"))
      if (const Result<std::string> text = readFile(argument.substr(2) + "/" + name))
        return *text;
  return "no such header";
}

PROJECT_TEST("CMakeLists.txt gives what the files alone decide") {
  write("CMakeLists.txt", R"cmake(project(demo CUDA)
set(CMAKE_CXX_STANDARD 20) # set(CMAKE_CXX_STANDARD 11)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 60 80-real 90)
endif()
set(TILE "32" CACHE STRING "Tile (in threads)")
option(CHECKED "" OFF)
execute_process(COMMAND touch @/ran OUTPUT_VARIABLE ELSEWHERE)
set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -DFLAG -Werror all-warnings")
add_compile_definitions(TILE=${TILE} UNKNOWN=${ELSEWHERE} $<$<CONFIG:Debug>:DEBUG>)
if(CHECKED)
  add_definitions(-DCHECKED)
elseif(WIN32)
  add_definitions(-DWINDOWS)
else()
  add_definitions(-DPLAIN)
endif()
find_package(Some)
if(Some_FOUND)
  add_definitions(-DSOME)
else()
  add_definitions(-DNONE)
endif()
function(unused)
  add_definitions(-DUNUSED)
endfunction()
add_subdirectory(src)
)cmake");
  write("src/CMakeLists.txt", R"cmake(ADD_EXECUTABLE(a a.cu)
add_executable(b b.cu)
target_compile_definitions(a PRIVATE NAME="a b")
target_compile_definitions(b PRIVATE ONLY_B)
target_include_directories(a PRIVATE ${PROJECT_SOURCE_DIR}/src missing)
target_compile_options(a PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>))cmake");
  write("src/a.cu");
  const auto read = optionsOf("src/a.cu");
  CHECK(arguments(read) == "-DFLAG -DTILE=32 -DPLAIN -DNAME=\"a b\" -I@/src");
  CHECK(read.standard == "c++20");
  CHECK(architectures(read) == "sm_80 sm_90");
  CHECK(joined(read.codegenFlags) == "--use_fast_math");
  CHECK(read.warnings.errorKinds.empty());
  CHECK_FALSE(std::filesystem::exists(path("ran")));
}

PROJECT_TEST("CMake's functions, loops and linked libraries pass their flags on") {
  write("CMakeLists.txt", R"cmake(list(APPEND CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)
include(Kernels)
add_library(base INTERFACE)
add_library(demo::base ALIAS base)
target_compile_definitions(base INTERFACE BASE)
file(GLOB kernels src/*.cu)
foreach(source IN LISTS kernels)
  get_filename_component(name ${source} NAME_WE)
  add_kernel(${name} SOURCES ${source})
endforeach())cmake");
  write("cmake/Kernels.cmake", R"cmake(function(add_kernel name)
  cmake_parse_arguments(ARG "" "" "SOURCES" ${ARGN})
  string(TOUPPER ${name} upper)
  add_library(${name} ${ARG_SOURCES})
  target_compile_definitions(${name} PRIVATE IS_${upper})
  target_link_libraries(${name} PRIVATE demo::base)
endfunction())cmake");
  write("src/a.cu");
  write("src/b.cu");
  CHECK(arguments(optionsOf("src/a.cu")) == "-DIS_A -DBASE");
  CHECK(arguments(optionsOf("src/b.cu")) == "-DIS_B -DBASE");
}

PROJECT_TEST("the options that it takes to build a file are taken to be on") {
  write("CMakeLists.txt", R"cmake(option(DEMO_USE_CUDA "" OFF)
option(DEMO_TESTS "" OFF)
if(DEMO_USE_CUDA)
  add_compile_definitions(GPU)
endif()
if(DEMO_TESTS)
  add_compile_definitions(TESTING)
  add_subdirectory(tests)
endif()
add_library(a a.cu))cmake");
  write("tests/CMakeLists.txt", "add_executable(t t.cu)");
  CHECK(arguments(optionsOf("a.cu")) == "-DGPU");
  CHECK(arguments(optionsOf("tests/t.cu")) == "-DGPU -DTESTING");
}

PROJECT_TEST("a header that the build would generate has a stand-in outside the project") {
  setVariable("XDG_CACHE_HOME", "^/cache");
  write("config.h.in", "#cmakedefine FAST\n#cmakedefine01 SLOW\n#define TILE ${TILE}\n");
  write("a.cu", "#include <demo/config.h>\n");
  SECTION("as CMake fills it in") {
    write("CMakeLists.txt",
          "set(FAST ON)\nset(TILE 16)\nconfigure_file(config.h.in demo/config.h)");
    CHECK(headerOn(optionsOf("a.cu"), "demo/config.h")
              .starts_with("#define FAST\n#define SLOW 0\n#define TILE 16\n"));
  }
  SECTION("from the template alone") {
    CHECK_CONTAINS(headerOn(optionsOf("a.cu"), "demo/config.h"), "#define TILE 0\n");
  }
  CHECK_FALSE(std::filesystem::exists(path("demo")));
}

PROJECT_TEST("scripts that never end, or grow without end, are given up") {
  const auto [name, text] = GENERATE(table<std::string, std::string>(
      {{"CMakeLists.txt", "add_definitions(-DKEPT)\nfunction(f)\nf()\nf()\nendfunction()\nf()"},
       {"CMakeLists.txt", "add_definitions(-DKEPT)\nset(a x)\nwhile(ON)\nwhile(ON)\n"
                          "set(a ${a}${a})\nendwhile()\nendwhile()"},
       {"setup.py", "CUDAExtension('a', ['a.cu'], define_macros=[('KEPT', None)])\n"
                    "def f(x):\n    return f(x + x) + f(x)\nf('a')\n"}}));
  write(name, text);
  CHECK(arguments(optionsOf("a.cu")) == "-DKEPT");
}

PROJECT_TEST("meson.build gives a target's flags") {
  write("meson.build", R"(project('demo', 'cuda', default_options: ['cuda_std=c++20'])
add_project_arguments('-DALL', language: 'cuda')
base = declare_dependency(compile_args: ['-DBASE'], include_directories: include_directories('api'))
subdir('src'))");
  write("src/meson.build", R"(foreach name : ['a', 'b']
  executable(name, name + '.cu', cuda_args: ['-DIS_' + name], dependencies: base)
endforeach)");
  write("api/api.h");
  const auto read = optionsOf("src/b.cu");
  for (const char* flag : {"-DALL", "-DBASE", "-DIS_b", "-I@/api"})
    CHECK_CONTAINS(arguments(read), flag);
  CHECK(arguments(read).find("-DIS_a") == std::string::npos);
  CHECK(read.standard == "c++20");
}

PROJECT_TEST("a Makefile gives the recipe of the file, and nothing in it is run") {
  write("Makefile", "NVCC := $(shell touch @/ran)\r\nPRECISION ?= HALF\r\n"
                    "FLAGS = -std=c++20 \\\r\n  -arch $(shell query) -DALL # -DCOMMENT\r\n"
                    "ifeq ($(PRECISION), FULL)\r\n  P = -DFULL\r\nelse\r\n  P = -DHALF\r\nendif\r\n"
                    "ifdef DEBUG\r\nFLAGS += -DDEBUG\r\nendif\r\nLOOP = $(LOOP) $(LOOP)\r\n"
                    "a: a.cu\r\n\t$(NVCC) $(FLAGS) $(addprefix $(P),_ONLY) $^ -o $@\r\n"
                    "%.o: %.cu\r\n\t@$(NVCC) $(FLAGS) $(LOOP) -c $<\r\n");
  CHECK(arguments(optionsOf("a.cu")) == "-DALL -DHALF_ONLY");
  CHECK(arguments(optionsOf("b.cu")) == "-DALL");
  CHECK(optionsOf("b.cu").standard == "c++20");
  CHECK_FALSE(std::filesystem::exists(path("ran")));
}

PROJECT_TEST("setup.py gives each extension its own flags, and is not run") {
  write("setup.py", R"(import glob, os
open("@/ran", "w")
HERE = os.path.dirname(os.path.abspath(__file__))
def extension(name, width):
    flags = ["-O3", f"-DWIDTH={width}", "-DV=" + version()]
    if os.getenv("DEBUG", "0") == "1":
        flags += ["-DDEBUG"]
    return CUDAExtension(name, glob.glob(os.path.join(HERE, name, "*.cu")),
                         include_dirs=[os.path.join(HERE, "api")], define_macros=[("A", None)],
                         extra_compile_args={"cxx": ["-DHOST"], "nvcc": flags})
setup(ext_modules=[extension(name, width) for name, width in [("one", 4), ("two", 8)]]))");
  for (const char* name : {"one/a.cu", "two/b.cu", "api/api.h"})
    write(name);
  const std::string read = arguments(optionsOf("two/b.cu"));
  for (const char* flag : {"-DWIDTH=8", "-DA", "-I@/api"})
    CHECK_CONTAINS(read, flag);
  for (const char* flag : {"-DWIDTH=4", "-DHOST", "-DDEBUG"})
    CHECK(read.find(flag) == std::string::npos);
  CHECK_FALSE(std::filesystem::exists(path("ran")));
}

PROJECT_TEST("a script that has PyTorch compile as it runs gives its flags") {
  write("bench.py", "from torch.utils.cpp_extension import load\n"
                    "load(name='a', sources=['a.cu'], extra_cuda_cflags=['-DJIT'])\n");
  write("a.cu");
  CHECK(arguments(optionsOf("a.cu")) == "-DJIT");
}

PROJECT_TEST("PyTorch is looked for in the project's environment and in the active one") {
  const bool active = GENERATE(false, true);
  const std::string environment = active ? "../active" : ".venv";
  if (active)
    setVariable("VIRTUAL_ENV", "^/active");
  write(environment + "/pyvenv.cfg", "home = ^/python/bin\n");
  write(environment + "/lib/python3.12/site-packages/torch/include/torch/extension.h");
  write("../python/include/python3.12/Python.h");
  write("csrc/op.cu", "#include <torch/extension.h>\n");
  const auto read = optionsOf("csrc/op.cu");
  CHECK_CONTAINS(arguments(read), "-D__CUDA_NO_HALF_OPERATORS__");
  CHECK_CONTAINS(arguments(read), joined({"-isystem" + path(environment) +
                                          "/lib/python3.12/site-packages/torch/include"}));
  CHECK_CONTAINS(arguments(read), "-isystem^/python/include/python3.12");
  CHECK(read.relaxedConstexpr == Switch::On);
  CHECK(read.language == Language::Cuda);
}

PROJECT_TEST("a header that a flag includes by its name is looked for like any other") {
  setVariable("VIRTUAL_ENV", "^/active");
  write("../active/lib/python3.12/site-packages/torch/include/torch/extension.h");
  write("lib/include/prelude.h", "#include <torch/extension.h>\n");
  const std::string forced = GENERATE("torch/extension.h", "prelude.h");
  write(".cudals.json", R"({"flags": ["-include", ")" + forced + R"("]})");
  write("op.cu");
  CHECK_CONTAINS(arguments(optionsOf("op.cu")),
                 "-isystem^/active/lib/python3.12/site-packages/torch/include");
}

} // namespace
} // namespace cudals::testing
