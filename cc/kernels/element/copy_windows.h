#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "cc/core/geometry/window.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/element/threaded_copy.h"

namespace tf_sliding {

// A place in an output tensor that has room for `capacity` windows in all.
struct CopyTarget {
  DataType dtype;
  int64_t window_bytes;
  int64_t capacity;
  std::byte* data;
};

// Runs the copy loop for one read of `windows`, whose rows all have
// `row_shape` in the output. A large copy is shared with the runtime's threads.
Status CopyWindows(const Resources& resources, const Selection& selection,
                   const Read& read, Columns columns,
                   const TensorShape& row_shape, WindowList windows,
                   int64_t count, const CopyTarget& target);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
