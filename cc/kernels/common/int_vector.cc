#include "cc/kernels/common/int_vector.h"

#include "cc/core/orders/permutation.h"

namespace tf_sliding {

uint64_t Digest(absl::Span<const int64_t> values, uint64_t digest) {
  for (int64_t value : values) digest = Scramble(digest ^ value);
  return digest;
}

Status IntVector::Parse(tensorflow::OpKernelContext* ctx,
                        absl::string_view name, IntVector* vector) {
  const Tensor* input;
  SLIDE_TRY(ctx->input(name, &input));
  return vector->Set(name, *input);
}

Status IntVector::Set(absl::string_view name, const Tensor& tensor) {
  if (tensor.dims() != 1 || tensor.dtype() != tensorflow::DT_INT64) {
    return InvalidArgument(name, " must be a vector of int64, got ",
                           DataTypeString(tensor.dtype()), " of shape ",
                           tensor.shape().DebugString(), ".");
  }
  tensor_ = tensor;
  values_ = absl::MakeConstSpan(tensor.unaligned_flat<int64_t>().data(),
                                tensor.NumElements());
  return OkStatus();
}

}  // namespace tf_sliding
