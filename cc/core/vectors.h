#ifndef TF_SLIDING_CC_CORE_VECTORS_H_
#define TF_SLIDING_CC_CORE_VECTORS_H_

#include <cstdint>

namespace tf_sliding {

// Wider instructions than the build may assume. A function with one of these
// attributes may be called only if `WidestVector` allows it.
#ifdef __x86_64__
#define SLIDE_AVX2 __attribute__((target("avx2")))
#define SLIDE_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl")))
#else
#define SLIDE_AVX2
#define SLIDE_AVX512
#endif

// For a loop that is to be compiled anew in each such function.
#define SLIDE_INLINE inline __attribute__((always_inline))

enum class VectorBytes { k16 = 16, k32 = 32, k64 = 64 };

inline VectorBytes WidestVector() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return VectorBytes::k64;
  if (__builtin_cpu_supports("avx2")) return VectorBytes::k32;
#endif
  return VectorBytes::k16;
}

inline bool IsAmd() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_VECTORS_H_
