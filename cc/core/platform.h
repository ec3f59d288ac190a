#ifndef TF_SLIDING_CC_CORE_PLATFORM_H_
#define TF_SLIDING_CC_CORE_PLATFORM_H_

// All that differs between processors, and between Linux and macOS.

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// For a loop that is to be compiled anew for each width of vector.
#define SLIDE_INLINE inline __attribute__((always_inline))

namespace tf_sliding {

enum class VectorBytes { k16 = 16, k32 = 32, k64 = 64 };

typedef uint64_t Words __attribute__((vector_size(32), aligned(8), may_alias));

#ifdef __x86_64__

// Wider instructions than the build may assume. A function with one of these
// attributes may be called only if `WidestVector` allows it.
#define SLIDE_AVX2 __attribute__((target("avx2")))
#define SLIDE_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl")))

inline VectorBytes WidestVector() {
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return VectorBytes::k64;
  return __builtin_cpu_supports("avx2") ? VectorBytes::k32 : VectorBytes::k16;
}

inline bool IsAmd() { return __builtin_cpu_is("amd"); }

// One turn of a spin loop.
inline void Pause() { _mm_pause(); }

SLIDE_AVX512 inline void StreamLines64(std::byte* out, const std::byte* in,
                                       int64_t bytes) {
  for (int64_t i = 0; i < bytes; i += 64) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(out + i),
                        _mm512_loadu_si512(in + i));
  }
}

// Writes whole cache lines without first reading them, as an ordinary store
// would. Other threads may see them only after `FinishStreaming`.
inline void StreamLines(VectorBytes vector, std::byte* out, const std::byte* in,
                        int64_t bytes) {
  if (vector == VectorBytes::k64) return StreamLines64(out, in, bytes);
  for (int64_t i = 0; i < bytes; i += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(out + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i)));
  }
}

inline void FinishStreaming() { _mm_sfence(); }

// Multiplies the low half of each word.
SLIDE_AVX2 SLIDE_INLINE Words TimesLow(Words words, uint32_t factor) {
  return Words(_mm256_mul_epu32(__m256i(words), _mm256_set1_epi64x(factor)));
}

#else

#define SLIDE_AVX2
#define SLIDE_AVX512

inline VectorBytes WidestVector() { return VectorBytes::k16; }

inline bool IsAmd() { return false; }

inline void Pause() {
#ifdef __aarch64__
  // `yield` takes no time on most cores, so it would not ease the loop.
  __asm__ __volatile__("isb");
#endif
}

inline void StreamLines(VectorBytes, std::byte* out, const std::byte* in,
                        int64_t bytes) {
  std::memcpy(out, in, bytes);
}

inline void FinishStreaming() {}

SLIDE_INLINE Words TimesLow(Words words, uint32_t factor) {
  return (words & UINT32_MAX) * factor;
}

#endif

// Memory that is reused only after this many bytes is best written past the
// cache. AMD's processors with AVX-512 lose little when some of it has left.
inline int64_t StreamingDistance() {
  return IsAmd() && WidestVector() == VectorBytes::k64 ? 40 << 20 : 24 << 20;
}

#ifdef __APPLE__

inline void AdviseHugePages(void*, size_t) {}
inline timespec ChangeTime(const struct stat& file) {
  return file.st_ctimespec;
}
inline timespec WriteTime(const struct stat& file) { return file.st_mtimespec; }

#else

inline void AdviseHugePages(void* data, size_t bytes) {
  madvise(data, bytes, MADV_HUGEPAGE);
}
inline timespec ChangeTime(const struct stat& file) { return file.st_ctim; }
inline timespec WriteTime(const struct stat& file) { return file.st_mtim; }

#endif

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_PLATFORM_H_
