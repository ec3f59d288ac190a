#ifndef TF_SLIDING_CC_KERNELS_STREAM_RANDOM_ACCESS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RANDOM_ACCESS_H_

#include <cstdint>
#include <vector>

#include "cc/kernels/common/common.h"
#include "cc/kernels/stream/stream_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// Builds element `index` of `SlideDataset` from just the rows that it reads.
// `index` is in range, and `input` is one run of rows, of known length.
Status GetStreamElement(tensorflow::OpKernelContext* ctx,
                        const StreamPlan& plan,
                        const tensorflow::data::DatasetBase& input,
                        int64_t index, std::vector<Tensor>* element);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RANDOM_ACCESS_H_
