//// plain | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([=] __device__(int i) { return i + n; }); }
//// both-sides | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([=] __host__ __device__(int i) { return i + n; }); }
//// host | --extended-lambda
template <class F> __global__ void k(F f) { f(1); } // error
void f() { k<<<1, 1>>>([](int) {}); } // error
//// default-by-reference | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([&] __device__(int) { return n; }); } // error
//// by-reference | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([&n] __device__(int) { return n; }); } // error
//// generic | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { k<<<1, 1>>>([] __device__(auto) {}); }
//// generic-on-both-sides | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { k<<<1, 1>>>([] __host__ __device__(auto) {}); } // error
//// initializer | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([m = n] __device__(int) { return m; }); }
//// initializer-on-both-sides | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([m = n] __host__ __device__(int) { return m; }); } // error
//// mutable | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([=] __device__(int) mutable { ++n; }); }
//// in-a-plain-lambda | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { [] { k<<<1, 1>>>([=] __device__(int) {}); }(); }
//// in-a-generic-lambda | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { [](auto) { k<<<1, 1>>>([=] __device__(int) {}); }(1); } // error
//// outside-functions | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
auto outer = [] { k<<<1, 1>>>([=] __device__(int) {}); }; // error
//// in-a-constructor | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
struct S { S() { k<<<1, 1>>>([=] __device__(int) {}); } }; // error
S s;
//// in-a-destructor | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
struct S { ~S() { k<<<1, 1>>>([=] __device__(int) {}); } }; // error
S s;
//// in-a-public-member | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
struct S { void f() { k<<<1, 1>>>([=] __device__(int) {}); } };
void g() { S().f(); }
//// in-a-private-member | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
class S { void f() { k<<<1, 1>>>([=] __device__(int) {}); } public: void g() { f(); } }; // error
void h() { S().g(); }
//// in-a-deduced-function | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
auto f() { k<<<1, 1>>>([=] __device__(int) {}); } // error
//// in-a-local-class | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { struct S { void g() { k<<<1, 1>>>([=] __device__(int) {}); } }; S().g(); } // error
//// in-a-private-class | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
class C { struct S { void g() { k<<<1, 1>>>([=] __device__(int) {}); } }; public: void f() { S().g(); } }; // error
void h() { C().f(); }
//// in-a-template | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
template <class T> void f(T) { k<<<1, 1>>>([=] __device__(int) {}); }
void g() { f(1); }
//// in-a-template-with-a-last-pack | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
template <class... T> void f(T...) { k<<<1, 1>>>([=] __device__(int) {}); }
void g() { f(1); }
//// in-a-template-with-a-first-pack | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
template <class...> struct List {};
template <class... T, class U> void f(List<T...>, U) { k<<<1, 1>>>([=] __device__(int) {}); } // error
void g() { f(List<int>(), 1); }
//// captures-local-type | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() {
  struct Local { int x; } local{};
  k<<<1, 1>>>([=] __device__(int) { return local.x; }); // error
}
//// captures-array | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { int a[2][2] = {}; k<<<1, 1>>>([=] __device__(int) { return a[0][0]; }); }
//// captures-deep-array | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f() { int a[1][1][1][1][1][1][1][1] = {}; k<<<1, 1>>>([=] __device__(int) { return a; }); } // error
//// captures-object | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
struct S { int n; void f() { k<<<1, 1>>>([*this] __device__(int) { return n; }); } };
void g() { S().f(); }
//// captures-this | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
struct S { int n; void f() { k<<<1, 1>>>([=] __device__(int) { return n; }); } };
void g() { S().f(); }
//// captures-this-forbidden | --extended-lambda -Werror ext-lambda-captures-this
template <class F> __global__ void k(F f) { f(1); }
struct S { int n; void f() { k<<<1, 1>>>([=] __device__(int) { return n; }); } }; // error
void g() { S().f(); }
//// first-capture-in-if-constexpr | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([=] __device__(int) { if constexpr (true) return n; }); } // error
//// named-capture-in-if-constexpr | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
void f(int n) { k<<<1, 1>>>([n] __device__(int) { if constexpr (true) return n; }); }
//// in-device-code | --extended-lambda
template <class F> __global__ void k(F f) { f(1); }
__global__ void outer(int* p) { [&] __device__(auto x) { *p = x; }(1); }
//// without-the-flag | -O2
template <class F> __global__ void k(F f) { f(1); }
void f() { k<<<1, 1>>>([=] __device__(int) {}); } // error
