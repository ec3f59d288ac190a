#ifndef TF_SLIDING_CC_CORE_COPYING_SPANS_H_
#define TF_SLIDING_CC_CORE_COPYING_SPANS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cc/core/platform.h"

namespace tf_sliding {

// `count` stretches of `bytes` bytes each. They begin at `starts` or, if that
// is null, lie `step` apart from `first` on.
struct Spans {
  const std::byte* const* starts;
  const std::byte* first;
  int64_t step;
  int64_t bytes;
  int64_t count;
};

// Copies spans side by side. One call of `memcpy` for each would cost more than
// a small one's copy. `past_cache` suits an output that is larger than the
// cache.
void CopySpans(const Spans& spans, bool past_cache, std::byte* out,
               VectorBytes vector = WidestVector());

// Copies short spans. With their size a constant, each is a few loads and
// stores, and no call. `start(i)` is the address of span `i`.
namespace internal {

template <int64_t kBytes, int64_t kVector>
SLIDE_INLINE void Move(std::byte* out, const std::byte* in) {
  if constexpr (kBytes <= 16) {
    std::memcpy(out, in, kBytes);
  } else {
    // A `memcpy` of this size would use narrow vectors, whatever the target.
    constexpr int64_t kWidth = std::min(kBytes, kVector);
    typedef char Vector
        __attribute__((vector_size(kWidth), aligned(1), may_alias));
#pragma GCC unroll 8
    for (int64_t i = 0; i < kBytes; i += kWidth) {
      *reinterpret_cast<Vector*>(out + i) =
          *reinterpret_cast<const Vector*>(in + i);
    }
  }
}

// Each span is `kParts` parts. The last may overlap the one before.
template <int64_t kParts, int64_t kPart, int64_t kVector, typename Start>
SLIDE_INLINE void CopyParts(Start start, int64_t bytes, int64_t count,
                            std::byte* __restrict out) {
  const int64_t last = bytes - kPart;
  for (int64_t i = 0; i < count; ++i, out += bytes) {
    const std::byte* in = start(i);
    if constexpr (kParts > 1) Move<(kParts - 1) * kPart, kVector>(out, in);
    Move<kPart, kVector>(out + last, in + last);
  }
}

// For spans of up to `2 * kPart` bytes.
template <int64_t kPart, int64_t kVector, typename Start>
SLIDE_INLINE void CopyShort(Start start, int64_t bytes, int64_t count,
                            std::byte* __restrict out) {
  if (bytes > kPart) {
    CopyParts<2, kPart, kVector>(start, bytes, count, out);
  } else if (bytes == kPart) {
    CopyParts<1, kPart, kVector>(start, bytes, count, out);
  } else if constexpr (kPart > 1) {
    CopyShort<kPart / 2, kVector>(start, bytes, count, out);
  }
}

}  // namespace internal

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_SPANS_H_
