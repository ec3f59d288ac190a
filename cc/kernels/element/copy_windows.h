#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_

#include "cc/core/copying/copy_tasks.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/element/threaded_copy.h"

namespace tf_sliding {

// Runs the copy loop for one read, whose rows all have `row_shape` in an output
// of `output_bytes`. A large copy is shared with the runtime's threads.
Status CopyWindows(const Resources& resources, const Selection& selection,
                   const Read& read, Columns columns,
                   const TensorShape& row_shape, const CopyTask& whole,
                   int64_t output_bytes);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
