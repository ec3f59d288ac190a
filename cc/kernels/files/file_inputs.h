#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_

#include <vector>

#include "cc/kernels/common/common.h"
#include "cc/kernels/files/mapped_file.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// An op's files, from its `file_paths`, `file_sizes` and `file_checksums`.
Status ParseFileSpecs(tensorflow::OpKernelContext* ctx,
                      std::vector<FileSpec>* specs);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_INPUTS_H_
