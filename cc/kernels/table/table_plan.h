#ifndef TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
#define TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_

#include <memory>
#include <optional>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/indexed/indexed_plan.h"
#include "cc/kernels/table/anchors.h"
#include "cc/kernels/table/rows.h"
#include "cc/kernels/table/runs.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// The arguments of `SlideTableDataset`, checked.
struct TablePlan final : IndexedPlan {
  static Status Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                      TablePlan* plan);

  Words words() const override;
  // For rows in memory, it visits every anchor.
  ArgumentList Describe() const override;
  uint64_t DigestOfWindows() const override { return anchors->BriefDigest(); }
  std::unique_ptr<ElementReader> MakeReader(
      Batching elements, std::shared_ptr<BufferPool> pool) const override;
  Status CheckFiles() const override { return rows->CheckUnchanged(); }
  Status CheckSplittable() const override;

  Selection selection;
  TableRuns runs;
  std::unique_ptr<const TableRows> rows;
  std::unique_ptr<const TableAnchors> anchors;
  // With lanes, the rows from one window of a lane to the next, unless the lane
  // starts anew. The element's last component says which do.
  std::optional<int64_t> lane_shift;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
