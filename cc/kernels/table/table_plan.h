#ifndef TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
#define TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_

#include <memory>
#include <optional>
#include <string>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/order/order.h"
#include "cc/kernels/table/anchors.h"
#include "cc/kernels/table/rows.h"
#include "cc/kernels/table/runs.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// The arguments of `SlideTableDataset`, checked.
struct TablePlan {
  static Status Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                      TablePlan* plan);

  // For `EncodeArguments`. For rows in memory, it visits every anchor. Values
  // and paths are left out: a position means the same after they are, say,
  // normalised anew or moved.
  ArgumentList Describe() const;

  Selection selection;
  Batching batching;
  TableRuns runs;
  std::unique_ptr<const TableRows> rows;
  std::unique_ptr<const TableAnchors> anchors;
  std::unique_ptr<const EpochOrder> order;
  int64_t first_epoch = 0;
  // With lanes, the rows from one window of a lane to the next, unless the lane
  // starts anew. The element's last component says which do.
  std::optional<int64_t> lane_shift;
  std::string part;  // The calls of `part` that led here, for messages.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
