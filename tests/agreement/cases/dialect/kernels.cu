//// returns-int
__global__ int k() { return 0; } // error
//// member
struct S { __global__ void k() {} }; // error
//// static-member
struct S { static __global__ void k() {} }; // error
//// ellipsis
__global__ void k(int n, ...) {} // error
//// constexpr
constexpr __global__ void k() {} // error
//// also-device
__global__ __device__ void k() {} // error
//// also-host
__host__ __global__ void k() {} // error
//// trailing-void
__global__ auto k() -> void {}
//// deduced-void
__global__ auto k() {} // error
//// throw-nothing
__global__ void k() throw() {} // error
//// noexcept-template
template <class T> __global__ void k(T) noexcept {} // error
void f() { k<<<1, 1>>>(1); }
//// operator
struct S {};
__global__ void operator+(S, S) {} // error
//// friend-declared
struct S { friend __global__ void k(S); };
__global__ void k(S) {}
//// friend-defined
struct S {
  friend __global__ void k(S) {} // error
};
//// friend-template-declared
template <class T> __global__ void k(T) {}
struct S { template <class T> friend __global__ void k(T); };
void f() { k<<<1, 1>>>(S{}); }
//// bounds-and-maxnreg
__global__ void __launch_bounds__(128) __maxnreg__(32) k() {} // error
//// bounds-on-device-function
__device__ void __launch_bounds__(128) f() {} // error
//// unnamed-inline-namespace
inline namespace {
__global__ void k() {} // error
}
//// named-inline-namespace
inline namespace v1 { __global__ void k() {} }
void f() { k<<<1, 1>>>(); }
//// pack-last
template <class T, class... Rest> __global__ void k(T, Rest...) {}
void f() { k<<<1, 1>>>(1, 2.0); }
//// pack-first
template <class...> struct List {};
template <class... Rest, class T> __global__ void k(List<Rest...>, T) {} // error
//// bounds-required | -Werror missing-launch-bounds
__global__ void k() {} // error
__global__ void __launch_bounds__(64) bounded() {}
//// clusters-too-old | -arch=sm_80
__global__ void __cluster_dims__(2, 1, 1) k() {} // error
//// clusters | -arch=sm_90
__global__ void __cluster_dims__(2, 1, 1) k() {}
//// grid-constant
struct P { int a[8]; };
__global__ void k(const __grid_constant__ P p, int* out) { *out = p.a[1]; }
//// grid-constant-not-const
__global__ void k(__grid_constant__ int p) {} // error
//// grid-constant-on-device-function
__device__ void f(const __grid_constant__ int p) {} // error
//// rvalue-reference
__global__ void k(int&& x) {} // error
//// reference
__global__ void k(int& x) { x = 1; }
//// va-list
#include <cstdarg>
__global__ void k(va_list list) {} // error
//// parameters-at-limit
struct P { char bytes[32764]; };
__global__ void k(P p) {}
//// parameters-over-limit
struct P { char bytes[32765]; };
__global__ void k(P p) {} // error
//// declared-plain-later
__global__ void k();
void k() {} // error
//// main-on-device
__device__ int main() { return 0; } // error
//// called
__global__ void k() {}
void f() { k(); } // error
//// plain-function-launched
void g() {}
void f() { g<<<1, 1>>>(); } // error
//// launch-from-device
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); } // error
//// launch-from-device-rdc | -rdc=true
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
//// launch-from-device-copies | -rdc=true
struct S { __device__ S() {} __device__ S(const S&) {} };
__global__ void child(S) {}
__global__ void parent() { S s; child<<<1, 1>>>(s); } // error
//// default-stream | -Werror default-stream-launch
__global__ void k() {}
void f() { k<<<1, 1>>>(); } // error
void g(cudaStream_t stream) { k<<<1, 1, 0, stream>>>(); }
//// local-type
template <class T> __global__ void k(T) {}
void f() {
  struct Local {};
  k<<<1, 1>>>(Local{}); // error
}
//// protected-type
template <class T> __global__ void k(T) {}
class C {
protected:
  struct Hidden {};
public:
  void f() { k<<<1, 1>>>(Hidden{}); } // error
};
//// public-nested-type
template <class T> __global__ void k(T) {}
struct C { struct Open {}; void f() { k<<<1, 1>>>(Open{}); } };
//// exceptions
__global__ void k() { throw 1; } // error
//// typeid
#include <typeinfo>
struct B { __device__ virtual void f() {} };
__global__ void k(B* b, const void** out) { *out = &typeid(*b); } // error
//// dynamic-cast
struct B { __device__ virtual void f() {} };
struct D : B {};
__global__ void k(B* b, D** out) { *out = dynamic_cast<D*>(b); } // error
//// override-on-the-other-side
struct B { __device__ virtual void f() {} };
struct D : B { __host__ void f() override {} }; // error
//// override-on-both-sides
struct B { __host__ __device__ virtual void f() {} };
struct D : B { __host__ __device__ void f() override {} };
//// specialization-in-class
struct S {
  template <class T> void f(T) {}
  template <> void f<int>(int) {} // error
};
//// ptx-right
__global__ void k(int* p, float x) {
  float y;
  asm("add.f32 %0, %1, %1;" : "=f"(y) : "f"(x));
  asm volatile("st.global.f32 [%0], %1;" ::"l"(p), "f"(y) : "memory");
}
//// ptx-pointer-in-32-bits
__global__ void k(int* p) { asm volatile("st.global.u32 [%0], 1;" ::"r"(p)); } // error
//// ptx-unknown-constraint
__global__ void k(int x) { asm volatile("// %0" ::"s"(x)); } // error
//// ptx-varying-immediate
__global__ void k(int x) { asm volatile("bar.sync %0;" ::"n"(x)); } // error
//// ptx-double-as-float
__global__ void k(double x) { asm volatile("// %0" ::"f"(x)); } // error
//// ptx-clobbers-cc
__global__ void k() { asm volatile("membar.gl;" ::: "cc"); } // error
