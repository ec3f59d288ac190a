#ifndef TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
#define TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_

#include <memory>
#include <optional>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/indexed/indexed_plan.h"
#include "cc/kernels/table/anchors.h"
#include "cc/kernels/table/rows.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// The arguments that the two versions of the table op take in different ways.
struct TableInputs {
  tensorflow::OpInputList components;
  OrderArguments order;
  FileInputs files;
  Tensor history;  // Empty with no lookback.
};

// The arguments of `SlideTableDatasetV2`, checked.
struct TablePlan : IndexedPlan {
  Status Parse(OpKernelContext* ctx, const OpCall& call);
  // Takes `inputs`, and reads the arguments that both versions have.
  Status Complete(OpKernelContext* ctx, const OpCall& call,
                  const TableInputs& inputs);

  Words words() const override;
  // For rows in memory, it visits every anchor.
  ArgumentList Describe() const override;
  uint64_t DigestOfWindows() const override { return anchors.BriefDigest(); }
  std::unique_ptr<ElementReader> MakeReader(
      Batching elements, std::shared_ptr<BufferPool> pool) const override;
  Status CheckFiles() const override {
    return rows.files() ? CheckUnchanged(*rows.files()) : OkStatus();
  }
  Status CheckSplittable() const override;

  Selection selection;
  TableRuns runs;
  TableRows rows;
  TableAnchors anchors;
  // With lanes, the rows from one window of a lane to the next, unless the lane
  // starts anew. The element's last component says which do.
  std::optional<int64_t> lane_shift;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_TABLE_PLAN_H_
