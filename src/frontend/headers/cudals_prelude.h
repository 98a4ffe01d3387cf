// What nvcc provides before the first line of a file.
#pragma clang system_header

#if __has_include(<crt/host_defines.h>)
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_defines.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#else
#define __host__ __location__(host)
#define __device__ __location__(device)
#define __global__ __location__(global)
#define __shared__ __location__(shared)
#define __constant__ __location__(constant)
#define __managed__ __location__(managed)
#define __grid_constant__ __location__(grid_constant)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#endif

// Specifiers become annotations, which take no part in overloading, just as in nvcc.
#undef __location__
#define __location__(name) __attribute__((cudals_##name))
#undef __launch_bounds__
#define __launch_bounds__(...) __attribute__((annotate("cudals.launch_bounds", ##__VA_ARGS__)))
#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("cudals.cluster_dims", ##__VA_ARGS__)))
#undef __maxnreg__
#define __maxnreg__(registers) __attribute__((annotate("cudals.maxnreg", registers)))
#undef __local_maxnreg__
#define __local_maxnreg__(registers) __attribute__((annotate("cudals.local_maxnreg", registers)))
#undef __block_size__
#define __CUDALS_UNPACK(...) __VA_ARGS__
#define __block_size__(block, ...) \
  __attribute__((annotate("cudals.block_size", __CUDALS_UNPACK block __VA_OPT__(, __CUDALS_UNPACK __VA_ARGS__))))
// CUDA 12 makes it a macro, which breaks `__attribute__((__noinline__))`. Here it is a keyword.
#undef __noinline__
#undef __inline_hint__
#define __inline_hint__
#undef __nv_pure__
#define __nv_pure__
#undef __device_builtin__
#define __device_builtin__
#undef __cudart_builtin__
#define __cudart_builtin__
#define __nv_register_params__

#include "cudals_builtins.h"

#include <cuda_runtime.h>

// Clang's own wrapper brings these too.
#ifdef __CUDALS_BUILT_WITH_CLANG
#include <assert.h>
#include <cuda.h>
#include <stdio.h>
#endif
