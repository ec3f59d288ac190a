#ifndef TF_SLIDING_CC_CORE_COPYING_COPY_H_
#define TF_SLIDING_CC_CORE_COPYING_COPY_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cc/core/copying/spans.h"

namespace tf_sliding {

// A copier is called as `copy(out, in, row_bytes, count, step)`. It writes
// `count` rows side by side, which it reads `step` bytes apart from `in` on.
// `copy.Each(out, starts, bytes, count)` reads them at `starts` instead.

// The copier for values that are nothing but their bytes.
class CopyBytes {
 public:
  // `past_cache` suits an output that is larger than the processor's cache.
  explicit CopyBytes(bool past_cache = false) : past_cache_(past_cache) {}

  bool past_cache() const { return past_cache_; }

  void operator()(std::byte* out, const std::byte* in, int64_t row_bytes,
                  int64_t count, int64_t step) const {
    if (step == row_bytes) return Consecutive(out, in, row_bytes * count);
    if (row_bytes > 64)
      return CopySpans({nullptr, in, step, row_bytes, count}, past_cache_, out);
    const auto copy = [&](auto start) {
      internal::CopyShort<32, 16>(start, row_bytes, count, out);
    };
    // Padding has a loop of its own, which the compiler vectorises.
    step == 0 ? copy([in](int64_t) { return in; })
              : copy([in, step](int64_t i) { return in + i * step; });
  }

  void Each(std::byte* out, const std::byte* const* starts, int64_t bytes,
            int64_t count) const {
    CopySpans({starts, nullptr, 0, bytes, count}, past_cache_, out);
  }

 private:
  void Consecutive(std::byte* out, const std::byte* in, int64_t bytes) const {
    if (past_cache_) return CopySpans({nullptr, in, 0, bytes, 1}, true, out);
    std::memcpy(out, in, bytes);
  }

  bool past_cache_;
};

// The copier for values of type `T` that own other memory. It calls
// `assign(to, from)` for each, and never moves: windows overlap.
template <typename T, typename Assign>
struct CopyObjects {
  Assign assign;

  void operator()(std::byte* out, const std::byte* in, int64_t row_bytes,
                  int64_t count, int64_t step) {
    const int64_t row_size = row_bytes / static_cast<int64_t>(sizeof(T));
    T* to = reinterpret_cast<T*>(out);
    for (int64_t j = 0; j < count; ++j) {
      const T* from = reinterpret_cast<const T*>(in + j * step);
      for (int64_t i = 0; i < row_size; ++i) assign(*to++, from[i]);
    }
  }

  void Each(std::byte* out, const std::byte* const* starts, int64_t bytes,
            int64_t count) {
    for (int64_t j = 0; j < count; ++j)
      (*this)(out + j * bytes, starts[j], bytes, 1, bytes);
  }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_COPY_H_
