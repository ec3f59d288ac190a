#ifndef TF_SLIDING_CC_KERNELS_TABLE_WHOLE_ORDER_H_
#define TF_SLIDING_CC_KERNELS_TABLE_WHOLE_ORDER_H_

#include <cstdint>
#include <memory>

#include "cc/kernels/shared/common.h"
#include "cc/kernels/table/order.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// An order that visits each of `num_windows` windows once: table order or, as
// the op's arguments say, a shuffle.
Status ParseWholeOrder(tensorflow::OpKernelContext* ctx, int64_t num_windows,
                       int64_t seed, std::unique_ptr<const EpochOrder>* order);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_WHOLE_ORDER_H_
