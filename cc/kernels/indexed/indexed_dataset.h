#ifndef TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_DATASET_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_DATASET_H_

#include <memory>

#include "cc/kernels/common/op_call.h"
#include "cc/kernels/indexed/indexed_plan.h"

namespace tf_sliding {

// The dataset of `plan` as tf.data sees it, with its epochs, checkpoints,
// splits and random access.
Status MakeIndexedDataset(OpKernelContext* ctx, OpCall call,
                          std::unique_ptr<const IndexedPlan> plan,
                          data::DatasetBase** dataset);

// `dataset` must come from `MakeIndexedDataset`.
const IndexedPlan& PlanOf(const data::DatasetBase& dataset);

// The kernel of an op whose own arguments `Plan::Parse` reads.
template <typename Plan>
class IndexedDatasetOp : public data::DatasetOpKernel {
 public:
  using DatasetOpKernel::DatasetOpKernel;

 protected:
  void MakeDataset(OpKernelContext* ctx, data::DatasetBase** output) override {
    const Status status = CatchOutOfMemory([&] {
      OpCall call;
      SLIDE_TRY(OpCall::Record(ctx, &call));
      auto plan = std::make_unique<Plan>();
      SLIDE_TRY(Batching::Parse(ctx, &plan->batching));
      SLIDE_TRY(plan->Parse(ctx, call));
      return MakeIndexedDataset(ctx, std::move(call), std::move(plan), output);
    });
    OP_REQUIRES_OK(ctx, status);
  }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_DATASET_H_
