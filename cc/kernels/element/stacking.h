#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_STACKING_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_STACKING_H_

// Stacking several fields on a new last axis, in their common dtype.

#include <cstddef>
#include <cstdint>

#include "cc/kernels/common/common.h"

namespace tf_sliding {

// Writes `count` values to every `lanes`th place from `out` on.
using LaneWriter = void (*)(const std::byte* values, int64_t count,
                            int64_t lanes, std::byte* out);

// Null unless both are text, or `to` is a number type that `from` promotes to.
LaneWriter FindLaneWriter(DataType from, DataType to);

// Refuses the first of `count` aligned values that would be rounded on its
// promotion to `to`.
Status CheckPromotion(DataType from, DataType to, const std::byte* values,
                      int64_t count);

inline Status UnlikeFields(const TensorShape& one, const TensorShape& other) {
  return InvalidArgument("The fields of a list must have one shape, got ",
                         one.DebugString(), " and ", other.DebugString(), ".");
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_STACKING_H_
