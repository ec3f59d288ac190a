#ifndef TF_SLIDING_CC_KERNELS_SHARED_STACKING_H_
#define TF_SLIDING_CC_KERNELS_SHARED_STACKING_H_

// Stacking several fields on a new last axis, in their common dtype.

#include <cstddef>
#include <cstdint>

#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/row_tensor.h"

namespace tf_sliding {

// Writes `count` rows of `field`, from `begin` on, to lane `lane` of the
// `lanes` lanes at `out`.
using LaneWriter = void (*)(const RowTensor& field, int64_t begin,
                            int64_t count, int64_t lane, int64_t lanes,
                            std::byte* out);

// Null unless both are text, or `to` is a number type that `from` promotes to.
LaneWriter FindLaneWriter(DataType from, DataType to);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_SHARED_STACKING_H_
