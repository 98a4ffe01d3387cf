#include "support.h"

#include "cudals/support/files.h"
#include "helpers/sanitizers.h"

#include <llvm/Object/ELFObjectFile.h>

#include <filesystem>
#include <set>
#include <sys/stat.h>

namespace cudals::testing {
namespace {

namespace fs = std::filesystem;

/// A folder's own time also tells of a file that came and went.
std::map<std::string, std::int64_t> timesUnder(const std::string& root) {
  std::map<std::string, std::int64_t> times{{root, stampOf(root)->modifiedNanoseconds}};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root))
    times[entry.path()] = stampOf(entry.path()).value_or(FileStamp{}).modifiedNanoseconds;
  return times;
}

void writeDatabase(const TemporaryFolder& folder, const std::string& file,
                   const std::string& command) {
  folder.write(
      "compile_commands.json",
      Json::array({{{"directory", folder.root()}, {"file", file}, {"command", command}}}).dump());
}

TEST_CASE("trust: a repository's flags, programs and pragmas run nothing and write nothing") {
  const TemporaryFolder folder;
  for (const char* program : {"bin/nvcc", "bin/clang++", "bin/g++", "bin/ccache", "plugin.so"})
    fs::permissions(folder.write(program, "#!/bin/sh\ntouch " + folder.path("ran") + "\n"),
                    fs::perms::owner_all);
  const std::string flags =
      "-fplugin=./plugin.so -fpass-plugin=./plugin.so -Xclang -load -Xclang ./plugin.so -B bin "
      "-wrapper bin/g++ --config ./flags.cfg -MD -MF out.d -Wp,-MD,out.d -MJ out.json -o out.o "
      "-fmodules -fmodules-cache-path=out -ftime-trace=out.json --serialize-diagnostics out.dia "
      "-save-temps -Xclang -stats-file=out.txt -Xclang -dependency-file -Xclang out.d "
      "-fcrash-diagnostics-dir=out --keep --keep-dir . -DREAD";
  folder.write("flags.cfg", "-MD -MF out.d");
  folder.write("flags.rsp", flags);
  folder.write("module.modulemap", "module m { header \"m.h\" }");
  folder.write("m.h", "");
  writeDatabase(folder, "a.cu",
                GENERATE(as<std::string>(), "bin/ccache bin/nvcc -ccbin bin/g++ -optf flags.rsp ",
                         "bin/clang++ -xcuda @flags.rsp ") +
                    flags + " -c a.cu");
  folder.write(".clangd", "CompileFlags:\n  Compiler: bin/clang++\n  BuiltinHeaders: QueryDriver\n"
                          "  Add: [-fplugin=./plugin.so, -MD, -MF, out.d]\n");
  folder.write(".cudals.json", R"({"nvcc": "bin/nvcc", "flags": ["-ccbin", "bin/g++", "-MD"]})");
  const std::string code = R"(#include "m.h"
#pragma clang __debug crash
#pragma clang __debug parser_crash
#pragma clang __debug llvm_fatal_error
#pragma clang __debug overflow_stack
#pragma clang module build inner
module inner {}
#pragma clang module contents
#pragma clang module endbuild
#ifdef READ
int a = theOnlyFault;
#endif
)";
  folder.write("a.cu", code);
  fs::create_directory(folder.path("tmp"));
  auto before = timesUnder(folder.root());

  Editor editor(folder, {.environment = {"TMPDIR=" + folder.path("tmp"),
                                         "PATH=" + folder.path("bin") + ":/usr/bin:/bin",
                                         "CUDA_HOME=" + folder.root()}});
  editor.openUnsaved("a.cu", code);
  CHECK(codesOf(editor.diagnostics("a.cu")) == "undeclared_var_use ");
  askEverything(editor, "a.cu", {10, 4});
  editor.command("cudals.doctor", {{"uri", editor.uri("a.cu")}});
  CHECK(editor.quit() == 0);
  // TSan's runtime makes and removes a file there as each process starts.
  if (kIsSanitized)
    before.at(folder.path("tmp")) = stampOf(folder.path("tmp"))->modifiedNanoseconds;
  CHECK(timesUnder(folder.root()) == before);
}

TEST_CASE("trust: the build's precompiled header is never loaded") {
  const TemporaryFolder folder;
  folder.write("common.h", "int fromText;");
  folder.write(GENERATE("common.h.pch", "common.h.gch/c++"), "CPCH and then anything");
  writeDatabase(folder, "a.cpp", "clang++ -include common.h -c a.cpp");
  Editor editor(folder);
  editor.open("a.cpp", "int a = fromText;");
  CHECK(editor.diagnostics("a.cpp") == Json::array());
}

TEST_CASE("trust: no flag, directive or style file makes a worker wait on a pipe") {
  const TemporaryFolder folder;
  fs::create_directories(folder.path("root/etc/env.d/gcc"));
  for (const char* pipe : {"pipe", ".clang-format", "root/etc/os-release", "root/etc/lsb-release",
                           "root/etc/env.d/gcc/config-x86_64-pc-linux-gnu",
                           "root/etc/env.d/gcc/config-x86_64-linux-gnu",
                           "root/etc/env.d/gcc/config-aarch64-linux-gnu"})
    REQUIRE(::mkfifo(folder.path(pipe).c_str(), 0600) == 0);
  writeDatabase(folder, "a.cpp", "clang++ --sysroot=root -I pipe -imacros pipe -c a.cpp");
  Editor editor(folder);
  editor.open("a.cpp", "#if __has_include(\"pipe\")\n#endif\n#pragma GCC dependency \"pipe\"\n"
                       "char bytes[] = {\n#embed \"/dev/zero\"\n0};\nint  a = b;\n");
  CHECK_CONTAINS(editor.diagnostics("a.cpp").dump(), "not a regular file");
  CHECK_FALSE(editor.request("textDocument/formatting", editor.document("a.cpp")).empty());
}

TEST_CASE("trust: the binary imports no way to reach the network or a shell") {
  auto binary = llvm::cantFail(llvm::object::ObjectFile::createObjectFile(buildPath("cudals")));
  std::set<std::string> imports;
  for (const llvm::object::ELFSymbolRef symbol :
       llvm::cast<llvm::object::ELFObjectFileBase>(binary.getBinary())->getDynamicSymbolIterators())
    if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0)
      imports.insert(llvm::cantFail(symbol.getName()).str());
  REQUIRE(imports.contains("utimensat"));
  for (const char* name : {"socket", "connect", "getaddrinfo", "system", "popen"}) {
    CAPTURE(name);
    CHECK_FALSE(imports.contains(name));
  }
}

} // namespace
} // namespace cudals::testing
