#ifndef TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_
#define TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_

#include <cstdint>
#include <memory>

#include "cc/kernels/shared/common.h"
#include "cc/kernels/table/order.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// An order of `num_draws` independent draws from `num_windows` windows. Each
// window holds one ticket or, as the op's arguments say, as many as it weighs.
Status ParseDrawnOrder(tensorflow::OpKernelContext* ctx, int64_t num_draws,
                       int64_t num_windows,
                       std::unique_ptr<const EpochOrder>* order);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_
