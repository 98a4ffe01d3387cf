// The names that nvcc's compiler knows without a declaration.
#pragma clang system_header

template <class... Arguments>
__device__ void __nv_tex_surf_handler(const char* operation, Arguments...);

#ifdef __CUDACC_DEVICE_ATOMIC_BUILTINS__
template <class T>
struct __cudals_value {
  typedef T type;
};
template <class T>
struct __cudals_value<const T> : __cudals_value<T> {};
template <class T>
struct __cudals_value<volatile T> : __cudals_value<T> {};
template <class T>
struct __cudals_value<const volatile T> : __cudals_value<T> {};
#define __CUDALS_VALUE typename __cudals_value<T>::type
// The default is __NV_THREAD_SCOPE_SYSTEM, which the toolkit declares later.
#define __CUDALS_ORDERING int order, int scope = 4

template <class T>
__device__ void __nv_atomic_load(T* address, __CUDALS_VALUE* result, __CUDALS_ORDERING);
template <class T>
__device__ __CUDALS_VALUE __nv_atomic_load_n(T* address, __CUDALS_ORDERING);
template <class T>
__device__ void __nv_atomic_store(T* address, const __CUDALS_VALUE* value, __CUDALS_ORDERING);
template <class T>
__device__ void __nv_atomic_store_n(T* address, __CUDALS_VALUE value, __CUDALS_ORDERING);
template <class T>
__device__ void __nv_atomic_exchange(T* address, const __CUDALS_VALUE* value,
                                     __CUDALS_VALUE* previous, __CUDALS_ORDERING);
template <class T>
__device__ __CUDALS_VALUE __nv_atomic_exchange_n(T* address, __CUDALS_VALUE value,
                                                 __CUDALS_ORDERING);
template <class T>
__device__ bool __nv_atomic_compare_exchange(T* address, __CUDALS_VALUE* expected,
                                             const __CUDALS_VALUE* desired, bool weak,
                                             int successOrder, __CUDALS_ORDERING);
template <class T>
__device__ bool __nv_atomic_compare_exchange_n(T* address, __CUDALS_VALUE* expected,
                                               __CUDALS_VALUE desired, bool weak, int successOrder,
                                               __CUDALS_ORDERING);
__device__ void __nv_atomic_thread_fence(__CUDALS_ORDERING);

#define __CUDALS_ATOMIC(operation)                                                                 \
  template <class T>                                                                               \
  __device__ __CUDALS_VALUE __nv_atomic_fetch_##operation(T* address, __CUDALS_VALUE value,        \
                                                          __CUDALS_ORDERING);                      \
  template <class T>                                                                               \
  __device__ void __nv_atomic_##operation(T* address, __CUDALS_VALUE value, __CUDALS_ORDERING);
__CUDALS_ATOMIC(add)
__CUDALS_ATOMIC(sub)
__CUDALS_ATOMIC(and)
__CUDALS_ATOMIC(or)
__CUDALS_ATOMIC(xor)
__CUDALS_ATOMIC(min)
__CUDALS_ATOMIC(max)
#undef __CUDALS_ATOMIC
#undef __CUDALS_ORDERING
#undef __CUDALS_VALUE
#endif

// As either template is instantiated, the front end gives an extended lambda's type the members that
// are tested here.
#define __CUDALS_TEST(member)                                                                      \
  template <class T>                                                                               \
  static char (&member(typename T::__cudals_##member*))[2];                                        \
  template <class T>                                                                               \
  static char member(...);
template <class Closure>
struct __cudals_lambda {
  __CUDALS_TEST(device)
  __CUDALS_TEST(both)
  static const bool isDeviceOnly = sizeof(device<Closure>(0)) == 2;
  static const bool isBoth = sizeof(both<Closure>(0)) == 2;
};
template <class Closure>
struct __cudals_lambda_result {
  __CUDALS_TEST(result)
  static const bool isPreserved = sizeof(result<Closure>(0)) == 2;
};
#undef __CUDALS_TEST
#define __nv_is_extended_device_lambda_closure_type(...)                                           \
  (::__cudals_lambda<__VA_ARGS__>::isDeviceOnly)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...)                             \
  (::__cudals_lambda_result<__VA_ARGS__>::isPreserved)
#define __nv_is_extended_host_device_lambda_closure_type(...)                                      \
  (::__cudals_lambda<__VA_ARGS__>::isBoth)
