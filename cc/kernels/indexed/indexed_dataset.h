#ifndef TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_DATASET_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_DATASET_H_

#include <memory>

#include "cc/core/orders/epochs.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/indexed/indexed_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// The dataset of `plan` as tf.data sees it, with its epochs, checkpoints,
// splits and random access.
Status MakeIndexedDataset(tensorflow::OpKernelContext* ctx, OpCall call,
                          std::unique_ptr<const IndexedPlan> plan,
                          tensorflow::data::DatasetBase** dataset);

// What reading such a dataset takes. The dataset owns both.
struct IndexedParts {
  const IndexedPlan& plan;
  EpochCounters& epochs;
};

// `dataset` must come from `MakeIndexedDataset`.
IndexedParts PartsOf(const tensorflow::data::DatasetBase& dataset);

// The kernel of an op whose own arguments `Plan::Parse` reads.
template <typename Plan>
class IndexedDatasetOp : public tensorflow::data::DatasetOpKernel {
 public:
  using DatasetOpKernel::DatasetOpKernel;

 protected:
  void MakeDataset(tensorflow::OpKernelContext* ctx,
                   tensorflow::data::DatasetBase** output) override {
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
