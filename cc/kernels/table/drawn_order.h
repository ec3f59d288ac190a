#ifndef TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_
#define TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_

#include <cstdint>
#include <memory>

#include "cc/kernels/shared/common.h"
#include "cc/kernels/table/order.h"
#include "cc/kernels/table/table_inputs.h"

namespace tf_sliding {

// An order of `num_draws` independent draws from `num_windows` windows.
Status MakeDrawnOrder(const TableInputs& inputs, int64_t num_draws,
                      int64_t num_windows, int64_t seed,
                      std::unique_ptr<const EpochOrder>* order);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_DRAWN_ORDER_H_
