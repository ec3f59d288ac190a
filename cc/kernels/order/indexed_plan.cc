#include "cc/kernels/order/indexed_plan.h"

#include "cc/kernels/common/op_call.h"

namespace tf_sliding {

Status IndexedPlan::ParseBatching(tensorflow::OpKernelContext* ctx) {
  SLIDE_TRY(Batching::Parse(ctx, &batching));
  // The first table op lacks it.
  tensorflow::TryGetNodeAttr(ctx->op_kernel().def(), "joined_batches",
                             &joined_batches);
  const int64_t most = batching.adds_axis ? INT64_MAX / batching.size : 1;
  if (joined_batches >= 1 && joined_batches <= most) return OkStatus();
  return InvalidArgument("joined_batches must be from 1 to ", most, ", got ",
                         joined_batches, ".");
}

}  // namespace tf_sliding
