//// device-member
struct S { static __device__ int x; }; // error
//// shared-on-host
void f() { __shared__ int x; x = 1; } // error
//// device-automatic
__global__ void k() { __device__ int x; x = 1; } // error
//// device-static-local
__global__ void k(int* p) { static __device__ int x; *p = x++; }
//// shared-initialized
__global__ void k(int* p) { __shared__ int x = 0; *p = x; } // error
//// shared-and-constant
__shared__ __constant__ int x; // error
//// device-and-constant
__device__ __constant__ int x;
//// inline
inline __device__ int x; // error
//// inline-rdc | -rdc=true
inline __device__ int x;
//// inline-static
static inline __device__ int x;
//// thread-local
thread_local __device__ int x; // error
//// managed-reference
int y;
__managed__ int& x = y; // error
//// empty-constructor
struct S { int x; __device__ S() {} };
__device__ S s;
//// working-constructor
struct S { int x; __device__ S() { x = 1; } };
__device__ S s; // error
//// constexpr-constructor
struct S { int x; constexpr S(int v) : x(v) {} };
__device__ S s(3); // error: nvcc
//// working-destructor
struct S { int x; __device__ ~S() { x = 1; } };
__device__ S s; // error
//// initialized-by-call
int f();
__device__ int x = f(); // error
//// initialized-by-address
__device__ int y;
__device__ int* x = &y;
//// variable-size-array
__global__ void k(int n, int* p) { int a[n]; a[0] = 1; *p = a[0]; } // error
//// empty-array
__global__ void k(int* p) { int a[0]; *p = sizeof a; } // error
//// host-variable
int count;
__global__ void k(int* p) { *p = count; } // error
//// host-constant
const int kCount = 4;
constexpr float kScale = 2.0f;
__global__ void k(float* p) { *p = kCount * kScale; }
//// host-constant-address
constexpr int kCount = 4;
__global__ void k(const int** p) { *p = &kCount; } // error
//// host-constant-array
constexpr int kTable[] = {1, 2};
__global__ void k(int* p, int i) { *p = kTable[i]; } // error
//// host-reads-device-variable
__device__ int x;
int f() { return x; }
//// constant-at-limit
__constant__ char a[65536];
//// constant-over-limit
__constant__ char a[65536];
__constant__ char b[4]; // error: cudals
//// shared-at-limit
__global__ void k(float* p) {
  __shared__ float tile[12288];
  tile[threadIdx.x] = p[0];
  __syncthreads();
  p[1] = tile[blockIdx.x];
}
//// shared-over-limit
__global__ void k(float* p) {
  __shared__ float tile[12289]; // error: cudals
  tile[threadIdx.x] = p[0];
  __syncthreads();
  p[1] = tile[blockIdx.x];
}
//// shared-unused
__global__ void k() { __shared__ float tile[20000]; }
//// shared-in-a-loop-of-no-rounds
template <int N> __global__ void k(float* p) {
  __shared__ float tile[20000];
  for (int i = 0; i < N; ++i) {
    tile[threadIdx.x] = p[0];
    __syncthreads();
    p[1] = tile[blockIdx.x];
  }
}
template __global__ void k<0>(float*);
//// shared-for-the-real-architecture | -gencode arch=compute_90a,code=sm_90a
__global__ void k(float* p) {
  __shared__ float tile[20000];
  tile[threadIdx.x] = p[0];
  __syncthreads();
  p[1] = tile[blockIdx.x];
}
//// address-of-built-in
__global__ void k(const void** p) { *p = &blockDim; } // error
