//// void-pointer-arithmetic
void* f(void* p) { return p + 4; }
//// size-of-void
int f() { return sizeof(void); }
//// initialized-variable-array
int f(int n) { int a[n] = {}; return a[0]; }
//// unroll-before-a-statement
__global__ void k(int* p) {
#pragma unroll
  *p = 1;
}
//// unroll-twice
__global__ void k(int* p) {
#pragma unroll
#pragma unroll 2
  for (int i = 0; i < 4; ++i) p[i] = i;
}
//// unroll-zero
__global__ void k(int* p) {
#pragma unroll 0
  for (int i = 0; i < 4; ++i) p[i] = i;
}
//// false-as-null
__global__ void k(int** p) { *p = false; } // error: nvcc
//// pointer-ordered-with-zero
__global__ void k(int* p) { if (p > 0) *p = 1; }
//// pointer-to-small-integer
__global__ void k(int* p) { *p = (int)p; }
//// address-of-temporary
struct S { int x; };
__device__ int read(const S* s) { return s->x; }
__global__ void k(int* p) { *p = read(&S{1}); } // error: nvcc
//// address-of-temporary-on-the-host
struct S { int x; };
int read(const S* s);
int f() { return read(&S{1}); } // error
//// jump-past-an-initializer
__global__ void k(int* p) {
  switch (*p) {
  case 0:
    int x = 1;
    *p = x;
  case 1:
    break;
  }
}
//// jump-past-an-initializer-on-the-host
void f(int* p) {
  switch (*p) {
  case 0:
    int x = 1;
    *p = x;
  case 1: // error
    break;
  }
}
//// missing-template-on-device
struct S { template <int N> __device__ int get(int x) { return N + x; } };
template <class T> __global__ void k(T t, int* p) { *p = t.get<1>(2); }
void f(int* p) { k<<<1, 1>>>(S{}, p); }
//// missing-typename-on-device
struct S { using Value = int; };
template <class T> __global__ void k(int* p) { T::Value x = 1; *p = x; } // error
void f(int* p) { k<S><<<1, 1>>>(p); }
//// missing-typename-on-the-host
struct S { using Value = int; };
template <class T> int g() { T::Value x = 1; return x; } // error
int f() { return g<S>(); }
//// member-of-a-dependent-base
template <class T> struct B { __device__ int get() { return 1; } };
template <class T> struct D : B<T> { __device__ int twice() { return 2 * get(); } }; // error
__global__ void k(int* p) { *p = D<int>().twice(); }
//// uncaptured-float-constant
__global__ void k(float* p) { const float scale = 2.0f; *p = [] { return scale; }(); }
//// uncaptured-variable
__global__ void k(float* p) { float scale = *p; *p = [] { return scale; }(); } // error
//// integer-for-bool
template <bool B> __device__ int f() { return B; }
__global__ void k(int* p) { *p = f<2>(); }
//// narrowing-variable
__global__ void k(float* p, int n) { float a[] = {n}; *p = a[0]; }
//// gcc-built-ins
__global__ void k(int* p) { if (__builtin_expect(*p, 0)) __builtin_unreachable(); __builtin_assume(*p == 0); }
//// clang-is-not-defined
#ifdef __clang__
#error not nvcc
#endif
static_assert(__GNUC__ >= 5 && __CUDACC_VER_MAJOR__ >= 12);
//// noinline-in-both-spellings
#include <memory>
__noinline__ __device__ int f() { return 1; }
__attribute__((noinline)) int g() { return 1; }
//// host-call-from-kernel
int g();
__global__ void k(int* p) { *p = g(); } // error
//// host-call-from-both-sides
int g();
__host__ __device__ int f() { return g(); }
//// host-call-from-both-sides-forbidden | -Werror cross-execution-space-call
int g() { return 1; }
__host__ __device__ int f() { return g(); } // error
__global__ void k(int* p) { *p = f(); }
//// device-call-from-host
__device__ int g() { return 1; }
int f() { return g(); } // error
//// constexpr-host-call
constexpr int g(int x) { return x; }
__global__ void k(int* p) { *p = g(*p); } // error
//// constexpr-host-call-relaxed | --expt-relaxed-constexpr
constexpr int g(int x) { return x; }
__global__ void k(int* p) { *p = g(*p); }
//// overload-on-sides
__host__ int f() { return 0; }
__device__ int f() { return 1; } // error
//// unused-variable-forbidden | -Werror all-warnings
__global__ void k() { int unused; } // error
//// unused-variable-suppressed | -Werror all-warnings -diag-suppress 177
__global__ void k() { int unused; }
//// alignment-below-the-types
struct alignas(128) Map { int x; };
struct Packed { alignas(1) int x; };
template <class T> int f() { alignas(64) T map{}; return map.x; }
int g() { alignas(64) Map map{}; return map.x + f<Map>(); }
__global__ void k(int* p) { alignas(2) int x = 1; *p = x; }
//// missing-header-after-has-include
#if __has_include(<no_such_header>)
#endif
#include <no_such_header>
int f() { return 1; }
//// template-keyword-left-out
struct Tiles {
  template <int N> __device__ int at(int a, int b) const { return N * a + b; }
  template <int N> __device__ static int first(int a) { return N * a; }
  int x, y;
};
template <class T> struct Walker {
  __device__ int step(T t) { return t.at<2>(1, 2); }
};
template <class T, int N> __global__ void k(T t, int* p) {
  auto get = [&] { return (&t)->at<(N > 1 && N < 9)>(p[0], p[1]); };
  p[0] = t.at<N>(p[0], p[1]) + T::first<N>(p[2]) + get() + Walker<T>().step(t);
  p[1] = t.x<N && t.y>(N + 1);
}
void f(int* p) { k<Tiles, 4><<<1, 1>>>({}, p); }
//// partly-specialized-function
template <class T, int N> __device__ void fill(T* p) { *p = N; }
template <int N> __device__ void fill<float>(float* p) { *p = 0; }
__global__ void k(float* p) { fill<float, 4>(p); }
//// partly-specialized-function-that-is-called
template <class T, int N> __device__ void fill(T* p) { *p = N; }
template <int N> __device__ void fill<float>(float* p) { *p = 0; }
__global__ void k(float* p) { fill<4>(p); } // error: cudals
//// own-operator-beside-that-of-a-vector
typedef float Raw __attribute__((vector_size(16)));
struct Lanes { Raw raw; Lanes(Raw r) : raw(r) {} operator Raw() const { return raw; } };
int operator<(const Lanes&, const Lanes&);
int f(const Lanes& a, Raw b) { return a < b; }
