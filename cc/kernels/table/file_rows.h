#ifndef TF_SLIDING_CC_KERNELS_TABLE_FILE_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_FILE_ROWS_H_

#include <memory>

#include "cc/kernels/shared/selection.h"
#include "cc/kernels/table/file_inputs.h"
#include "cc/kernels/table/rows.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// Rows in `files`. `components` give only the types and shapes.
Status MakeFileRows(const FileInputs& files,
                    const tensorflow::OpInputList& components,
                    const Selection& selection, int64_t num_rows,
                    std::unique_ptr<const TableRows>* rows);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_FILE_ROWS_H_
