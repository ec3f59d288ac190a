#ifndef TF_SLIDING_CC_KERNELS_TABLE_TABLE_INPUTS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_TABLE_INPUTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cc/kernels/common/common.h"
#include "cc/kernels/indexed/order.h"
#include "cc/kernels/table/rows.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// The arguments that the two versions of the table op take in different ways.
// No other code knows that there are two.
struct TableInputs {
  static constexpr char kFirstOp[] = "SlideTableDataset";
  static constexpr char kSecondOp[] = "SlideTableDatasetV2";

  static Status Parse(tensorflow::OpKernelContext* ctx, TableInputs* inputs);

  tensorflow::OpInputList components;
  OrderArguments order;
  int64_t lane_shift = 0;
  std::optional<FileInputs> files;  // Unset if the rows are in memory.
  Tensor history;                   // Empty with no lookback.
  int64_t anchor_overshoot = 0;
  std::string part;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_TABLE_INPUTS_H_
