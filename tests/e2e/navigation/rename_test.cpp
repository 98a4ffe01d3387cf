#include "marked_workspace.h"

namespace cudals::testing {
namespace {

rpc::Message rename(MarkedWorkspace& workspace, Json params, const std::string& newName) {
  params["newName"] = newName;
  return workspace.editor().response(workspace.editor().send("textDocument/rename", params));
}

/// Checks that a rename at each point edits exactly the ranges.
void checkRename(MarkedWorkspace& workspace, const std::string& newName = "renamed") {
  for (Json& params : workspace.points()) {
    CAPTURE(params);
    params["newName"] = newName;
    const Json result = workspace.editor().request("textDocument/rename", params);
    Places edited;
    for (const auto& file : result.at("changes").items()) {
      for (const Json& edit : file.value()) {
        CHECK(edit.at("newText") == newName);
        edited.push_back(workspace.placeOf(file.key(), edit.at("range")));
      }
    }
    std::ranges::sort(edited);
    CHECK(edited == workspace.marked());
  }
}

void checkRefusal(MarkedWorkspace& workspace, const std::string& newName, const char* reason) {
  const rpc::Message response = rename(workspace, workspace.point(), newName);
  REQUIRE(response.error);
  CHECK_CONTAINS(response.error->message, reason);
}

TEST_CASE("navigation: rename within a file") {
  MarkedWorkspace workspace;
  for (const char* code : {
           "int f(int [[^a]]) { auto g = [ [[a]] ] { return [[a]]; }; return [[a]]; } int a; // a",
           "struct [[^A]] { [[^A]](); [[A]](int); ~[[^A]](); }; [[A]]::[[A]]() {} [[A]] a(1), b = "
           "[[A]](2);",
           "template <class T> struct [[^A]] { [[A]]() {} }; template <> struct [[A]]<int> { "
           "[[A]](); };",
           "void [[^f]](int); void f(char); void g() { [[f]](1); f('c'); }",
           "void [[^f]](int); void [[f]](char); template <class T> void g(T t) { [[f]](t); }",
           "struct A { virtual void [[f]](); }; struct B : A { void [[^f]](); }; struct C : A { "
           "void [[f]](); };",
           "struct A { virtual ~A(); }; struct [[^B]] : A { ~[[B]](); };",
           "struct A { int [[^x]]; A() : [[x]](0) {} };\n"
           "template <class T> int f(T t) { return t.[[x]]; } int x = f(A());",
           "namespace [[^n]] { int x; } namespace [[n]] {} using [[n]]::x; namespace m = [[n]];",
           "template <int [[^N]]> __global__ void __launch_bounds__([[N]]) k() { __shared__ int s[ "
           "[[N]] ]; }",
           "__global__ void [[^k]]() {}\n#define GO [[^k]]<<<1, 1>>>()\n#define NOT(k) k\nvoid f() "
           "{ GO; }",
           "#ifndef [[N]]\n#define [[^N]] 1\n#else\n#undef [[N]]\n#endif\n#define M [[N]]\nint a = "
           "[[N]];",
           "#define LOG(x)\nvoid f(int [[^n]]) { LOG([[n]]);\n#pragma unroll\nfor (;[[n]];) {} }",
           "void [[^g]]();\n#ifdef OTHER\nvoid h() { [[g]](); s.g(); }\n#endif",
           R"(__host__ __device__ int f() {
              #ifdef __CUDA_ARCH__
                int [[^x]] = 1;
              #else
                int [[^x]] = 2;
              #endif
                return [[^x]]; })",
           "void f() { { int renamed; } int [[^a]]; }",
           "struct S { int renamed; }; int f(S s, int [[^a]]) { return s.renamed + [[a]]; }",
       }) {
    CAPTURE(code);
    workspace.type("main.cu", code);
    checkRename(workspace);
  }

  workspace.type("main.cu", "struct A { ~^A(); };");
  CHECK(workspace.editor().request("textDocument/prepareRename", workspace.point()) ==
        Json{{"range", toProtocol(Range{{0, 12}, {0, 13}})}, {"placeholder", "A"}});
}

TEST_CASE("navigation: rename refuses, with the reason") {
  MarkedWorkspace workspace;
  for (const auto& [code, newName, reason] : std::vector<std::array<const char*, 3>>{
           {"__global__ void k() { ^__syncthreads(); }", "b", "belongs to the CUDA toolkit"},
           {"__global__ void k() { threadIdx.^x; }", "b", "belongs to the CUDA toolkit"},
           {"^__global__ void k() {}", "b", "Cannot rename"},
           {"#include <stdio.h>\nint a = ^puts(\"\");", "b", "system header"},
           {"int a = ^__LINE__;", "b", "defined by the compiler"},
           {"^int a;", "b", "no symbol"},
           {"int ^a;", "for", "is a keyword"},
           {"int ^a;", "1 b", "not an identifier"},
           {"int ^a; void b();", "b", "clashes with 'b' (main.cu:1)"},
           {"void ^a();", "cudaMalloc", "of the CUDA toolkit"},
           {"void b(); __global__ void k() { extern __shared__ int ^a[]; }", "b",
            "clashes with 'b'"},
           {"template <int> __global__ void k() { extern __shared__ int ^a[]; }", "__syncthreads",
            "clashes with '__syncthreads'"},
           {"void ^a(); template <int> __global__ void k() { extern __shared__ int b[]; }\n"
            "void f() { k<1><<<1, 1>>>(); }",
            "b", "clashes with 'b'"},
           {"template <int> __global__ void k() { extern __shared__ int b[]; }\n"
            "template <int> __global__ void l() { extern __shared__ float ^a[]; }\n"
            "void f() { k<1><<<1, 1>>>(); l<1><<<1, 1>>>(); }",
            "b", "clashes with 'b'"},
           {"namespace n { namespace b {} } using namespace n; void ^a();", "b", "'n::b'"},
           {"namespace n { int b; } int ^a; int f() { using namespace n; return a; }", "b",
            "'n::b'"},
           {"namespace n { int ^a; } int b; using namespace n;", "b", "clashes with 'b'"},
           {"namespace n { int ^a; } namespace m { int b; } using namespace n; using namespace m;",
            "b", "'m::b'"},
           {"namespace m { int b; } namespace n { using namespace m; } using namespace n; int ^a;",
            "b", "'m::b'"},
           {"namespace { int ^a; } int b;", "b", "clashes with 'b'"},
           {"namespace { int b; } int ^a;", "b", "clashes with"},
           {"#define B 1\nint ^a;", "B", "the macro 'B'"},
           {"template <class ^T> struct A { int* b; };", "b", "clashes with 'A::b'"},
           {"template <int b> void f() { { int ^a; } }", "b", "clashes with 'b'"},
           {"struct ^A {}; template <class b> using F = A (*)(b);", "b", "would mean"},
           {"const int ^a = 1; template <int b> constexpr int c = a + b;", "b", "would mean"},
           {"void f(int b) { int ^a; }", "b", "clashes with 'b'"},
           {"struct A { int b; }; struct B : A { int ^a; };", "b", "clashes with 'A::b'"},
           {"int ^a; int f(int b) { return a; }", "b", "would mean 'b'"},
           {"int ^a; struct S { int b; int f() { return a; } };", "b", "would mean 'S::b'"},
           {"int b; int f() { int ^a = 0; return b; }", "b", "would hide 'b'"},
           {"__global__ void k() { int ^a = 0; a = blockIdx.x; }", "blockIdx", "would hide"},
           {"int ^a;\n#define ADD(b) (a + b)\nint c = ADD(1);", "b", "the macro's parameter"},
           {"void ^a_f();\n#define CALL(x) x##_f()\nvoid g() { CALL(a); }", "b", "with ##"},
           {"struct A { float ^x; }; template <class T> float f(T t) { return t.x; }\n"
            "float s = f(A()) + f(float2());",
            "b", "belongs to the CUDA toolkit"},
       }) {
    CAPTURE(code);
    workspace.type("main.cu", code);
    checkRefusal(workspace, newName, reason);
  }
}

TEST_CASE("navigation: rename takes a name of a namespace that is not searched with its own") {
  MarkedWorkspace workspace;
  workspace.type("main.cu", "namespace n { int renamed; } namespace m {} using namespace m;\n"
                            "int [[^a]];");
  checkRename(workspace);
}

TEST_CASE("navigation: rename heeds the using-directives of other files") {
  for (const auto& [path, code] : std::initializer_list<std::pair<std::string, std::string>>{
           {"other.cu", "using namespace n;\nint g() { return [[a]]; }"},
           {"other.cu", "int g() { using namespace n; return [[a]]; }"},
           {"other.cuh", "inline int g() { using namespace n; return [[a]]; }"},
           {"other.cu", "#include \"opens.h\"\nint g() { return [[a]]; }"},
       }) {
    CAPTURE(code);
    MarkedWorkspace workspace({
        {"a.h", "extern int [[a]];"},
        {"n.h", "#pragma once\nnamespace n { extern int b; }"},
        {"opens.h", "#include \"n.h\"\nusing namespace n;"},
        {"main.cu", "#include \"a.h\"\nint [[^a]];"},
        {path, "#include \"a.h\"\n#include \"n.h\"\n" + code},
    });
    checkRefusal(workspace, "b", "'n::b'");
    checkRename(workspace);
  }

  MarkedWorkspace opened({
      {"a.h", "namespace m { extern int [[a]]; }"},
      {"main.cu", "#include \"a.h\"\nint m::[[^a]];"},
      {"other.cu", "#include \"a.h\"\nusing namespace m;\nint b;\nint g() { return b; }"},
  });
  checkRefusal(opened, "b", "clashes with 'b'");
}

TEST_CASE("navigation: rename reaches files that nothing has indexed") {
  MarkedWorkspace workspace({
      {"k.cuh", "__global__ void [[k]](int);\n#define GO [[k]]<<<1, 1>>>(0)"},
      {"k.cu",
       "\xEF\xBB\xBF#include \"k.cuh\"\r\n__global__ void [[k]](int) {}\r\nvoid taken() {}"},
      {"main.cu", "#include \"k.cuh\"\nvoid f() { [[^k]]<<<1, 1>>>(0); GO; }"},
      {"host.cu", "#include \"k.cuh\"\n#ifndef __CUDA_ARCH__\nvoid g(int shadow) { [[k]]<<<1, "
                  "1>>>(0); }\n#endif"},
      {"unrelated.cu", "static int k;"},
  });
  checkRename(workspace);
  checkRefusal(workspace, "taken", "clashes with 'taken' (k.cu:3)");
  checkRefusal(workspace, "shadow", "at host.cu:3 the new name would mean 'shadow'");
}

TEST_CASE("navigation: rename sees what an unsaved header does to other files") {
  MarkedWorkspace workspace(
      {{"a.h", "void f(int);"}, {"b.cpp", "#include \"a.h\"\nvoid g() { [[f]](1); }"}});
  workspace.type("a.h", "void [[^f]](int);");
  checkRename(workspace);
  workspace.type("a.h", "\nvoid [[^f]](long, int = 0);");
  checkRename(workspace);
}

TEST_CASE("navigation: rename follows what each includer makes of a header") {
  MarkedWorkspace workspace({
      {"get.h", "template <class T> int get(T t) { return t.[[x]]; }"},
      {"a.cpp", "#include \"get.h\"\nstruct A { int [[x]]; }; int a = get(A());"},
      {"b.h", "struct B { int [[^x]]; };"},
      {"b.cpp", "#include \"b.h\"\n#include \"get.h\"\nint b = get(B());"},
  });
  checkRename(workspace);

  MarkedWorkspace configured({
      {"tile.h", "int tile = [[SIZE]];"},
      {"a.cpp", "#define [[^SIZE]] 1\n#include \"tile.h\""},
      {"b.cpp", "#define [[^SIZE]] 2\n#include \"tile.h\""},
      {"c.cpp", "#ifndef SIZE\n#define SIZE 3\n#endif"},
  });
  checkRename(configured);
}

TEST_CASE("navigation: rename tells what it guessed and what it left") {
  MarkedWorkspace workspace({{"a.cu", "extern \"C\" __global__ void [[^k]]() {}\n"
                                      "auto name = \"k\";\n#if 0\nauto p = [[k]];\n#endif"}});
  checkRename(workspace);
  CHECK(workspace.editor().await("window/showMessage").at("message") ==
        "'k' was also renamed in code that is not compiled: a.cu:4.");
  CHECK(workspace.editor().await("window/showMessage").at("message") ==
        "'k' was left as it is where it may mean something else: a.cu:2.");
}

TEST_CASE("navigation: rename gives no edit if a file with the name cannot be parsed") {
  EditorOptions options = MarkedWorkspace::onDemand();
  options.capabilities["workspace"]["workspaceEdit"]["documentChanges"] = true;
  MarkedWorkspace workspace({{"a.cpp", "void ^f();"}, {"b.cpp", "void f() {}"}}, options);
  Json params = workspace.point();
  params["newName"] = "g";
  const Json changes =
      workspace.editor().request("textDocument/rename", params).at("documentChanges");
  REQUIRE(changes.size() == 2);
  CHECK(changes[0].at("textDocument").at("version") == 1);
  CHECK(changes[1].at("textDocument").at("version").is_null());

  workspace.write("b.cpp", "void f() {}" + std::string(64, '\0'));
  checkRefusal(workspace, "g", "b.cpp mentions 'f' and could not be parsed");
}

TEST_CASE("navigation: rename refuses a name that breaks a file it would not edit") {
  MarkedWorkspace workspace({
      {"a.h", "#define ^LIMIT 4\nint $f^size();\ninline int twice(int $p^x) { return 2 * x; }"},
      {"a.cpp", "#include \"a.h\"\nint a = LIMIT;"},
      {"b.cpp", "#include \"a.h\"\nint b(int count) { return count; }"},
      {"c.cpp", "#include <stdio.h>\n#define OWN 1\n#include \"a.h\"\n#include <utility>"},
      {"apart.cpp", "int renamed;"},
  });
  checkRefusal(workspace, "count", "would also replace 'count' at b.cpp:2");
  checkRefusal(workspace, "second", "would also replace 'second' at stl_pair.h");
  CHECK_FALSE(rename(workspace, workspace.point(), "renamed").error);
  for (const char* point : {"f", "p"}) {
    for (const std::string name : {"BUFSIZ", "OWN"}) {
      const rpc::Message response = rename(workspace, workspace.point(point), name);
      REQUIRE(response.error);
      CHECK_CONTAINS(response.error->message, "the macro '" + name);
    }
  }
}

TEST_CASE("navigation: rename minds code that is not compiled, and calls without a name") {
  MarkedWorkspace workspace;
  workspace.type("main.cu", "void f() {\n#ifdef TRACE\nint b;\n#endif\nint ^a;\n}");
  checkRefusal(workspace, "b", "may clash with 'b' at main.cu:3");
  workspace.type("main.cu",
                 "void g() {\n#ifdef TRACE\nint b;\n#endif\n}\nvoid f() { int [[^a]]; }");
  checkRename(workspace, "b");
  workspace.type("main.cu",
                 "struct S { int* ^begin(); int* end(); };\nvoid f(S s) { for (int x : s) {} }");
  checkRefusal(workspace, "first", "range `for`");
  workspace.type("main.cu", "struct Timer { void [[^begin]](); };");
  checkRename(workspace);

  MarkedWorkspace across(
      {{"s.h", "struct S { int ^x; };"},
       {"b.cpp", "#include \"s.h\"\n#ifdef OTHER\nint f(S s) { return s.x; }\n#endif"}});
  checkRefusal(across, "y", "b.cpp:3 has the name in code that is not compiled");
}

TEST_CASE(
    "navigation: rename reaches other architectures, hidden folders and a marked first line") {
  MarkedWorkspace workspace({
      {".cudals.json", R"({"architectures": ["sm_90"]})"},
      {"s.cuh", "struct S { int [[^x]]; };"},
      {"a.cu", "#include \"s.cuh\"\nstruct T { int x; };\n__device__ int f(S s, T t) {\n"
               "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800\nreturn t.x + "
               "s.[[x]];\n#endif\nreturn t.x; }"},
      {".ci/smoke.cu", "#include \"../s.cuh\"\nint g(S s) { return s.[[x]]; }"},
      {".history/old.cu", "#include \"../s.cuh\"\nint h(S s) { return s.x; }"},
  });
  checkRename(workspace);

  MarkedWorkspace marked(
      {{"a.h", "void [[f]]();"}, {"a.cpp", "#include \"a.h\"\nvoid [[^f]]() {}"}});
  marked.folder.write("a.h", "\xEF\xBB\xBFvoid f();");
  checkRename(marked);
}

TEST_CASE("navigation: rename edits no closed file that it cannot be sure of") {
  MarkedWorkspace workspace(
      {{"a.h", "void ^f();"}, {"b.cpp", "#include \"a.h\"\n/* \xBA\xCB */ void f() {}"}});
  checkRefusal(workspace, "g", "b.cpp would have to change, and it is not in UTF-8");
  workspace.write("b.cpp", "");
  workspace.write("view.m", "#import \"a.h\"\nvoid show(void) { f(); }");
  checkRefusal(workspace, "g", "view.m:2 has the name too");
  workspace.write("view.m", "void f(void);");
  CHECK_FALSE(rename(workspace, workspace.point(), "g").error);
  CHECK_CONTAINS(workspace.editor().await("window/showMessage").dump(), "view.m:1");
}

} // namespace
} // namespace cudals::testing
