#include "cudals/support/files.h"
#include "helpers/test_document.h"

namespace cudals::testing {
namespace {

/// Each text here compiles with nvcc 13.0.
void checkAccepted(const std::string& text) {
  CAPTURE(text);
  frontend::Document document(cudaSource(text));
  requireNoErrors(document.shown());
  for (const frontend::Pass& pass : {frontend::Pass{}, frontend::shownPass(document.source())})
    CHECK_NOTHROW(requireNoErrors(
        *document.parseTransient(pass, frontend::Depth::Thorough, frontend::Preamble::Ignore)));
}

TEST_CASE("launches parse in each spelling") {
  checkAccepted(R"(
    template <class T> struct Box { static const int size = 32; };
    template <class T> __global__ void kernel(T) {}
    #define CONFIGURE(grid, block) <<<grid, block>>>
    #define CALL(...) __VA_ARGS__
    struct Stream { template <class T> Stream& operator<<(T); };
    void run(int n, Stream out) {
      kernel<<<1, 2>>>(0);
      kernel << <n >> 1, 2 >> > (0);
      kernel<Box<int>><<<Box<Box<Box<int>>>::size, 2, 0, 0>>>({});
      kernel CONFIGURE(1, 2)(0);
      CALL(kernel<<<1, 2>>>(0));
      kernel<<<1,
               Box<Box<int>>::size
            >>>
          (0);
      kernel<<<{1, 2}, {max(3, 4)}>>>(0);
      out.operator<< <int>(1);
    }
    struct Runner { void run() { kernel<<<1, 1>>>(1.0f); } };
  )");
}

TEST_CASE("lambdas take specifiers") {
  checkAccepted(R"(
    template <class F> __global__ void each(F f) { f(0); }
    #define CALL(...) __VA_ARGS__
    #define BOTH __host__ __device__
    struct Runner {
      void run(float* x) { each<<<1, 1>>>([=] __device__(int i) { x[i] = 0; }); }
    };
    void run(float* x) {
      auto first = [x] __host__ __device__(int i) mutable -> float { return x[i]; };
      auto second([] __device__ { return 1; });
      CALL(each<<<1, 1>>>([=] BOTH(int i) { x[i] = 1; }));
      float values[2] __attribute__((aligned(8))) = {first(0)};
    }
  )");
}

TEST_CASE("a lambda with specifiers may stand where a subscript could") {
  checkAccepted(R"(
    #define BOTH __host__ __device__
    __device__ int pick(int x) {
      if (x > 0) [&] __device__() { ++x; }();
      for (int i = 0; i < 2; ++i) [&x] BOTH { ++x; }();
      (void)[x] __device__() {};
      float (*rows)[4] __attribute__((aligned(8))) = nullptr;
      return rows == nullptr && x > [] __device__ { return 1; }();
    }
  )");
}

TEST_CASE("a lambda's specifiers come before its template parameters") {
  checkAccepted(R"(
    struct Runner {
      __device__ int run() { return [] __device__ <class T>(T x) { return x; }(1); }
    };
    __device__ int both() { return [] __host__ __device__<int N = 1>() { return N; }(); }
  )");
}

TEST_CASE("a mistake in any part of a lambda is one error on its line") {
  const std::string lambda =
      GENERATE("[none] {}", "[&none](int) {}", "[y = none] {}", "[x, x] {}", "[this] {}",
               "[](None) {}", "[](int y = none) {}", "[]() -> None {}", "[]<None N>() {}",
               "[] { none; }", "[none] __device__() {}", "[=] __device__(None) {}");
  CAPTURE(lambda);
  frontend::Document document(
      cudaSource("template <class F> void use(F) {}\nvoid run(int x) { use(" + lambda + "); }"));
  REQUIRE(document.shown().diagnostics().size() == 1);
  CHECK(document.shown().diagnostics().front().severity == model::Severity::Error);
  CHECK(document.shown().diagnostics().front().range.start.line == 1);
}

TEST_CASE("nvcc only warns of some errors of C++") {
  checkAccepted(R"(
    void* advance(void* base, int n) { int sized[n] = {0}; return base + sized[0]; }
    __global__ void kernel(int* x, int n) {
      switch (n) { case 0: int y = (int)x; x[0] = y; break; case 1: x[1] = x > 0; }
    }
  )");
}

TEST_CASE("only the host's code needs `template` or `typename` before a dependent name") {
  const std::string callee = R"(
    struct Base {
      using Value = short;
      template <int N> __host__ __device__ int get(int x) { return x + N; }
      template <int N> static __host__ __device__ int make(int x) { return x * N; }
    };
    struct Derived : Base { using Base::get; };
  )";
  checkAccepted(callee + R"(
    template <class T> __device__ auto member(T t) { auto got = t.get<1>(2); return got; }
    template <class T> __host__ __device__ int pointed(T* t) { return t->get<1>(2); }
    template <class T> __device__ auto scoped() { return T::make<3>(4); }
    template <class T> __device__ T as(int x) { return T(x); }
    template <class T> __device__ int as(float x) { return 0; }
    template <class T> __device__ int typed(T t) {
      return sizeof(T::Value) + T::Value(1) + as<decltype(t)::Value>(2);
    }
    template <class T> __device__ int sum(T t) { return member(t) + scoped<T>() + typed(t); }
    __global__ void kernel(int* out, Base base, Derived derived) {
      *out = sum(base) + sum(derived) + pointed(&base) + pointed(&derived) + member(base);
    }
  )");
  for (const char* rejected : {
           "template <class T> int f(T t) { return t.get<1>(2); } int x = f(Base{});",
           "template <class T> int f(T t) { return t.get<1>(2); } int x = f(Derived{});",
           "template <class T> int f(T t) { return T::Value(1); } int x = f(Base{});",
           "template <class T> __device__ void f(T t) { T::Value x; }",
           "template <class T> auto f(T t) { return t.none; } int x = f(1), y = f(2);",
           "template <class T> typename T::none f(T); int x = f(1);",
           ("template <class T> __device__ int f(T t) { return t.get + 1; }"
            "__global__ void kernel() { f(Derived{}); }"),
       }) {
    CAPTURE(rejected);
    frontend::Document document(cudaSource(callee + rejected));
    const auto unit =
        document.parseTransient({}, frontend::Depth::Thorough, frontend::Preamble::Ignore);
    REQUIRE(unit->diagnostics().size() == 1);
    CHECK(unit->diagnostics().front().severity == model::Severity::Error);
  }
}

TEST_CASE("specifiers take no part in redeclaration") {
  checkAccepted(R"(
    __device__ int twice(int);
    int twice(int x) { return 2 * x; }
    template <class T> __global__ void kernel(T* x) { *x = twice(*x); }
    template void kernel<int>(int*);
    struct Plain { __device__ Plain() = default; };
    __noinline__ __device__ int slow() { return 1; }
    __device__ int* __noinline__ none() { return nullptr; }
    __attribute__((__noinline__)) void onHost() {}
  )");
}

TEST_CASE("shared variables may have constructors, and built-ins are plain values") {
  checkAccepted(R"(
    struct Sum { __device__ Sum() {} float value; };
    __managed__ int counter;
    __global__ void __launch_bounds__(128, 2) kernel(int n) {
      __shared__ Sum sum;
      extern __shared__ __align__(16) float tile[];
      auto thread = threadIdx;
      dim3 shape{n};
      sum.value = tile[thread.x] + max(n, warpSize) + std::sqrt(2.0f) + std::abs(-1.0f);
      __syncthreads();
      delete new int(counter);
    }
  )");
}

TEST_CASE("unroll pragmas may stray, and PTX is not read as the host's assembly") {
  checkAccepted(R"(
    #define UNROLL #pragma unroll
    void before() {}
    #pragma unroll
    __global__ void kernel(float* x, long long* time) {
      UNROLL
      for (int i = 0; i < 4; ++i) x[i] = 0;
      #pragma unroll
      x[0] = 1;
      asm volatile("mov.u64 %0, %clock64;" : "=l"(*time));
      asm("st.f32 [%1], %0;" ::"f"(x[2]) "l"(x) : "memory");
      asm("add.f32 %0, %1, %1;" : "=f"(x[0]) : "f"(x[1]));
      #pragma unroll
    }
  )");
}

TEST_CASE("an include of a device or a pipe is one error that says so") {
  frontend::Document document(cudaSource("#include \"/dev/zero\"\n"));
  REQUIRE(document.shown().diagnostics().size() == 1);
  CHECK_CONTAINS(document.shown().diagnostics()[0].message, "not a regular file");
}

TEST_CASE("an unsaved header has the same limit as a saved one") {
  model::Source source = cudaSource("#include \"huge.h\"\n");
  source.options.language = project::Language::Cxx;
  source.unsavedFiles["/cudals-test/huge.h"].assign(kMaxFileBytes + 1, ' ');
  frontend::Document document(std::move(source));
  REQUIRE(document.shown().diagnostics().size() == 1);
  CHECK_CONTAINS(document.shown().diagnostics()[0].message, "larger than the limit of 64 MiB");
}

} // namespace
} // namespace cudals::testing
