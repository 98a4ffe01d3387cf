#include "cudals/features/analysis.h"
#include "helpers/test_document.h"

namespace cudals::features {
namespace {

/// The fixes that the file is offered, each as its title and, if it is certain, a `!`.
std::string fixesFor(const std::string& code, const std::string& header = "") {
  model::Source source = testing::cudaSource(code);
  source.unsavedFiles["/cudals-test/a.h"] = header;
  frontend::Document document(std::move(source));
  std::string fixes;
  for (const model::Diagnostic& diagnostic : analyseCompletely(document, {}).diagnostics)
    for (const model::Fix& fix : diagnostic.fixes)
      fixes += fix.title + (fix.certain ? "!" : "");
  return fixes;
}

std::string inKernel(const std::string& body) {
  return "__global__ void k(float* p, float x, float y, int i) {\n  " + body + "\n}\n";
}

TEST_CASE("a float literal is certain only where the value stays") {
  for (const char* body :
       {"*p = x * 0.9;", "*p = x * 0.9 + 0.1f;", "p[i] += x * 0.5;", "*p = x * 1e30;",
        "*p = 1.0 / (1.0 + expf(x));", "float z = 0.25 * (x + y); *p = z;"}) {
    CAPTURE(body);
    CHECK(fixesFor(inKernel(body)) == "Use float literals!");
  }
  for (const char* body :
       {"*p = x * 1.000000001;", "*p = (x + 6755399441055744.0) - 6755399441055744.0;",
        "*p = (x + 1024.0) - 1024.0;", "*p = x * 1e30 * y / 1e30;", "*p = x * 1e30 / 1e30;",
        "*p = 1.0 * x * y / i;", "*p = x * (1.0 - 0.9999);", "*p = sin(x * 1000.1);",
        "if (x > 0.1) *p = 0;", "p[(int)(x * 0.1)] = 0;", "auto z = x * 0.5; *p = z;"}) {
    CAPTURE(body);
    CHECK(fixesFor(inKernel(body)) == "Use float literals");
  }
}

TEST_CASE("a float literal is certain only where every build has floats") {
  const std::string kernel = "__global__ void k(real* p) { *p = *p * 0.1; }\n";
  const std::string onGlobal = "__global__ void k(float* p) { *p = scale * 0.1; }\n";
  for (const std::string& code : {
           "typedef float real;\n" + kernel,
           "#define real float\n" + kernel,
           "#ifdef WIDE\n__device__ double scale;\n#else\n__device__ float scale;\n#endif\n" +
               onGlobal,
           "#ifndef WIDE\n#include \"a.h\"\n#endif\n" + onGlobal,
           "#define real float\n" + inKernel("real z = x * 0.1; *p = z;"),
           "using real = float;\n__device__ void put(real);\n" + inKernel("put(x * 0.1);"),
           "#define TENTH(v) ((v) * 0.1)\n" + inKernel("*p = TENTH(x);"),
           "#define BOTH(v) *p = x * v; double d = i * v\n" + inKernel("BOTH(0.1);"),
       }) {
    CAPTURE(code);
    CHECK(fixesFor(code, "__device__ float scale;").find('!') == std::string::npos);
  }
  CHECK(fixesFor("#ifdef __CUDACC__\n#include \"a.h\"\n" + onGlobal + "#endif\n",
                 "#ifndef A_H\n#define A_H\n__device__ float scale;\n#endif\n") ==
        "Use float literals!");
}

TEST_CASE("a semicolon is certain only where nothing else can be missing") {
  for (const char* body :
       {"*p = x", "*p = x // c\n  p[1] = y;", "float z = x\n  float w = z; *p = w;",
        "*p = x\n  __syncthreads();", "__syncwarp()\n  printf(\"a\");"}) {
    CAPTURE(body);
    CHECK(fixesFor(inKernel(body)) == "Insert ';'!");
  }
  for (const char* body :
       {"float z = p[0] p[1]; *p = z;", "float z = p[0]\n  p[1]; *p = z;", "*p = x\n  sqrtf(y);",
        "*p = x\n      p[1] = y;", "KERNEL_LOOP(i, 4) {\n  }", "KERNEL_LOOP(i, 4)\n  {\n  }",
        "KERNEL_LOOP(i, 4)\n  p[i] = 0;"}) {
    CAPTURE(body);
    CHECK(fixesFor(inKernel(body)).find('!') == std::string::npos);
  }
}

TEST_CASE("a fix that changes what the program does is for a person to choose") {
  CHECK(fixesFor(R"(template <class T> void clear(int n) {
  T* p;
  cudaMalloc(&p, n * sizeof(T));
  cudaMemset(p, 0, n);
  cudaFree(p);
}
template void clear<double>(int);
template void clear<float>(int);)") == "Multiply by sizeof(*p)");
  CHECK(fixesFor(R"(void f(bool pinned) {
  float* p;
  if (pinned) cudaMallocHost(&p, 4); else cudaMalloc(&p, 4);
  cudaFree(p);
}
int main() { f(true); })") == "Use cudaFreeHost");
}

TEST_CASE("a fix is titled by what it does") {
  const std::string fixes =
      fixesFor("struct S { int total; };\nint f(S s) { return s.totl; }\n"
               "namespace n { struct T {}; }\nT t;\nint count;\nint g() { return countr; }\n");
  CHECK_CONTAINS(fixes, "Change 'countr' to 'count'");
  CHECK(fixes.find("here") == std::string::npos);
}

} // namespace
} // namespace cudals::features
