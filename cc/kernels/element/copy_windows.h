#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "cc/core/parallel.h"
#include "cc/core/window.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"

namespace tf_sliding {

// What the runtime lends for one call.
struct Resources {
  Allocator* allocator;
  const Runner* runner = nullptr;
  int64_t threads = 1;
  ThreadTeam* team = nullptr;
  // What this thread may do while others copy. It may add rows to the columns,
  // but neither drop nor move any.
  const SideWork* side_work = nullptr;
};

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
