/* For arithmetic written once and compiled as C, as CUDA and as OpenCL C. Such headers include no GLib. */
#pragma once

#ifdef __CUDACC__
#define CONIFER_PORTABLE static __host__ __device__ __forceinline__
#elif !defined(__OPTIMIZE__) && !defined(__OPENCL_VERSION__)
#define CONIFER_PORTABLE static inline __attribute__ ((unused))
#else
#define CONIFER_PORTABLE static inline __attribute__ ((always_inline, unused))
#endif

/* OpenCL C must be told which pointers lead to a device's memory, and which to a work-group's. The rest lead
 * to variables. */
#ifdef __OPENCL_VERSION__
#define CONIFER_GLOBAL __global
#define CONIFER_LOCAL __local
#else
#define CONIFER_GLOBAL
#define CONIFER_LOCAL
#endif

/* Before a loop that mostly runs once or twice, which nvcc would otherwise unroll. */
#if defined(__CUDA_ARCH__) || defined(__OPENCL_VERSION__)
#define CONIFER_ROLLED _Pragma ("unroll 1")
#else
#define CONIFER_ROLLED
#endif

/* Within two units in the last place, for positive denominators and roots of ordinary size. */
#ifdef __CUDA_ARCH__
static __device__ __forceinline__ float conifer_quick_reciprocal (float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

static __device__ __forceinline__ float conifer_quick_sqrt (float value) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

#define CONIFER_QUICK_DIVIDE(a, b) (conifer_quick_reciprocal (b) * (a))
#define CONIFER_QUICK_SQRT(a) conifer_quick_sqrt (a)
#else
#define CONIFER_QUICK_DIVIDE(a, b) ((a) / (b))
#define CONIFER_QUICK_SQRT(a) sqrtf (a)
#endif

/* Compiles a CPU function twice; the loader picks the AVX2 and FMA form where the processor has them.
 * Instrumented code gains little by that, and takes minutes to compile. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)                              \
    && !defined(__SANITIZE_ADDRESS__)
#define CONIFER_VECTORISED __attribute__ ((target_clones ("arch=x86-64-v3", "default"), optimize ("O3")))
#else
#define CONIFER_VECTORISED
#endif

/* For the long tests of a sanitized build; see tests/meson.build. */
#if defined(CONIFER_QUICK_KERNELS) && defined(__x86_64__) && !defined(__clang__)
#undef CONIFER_PORTABLE
#define CONIFER_PORTABLE                                                                                     \
  static inline __attribute__ ((always_inline, unused, no_sanitize ("address", "undefined")))
#undef CONIFER_VECTORISED
#define CONIFER_VECTORISED                                                                                   \
  __attribute__ ((target_clones ("arch=x86-64-v3", "default"), optimize ("O3"),                              \
                  no_sanitize ("address", "undefined")))
#endif
