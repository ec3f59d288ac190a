#ifndef TF_SLIDING_CC_CORE_COPYING_TRANSPOSE_H_
#define TF_SLIDING_CC_CORE_COPYING_TRANSPOSE_H_

#include <cstddef>
#include <cstdint>

#include "cc/core/platform.h"

namespace tf_sliding {

// A place in each of several arrays: `skip` bytes after its entry of `starts`.
struct LanePlaces {
  const std::byte* const* starts;
  int64_t skip;

  const std::byte* operator[](int64_t lane) const {
    return starts[lane] + skip;
  }
};

// Stacks `count` values of each of `lanes` arrays on a new last axis. Values
// take 1, 2, 4, 8 or 16 bytes, and need no alignment.
//
// Meanwhile, as many are fetched from `next` on, which need not hold them. The
// processor cannot foresee so many short reads by itself.
void Transpose(LanePlaces in, LanePlaces next, int64_t lanes, int64_t count,
               int64_t value_bytes, std::byte* out,
               VectorBytes vector = WidestVector());

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_TRANSPOSE_H_
