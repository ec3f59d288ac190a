#include "cc/kernels/table/int_vector.h"

namespace tf_sliding {

Status IntVector::Parse(tensorflow::OpKernelContext* ctx,
                        absl::string_view name, IntVector* vector) {
  const Tensor* input;
  TF_RETURN_IF_ERROR(ctx->input(name, &input));
  if (input->dims() != 1) {
    return InvalidArgument(name, " must be a vector, got shape ",
                           input->shape().DebugString(), ".");
  }
  vector->tensor_ = *input;
  vector->values_ = absl::MakeConstSpan(input->unaligned_flat<int64_t>().data(),
                                        input->NumElements());
  return OkStatus();
}

}  // namespace tf_sliding
