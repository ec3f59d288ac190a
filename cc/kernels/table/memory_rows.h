#ifndef TF_SLIDING_CC_KERNELS_TABLE_MEMORY_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_MEMORY_ROWS_H_

#include <cstdint>
#include <memory>

#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/selection.h"
#include "cc/kernels/table/rows.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// Rows that the op was given as tensors: one of `components` for each column
// of `selection`, each with `num_rows` rows.
Status MakeMemoryRows(const tensorflow::OpInputList& components,
                      const Selection& selection, int64_t num_rows,
                      std::unique_ptr<const TableRows>* rows);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_MEMORY_ROWS_H_
