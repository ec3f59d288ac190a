#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_

#include <cstddef>
#include <vector>

#include "cc/kernels/common/common.h"
#include "cc/kernels/common/int_vector.h"
#include "cc/kernels/files/mapped_file.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// An op's files, and where the rows lie in them, as cc/ops/slide_ops.cc says.
struct FileInputs {
  static Status Parse(tensorflow::OpKernelContext* ctx, FileInputs* inputs);

  std::vector<FileSpec> specs;
  IntVector pieces;
  size_t numbers_per_piece = 8;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_
