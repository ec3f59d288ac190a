#ifndef TF_SLIDING_CC_CORE_COPYING_SPANS_H_
#define TF_SLIDING_CC_CORE_COPYING_SPANS_H_

#include <cstddef>
#include <cstdint>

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

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_SPANS_H_
